"""A column of new rows, read by what training settled."""

from dataclasses import replace

import numpy as np

from odt_cli.support.errors import InputError
from odt_cli.tables import dates, numbers
from odt_cli.tables.categories import match_categories
from odt_cli.tables.cells import Words, matching, words_of
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.date_columns import follow_dates
from odt_cli.tables.notes import Notes, Topic
from odt_cli.tables.number_columns import follow_numbers, given_mark, is_in_percent
from odt_cli.tables.parsed import refuse_any
from odt_cli.tables.sheet import Declared, Sheet
from odt_cli.tables.typed import booleans_as_numbers, kind_of, native, typed_column

_BARE_PERCENT = Topic("Training had percentages, so 0.9 is read as 0.9%, and not as 90%, in")
_ONE_ZONE = Topic("Only one of the two tables has time zones, so the other's times are taken for UTC, in")
_SHOWN_PERCENT = Topic("Training had no percent signs, so a cell that shows 90% is read as 0.9 in")


def read_as(feature: Feature, sheet: Sheet, position: int, notes: Notes | None = None) -> Column:
    notes = notes or Notes()
    cells, declared = native(sheet.cells(position)), sheet.declared(position)
    if sheet.reading.missing is not None:
        feature = replace(feature, missing=sheet.reading.missing)
    if feature.kind == "category":
        return match_categories(feature, words_of(cells).without(sheet.reading.missing or ()), notes)
    cells = booleans_as_numbers(cells) if feature.kind == "number" else cells
    kind = kind_of(cells)
    missing = (*feature.missing_words, *feature.blanks)
    if kind == "timestamp" and feature.kind != "number":
        _check_zone(feature, getattr(cells.type, "tz", None) is not None, notes)
        return typed_column(feature, cells)
    if kind == "number" and feature.kind == "number":
        return _checked_for_scale(typed_column(feature, cells), declared, notes)
    if feature.kind == "number" and kind is None and not (declared.is_percent and is_in_percent(feature)):
        plain = numbers.plain_numbers(cells, given_mark(sheet, declared) or feature.decimal, missing)
        if plain is not None:
            return _checked_for_scale(typed_column(feature, plain), declared, notes)
    words = words_of(cells).without(missing)
    parsed = (follow_numbers if feature.kind == "number" else follow_dates)(feature, words, sheet, declared)
    refuse_any(
        feature, words, parsed.strays, f"is not a {feature.kind}; {_remedy(sheet, parsed.strays, words)}"
    )
    column = parsed.column()
    if feature.kind == "timestamp" and not column.missing().all():
        _check_zone(feature, dates.have_zones(words.distinct), notes)
    if feature.kind == "number" and not matching(words.distinct, "%").any():
        return _checked_for_scale(column, declared, notes)
    return column


def _remedy(sheet: Sheet, strays: np.ndarray, words: Words) -> str:
    if not sheet.has_header and len(words.codes) and strays[words.codes[0]]:
        return (
            "if that row is a header, it lacks the model's column names: --header takes the columns in order"
        )
    return "correct it, or leave the cell empty"


def _check_zone(feature: Feature, has_zone: bool, notes: Notes) -> None:
    if has_zone != (feature.suffix == " UTC"):
        notes.add(_ONE_ZONE, feature.name)


def _checked_for_scale(column: Column, declared: Declared, notes: Notes) -> Column:
    """Where only one of the two tables has percent signs, the numbers may be a hundred times apart."""
    feature = column.feature
    if declared.is_percent and not (is_in_percent(feature) or feature.is_fraction):
        notes.add(_SHOWN_PERCENT, feature.name)
    if is_in_percent(feature) and not declared.is_percent and _are_fractions(column):
        if declared.is_percent is None:
            raise InputError(
                f"column {feature.name!r}: this kind of workbook does not tell whether 0.9 is shown as 90%; "
                "save it as .xlsx or .csv"
            )
        notes.add(_BARE_PERCENT, feature.name)
    return column


def _are_fractions(column: Column) -> bool:
    sizes = np.abs(column.values[~column.missing()])
    return bool((sizes <= 1).all() and (sizes % 1).any())
