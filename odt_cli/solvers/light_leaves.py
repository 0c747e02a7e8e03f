"""A least weight for leaves, met after the search, for the algorithms that do not know that limit."""

from dataclasses import replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.check import ROUNDING, recount
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.tree.pruning import pruned

UNAWARE = ("dl85", "lds", "itoct")


def without_light_leaves(problem: Problem, options: Options, result: Result) -> Result:
    """Each test that cuts off too little weight gives way to its heavier branch. The bound still holds."""
    tree = result.tree
    while True:
        totals = tree.class_totals(
            tree.apply(problem.values), problem.targets, problem.n_classes, problem.weights
        )
        weight = totals.sum(axis=1)
        light = np.flatnonzero(weight < options.min_leaf_share * weight[0] * (1 - ROUNDING))
        if not len(light):
            break
        parent = next(node for node in tree.splits() if light[0] in (node + 1, tree.right[node]))
        lighter = min(parent + 1, int(tree.right[parent]), key=lambda child: weight[child])
        tree = tree.without_branches(np.array([lighter]))
    tree = pruned(tree, totals)
    counted = recount(problem, options, tree)
    is_still_proved = result.status != "optimal" or counted.objective <= result.objective * (1 + ROUNDING)
    status = result.status if is_still_proved else "heuristic"
    lower_bound = min(result.lower_bound, counted.objective)
    return replace(
        result,
        tree=tree,
        error=counted.error,
        objective=counted.objective,
        lower_bound=lower_bound,
        status=status,
    )
