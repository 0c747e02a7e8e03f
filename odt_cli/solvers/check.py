"""The independent check: no solver grades itself."""

import math
from dataclasses import dataclass

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import Options
from odt_cli.tree.flat import Tree
from odt_cli.tree.recount import Walk, walk

PRECISION = 1e-6  # of the objective, unless it counts rows
ROUNDING = 1e-12  # what sums of floats may differ by, when they are added in another order


class FalseClaim(AssertionError):
    """A solver's tree is not what it said. This is a fault of odt's, never of the input."""

    def __str__(self) -> str:
        return f"{self.args[0]}; please report this"


@dataclass(frozen=True)
class Recount:
    error: int | None  # misclassified rows, where there are classes
    objective: float
    rule_measure: float | None


def recount(problem: Problem, options: Options, tree: Tree) -> Recount:
    """What the tree costs. Raises FalseClaim if it breaks a constraint."""
    walked = walk(tree, problem.values)
    predicted = tree.value[walked.leaf_of_row]
    if fault := _broken_limit(problem, options, walked):
        raise FalseClaim(f"{options.algo} returned a tree with {fault}")
    error, measure = None, None
    if problem.has_classes:
        error = int(np.count_nonzero(problem.loss.choice(predicted) != problem.targets))
    if problem.rule is not None:
        choices = problem.loss.choice(predicted)
        if not problem.rule.holds(choices):
            raise FalseClaim(f"{options.algo} returned a tree that does not keep the {problem.rule.words}")
        measure = problem.rule.measure(choices)
    loss = problem.loss.total(predicted, problem.targets, problem.weights)
    return Recount(error, loss + options.leaf_cost * len(walked.leaves), measure)


def check_claim(problem: Problem, options: Options, objective: float, least: float, most: float) -> None:
    """The recounted objective must lie between the solver's bound and what it said of its tree."""
    slack = objective * (ROUNDING if problem.counts_errors else PRECISION)
    if not (math.isfinite(objective) and least - slack <= objective <= most + slack):
        raise FalseClaim(
            f"{options.algo} claimed {most} with a bound of {least}, but its tree costs {objective}"
        )


def _broken_limit(problem: Problem, options: Options, walked: Walk) -> str | None:
    n_leaves, n_nodes = len(walked.leaves), max(walked.leaves) + 1
    if walked.depth > options.depth:
        return f"depth {walked.depth}, where {options.depth} is the limit"
    if options.max_leaves is not None and n_leaves > options.max_leaves:
        return f"{n_leaves} leaves, where {options.max_leaves} is the limit"
    if n_leaves == 1:
        return None  # no tree has a fuller leaf, so this one is allowed whatever it holds
    if options.min_support > 1:
        fewest = np.bincount(walked.leaf_of_row, minlength=n_nodes)[walked.leaves].min()
        if fewest < options.min_support:
            return f"a leaf of {fewest} rows, where {options.min_support} is the least"
    if options.min_leaf_share:
        weights = np.bincount(walked.leaf_of_row, problem.weights, n_nodes)[walked.leaves]
        share = weights.min() / weights.sum()
        if share < options.min_leaf_share * (1 - 1e-9):
            return f"a leaf of {share} of the weight, where {options.min_leaf_share} is the least"
    return None
