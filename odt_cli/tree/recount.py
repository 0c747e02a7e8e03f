"""Count a tree's errors from its published form, with code that shares nothing with any search."""

from typing import Any

import numpy as np


def misclassified(tree: dict[str, Any], values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A mask of the rows that the nested `tree` gets wrong."""
    wrong = np.ones(len(labels), dtype=bool)
    pending = [(tree, np.arange(len(labels)))]
    while pending:
        node, rows = pending.pop()
        if "label" in node:
            wrong[rows] = labels[rows] != node["label"]
        else:
            # A float64 threshold, so that narrower columns are widened and it is never rounded.
            goes_left = values[:, node["feature"]][rows] <= np.float64(node["threshold"])
            pending += [(node["left"], rows[goes_left]), (node["right"], rows[~goes_left])]
    return wrong
