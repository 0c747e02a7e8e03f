"""From cells to a typed column: by its content when fitting, and as the model remembers it afterwards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.support.wording import shortened
from odt_cli.tables import dates, numbers
from odt_cli.tables.categories import categories_of, matched
from odt_cli.tables.cells import NO_NUMBER, Words, as_arrow, is_text, mask, words_of
from odt_cli.tables.columns import DAY, MOMENTS, SECOND, Column, Feature, Kind
from odt_cli.tables.limits import MAX_CATEGORIES
from odt_cli.tables.sheet import Cells, Sheet

_TICKS = {"s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1}
_MANY = 32  # distinct values; fewer are never taken for identifiers unless no two rows agree


@dataclass(frozen=True)
class _Attempt:
    """A column of text read as numbers or as moments."""

    feature: Feature
    values: pa.Array  # for each distinct cell
    strays: np.ndarray  # positions of the distinct cells that are neither read nor missing
    doubt: InputError | None

    def column(self, words: Words) -> Column:
        if self.doubt:
            raise self.doubt
        return _typed(self.feature, self.values).take(words.codes)


def read_column(
    sheet: Sheet, position: int, wanted: Literal["number", "category"] | None = None
) -> Column | None:
    """None for text that names the rows instead of grouping them."""
    name, cells = sheet.names[position], _native(sheet.cells(position))
    if wanted != "category":
        if (kind := _declared_kind(cells)) is not None:
            return _settled(_typed(Feature(name, kind), cells))
        if is_text(cells) and (plain := numbers.plain_numbers(cells, sheet.decimal)) is not None:
            return _typed(Feature(name, "number", decimal=sheet.decimal or "."), plain)
    words = words_of(cells)
    is_free = wanted is None and is_text(cells)
    if wanted == "number" or is_free:
        for attempt in _attempts(name, words, sheet, only_numbers=wanted == "number"):
            if wanted or _is_convincing(attempt, words):
                blanks = tuple(sorted(set(words.distinct.take(attempt.strays).to_pylist())))
                return _settled(attempt.column(words).described(blanks=blanks))
    distinct = pc.count_distinct(words.distinct).as_py()
    if is_free and (distinct == sheet.n_rows > 2 or distinct > max(_MANY, sheet.n_rows / 2)):
        return None
    if distinct > MAX_CATEGORIES:
        raise InputError(
            f"column {name!r} has {distinct:,} categories; the limit is {MAX_CATEGORIES:,}: leave it out"
        )
    names, codes = categories_of(words)
    if {category.lower() for category in names} <= {"true", "false"}:
        names = tuple(category.lower() for category in names)
    return Column(Feature(name, "category", categories=names), codes)


def read_as(feature: Feature, sheet: Sheet, position: int) -> Column:
    cells = _native(sheet.cells(position))
    if feature.kind == "category":
        return Column(feature, matched(words_of(cells), feature.categories))
    kind = _declared_kind(cells)
    if kind is not None and (kind == "number") == (feature.kind == "number"):
        return _typed(feature, cells)
    decimal = sheet.decimal or feature.decimal
    if feature.kind == "number" and not isinstance(cells, np.ndarray):
        if pa.types.is_boolean(cells.type):
            return _typed(feature, cells.cast(pa.uint8()))
        if is_text(cells) and (plain := numbers.plain_numbers(cells, decimal)) is not None:
            return _typed(feature, plain)
    words = words_of(cells)
    attempt = _attempt(feature, words, decimal, sheet.dates or feature.dates)
    known = set(feature.blanks)
    for stray, cell in zip(attempt.strays, words.distinct.take(attempt.strays).to_pylist(), strict=True):
        if cell not in known and (words.codes == stray).any():
            raise InputError(
                f"column {feature.name!r}, row {words.first_row(stray)}: {shortened(cell)!r} is not a "
                f"{feature.kind}; correct it, or leave the cell empty"
            )
    return attempt.column(words)


def _native(cells: Cells) -> Cells:
    """Arrays of numbers are used where they lie; all else goes through Arrow."""
    is_numeric = isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf" and cells.dtype.itemsize <= 8
    return cells if is_numeric else as_arrow(cells)


def _declared_kind(cells: Cells) -> Kind | None:
    if isinstance(cells, np.ndarray):
        return "number"
    if is_text(cells):
        return None
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return "timestamp"
    is_number = (pa.types.is_integer, pa.types.is_floating, pa.types.is_duration)
    return "number" if any(test(cells.type) for test in is_number) else None


def _typed(feature: Feature, cells: Any) -> Column:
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


def _settled(column: Column) -> Column:
    """Timestamps that all fall on midnight are dates."""
    if column.feature.kind == "timestamp" and not (column.values % (DAY // column.tick)).any():
        return column.described(kind="date")
    return column


def _attempts(name: str, words: Words, sheet: Sheet, only_numbers: bool) -> Iterator[_Attempt]:
    sample = words.distinct[:200].drop_null().to_pylist()
    if only_numbers or not sample or any(map(numbers.looks_numeric, sample)):
        prefix, suffix = numbers.usual_unit(words.distinct)
        yield _attempt(Feature(name, "number", prefix=prefix, suffix=suffix), words, sheet.decimal, None)
    if any(map(dates.looks_dated, sample)):
        kind: Kind = "time" if dates.are_times(words.distinct) else "timestamp"
        suffix = " UTC" if dates.have_zones(words.distinct) else ""
        yield _attempt(Feature(name, kind, suffix=suffix), words, None, sheet.dates)


def _attempt(
    feature: Feature, words: Words, decimal: numbers.Mark | None, order: dates.Order | None
) -> _Attempt:
    text, doubt = words.distinct, None
    if feature.kind == "number":
        values, mark, cell = numbers.parse_numbers(text, decimal, (feature.prefix, feature.suffix))
        feature, doubt = (
            replace(feature, decimal=mark),
            numbers.unclear_mark(feature.name, cell) if cell else None,
        )
    elif feature.kind == "time":
        values = dates.parse_times(text)
    else:
        values, order, cell = dates.parse_dates(text, order)
        feature, doubt = (
            replace(feature, dates=order),
            dates.unclear_order(feature.name, cell) if cell else None,
        )
    if feature.kind != "number":
        values = values.cast(pa.timestamp(values.type.unit))
    blank = mask(text.is_null()) | mask(pc.is_in(pc.utf8_lower(text), pa.array(NO_NUMBER, text.type)))
    return _Attempt(feature, values, np.flatnonzero(mask(values.is_null()) & ~blank), doubt)


def _is_convincing(attempt: _Attempt, words: Words) -> bool:
    """A few words among many distinct values are slips. Among few, as in 1, 2, 3+, all are categories."""
    read = len(attempt.values) - attempt.values.null_count
    if not len(attempt.strays):
        return read > 0 or words.distinct.null_count == len(words.distinct)
    counts = words.counts()
    rare = counts[attempt.strays].sum() <= 0.02 * counts[mask(words.distinct.is_valid())].sum()
    return read >= 10 and (rare or len(attempt.strays) <= min(5, read // 10))
