"""What kind of column some cells make, in training.

An option decides first, then the type that the file or the frame declares, and last the cells' spelling.
"""

from collections.abc import Iterator
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted, listed
from odt_cli.tables import dates, numbers
from odt_cli.tables.category_columns import category_column
from odt_cli.tables.cells import Words, mask, matching, words_of
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.date_columns import settle_dates, short_years
from odt_cli.tables.notes import READ_AS_MISSING, Notes, Topic, are_few
from odt_cli.tables.number_columns import given_mark, settle_numbers
from odt_cli.tables.parsed import Parsed, refuse_any
from odt_cli.tables.sheet import Declared, Sheet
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
    cells = booleans_as_numbers(cells) if wanted == "number" else cells
    kind = kind_of(cells)
    if wanted == "category" or (kind == "category" and wanted is None):
        return category_column(sheet, position, words_of(cells), notes, as_spelt=True)
    mark = sheet.decimal if kind is None and not declared.has_numbers else sheet.reading.decimal
    feature = Feature(
        sheet.names[position],
        "timestamp" if kind == "timestamp" else "number",
        decimal=mark or ".",
        is_decimal_open=mark is None and kind != "timestamp",
        missing=sheet.reading.missing,
        is_fraction=bool(declared.is_percent),
    )
    if kind in ("number", "timestamp"):
        return dates_if_midnight(typed_column(feature, cells))
    if kind is None and not declared.is_text and not declared.date_format:
        plain = numbers.plain_numbers(
            cells, given_mark(sheet, declared) or sheet.decimal, feature.missing_words
        )
        if plain is not None:
            return typed_column(feature, plain)
    words = words_of(cells)
    present = words.without(feature.missing_words)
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
    return None if _names_rows(present) else category_column(sheet, position, words, notes)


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
