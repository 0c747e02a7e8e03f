"""The column to predict, as classes or as numbers; columns of rewards; and the column of weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from odt_cli.support.errors import InputError
from odt_cli.tables.categories import categories_of
from odt_cli.tables.cells import is_text, words_of
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.kinds import read_as, read_column
from odt_cli.tables.limits import MAX_CLASSES
from odt_cli.tables.measurements import are_measurements, are_too_many
from odt_cli.tables.numbers import parse_numbers, usual_unit
from odt_cli.tables.sheet import Sheet


@dataclass(frozen=True, eq=False)
class Target:
    features: tuple[Feature, ...]  # how its columns were read
    values: np.ndarray  # int32 positions in `classes`; float64 numbers; or float64 rows x actions
    known: np.ndarray  # False where a row's value is missing or infinite
    classes: tuple[Any, ...] = ()  # the labels, or the names of the actions; none for numbers
    notes: list[str] = field(default_factory=list)


def holds_measurements(sheet: Sheet, position: int) -> bool:
    """Whether this target looks like regression."""
    cells = sheet.cells(position)
    if _is_declared_category(cells):
        return False
    distinct = words_of(cells).distinct.drop_null()
    sample = distinct[:1000]
    values = parse_numbers(sample, ".", usual_unit(sample))[0].drop_null().to_numpy()
    are_numbers = len(values) > 0.9 * len(sample)
    return are_numbers and (are_too_many(len(distinct), sheet.n_rows) or are_measurements(values))


def read_classes(sheet: Sheet, position: int, as_spelt: bool = False) -> Target:
    """`as_spelt` is the user's word that each spelling is a class, however many there are."""
    name, cells = sheet.names[position], sheet.cells(position)
    words = words_of(cells)
    count = len(words.distinct.drop_null())
    if not (as_spelt or _is_declared_category(cells)) and are_too_many(count, sheet.n_rows):
        raise InputError(
            f"the target {name!r} has {count:,} values in {sheet.n_rows:,} rows; name another with --target, "
            f"or add --categorical {name!r} if each value is a class"
        )
    # Spellings may merge, but a hopeless column is refused before that work.
    check_classes(name, count if count > 10 * MAX_CLASSES else 0)
    names, labels = categories_of(words)
    check_classes(name, len(names))
    are_whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", label) for label in names)
    classes = tuple(map(int, names)) if are_whole else names
    feature = Feature(name, "category", categories=names)
    return Target((feature,), labels.astype(np.int32), labels < len(names), classes)


def read_numbers(sheet: Sheet, position: int) -> Target:
    column = read_column(sheet, position, "number")
    assert column is not None
    values = _as_floats(column)
    return Target((column.feature,), values, np.isfinite(values))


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


def read_target(sheet: Sheet, position: int, is_categorical: bool) -> tuple[tuple[Any, ...], np.ndarray]:
    if not is_categorical and holds_measurements(sheet, position):
        raise InputError(f"target {sheet.names[position]!r} holds measurements: this looks like regression")
    target = read_classes(sheet, position, is_categorical)
    return target.classes, target.values


def check_classes(name: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(f"the target {name!r} has {count:,} classes; the limit is {MAX_CLASSES:,}")


def read_weights(sheet: Sheet, position: int, needed: np.ndarray) -> np.ndarray:
    """`needed` marks the rows that must have one."""
    name = sheet.names[position]
    weights = _as_floats(read_as(Feature(name, "number"), sheet, position))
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


def _is_declared_category(cells: Any) -> bool:
    return not isinstance(cells, np.ndarray) and not is_text(cells) and pa.types.is_dictionary(cells.type)
