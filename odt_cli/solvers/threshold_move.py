"""Moving one threshold of a tree to where the two subtrees below it, as they are, lose the least."""

import math

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.tree.flat import Tree

_DEAREST = 1e100  # stands for an infinite loss, which could not be subtracted


def extra_loss_of_left(tree: Tree, node: int, problem: Problem, rows: np.ndarray) -> np.ndarray:
    """How much more each of the node's rows would lose in its left subtree than in its right one."""
    losses = []
    for child in (node + 1, int(tree.right[node])):
        leaves = tree.descend(problem.values, rows, np.full(len(rows), child), tree.subtree(child).depth)
        losses.append(problem.loss.row_losses(tree.value[leaves], problem.targets[rows]).astype(np.float64))
    extra = np.minimum(losses[0], _DEAREST) - np.minimum(losses[1], _DEAREST)
    return extra if problem.weights is None else extra * problem.weights[rows]


def best_threshold(
    column: np.ndarray, extra: np.ndarray, current: float, least: float = -math.inf, beyond: float = math.inf
) -> float:
    """The threshold in [least, beyond) that sends left the least `extra` loss; `current` unless another is better."""
    matters = extra != 0
    distinct, rank = np.unique(column[matters], return_inverse=True)
    thresholds = distinct.astype(np.float64)
    loss_up_to = np.append(0.0, np.cumsum(np.bincount(rank, extra[matters])))
    allowed = thresholds[(least <= thresholds) & (thresholds < beyond)]
    tried = np.concatenate([[current], allowed, [least] if math.isfinite(least) else []])
    return float(tried[loss_up_to[np.searchsorted(thresholds, tried, "right")].argmin()])
