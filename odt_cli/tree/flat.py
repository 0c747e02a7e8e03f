"""A tree of threshold tests in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

LEAF = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are in preorder, so the left child of node i is i + 1.

    A row goes left when its value is at most the threshold.
    """

    feature: np.ndarray  # LEAF at a leaf
    threshold: np.ndarray
    right: np.ndarray  # the right child; a leaf points at itself
    value: np.ndarray  # what a leaf predicts, in the terms of the loss; meaningless at other nodes

    @classmethod
    def from_preorder(
        cls, feature: Sequence[int] | np.ndarray, threshold: Sequence[float] | np.ndarray
    ) -> Self:
        """The tree with these tests and every value 0."""
        features = np.asarray(feature, dtype=np.intp)
        right = list(range(len(features)))
        waiting = []
        for node, tested in enumerate(features.tolist()):
            if tested != LEAF:
                waiting.append(node)
            elif waiting:
                right[waiting.pop()] = node + 1
        return cls(
            features, np.asarray(threshold, dtype=np.float64), np.array(right), np.zeros_like(features)
        )

    @classmethod
    def leaf(cls) -> Self:
        return cls.from_preorder([LEAF], [0.0])

    @property
    def n_nodes(self) -> int:
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        return (self.n_nodes + 1) // 2

    @cached_property
    def depth(self) -> int:
        return int(self.levels().max())

    def splits(self) -> list[int]:
        """The inner nodes, parents first."""
        return np.flatnonzero(self.feature != LEAF).tolist()

    def levels(self) -> np.ndarray:
        """Each node's distance from the root."""
        is_inner = self.feature != LEAF
        begun = np.cumsum(is_inner) - is_inner
        return begun - np.cumsum(np.bincount(self.ends[is_inner], minlength=self.n_nodes + 1))[:-1]

    @cached_property
    def ends(self) -> np.ndarray:
        """One past the last node of each node's subtree."""
        last = self.right
        while not np.array_equal(further := last[last], last):
            last = further
        return last + 1

    def end(self, node: int) -> int:
        return int(self.ends[node])

    def summed_up(self, at_leaves: np.ndarray) -> np.ndarray:
        """For each node the total over its subtree, of whole numbers that are 0 at inner nodes."""
        running = np.cumsum(at_leaves, axis=0)
        return running[self.ends - 1] - running + at_leaves

    def without_branches(self, nodes: np.ndarray) -> Self:
        """Each of these subtrees is cut off, and its sibling takes their parent's place. They must not overlap."""
        inner = np.flatnonzero(self.feature != LEAF)
        parent = np.zeros(self.n_nodes, np.intp)
        parent[inner + 1] = parent[self.right[inner]] = inner
        stays = np.ones(self.n_nodes, bool)
        stays[parent[nodes]] = False
        for node in nodes.tolist():
            stays[node : self.ends[node]] = False
        return replace(
            self.from_preorder(self.feature[stays], self.threshold[stays]), value=self.value[stays]
        )

    def subtree(self, node: int) -> Self:
        nodes = slice(node, self.end(node))
        return type(self)(
            self.feature[nodes], self.threshold[nodes], self.right[nodes] - node, self.value[nodes]
        )

    def grafted(self, node: int, branch: "Tree") -> Self:
        """This tree with `branch` in place of the subtree at `node`."""

        def spliced(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return np.concatenate([ours[:node], theirs, ours[self.end(node) :]])

        tree = self.from_preorder(
            spliced(self.feature, branch.feature), spliced(self.threshold, branch.threshold)
        )
        return replace(tree, value=spliced(self.value, branch.value))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """The leaf that each row reaches."""
        return self.descend(values, np.arange(len(values)), np.zeros(len(values), dtype=np.intp), self.depth)

    def descend(self, values: np.ndarray, rows: np.ndarray, nodes: np.ndarray, steps: int) -> np.ndarray:
        """Where `rows` are after that many steps down from their `nodes`."""
        left = np.arange(self.n_nodes) + (self.feature != LEAF)
        # One flat index is twice as fast as a pair, and a leaf may read any column.
        flat = values.ravel("K") if values.flags.forc else None
        row_step, column_step = (values.shape[1], 1) if values.flags.c_contiguous else (1, len(values))
        starts, offset = rows * row_step, np.maximum(self.feature, 0) * column_step
        children = np.column_stack([left, self.right]).ravel()
        for _ in range(steps):
            tested = (
                values[rows, self.feature[nodes]] if flat is None else flat.take(starts + offset.take(nodes))
            )
            nodes = children.take(2 * nodes + (tested > self.threshold.take(nodes)))
        return nodes

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.value[self.apply(values)]

    def class_totals(
        self, leaves: np.ndarray, labels: np.ndarray, n_classes: int, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Nodes x classes: the weight that passes through each node, given each row's leaf."""
        totals = np.zeros(
            (self.n_nodes, n_classes), np.int64 if weights is None else np.result_type(weights, np.int64)
        )
        # Not bincount: it would round large whole weights.
        np.add.at(
            totals.reshape(-1),
            leaves * n_classes + labels,
            1 if weights is None else weights.astype(totals.dtype),
        )
        for node in reversed(self.splits()):
            totals[node] = totals[node + 1] + totals[self.right[node]]
        return totals

    def relabelled(self, totals: np.ndarray) -> Self:
        """Every node predicts its heaviest class, the first of equals."""
        return replace(self, value=totals.argmax(axis=1))

    def to_dict(self, classes: Sequence[Any], node: int = 0) -> dict[str, Any]:
        if self.feature[node] == LEAF:
            return {"label": classes[self.value[node]]}
        return {
            "feature": int(self.feature[node]),
            "threshold": float(self.threshold[node]),
            "left": self.to_dict(classes, node + 1),
            "right": self.to_dict(classes, self.right[node]),
        }
