"""Columns from arrays that hold numbers or moments already."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from odt_cli.tables.cells import as_arrow, is_text, mask
from odt_cli.tables.columns import DAY, MOMENTS, SECOND, Column, Feature, Kind
from odt_cli.tables.sheet import Cells

_TICKS = {"s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1}


def native(cells: Cells) -> Cells:
    """Arrays of numbers are used where they lie; all else goes through Arrow."""
    is_numeric = isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf" and cells.dtype.itemsize <= 8
    return cells if is_numeric else as_arrow(cells)


def kind_of(cells: Cells) -> Kind | None:
    """What the type of `native` cells says that they are. None for text."""
    if isinstance(cells, np.ndarray):
        return "number"
    if is_text(cells):
        return None
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return "timestamp"
    is_number = (pa.types.is_integer, pa.types.is_floating, pa.types.is_duration)
    return "number" if any(test(cells.type) for test in is_number) else "category"


def booleans_as_numbers(cells: Cells) -> Cells:
    is_boolean = not isinstance(cells, np.ndarray) and pa.types.is_boolean(cells.type)
    return cells.cast(pa.uint8()) if is_boolean else cells


def typed_column(feature: Feature, cells: Any) -> Column:
    column = _unpacked(feature, cells)
    return _without_missing_codes(column) if feature.missing and feature.kind == "number" else column


def dates_if_midnight(column: Column) -> Column:
    if column.feature.kind == "timestamp" and not (column.values % (DAY // column.tick)).any():
        return column.described(kind="date")
    return column


def _unpacked(feature: Feature, cells: Any) -> Column:
    if isinstance(cells, np.ndarray):
        return Column(feature, cells)
    if pa.types.is_duration(cells.type):
        seconds = cells.cast(pa.int64()).to_numpy(zero_copy_only=False) / (SECOND // _TICKS[cells.type.unit])
        return Column(replace(feature, suffix=" s"), seconds)
    if pa.types.is_floating(cells.type):
        return Column(feature, cells.to_numpy(zero_copy_only=False))
    tick = 1
    if feature.kind in MOMENTS:
        if pa.types.is_date(cells.type):
            cells = cells.cast(pa.timestamp("ms"))
        elif cells.type.tz:
            feature = replace(feature, suffix=" UTC")
        tick, cells = _TICKS[cells.type.unit], cells.cast(pa.int64())
    gaps = mask(cells.is_null()) if cells.null_count else None
    return Column(feature, (cells if gaps is None else cells.fill_null(0)).to_numpy(), gaps, tick)


def _without_missing_codes(column: Column) -> Column:
    """A word for missing that is a number, such as -999, counts however a file spells or types it."""
    is_code = np.zeros(len(column.values), dtype=bool)
    for word in column.feature.missing or ():
        with suppress(ValueError):
            is_code |= column.values == float(word)
    if not is_code.any():
        return column
    if column.values.dtype.kind == "f":
        return replace(column, values=np.where(is_code, np.nan, column.values))
    return replace(column, gaps=is_code | column.missing())
