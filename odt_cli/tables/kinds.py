"""What kind of column some cells make, in training.

An option decides first, then the type that the file or the frame declares, and last the cells' spelling.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted, listed
from odt_cli.tables import dates, numbers
from odt_cli.tables.categories import READ_AS_MISSING, find_categories, match_categories, without_missing
from odt_cli.tables.cells import Words, declared_order, mask, matching, words_of
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.date_columns import settle_dates, short_years
from odt_cli.tables.limits import MAX_CATEGORIES
from odt_cli.tables.notes import Notes, Topic, are_few
from odt_cli.tables.number_columns import given_mark, settle_numbers
from odt_cli.tables.parsed import Parsed, refuse_any
from odt_cli.tables.sheet import Cells, Declared, Sheet
from odt_cli.tables.spellings import MISSING, tidy
from odt_cli.tables.typed import booleans_as_numbers, dates_if_midnight, kind_of, native, typed_column

_MANY = 32  # distinct values; fewer are never taken for identifiers unless no two rows agree
_ENOUGH_VALUES = 10  # distinct ones, for words among them not to make the column a category

_CODES = Topic("Not read as numbers, since leading zeros make a code", "--numeric overrules")
_LIMITS = Topic("Read as just under or just over the number, for < and >")
_CENTURY = Topic("Years of two digits are read as", "--first-year overrules")


def read_column(
    sheet: Sheet,
    position: int,
    wanted: Literal["number", "category"] | None = None,
    notes: Notes | None = None,
) -> Column | None:
    """None for text that names the rows instead of grouping them."""
    notes = notes or Notes()
    cells, declared = native(sheet.cells(position)), sheet.declared(position)
    mark = given_mark(sheet, declared) or sheet.decimal
    feature = Feature(
        sheet.names[position],
        "number",
        decimal=mark or ".",
        missing=sheet.reading.missing,
        is_fraction=bool(declared.is_percent),
    )
    cells = booleans_as_numbers(cells) if wanted == "number" else cells
    kind = kind_of(cells)
    if wanted == "category" or (kind == "category" and wanted is None):
        return _declared_categories(feature, cells, declared, notes)
    if kind == "number":
        return typed_column(feature, cells)
    if kind == "timestamp":
        return dates_if_midnight(typed_column(replace(feature, kind=kind), cells))
    missing = MISSING if feature.missing is None else feature.missing
    may_be_plain = kind is None and not declared.is_text and not declared.date_format
    if may_be_plain and (plain := numbers.plain_numbers(cells, mark, missing)) is not None:
        return typed_column(feature, plain)
    words = words_of(cells)
    present = words.without(missing)
    if wanted == "number" or declared.is_number:
        return _accepted(settle_numbers(feature, present, sheet, declared), notes)
    if declared.date_format:
        parsed = settle_dates(feature, present, sheet, declared)
        refuse_any(feature, present, parsed.strays, "is not a date in the format that the file declares")
        return _accepted(parsed, notes)
    for parsed in _guesses(feature, present, sheet, declared, notes):
        if _is_convincing(parsed) and not (declared.is_text and _stays_text(parsed)):
            _refuse_many_strays(parsed)
            return _accepted(parsed, notes)
    if _names_rows(present):
        return None
    return _categories(feature, words, notes, is_declared=declared.is_text, as_spelt=declared.is_text)


def read_in_order(sheet: Sheet, position: int, order: Sequence[str], notes: Notes) -> Column:
    """As the categories of `order`, which must cover the column."""
    feature = _ordered(Feature(sheet.names[position], "category", missing=sheet.reading.missing), order)
    words = words_of(sheet.cells(position))
    column = match_categories(feature, words, notes)
    is_unlisted = np.bincount(words.codes[column.values > len(order)], minlength=len(words.distinct)) > 0
    refuse_any(
        feature, words, is_unlisted, "is not among the values of --order; add it there, or to --missing"
    )
    return column


def are_declared_text(cells: Cells, declared: Declared) -> bool:
    """Whether the source has a null of its own for these cells, and has said that each spelling is a value."""
    return declared.is_text or kind_of(native(cells)) == "category"


def _declared_categories(feature: Feature, cells: Cells, declared: Declared, notes: Notes) -> Column:
    words = words_of(cells)
    if (order := declared_order(cells)) is not None:
        kept = [
            name for name in dict.fromkeys(map(tidy, order)) if name not in ("", *(feature.missing or ()))
        ]
        _check_count(feature, len(kept))
        find_categories(feature, words, notes, as_spelt=True)  # for its notes on spellings that look alike
        return match_categories(_ordered(feature, kept), words, notes)
    return _categories(feature, words, notes, are_declared_text(cells, declared), as_spelt=True)


def _ordered(feature: Feature, order: Sequence[str]) -> Feature:
    return replace(feature, kind="category", categories=tuple(map(tidy, order)), is_ordered=True)


def _categories(feature: Feature, words: Words, notes: Notes, is_declared: bool, as_spelt: bool) -> Column:
    _check_count(feature, words.n_distinct)
    column = read_categories(feature, words, notes, is_declared, as_spelt)
    lowered = tuple(category.lower() for category in column.feature.categories)
    if lowered in (("false", "true"), ("false",), ("true",)):
        return column.described(categories=lowered)
    return column


def read_categories(
    feature: Feature, words: Words, notes: Notes, is_declared: bool, as_spelt: bool
) -> Column:
    """Declared text has no words for missing but those that the user gives."""
    feature = Feature(feature.name, "category", missing=feature.missing)
    if not is_declared or feature.missing is not None:
        words = without_missing(feature, words, notes)
    if is_declared and words.n_rows_with(matching(words.written, r"^\s*$")):
        notes.add(Topic(READ_AS_MISSING.heading), f"empty text in {feature.name}")
    return find_categories(feature, words, notes, as_spelt)


def _check_count(feature: Feature, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise InputError(
            f"column {feature.name!r} has {count:,} categories; the limit is {MAX_CATEGORIES:,}: leave it out"
        )


def _guesses(
    feature: Feature, words: Words, sheet: Sheet, declared: Declared, notes: Notes
) -> Iterator[Parsed]:
    sample = words.distinct[:200].drop_null().to_pylist()
    if not sample or any(map(numbers.looks_numeric, sample)):
        parsed = settle_numbers(feature, words, sheet, declared)
        if not _are_codes(parsed):
            yield parsed
        elif _is_convincing(parsed) and not declared.is_text:
            notes.add(_CODES, feature.name)
    if any(map(dates.looks_dated, sample)):
        yield settle_dates(feature, words, sheet, declared)


def _are_codes(parsed: Parsed) -> bool:
    """Whether whole numbers have leading zeros: to pad them to one width, or too often for slips."""
    words = parsed.words
    is_padded = matching(words.distinct, r"^0\d+$")
    if not is_padded.any() or not pa.types.is_integer(parsed.values.type):
        return False
    widths = pc.utf8_length(words.distinct.filter(parsed.values.is_valid()))
    return len(widths.unique()) == 1 or not are_few(words.n_rows_with(is_padded), len(words.codes))


def _is_convincing(parsed: Parsed) -> bool:
    """Some words among many distinct values stand for no value. Among few, as in 1, 2, 3+, all are categories."""
    words = parsed.words
    is_filled = mask(words.distinct.is_valid())
    n_values, n_strays = int((is_filled & ~parsed.unread).sum()), int(parsed.strays.sum())
    if not n_strays and not parsed.feature.has_limits:
        return n_values > 0 or not is_filled.any()
    are_rare = words.n_rows_with(parsed.strays) <= 0.02 * words.n_rows_with(is_filled)
    return n_values >= _ENOUGH_VALUES and (are_rare or n_strays <= min(5, n_values // 10))


def _stays_text(parsed: Parsed) -> bool:
    """Declared text is parsed only if no type could have held it as it stands, or no category could."""
    if parsed.unread.any():
        return True
    feature = parsed.feature
    is_bare_number = feature.kind == "number" and not (feature.prefix or feature.suffix)
    return is_bare_number and not (pa.types.is_floating(parsed.values.type) and _names_rows(parsed.words))


def _refuse_many_strays(parsed: Parsed) -> None:
    """As missing values they become one with each other and with the empty cells."""
    words, name = parsed.words, parsed.feature.name
    n_rows = words.n_rows_with(parsed.strays)
    if are_few(n_rows, len(words.codes)):
        return
    strays = words.spellings(parsed.strays)
    if len(strays) > 1 or words.n_rows_with(mask(parsed.values.is_null())) > n_rows:
        as_missing = f"--numeric {name!r}" if parsed.feature.kind == "number" else "--missing"
        raise InputError(
            f"column {name!r} has words among its {parsed.feature.kind}s in {counted(n_rows, 'row')}: "
            f"{listed(list(map(repr, strays)), 5)}; count them all as missing with {as_missing}, "
            f"or keep them apart with --categorical {name!r}"
        )


def _accepted(parsed: Parsed, notes: Notes) -> Column:
    column, name = parsed.column(), parsed.feature.name
    for word in parsed.words.spellings(parsed.unread):
        notes.add(READ_AS_MISSING, f"{word!r} in {name}")
    if parsed.feature.has_limits:
        notes.add(_LIMITS, name)
    if parsed.feature.kind == "timestamp" and (is_short := short_years(parsed)).any():
        years = dates.years_of(parsed.values)[is_short]
        notes.add(_CENTURY, f"{years.min()} to {years.max()} in {name}")
    return dates_if_midnight(column.described(blanks=tuple(parsed.words.spellings(parsed.strays))))


def _names_rows(words: Words) -> bool:
    n_distinct, n_rows = words.n_distinct, len(words.codes)
    return n_distinct == n_rows > 2 or n_distinct > max(_MANY, n_rows / 2)
