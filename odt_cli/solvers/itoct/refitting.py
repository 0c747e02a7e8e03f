"""From a tree that suits the representatives to one that suits the rows."""

from dataclasses import replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.itoct.clusters import Clusters, row_weights
from odt_cli.solvers.threshold_move import best_threshold, extra_loss_of_left
from odt_cli.tree.flat import LEAF, Tree
from odt_cli.tree.pruning import pruned

_PASSES = 2  # a moved threshold changes the best place for those above and below it


def moved(problem: Problem, clusters: Clusters, tree: Tree) -> Tree:
    """Each threshold at the best place for the rows that keeps the representatives on their routes.

    The model charges no more for the result than for `tree`.
    """
    routes = clusters.routes(tree, tree.apply(problem.values))
    room = {
        node: (
            clusters.low[routes[node + 1], tree.feature[node]].max(initial=-np.inf),
            clusters.high[routes[tree.right[node]], tree.feature[node]].min(initial=np.inf),
        )
        for node in tree.splits()
    }
    return _swept(problem, tree, room)


def refitted(problem: Problem, tree: Tree, depth: int) -> Tree:
    """The same upper features, with the thresholds, last tests and labels that suit the rows."""
    for _ in range(_PASSES):
        tree = _with_best_last_tests(problem, tree, depth)
        tree = _swept(problem, tree, dict.fromkeys(tree.splits(), (-np.inf, np.inf)))
    return tree


def _with_best_last_tests(problem: Problem, tree: Tree, depth: int) -> Tree:
    """What the model does for the clusters once the upper tests are chosen, done for the rows."""
    rows = np.arange(problem.n_rows)
    reached = tree.descend(problem.values, rows, np.zeros_like(rows), depth - 1)
    for node in np.unique(reached)[::-1]:  # from the last, as grafting renumbers the nodes after it
        tree = tree.grafted(node, _best_stump(problem.take(reached == node)))
    return labelled(problem, tree)


def _best_stump(here: Problem) -> Tree:
    """The best tree of at most one test, without its labels."""
    by_class = np.zeros((here.n_classes, here.n_rows))
    by_class[here.targets, np.arange(here.n_rows)] = row_weights(here)
    stump, most_right = Tree.leaf(), by_class.sum(axis=1).max()
    for feature, column in enumerate(here.values.T):
        order = np.argsort(column)
        ends = np.flatnonzero(column[order[1:]] > column[order[:-1]])  # of runs of equal values
        if len(ends):
            up_to = by_class[:, order].cumsum(axis=1)
            right = up_to[:, ends].max(axis=0) + (up_to[:, -1:] - up_to[:, ends]).max(axis=0)
            if right.max() > most_right:
                threshold, most_right = column[order[ends[right.argmax()]]], right.max()
                stump = Tree.from_preorder([feature, LEAF, LEAF], [threshold, 0, 0])
    return stump


def _swept(problem: Problem, tree: Tree, room: dict[int, tuple[float, float]]) -> Tree:
    """Move one threshold at a time, from the root down. A node's `room` is [least, beyond)."""
    tree = replace(tree, threshold=tree.threshold.copy())
    for _ in range(_PASSES):
        arriving = {0: np.arange(problem.n_rows)}
        for node in tree.splits():
            rows = arriving.pop(node)
            column = problem.values[rows, tree.feature[node]]
            extra = extra_loss_of_left(tree, node, problem, rows)
            best = best_threshold(column, extra, tree.threshold[node], *room[node])
            tree.threshold[node] = _centred(best, column, column[extra != 0], *room[node])
            goes_left = column <= tree.threshold[node]
            arriving[node + 1], arriving[tree.right[node]] = rows[goes_left], rows[~goes_left]
    return tree


def _centred(
    threshold: float, column: np.ndarray, decisive: np.ndarray, least: float, beyond: float
) -> float:
    """The middle one of the thresholds that take no `decisive` value to the other side, and so are as good.

    It hands the subtrees other rows to work with, and cuts clusters nearer their middle than their edge.
    """
    least = decisive[decisive <= threshold].max(initial=least)
    beyond = decisive[decisive > threshold].min(initial=beyond)
    as_good = np.unique(column[(least <= column) & (column < beyond)])
    return as_good[len(as_good) // 2] if len(as_good) else threshold


def finished(problem: Problem, tree: Tree) -> Tree:
    """For users: no idle test, thresholds halfway between rows, and labels by the rows' majority."""
    features, thresholds = [], []
    pending = [(0, np.arange(problem.n_rows))]
    while pending:
        node, rows = pending.pop()
        if tree.feature[node] == LEAF:
            features.append(LEAF)
            thresholds.append(0.0)
            continue
        column = problem.values[rows, tree.feature[node]]
        left = column <= tree.threshold[node]
        pending += [
            (child, rows[side]) for child, side in ((tree.right[node], ~left), (node + 1, left)) if side.any()
        ]
        if left.any() and not left.all():
            below, above = column[left].max(), column[~left].min()
            halfway = below / 2 + above / 2
            features.append(tree.feature[node])
            thresholds.append(halfway if below <= halfway < above else below)
    bare = Tree.from_preorder(features, thresholds)
    return pruned(bare, _totals(problem, bare))


def labelled(problem: Problem, tree: Tree) -> Tree:
    return tree.relabelled(_totals(problem, tree))


def _totals(problem: Problem, tree: Tree) -> np.ndarray:
    return tree.class_totals(tree.apply(problem.values), problem.targets, problem.n_classes, problem.weights)


def true_loss(problem: Problem, tree: Tree) -> float:
    return problem.loss.total(tree.predict(problem.values), problem.targets, problem.weights)
