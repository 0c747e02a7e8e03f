"""CART (Gini impurity) and the paper's C4.5 (information gain, no gain ratio), over every threshold."""

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.impurity import ENTROPY, GINI
from odt_cli.solvers.costs import whole_costs
from odt_cli.solvers.finishing import labelled_with_cost, trimmed
from odt_cli.solvers.floor import floor
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.spaces.layout import lay_out
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Watch
from odt_cli.tree.flat import Tree


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    costs = whole_costs(problem, options.leaf_cost, options.min_support)
    space = lay_out(costs, options.depth, watch.stop_flag, Tricks())
    tree = space.tree(space.grow(GINI if options.algo == "cart" else ENTROPY)[1])
    if options.leaf_cost or options.max_leaves:
        tree, cost = trimmed(tree, costs, options.max_leaves)
    else:
        tree, cost = labelled_with_cost(tree, costs)
    watch.offer(costs.objective(cost), lambda: tree)
    if not watch.stopped:
        watch.raise_bound(floor(problem) + options.leaf_cost)
    return Ending()


def greedy_tree(problem: Problem, depth: int) -> Tree:
    """CART's tree, labelled and without splits that gain nothing."""
    costs = whole_costs(problem, 0.0, 1)
    space = lay_out(costs, depth, np.zeros(1, np.int64), Tricks())
    return trimmed(space.tree(space.grow(GINI)[1]), costs, None)[0]
