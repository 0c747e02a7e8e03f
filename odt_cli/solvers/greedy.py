"""CART (Gini impurity) and the paper's C4.5 (information gain, no gain ratio), over every threshold."""

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.branches import new_branch, tokens_of
from odt_cli.kernels.greedy import Growth, grow
from odt_cli.kernels.node import Node
from odt_cli.solvers.costs import whole_costs
from odt_cli.solvers.finishing import labelled_with_cost, trimmed
from odt_cli.solvers.floor import floor
from odt_cli.solvers.layout import lay_out
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.space import Space
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Watch
from odt_cli.tree.flat import Tree


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    costs = whole_costs(problem, options.leaf_cost, options.min_support)
    space = lay_out(costs, options.depth, options.min_support, watch.stop_flag, Tricks())
    tree = space.tree(grown(space, space.new_nodes()[0], gini=options.algo == "cart")[1])
    if options.leaf_cost or options.max_leaves:
        tree, cost = trimmed(tree, costs, options.max_leaves)
    else:
        tree, cost = labelled_with_cost(tree, costs)
    watch.offer(costs.objective(cost), lambda: tree)
    if not watch.stopped:
        watch.raise_bound(floor(problem) + options.leaf_cost)
    return Ending()


def grown(space: Space, root: Node, gini: bool) -> tuple[int, np.ndarray]:
    """The loss and the tokens of the greedy tree. It splits even at zero gain, as the paper's does."""
    growth = Growth(branch=new_branch(space.depth, root.n_rows), depth=space.depth, can_stop=space.is_large)
    root.rules.criterion.gini = gini
    loss = grow(root, growth)
    root.rules.criterion.gini = False
    return loss, tokens_of(growth.branch)


def greedy_tree(problem: Problem, depth: int, min_support: int = 1, criterion: str = "gini") -> Tree:
    """Labelled, and without splits that gain nothing; for solvers that start from it."""
    costs = whole_costs(problem, 0.0, min_support)
    space = lay_out(costs, depth, min_support, np.zeros(1, np.int64), Tricks())
    tokens = grown(space, space.new_nodes()[0], gini=criterion == "gini")[1]
    return trimmed(space.tree(tokens), costs, None)[0]
