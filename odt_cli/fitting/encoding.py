"""A table as the matrix of ordered columns that solvers take.

Numbers and moments become ranks, so no value is rounded. A column with missing values appears twice,
with them lowest and with them highest. Categories become groupings.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.groupings import Grouping, groupings
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.support.memory import require_memory
from odt_cli.tables.columns import Column

MAX_GROUPINGS = 1000  # of one column
GROUPING_BYTES = 400 << 20  # of all columns together
_TALL = 100_000  # rows
_LEAST_GROUPINGS = 10  # enough for every subset of a few categories


@dataclass(frozen=True, eq=False)
class Encoded:
    table: TrainingSet
    values: np.ndarray
    sources: np.ndarray  # for each column of `values`, its position in `table.columns`
    abridged: tuple[str, ...] = ()  # columns whose rarer categories are not tested

    def problem(self, name: str = "") -> Problem:
        return Problem(self.values, self.table.targets, self.table.loss, self.table.costs, name)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, table=self.table.take(rows), values=self.values.T.take(rows, axis=1).T)


def encode(table: TrainingSet) -> Encoded:
    if table.n_rows >= _TALL:
        pa.default_memory_pool().release_unused()  # the file's text, which Arrow would otherwise hold on to
    require_memory(8 * table.n_rows * len(table.columns), "preparing the search")
    ranked = {at: _ranked(column) for at, column in enumerate(table.columns) if _is_ordered(column)}
    grouped = {at: _grouped(column) for at, column in enumerate(table.columns) if not _is_ordered(column)}
    dtype = np.result_type(np.uint8, *{ranks.dtype for pair in ranked.values() for ranks in pair})
    column_bytes = table.n_rows * dtype.itemsize
    most = _fair_share([len(some) for some in grouped.values()], GROUPING_BYTES // column_bytes)
    widths = [
        len(ranked[at]) if at in ranked else min(most, len(grouped[at])) for at in range(len(table.columns))
    ]
    require_memory(sum(widths) * column_bytes, "preparing the search")
    # Solvers need a column, if only a constant one.
    values = np.zeros((table.n_rows, max(1, sum(widths))), dtype=dtype, order="F")
    outputs = iter(values.T)
    for at, column in enumerate(table.columns):
        for ranks in ranked.pop(at, ()):
            next(outputs)[:] = ranks
        for grouping in grouped.get(at, [])[:most]:
            next(outputs)[:] = grouping.ranks(len(column.feature.categories) + 1).take(column.values)
    abridged = tuple(table.columns[at].feature.name for at, some in grouped.items() if len(some) > most)
    return Encoded(table, values, np.repeat(np.arange(len(widths)), widths), abridged)


def _is_ordered(column: Column) -> bool:
    return column.feature.kind != "category"


def _ranked(column: Column) -> list[np.ndarray]:
    missing = column.missing()
    if not missing.any():
        ranks, distinct = _dense_ranks(column.values)
        return [ranks.astype(np.min_scalar_type(distinct - 1), copy=False)] if distinct > 1 else []
    if missing.all():
        return []
    ranks, distinct = _dense_ranks(column.values[~missing])
    missing_last = np.full(len(missing), distinct, dtype=np.min_scalar_type(distinct))
    missing_last[~missing] = ranks
    return [missing_last, (missing_last + 1) * ~missing] if distinct > 1 else [missing_last]


def _dense_ranks(values: np.ndarray) -> tuple[np.ndarray, int]:
    values = np.ascontiguousarray(values)
    low, high = values.min(), values.max()
    if values.dtype == np.float64 and low == -np.inf:
        # No finite threshold lies between these two.
        return _dense_ranks(values.clip(min=np.finfo(np.float64).min))
    if not ((values != low) & (values != high)).any():
        return (values != low).view(np.uint8), 1 + int(low != high)
    if values.dtype.kind in "iu" and int(high) - int(low) < 4 * len(values):
        offsets = (values - low if values.dtype.itemsize == 8 else values.astype(np.intp) - int(low)).astype(
            np.intp
        )
        ranks = np.cumsum(np.bincount(offsets) > 0) - 1
        return ranks.take(offsets), int(ranks[-1]) + 1
    # `np.unique` takes twice as long on the short columns of a wide table.
    order = values.argsort()
    ordered, ranks = values.take(order), np.zeros(len(values), np.uint32)
    ranks[order[1:]] = (ordered[1:] != ordered[:-1]).cumsum(dtype=np.uint32)
    return ranks, int(ranks[order[-1]]) + 1


def _grouped(column: Column) -> list[Grouping]:
    return groupings(np.bincount(column.values, minlength=len(column.feature.categories) + 1))


def _fair_share(wanted: list[int], room: int) -> int:
    """The most groupings that each column may have, so that all fit in `room`."""
    most = MAX_GROUPINGS
    while most > _LEAST_GROUPINGS and sum(min(most, count) for count in wanted) > room:
        most = max(_LEAST_GROUPINGS, most * 9 // 10)
    return most
