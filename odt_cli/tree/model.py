"""A fitted tree over a table's own columns, with all that is needed to predict and to show it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from odt_cli.tables.columns import Column, Feature
from odt_cli.tree.flat import Tree
from odt_cli.tree.show.outline import Outline, outlined
from odt_cli.tree.show.text import as_text
from odt_cli.tree.split import Rows, Split

# Testing every row at every node of a few levels is quicker than moving rows from node to node.
_LEVELS_AT_ONCE = 4
_BLOCK = 1 << 14  # rows; few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Model:
    splits: tuple[Split | None, ...]  # nodes in preorder; None is a leaf
    counts: np.ndarray  # nodes x classes: training rows
    totals: np.ndarray  # the same, weighted
    classes: tuple[Any, ...]
    target: str
    columns: tuple[str, ...]  # all of the training file's, for files that have no header
    training: dict[str, Any] = field(default_factory=dict)  # how the fit went

    @cached_property
    def shape(self) -> Tree:
        return shape_of(self.splits).relabelled(self.totals)

    @property
    def features(self) -> list[Feature]:
        """The columns that the tree tests."""
        return list({split.feature.name: split.feature for split in self.splits if split}.values())

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where the tested columns stood among the training columns."""
        tested = {feature.name for feature in self.features}
        return {name: position for position, name in enumerate(self.columns) if name in tested}

    @property
    def node_count(self) -> int:
        return len(self.splits)

    @property
    def n_leaves(self) -> int:
        return self.shape.n_leaves

    @property
    def max_depth(self) -> int:
        return self.shape.depth

    def leaves(self, columns: Mapping[str, Column], n_rows: int) -> np.ndarray:
        """The node at which each row ends."""
        tests = [split.on(columns[split.feature.name]) if split else None for split in self.splits]
        return self._descend(tests, 0, None, n_rows)

    def predict(self, columns: Mapping[str, Column], n_rows: int) -> np.ndarray:
        """Positions in `classes`."""
        return self.shape.value.take(self.leaves(columns, n_rows))

    def probabilities(self) -> np.ndarray:
        """Nodes x classes: each class's share of the training weight."""
        return self.totals / self.totals.sum(axis=1, keepdims=True)

    def importances(self) -> dict[str, float]:
        """Each tested column's share of the fall in Gini impurity."""
        impurity = self.totals.sum(axis=1) * (1 - (self.probabilities() ** 2).sum(axis=1))
        falls = dict.fromkeys((feature.name for feature in self.features), 0.0)
        for node, split in enumerate(self.splits):
            if split:
                fall = impurity[node] - impurity[node + 1] - impurity[self.shape.right[node]]
                falls[split.feature.name] += max(0.0, float(fall))
        whole = sum(falls.values()) or 1.0
        return {name: fall / whole for name, fall in falls.items()}

    def outline(self) -> Outline:
        words = {}
        # For each node, the columns whose missing values can reach it.
        gaps = {0: {feature.name for feature in self.features if feature.has_missing}}
        for node, split in enumerate(self.splits):
            if split:
                words[node] = split.wording(split.feature.name in gaps[node])
                sides = [gaps[node], gaps[node] - {split.feature.name}]
                gaps[node + 1], gaps[self.shape.right[node]] = sides if split.missing_left else sides[::-1]
        return outlined(self.shape, self.counts, [str(label) for label in self.classes], words.__getitem__)

    def __str__(self) -> str:
        return as_text(self.outline())

    def _descend(
        self, tests: list[Callable[[Rows], np.ndarray] | None], top: int, rows: np.ndarray | None, size: int
    ) -> np.ndarray:
        """The leaves under `top` for `size` rows; None stands for all of them."""
        right = self.shape.right

        def stops(node: int, block: Rows, levels: int, found: list[int]) -> Any:
            """For each row of the block, where it stops, as a position in `found`."""
            test = tests[node]
            if test is None or not levels:
                found.append(node)
                return np.uint8(len(found) - 1)
            if_left = stops(node + 1, block, levels - 1, found)
            if_right = stops(right[node], block, levels - 1, found)
            return if_right - test(block).view(np.uint8) * (if_right - if_left)

        positions = np.empty(size, dtype=np.uint8)
        found = [top]
        for start in range(0, size, _BLOCK):
            part, found = slice(start, start + _BLOCK), []
            positions[part] = stops(top, part if rows is None else rows[part], _LEVELS_AT_ONCE, found)
        reached = np.array(found).take(positions)
        for position, node in enumerate(found):
            if tests[node] and len(here := np.flatnonzero(positions == position)):
                reached[here] = self._descend(tests, node, here if rows is None else rows[here], len(here))
        return reached


def shape_of(splits: tuple[Split | None, ...]) -> Tree:
    """The bare shape: its features and thresholds mean nothing."""
    return Tree.from_preorder([0 if split else -1 for split in splits], np.zeros(len(splits)))
