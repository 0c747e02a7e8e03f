"""Every threshold of every column, as sorted lists. Rows may weigh anything."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from odt_cli.kernels.lists import purest, shallow  # noqa: F401  (they register their kernels)
from odt_cli.kernels.lists.list_node import PIECES, new_list_nodes
from odt_cli.kernels.node import Node
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Stopped
from odt_cli.support.errors import InputError
from odt_cli.support.memory import require_memory
from odt_cli.tree.flat import LEAF, Tree

_MOST_ENTRIES = (1 << 31) - 2
_ENTRIES_A_CHECK = 1 << 19  # asking for the free memory takes as long as sorting a short column


class ListSpace(Space):
    """A test's number is that of the root's entry that ends its group."""

    def __init__(self, costs: Costs, depth: int, stop_flag: np.ndarray, tricks: Tricks) -> None:
        super().__init__(costs, depth, stop_flag, tricks)
        problem = costs.problem
        rows, tests = (np.empty(min(problem.values.size, _MOST_ENTRIES), np.int32) for _ in range(2))
        start = np.zeros(problem.n_features + 1, np.int64)
        self._lowest = problem.values.min(axis=0)
        self._descending = np.zeros(problem.n_features, bool)
        for feature, column in enumerate(problem.values.T):
            if self.is_large and stop_flag[0]:
                raise Stopped
            order, group_end, self._descending[feature] = _sorted_list(
                np.ascontiguousarray(column), problem.targets
            )
            start[feature + 1] = end = start[feature] + len(order)
            if end // _ENTRIES_A_CHECK > start[feature] // _ENTRIES_A_CHECK:
                require_memory(16 * int(end))  # the lists below the root come to about twice as much again
            if end > _MOST_ENTRIES:
                raise InputError(f"the table has more than {_MOST_ENTRIES:,} values to sort")
            rows[start[feature] : end], tests[start[feature] : end] = order, start[feature] + group_end
        class_weight = np.zeros(problem.n_classes, np.int64)
        np.add.at(class_weight, problem.targets, costs.row.astype(np.int64))
        self.n_tests, self.n_claims = int(start[-1]), PIECES * len(start)
        self.slack = int(class_weight.sum())  # exact values rule out far more thresholds than they cost
        self.row_of_bit = np.append(
            np.arange(problem.n_rows, dtype=np.int32), np.full(-problem.n_rows % 128, -1)
        )
        self._root: dict[str, np.ndarray] = {
            "members": np.arange(problem.n_rows, dtype=np.int32),
            "class_weight": class_weight,
            "start": start,
            "rows": rows[: self.n_tests],
            "tests": tests[: self.n_tests],
        }
        self.nodes = self.more_nodes()

    def more_nodes(self) -> list[Node]:
        labels = np.ascontiguousarray(self.costs.problem.targets, np.int32)
        return new_list_nodes(self._new_rules(), self._root, labels, self.costs.row, self.depth)

    def share_root(self, roots: list[Node], depth: int) -> None:
        for root in roots:
            root.is_shared = depth <= 2

    def _tree_of(self, tokens: np.ndarray) -> Tree:
        return Tree.from_preorder(*zip(*self._subtree(iter(tokens.tolist())), strict=True))

    def _subtree(self, tokens: Iterator[int]) -> list[tuple[int, Any]]:
        """Features and thresholds in preorder."""
        test = next(tokens)
        if test == LEAF:
            return [(LEAF, 0.0)]
        feature = int(np.searchsorted(self._root["start"], test, "right")) - 1
        side_0, side_1 = self._subtree(tokens), self._subtree(tokens)
        rows, column = self._root["rows"], self.costs.problem.values[:, feature]
        if not self._descending[feature]:
            return [(feature, column[rows[test]]), *side_0, *side_1]
        is_last = test + 1 == self._root["start"][feature + 1]
        return [(feature, self._lowest[feature] if is_last else column[rows[test + 1]]), *side_1, *side_0]


def _sorted_list(column: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """A feature's rows, the end of each one's group, and whether they descend, so as to leave out the most."""
    n_lowest, n_highest = np.count_nonzero(column == column.min()), np.count_nonzero(column == column.max())
    descending = bool(n_lowest > n_highest)
    rows = np.flatnonzero(column != (column.min() if descending else column.max()))
    rows = rows[
        np.argsort(column[rows], kind="stable" if column.itemsize <= 2 else None)[:: -1 if descending else 1]
    ]
    values = column[rows]
    ends_group = np.append(values[1:] != values[:-1], True)[: len(rows)]
    group_end = np.flatnonzero(ends_group)
    if len(group_end) == len(rows):
        return rows, group_end, descending
    group = np.cumsum(ends_group) - ends_group
    return rows[np.argsort(group * (int(labels.max()) + 1) + labels[rows])], group_end[group], descending
