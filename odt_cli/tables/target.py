"""The column to predict, as classes or as numbers; columns of rewards; and the column of weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.tables.category_columns import is_declared_text, unordered_column
from odt_cli.tables.cells import mask, words_of
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.kinds import read_column
from odt_cli.tables.limits import MAX_CLASSES
from odt_cli.tables.measurements import are_amounts, are_measurements, are_too_many
from odt_cli.tables.notes import Notes, are_few
from odt_cli.tables.number_columns import given_mark
from odt_cli.tables.numbers import LIMIT, Numerals, plain_numbers, usual_unit
from odt_cli.tables.parsed import refuse_any
from odt_cli.tables.settled import read_as
from odt_cli.tables.sheet import Sheet
from odt_cli.tables.spellings import MISSING, NO_NUMBER
from odt_cli.tables.typed import kind_of, native, typed_column

_CODE = r"^(0\d|\pL+[-_ ]?\d)"  # such as 007 or A12


@dataclass(frozen=True, eq=False)
class Target:
    features: tuple[Feature, ...]  # how its columns were read
    values: np.ndarray  # int32 positions in `classes`; float64 numbers; or float64 rows x actions
    known: np.ndarray  # False where a row's value is missing or infinite
    classes: tuple[Any, ...] = ()  # the labels, or the names of the actions; none for numbers
    notes: list[str] = field(default_factory=list)


def holds_measurements(sheet: Sheet, position: int) -> bool:
    """Whether this target looks like regression."""
    if is_declared_text(sheet, position):
        return False
    cells, declared = native(sheet.cells(position)), sheet.declared(position)
    missing = (*MISSING, *NO_NUMBER) if sheet.reading.missing is None else sheet.reading.missing
    given, kind = given_mark(sheet, declared), kind_of(cells)
    plain = plain_numbers(cells, given or sheet.decimal, missing) if kind is None else None
    if kind == "number" or plain is not None:
        feature = Feature(sheet.names[position], "number", missing=sheet.reading.missing)
        column = typed_column(feature, cells if plain is None else plain)
        present = column.values[~column.missing()]
        return are_measurements(present) or are_amounts(*np.unique(present, return_counts=True))
    distinct = words_of(cells).without(missing).distinct.drop_null()
    sample = pc.replace_substring_regex(distinct[:1000], LIMIT, "")
    numerals = Numerals(sample, usual_unit(sample))
    mark = given or numerals.evident_mark() or sheet.decimal or "."
    values = numerals.values(mark).drop_null().to_numpy()
    are_numbers = len(values) > 0.9 * len(sample)
    if not are_numbers:
        return False
    if are_too_many(len(distinct), sheet.n_rows) or are_measurements(values):
        return True
    if pc.any(pc.match_substring_regex(sample, _CODE)).as_py():
        return False
    whole = np.unique(values)
    return are_amounts(whole, np.full(len(whole), sheet.n_rows // len(whole)))


def read_classes(sheet: Sheet, position: int, as_spelt: bool = False) -> Target:
    """`as_spelt` is the user's word that each spelling is a class, however many there are."""
    name, cells = sheet.names[position], sheet.cells(position)
    words = words_of(cells)
    count = len(words.distinct.drop_null())
    if not (as_spelt or kind_of(native(cells)) == "category") and are_too_many(count, sheet.n_rows):
        raise InputError(
            f"the target {name!r} has {count:,} values in {sheet.n_rows:,} rows; name another with --target, "
            f"or add --categorical {name!r} if each value is a class"
        )
    # Spellings may merge, but a hopeless column is refused before that work.
    check_classes(name, count if count > 10 * MAX_CLASSES else 0)
    notes = Notes()
    column = unordered_column(sheet, position, words, notes, as_spelt)
    names = column.feature.categories
    check_classes(name, len(names))
    are_whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", label) for label in names)
    classes = tuple(map(int, names)) if are_whole else names
    lines = notes.lines(with_remedies=sheet.source is not None)
    return Target((column.feature,), column.values.astype(np.int32), ~column.missing(), classes, lines)


def read_numbers(sheet: Sheet, position: int) -> Target:
    """A few words among the numbers are missing values."""
    notes = Notes()
    column = read_column(sheet, position, "number", notes)
    assert column is not None
    feature = column.feature
    if feature.kind != "number":
        raise InputError(f"column {feature.name!r} holds dates, and not numbers")
    if feature.blanks:
        words = words_of(sheet.cells(position))
        is_stray = mask(words.without(feature.blanks).distinct.is_null()) & mask(words.distinct.is_valid())
        if column.missing().all() or not are_few(words.n_rows_with(is_stray), sheet.n_rows):
            refuse_any(feature, words, is_stray, "is not a number; if it means missing, give it to --missing")
    values = _as_floats(column)
    return Target(
        (feature,), values, np.isfinite(values), (), notes.lines(with_remedies=sheet.source is not None)
    )


def read_rewards(sheet: Sheet, positions: Sequence[int]) -> Target:
    """One column for each action. A row is known only if all of its rewards are."""
    actions = [read_numbers(sheet, position) for position in positions]
    values = np.column_stack([action.values for action in actions])
    features = tuple(action.features[0] for action in actions)
    notes = [note for action in actions for note in action.notes]
    names = tuple(feature.name for feature in features)
    return Target(features, values, np.isfinite(values).all(axis=1), names, notes)


def read_held_out(target: Target, sheet: Sheet) -> Target:
    """The same target in another table. A class not met in training is one past the end of `classes`."""
    columns = []
    for feature in target.features:
        position = sheet.find(feature.name)
        if position is None:
            raise InputError(f"it has no column {feature.name!r} to score against")
        columns.append(read_as(feature, sheet, position))
    if target.features[0].kind == "category":
        labels = np.minimum(columns[0].values, len(target.classes)).astype(np.int32)
        return Target(target.features, labels, ~columns[0].missing(), target.classes)
    values = np.column_stack([_as_floats(column) for column in columns])
    known = np.isfinite(values).all(axis=1)
    return Target(target.features, values if target.classes else values[:, 0], known, target.classes)


def check_classes(name: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"the target {name!r} has {count:,} classes; the limit is {MAX_CLASSES:,}. "
            "If they are quantities, use the squared loss"
        )


def read_weights(sheet: Sheet, position: int, needed: np.ndarray) -> np.ndarray:
    """`needed` marks the rows that must have one."""
    name = sheet.names[position]
    weights = read_numbers(sheet, position).values
    bad = needed & ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        row = int(bad.argmax())
        shown = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(
            f"column {name!r}, row {row + 1}: the weight is {shown}; it must be 0 or more, and finite"
        )
    return np.where(needed, weights, 0.0)


def _as_floats(column: Column) -> np.ndarray:
    return np.where(column.missing(), np.nan, column.values.astype(np.float64))
