"""Send rows down a fitted tree, reading each value from memory as seldom as possible."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from odt_cli.tables.columns import Column
from odt_cli.tree.split import Split

# Testing every row at every node of a few levels is quicker than moving rows from node to node.
_LEVELS_AT_ONCE = 4
_BLOCK = 1 << 15  # rows; few enough to stay in the processor's cache


class _Block(dict[str, Column]):
    """Some rows of the columns. Each is gathered when it is first asked for, and then lies contiguous."""

    def __init__(self, columns: Mapping[str, Column], rows: np.ndarray | slice) -> None:
        self._columns, self._rows = columns, rows

    def __missing__(self, name: str) -> Column:
        whole, rows = self._columns[name], self._rows
        values, gaps = (
            np.ascontiguousarray(whole.values[rows]),
            None if whole.gaps is None else whole.gaps[rows],
        )
        self[name] = part = Column(whole.feature, values, gaps, whole.tick)
        return part


class Router:
    """One table's way down a tree.

    It also counts the missing values of the `watched` columns. In a matrix that is stored by rows, a
    pass of its own over each column would take longer than the routing.
    """

    def __init__(
        self,
        splits: Sequence[Split | None],
        right: np.ndarray,
        columns: Mapping[str, Column],
        watched: Collection[str] = (),
    ) -> None:
        self._splits, self._right, self._columns = splits, right, columns
        self.n_missing = dict.fromkeys(watched, 0)

    def answers(self, by_node: np.ndarray, n_rows: int) -> np.ndarray:
        """For each row, its leaf's entry of `by_node`."""
        if by_node.ndim == 1 and by_node.dtype.kind in "biuf":
            return self._descend(by_node, 0, None, n_rows)
        # Larger entries are copied only once.
        return by_node.take(self._descend(np.arange(len(by_node)), 0, None, n_rows), axis=0)

    def _descend(self, by_node: np.ndarray, top: int, rows: np.ndarray | None, size: int) -> np.ndarray:
        """The answers for `size` rows that have reached `top`; None stands for all rows."""
        positions = np.empty(size, dtype=np.uint8)
        answers = np.empty(size, dtype=by_node.dtype)
        stops: list[int] = []
        for start in range(0, size, _BLOCK):
            part, stops = slice(start, start + _BLOCK), []
            block = _Block(self._columns, part if rows is None else rows[part])
            positions[part] = self._positions(top, block, _LEVELS_AT_ONCE, stops)
            by_node[stops].take(positions[part], out=answers[part], mode="clip")  # "raise" would buffer
            if rows is None:
                for name in self.n_missing:
                    column = block.get(name) or self._columns[name].take(part)
                    self.n_missing[name] += int(np.count_nonzero(column.missing()))
        for position, node in enumerate(stops):
            if self._splits[node] and len(here := (positions == position).nonzero()[0]):
                answers[here] = self._descend(by_node, node, here if rows is None else rows[here], len(here))
        return answers

    def _positions(self, node: int, block: _Block, levels: int, stops: list[int]) -> Any:
        """Where each row is after that many levels, as a position in `stops`, which this fills."""
        split = self._splits[node]
        if split is None or not levels:
            stops.append(node)
            return np.uint8(len(stops) - 1)
        if_left = self._positions(node + 1, block, levels - 1, stops)
        if_right = self._positions(self._right[node], block, levels - 1, stops)
        goes_left = split.goes_left(block[split.feature.name])
        return if_right - goes_left.view(np.uint8) * (if_right - if_left)
