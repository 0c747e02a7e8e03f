"""From the tests that a search chose to a labelled tree and its cost."""

import numpy as np

from odt_cli.solvers.costs import Costs
from odt_cli.tree.flat import LEAF, Tree
from odt_cli.tree.pruning import pruned


def _totals(tree: Tree, costs: Costs) -> np.ndarray:
    problem = costs.problem
    return tree.class_totals(tree.apply(problem.values), problem.targets, problem.n_classes, costs.row)


def _cost(tree: Tree, totals: np.ndarray, costs: Costs) -> int:
    leaves = totals[tree.feature == LEAF]
    return int(leaves.sum() - leaves.max(axis=1).sum()) + costs.split * (tree.n_leaves - 1)


def labelled_with_cost(tree: Tree, costs: Costs) -> tuple[Tree, int]:
    totals = _totals(tree, costs)
    return tree.relabelled(totals), _cost(tree, totals, costs)


def trimmed(tree: Tree, costs: Costs, max_leaves: int | None) -> tuple[Tree, int]:
    """The best pruning of the tree, and its cost."""
    problem, is_too_small = costs.problem, None
    leaves = tree.apply(problem.values)
    if costs.min_support > 1:
        is_too_small = tree.class_totals(leaves, 0 * problem.targets, 1)[:, 0] < costs.min_support
    totals = tree.class_totals(leaves, problem.targets, problem.n_classes, costs.row)
    smaller = pruned(tree, totals, costs.split, max_leaves, is_too_small)
    if smaller.n_nodes < tree.n_nodes:
        return labelled_with_cost(smaller, costs)
    return smaller, _cost(smaller, totals, costs)


def simplified(tree: Tree, costs: Costs, max_leaves: int | None) -> tuple[Tree, int]:
    """Trimmed, and without tests that one of their own subtrees could replace at no loss."""
    tree, cost = trimmed(tree, costs, max_leaves)
    while idle := _idle_tests(tree, costs):
        for node, child in idle:
            tree = tree.grafted(node, tree.subtree(child))
        tree, cost = trimmed(tree, costs, max_leaves)
    return tree, cost


def _idle_tests(tree: Tree, costs: Costs) -> list[tuple[int, int]]:
    """Pairs of a node and a child that does as well on all its rows; on one level, and last first."""
    values, labels = costs.problem.values, costs.problem.targets
    rows = np.arange(len(labels))
    at, wrong = np.zeros_like(rows), tree.predict(values) != labels
    depth = tree.depth
    for below in range(depth - 1, 0, -1):  # a test above two leaves is left to pruning
        inner = tree.feature[at] != LEAF
        rows, at = rows[inner], at[inner]
        goes_left = values[rows, tree.feature[at]] <= tree.threshold[at]
        own, other = np.where(goes_left, at + 1, tree.right[at]), np.where(goes_left, tree.right[at], at + 1)
        wrong_there = tree.value[tree.descend(values, rows, other, below)] != labels[rows]
        loss = np.zeros(tree.n_nodes, np.int64)
        np.add.at(loss, other, costs.row[rows] * (wrong_there.astype(np.int64) - wrong[rows]))
        idle = loss[other] <= 0
        if idle.any():
            return sorted(
                dict(zip(at[idle].tolist(), other[idle].tolist(), strict=True)).items(), reverse=True
            )
        at = own
    return []
