"""Every threshold of every column, as sorted lists. Rows may weigh anything."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from odt_cli.kernels.lists.list_node import PIECES
from odt_cli.kernels.lists.runs import OVERREAD
from odt_cli.kernels.node import Node
from odt_cli.solvers.costs import Costs, ErrorCosts
from odt_cli.solvers.spaces.list_nodes import new_list_nodes
from odt_cli.solvers.spaces.sorting import sorted_with_rows
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Stopped
from odt_cli.support.errors import InputError
from odt_cli.support.memory import require_memory
from odt_cli.tree.flat import LEAF, Tree

_MOST_ENTRIES = (1 << 31) - 1 - OVERREAD
_BYTES_AN_ENTRY = 8
_PIECES_A_THREAD = 2  # more would balance the threads better, but each end of a piece costs a probe
_ENTRIES_A_CHECK = 1 << 19  # asking for the free memory takes as long as sorting a short column


class ListSpace(Space):
    """A test's number is that of the root's entry that ends its group."""

    def __init__(self, costs: Costs, depth: int, stop_flag: np.ndarray, tricks: Tricks) -> None:
        super().__init__(costs, depth, stop_flag, tricks)
        values, n_rows = costs.values, costs.n_rows
        rows, tests = (np.empty(min(values.size, _MOST_ENTRIES) + OVERREAD, np.int32) for _ in range(2))
        start = np.zeros(values.shape[1] + 1, np.int64)
        self._descending = np.zeros(values.shape[1], bool)
        is_by_class = isinstance(costs, ErrorCosts)
        # For each number that the kernels give a row, its number in `costs`.
        self._row_order = np.argsort(costs.kinds, kind="stable") if is_by_class else np.arange(n_rows)
        for feature, column in enumerate(values.T):
            if self.is_large and stop_flag[0]:
                raise Stopped
            order, group_end, self._descending[feature] = _sorted_list(column[self._row_order])
            start[feature + 1] = end = start[feature] + len(order)
            if end // _ENTRIES_A_CHECK > start[feature] // _ENTRIES_A_CHECK:
                require_memory(
                    _BYTES_AN_ENTRY * int(end)
                )  # as much again, for the first level below the root
            if end > _MOST_ENTRIES:
                raise InputError(f"the table has more than {_MOST_ENTRIES:,} values to sort")
            rows[start[feature] : end], tests[start[feature] : end] = order, start[feature] + group_end
        self.n_tests, self.n_claims = int(start[-1]), PIECES * len(start)
        self.row_of_bit = np.append(self._row_order, np.full(-n_rows % 128, -1))
        self._root: dict[str, np.ndarray] = {
            "members": np.arange(n_rows, dtype=np.int32),
            "sums": self._root_sums,
            "start": start,
            "rows": rows[: self.n_tests + OVERREAD],
            "tests": tests[: self.n_tests + OVERREAD],
        }
        self.nodes = self.more_nodes()

    def more_nodes(self) -> list[Node]:
        self._reserve_stack(_BYTES_AN_ENTRY * self.n_tests + 4 * self.costs.n_rows)
        rules = self._new_rules(screens=self.tricks.screen_first)
        return new_list_nodes(rules, self.costs, self._row_order, self._root, self.depth, self.tricks)

    def share_root(self, roots: list[Node], depth: int, has_leaf_limit: bool) -> None:
        n_features = max(1, self.costs.values.shape[1])
        for root in roots:
            root.n_pieces = min(PIECES, -(-_PIECES_A_THREAD * len(roots) // n_features))
            root.is_shared = depth <= 2 and not has_leaf_limit

    def _tree_of(self, tokens: np.ndarray) -> Tree:
        return Tree.from_preorder(*zip(*self._subtree(iter(tokens.tolist())), strict=True))

    def _subtree(self, tokens: Iterator[int]) -> list[tuple[int, Any]]:
        """Features and thresholds in preorder."""
        test = next(tokens)
        if test == LEAF:
            return [(LEAF, 0.0)]
        feature = int(np.searchsorted(self._root["start"], test, "right")) - 1
        side_0, side_1 = self._subtree(tokens), self._subtree(tokens)
        column = self.costs.values[:, feature]
        if not self._descending[feature]:
            return [(feature, column[self._row_at(test)]), *side_0, *side_1]
        is_last = test + 1 == self._root["start"][feature + 1]
        return [(feature, column.min() if is_last else column[self._row_at(test + 1)]), *side_1, *side_0]

    def _row_at(self, entry: int) -> int:
        return self._row_order[self._root["rows"][entry]]


def _sorted_list(column: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """A feature's rows, the end of each one's group, and whether they descend, so as to leave out the most."""
    values, rows = sorted_with_rows(column)
    n_lowest = int(np.searchsorted(values, values[0], "right"))
    n_highest = len(values) - int(np.searchsorted(values, values[-1]))
    descending = n_lowest > n_highest
    if descending:
        values, rows = values[::-1], rows[::-1]
    n_entries = len(values) - max(n_lowest, n_highest)
    group_ends = np.flatnonzero(values[1 : n_entries + 1] != values[:n_entries])
    if len(group_ends) < n_entries:
        group_ends = np.repeat(group_ends, np.diff(group_ends, prepend=-1))
    return rows[:n_entries], group_ends, descending
