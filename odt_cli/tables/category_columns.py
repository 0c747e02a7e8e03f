"""Columns of categories, in training: as the cells show them, as their type declares them, or in a given order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from odt_cli.support.errors import InputError
from odt_cli.tables.categories import find_categories, match_categories
from odt_cli.tables.cells import Words, declared_order, mask, matching, words_of
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.limits import MAX_CATEGORIES
from odt_cli.tables.notes import READ_AS_MISSING, Notes, Topic
from odt_cli.tables.parsed import refuse_any
from odt_cli.tables.sheet import Sheet
from odt_cli.tables.spellings import tidy
from odt_cli.tables.typed import kind_of, native


def category_column(
    sheet: Sheet, position: int, words: Words, notes: Notes, as_spelt: bool = False
) -> Column:
    """`as_spelt` is the user's word that each spelling is a value."""
    feature = _feature(sheet, position)
    if words.n_distinct > MAX_CATEGORIES:
        raise InputError(
            f"column {feature.name!r} has {words.n_distinct:,} categories; "
            f"the limit is {MAX_CATEGORIES:,}: leave it out"
        )
    column = unordered_column(sheet, position, words, notes, as_spelt)
    if (order := declared_order(sheet.cells(position))) is not None:
        kept = [
            name for name in dict.fromkeys(map(tidy, order)) if name not in ("", *(feature.missing or ()))
        ]
        return match_categories(replace(feature, categories=tuple(kept), is_ordered=True), words, notes)
    lowered = tuple(category.lower() for category in column.feature.categories)
    # Each format spells booleans in its own way.
    return (
        column.described(categories=lowered)
        if lowered in (("false", "true"), ("false",), ("true",))
        else column
    )


def unordered_column(sheet: Sheet, position: int, words: Words, notes: Notes, as_spelt: bool) -> Column:
    feature, is_declared = _feature(sheet, position), is_declared_text(sheet, position)
    if is_declared:
        if words.n_rows_with(matching(words.written, r"^\s*$")):
            notes.add(Topic(READ_AS_MISSING.heading), f"empty text in {feature.name}")
        present = words.without(feature.missing or ())
    else:
        present = words.without(feature.missing_words)
        _note_missing_words(feature, words, mask(present.distinct.is_null()), notes)
    return find_categories(feature, present, notes, as_spelt or is_declared)


def ordered_column(sheet: Sheet, position: int, order: Sequence[str], notes: Notes) -> Column:
    """As the categories of `order`, which must cover the column."""
    feature = replace(_feature(sheet, position), categories=tuple(map(tidy, order)), is_ordered=True)
    if len(set(feature.categories)) < len(order):
        raise InputError(f"--order: column {feature.name!r} has a value listed twice")
    words = words_of(sheet.cells(position))
    column = match_categories(feature, words, notes)

    def cells_of(rows: np.ndarray) -> np.ndarray:
        return np.bincount(words.codes[rows], minlength=len(words.distinct)) > 0

    complaint = "is not among the values of --order; add it there, or to --missing"
    refuse_any(feature, words, cells_of(column.is_new()), complaint)
    _note_missing_words(feature, words, cells_of(column.missing()), notes)
    return column


def is_declared_text(sheet: Sheet, position: int) -> bool:
    """Whether the source has a null of its own for these cells, so that each spelling is a value."""
    return sheet.declared(position).is_text or kind_of(native(sheet.cells(position))) == "category"


def _feature(sheet: Sheet, position: int) -> Feature:
    return Feature(sheet.names[position], "category", missing=sheet.reading.missing)


def _note_missing_words(feature: Feature, words: Words, is_missing: np.ndarray, notes: Notes) -> None:
    """Among categories such a word could be a value: NA is a region."""
    if feature.missing is None and is_missing.any():
        for word in words.spellings(is_missing & mask(words.distinct.is_valid())):
            notes.add(READ_AS_MISSING, f"{word!r} in {feature.name}")
