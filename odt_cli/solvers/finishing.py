"""From the tests that a search chose to a tree with values, and its cost."""

from dataclasses import replace

import numpy as np

from odt_cli.solvers.costs import Costs
from odt_cli.tree.flat import LEAF, Tree
from odt_cli.tree.pruning import best_pruning

_TALL = 200_000  # rows; on more, an idle test is rare and looking for one takes seconds
_QUICK = 1 << 22  # steps of a row down a tree, which take too little time to matter


def labelled_with_cost(tree: Tree, costs: Costs) -> tuple[Tree, int]:
    leaves = tree.apply(costs.values)
    return _labelled(tree, costs, leaves), _cost(tree, costs.losses(costs.sums(leaves, tree.n_nodes)), costs)


def trimmed(tree: Tree, costs: Costs, max_leaves: int | None) -> tuple[Tree, int]:
    """The best legal pruning of the tree, and its cost."""
    leaves = tree.apply(costs.values)
    sums = tree.summed_up(costs.sums(leaves, tree.n_nodes))
    is_illegal = costs.are_too_light(sums)
    if costs.min_support > 1:
        is_illegal |= tree.summed_up(np.bincount(leaves, minlength=tree.n_nodes)) < costs.min_support
    losses = costs.losses(sums)
    smaller, kept = best_pruning(tree, losses, costs.leaf_cost + costs.noise, max_leaves, is_illegal)
    if smaller.n_nodes < tree.n_nodes:
        # In preorder, a node that was cut off follows the leaf that took its rows.
        leaves = (np.searchsorted(kept, np.arange(tree.n_nodes), "right") - 1)[leaves]
    return _labelled(smaller, costs, leaves), _cost(smaller, losses[kept], costs)


def simplified(tree: Tree, costs: Costs, max_leaves: int | None, stop_flag: np.ndarray) -> tuple[Tree, int]:
    """Trimmed, and without tests that one of their own subtrees could replace at no loss, if there is time for it."""
    tree, cost = trimmed(tree, costs, max_leaves)
    if cost and costs.problem.loss.family != "linear":
        return tree, cost  # nearly every test changes a smooth loss, until none is left
    while len(idle := _idle_branches(tree, costs, stop_flag)):
        shorter, its_cost = trimmed(tree.without_branches(idle), costs, max_leaves)
        if its_cost > cost + costs.noise:  # idle only to within the rounding of floats
            break
        tree, cost = shorter, its_cost
    return tree, cost


def objective_of(tree: Tree, cost: int, costs: Costs) -> float:
    """From the tree's cost where that is precise enough, and otherwise from its rows."""
    if costs.is_precise(cost, tree.n_leaves):
        return costs.objective(cost)
    problem = costs.problem
    loss = problem.loss.total(tree.predict(problem.values), problem.targets, problem.weights)
    return loss + costs.terms.cost * tree.n_leaves


def _labelled(tree: Tree, costs: Costs, leaves: np.ndarray) -> Tree:
    """`leaves` are those of the search's rows."""
    problem = costs.problem
    if costs.n_rows != problem.n_rows:
        leaves = tree.apply(problem.values)
    return replace(
        tree, value=problem.loss.leaf_values(problem.targets, problem.weights, leaves, tree.n_nodes)
    )


def _cost(tree: Tree, losses: np.ndarray, costs: Costs) -> int:
    return int(losses[tree.feature == LEAF].sum()) + costs.leaf_cost * (tree.n_leaves - 1)


def _idle_branches(tree: Tree, costs: Costs, stop_flag: np.ndarray) -> np.ndarray:
    """Nodes whose rows would do as well in their sibling's subtree: all on one level, and no two of them siblings."""
    problem, none = costs.problem, np.empty(0, np.intp)
    if tree.depth < 2:  # a test above two leaves is left to pruning
        return none
    values, loss, is_slow = problem.values, problem.loss, problem.n_rows * tree.depth**2 > _QUICK
    if problem.n_rows > _TALL or (is_slow and stop_flag[0]):
        return none
    rows = np.arange(problem.n_rows)
    at, losses = (
        np.zeros_like(rows),
        loss.row_losses(tree.predict(values), problem.targets).astype(np.float64),
    )
    for below in range(tree.depth - 1, 0, -1):
        if is_slow and stop_flag[0]:
            break
        inner = tree.feature[at] != LEAF
        rows, at = rows[inner], at[inner]
        goes_left = values[rows, tree.feature[at]] <= tree.threshold[at]
        own, other = np.where(goes_left, at + 1, tree.right[at]), np.where(goes_left, tree.right[at], at + 1)
        extra = (
            loss.row_losses(tree.value[tree.descend(values, rows, other, below)], problem.targets[rows])
            - losses[rows]
        )
        extra_by_node = np.bincount(own, extra if problem.weights is None else extra * problem.weights[rows])
        is_idle = extra_by_node[own] <= 0
        if is_idle.any():
            return own[is_idle][np.unique(at[is_idle], return_index=True)[1]]
        at = own
    return none
