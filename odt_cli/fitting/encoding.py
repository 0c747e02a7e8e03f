"""A table as the matrix of ordered columns that solvers take.

A table of plain numbers is taken as it is. Otherwise numbers, moments and ordered categories become ranks, so
no value is rounded. A column with missing values appears twice, with them lowest and with them highest. Other
categories become groupings.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.groupings import fixed_groupings
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.support.memory import require_memory
from odt_cli.tables.columns import Column

_TALL = 100_000  # rows


@dataclass(frozen=True, eq=False)
class Encoded:
    table: TrainingSet
    values: np.ndarray
    sources: np.ndarray  # for each column of `values`, its position in `table.columns`
    abridged: tuple[str, ...] = ()  # columns whose rarer categories are not tested alone

    def problem(self, name: str = "") -> Problem:
        table = self.table
        return Problem(self.values, table.targets, table.loss, table.weights, name, table.rule)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, table=self.table.take(rows), values=self.values.T.take(rows, axis=1).T)


def encode(table: TrainingSet, *, thresholds: int | None = None) -> Encoded:
    """`thresholds` keeps only so many of each ordered column's, at its quantiles."""
    if table.n_rows >= _TALL:
        pa.default_memory_pool().release_unused()  # the file's text, which Arrow would otherwise hold on to
    if thresholds is None and table.columns and (dtypes := _plain_types(table.columns)):
        return _as_it_is(table, np.result_type(*dtypes))
    require_memory(8 * table.n_rows * len(table.columns), "preparing the search")
    ranked = {
        at: _ranked(column, thresholds) for at, column in enumerate(table.columns) if _is_ordered(column)
    }
    grouped, abridged = fixed_groupings(table.columns)
    dtype = np.result_type(np.uint8, *{ranks.dtype for pair in ranked.values() for ranks in pair})
    widths = [len(ranked[at] if at in ranked else grouped[at]) for at in range(len(table.columns))]
    require_memory(sum(widths) * table.n_rows * dtype.itemsize, "preparing the search")
    # Solvers need a column, if only a constant one.
    values = np.zeros((table.n_rows, max(1, sum(widths))), dtype=dtype, order="F")
    outputs = iter(values.T)
    for at, column in enumerate(table.columns):
        for ranks in ranked.pop(at, ()):
            next(outputs)[:] = ranks
        for rank_of_code in grouped.get(at, ()):
            next(outputs)[:] = rank_of_code.take(column.values)
    return Encoded(table, values, np.repeat(np.arange(len(widths)), widths), abridged)


def _plain_types(columns: list[Column]) -> set[np.dtype] | None:
    """The narrowest type of each column, if all are numbers with no gaps that a float64 holds exactly."""
    dtypes = set()
    for column in columns:
        values = column.values
        if column.feature.kind != "number" or column.gaps is not None or values.dtype.itemsize > 8:
            return None
        # A sample settles it for most columns, and reading a whole one may cost a cache miss a row.
        if _are_bits(values[:100]) and _are_bits(values):
            dtypes.add(np.dtype(np.uint8))
        elif values.dtype.kind == "f":
            if not np.isfinite(values).all():
                return None
            dtypes.add(np.promote_types(values.dtype, np.float32))
        else:
            low, high = int(values.min()), int(values.max())
            if max(-low, high) >= 2**52:
                return None
            dtypes |= {np.min_scalar_type(low), np.min_scalar_type(high)}
    return dtypes


def _are_bits(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def _as_it_is(table: TrainingSet, dtype: np.dtype) -> Encoded:
    values = _matrix_behind([column.values for column in table.columns])
    if values is None or values.dtype != dtype:
        require_memory(table.n_rows * len(table.columns) * dtype.itemsize, "preparing the search")
        values = np.empty((table.n_rows, len(table.columns)), dtype, order="F")
        for output, column in zip(values.T, table.columns, strict=True):
            output[:] = column.values
    return Encoded(table, values, np.arange(len(table.columns)))


def _matrix_behind(columns: list[np.ndarray]) -> np.ndarray | None:
    """The matrix whose columns these are, if there is one: it then needs no copy."""
    matrix = columns[0].base
    if not isinstance(matrix, np.ndarray) or matrix.shape != (len(columns[0]), len(columns)):
        return None
    pairs = zip(columns, matrix.T, strict=True)
    are_same = all(ours.__array_interface__ == its.__array_interface__ for ours, its in pairs)
    return matrix if are_same and matrix.flags.f_contiguous else None


def _is_ordered(column: Column) -> bool:
    return column.feature.kind != "category" or column.feature.is_ordered


def _ranked(column: Column, thresholds: int | None) -> list[np.ndarray]:
    missing = column.missing()
    if not missing.any():
        ranks, distinct = _ranks(column.values, thresholds)
        return [ranks.astype(np.min_scalar_type(distinct - 1), copy=False)] if distinct > 1 else []
    if missing.all():
        return []
    ranks, distinct = _ranks(column.values[~missing], thresholds)
    missing_last = np.full(len(missing), distinct, dtype=np.min_scalar_type(distinct))
    missing_last[~missing] = ranks
    return [missing_last, (missing_last + 1) * ~missing] if distinct > 1 else [missing_last]


def _ranks(values: np.ndarray, thresholds: int | None) -> tuple[np.ndarray, int]:
    """Each value's rank from 0, and the number of ranks. With few thresholds, neighbours share a rank."""
    ranks, distinct = _dense_ranks(values)
    if thresholds is None or distinct <= thresholds + 1:
        return ranks, distinct
    shares = np.arange(1, thresholds + 1) / (thresholds + 1)
    cuts = np.unique(np.quantile(ranks, shares, method="inverted_cdf").clip(max=distinct - 2))
    return np.searchsorted(cuts, ranks), len(cuts) + 1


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
