"""The best tree that can be had from a given one by turning subtrees into leaves."""

import numpy as np

from odt_cli.losses.classes import outvoted
from odt_cli.tree.flat import LEAF, Tree


def pruned(tree: Tree, totals: np.ndarray, leaf_cost: float = 0, max_leaves: int | None = None) -> Tree:
    """For counting errors: the best pruning, labelled from the nodes' class `totals`."""
    smaller, kept = best_pruning(tree, outvoted(totals), leaf_cost, max_leaves)
    return smaller.relabelled(totals[kept])


def best_pruning(
    tree: Tree,
    losses: np.ndarray,
    leaf_cost: float = 0,
    max_leaves: int | None = None,
    is_too_small: np.ndarray | None = None,
) -> tuple[Tree, list[int]]:
    """The pruning of least cost, and of those the smallest, without values; and the nodes that it keeps.

    `losses` has each node's as a leaf. The parent of a node that `is_too_small` becomes a leaf.
    """
    loss = losses.tolist()
    right = tree.right.tolist()
    # For each node: leaves -> (cost, leaves on the left), holding only sizes that beat all smaller ones.
    fronts = [{1: (cost, 0)} for cost in loss]
    for node in reversed(tree.splits()):
        if is_too_small is not None and (is_too_small[node + 1] or is_too_small[right[node]]):
            continue
        joined = sorted(
            (left_size + right_size, left_cost + right_cost + leaf_cost, left_size)
            for left_size, (left_cost, _) in fronts[node + 1].items()
            for right_size, (right_cost, _) in fronts[right[node]].items()
        )
        best = loss[node]
        for size, cost, left_size in joined:
            if cost < best and (max_leaves is None or size <= max_leaves):
                best = cost
                if max_leaves is None:
                    fronts[node].clear()
                fronts[node][size] = (cost, left_size)

    kept, features = [], []
    pending = [(0, max(fronts[0]))]
    while pending:
        node, size = pending.pop()
        kept.append(node)
        features.append(LEAF if size == 1 else tree.feature[node])
        if size > 1:
            left_size = fronts[node][size][1]
            pending += [(right[node], size - left_size), (node + 1, left_size)]
    return Tree.from_preorder(features, tree.threshold[kept]), kept
