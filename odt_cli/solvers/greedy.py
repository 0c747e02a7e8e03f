"""CART and the paper's C4.5 (information gain, no gain ratio), over every threshold.

CART splits classes and actions by Gini impurity, and otherwise by the loss itself.
"""

from dataclasses import replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.impurity import ENTROPY, GINI
from odt_cli.losses.classes import LogLoss
from odt_cli.solvers.costs import Costs, LeafTerms, error_costs
from odt_cli.solvers.costs.summed import summed_costs
from odt_cli.solvers.finishing import labelled_with_cost, objective_of, trimmed
from odt_cli.solvers.floor import floor
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.spaces.layout import lay_out
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Watch
from odt_cli.tree.flat import Tree


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    terms = LeafTerms.of(problem, options)
    costs = _costs(problem, terms)
    # A summed loss has no information gain, so there C4.5 grows its tests as for the log loss.
    by_entropy = options.algo == "c45" and terms.min_weight
    grown_on = summed_costs(replace(problem, loss=LogLoss(problem.classes)), terms) if by_entropy else costs
    space = lay_out(grown_on, options.depth, watch.stop_flag, Tricks())
    tree = space.tree(space.grow(GINI if options.algo == "cart" else ENTROPY)[1])
    if options.leaf_cost or options.max_leaves:
        tree, cost = trimmed(tree, costs, options.max_leaves)
    else:
        tree, cost = labelled_with_cost(tree, costs)
    watch.offer(objective_of(tree, cost, costs), lambda: tree)
    if not watch.stopped:
        watch.raise_bound(floor(problem) + options.leaf_cost)
    return Ending()


def greedy_tree(problem: Problem, depth: int, stop_flag: np.ndarray | None = None) -> Tree:
    """CART's tree, with its values and without splits that gain nothing."""
    costs = _costs(problem, LeafTerms())
    space = lay_out(costs, depth, np.zeros(1, np.int64) if stop_flag is None else stop_flag, Tricks())
    return trimmed(space.tree(space.grow(GINI)[1]), costs, None)[0]


def _costs(problem: Problem, terms: LeafTerms) -> Costs:
    return error_costs(problem, terms) or summed_costs(problem, terms)
