"""Send rows down a tree, with code that shares nothing with any search."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from odt_cli.tree.flat import LEAF, Tree


@dataclass(frozen=True)
class Walk:
    leaf_of_row: np.ndarray
    leaves: list[int]  # all of them, whether or not a row gets there
    depth: int


def walk(tree: Tree, values: np.ndarray) -> Walk:
    leaf_of_row = np.zeros(len(values), dtype=np.intp)
    leaves, depth = [], 0
    pending = [(0, 0, np.arange(len(values)))]
    while pending:
        node, level, rows = pending.pop()
        if tree.feature[node] == LEAF:
            leaf_of_row[rows] = node
            leaves.append(node)
            depth = max(depth, level)
        else:
            # A float64 threshold, so that narrower columns are widened and it is never rounded.
            goes_left = values[:, tree.feature[node]][rows] <= np.float64(tree.threshold[node])
            pending.append((int(tree.right[node]), level + 1, rows.compress(~goes_left)))
            pending.append((node + 1, level + 1, rows.compress(goes_left)))
    return Walk(leaf_of_row, leaves, depth)


def misclassified(tree: dict[str, Any], values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A mask of the rows that the tree of a record gets wrong."""
    wrong = np.ones(len(labels), dtype=bool)
    pending = [(tree, np.arange(len(labels)))]
    while pending:
        node, rows = pending.pop()
        if "label" in node:
            wrong[rows] = labels[rows] != node["label"]
        else:
            goes_left = values[:, node["feature"]][rows] <= np.float64(node["threshold"])
            pending += [(node["left"], rows[goes_left]), (node["right"], rows[~goes_left])]
    return wrong
