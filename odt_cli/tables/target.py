"""The column to predict, and the column of weights."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from odt_cli.support.errors import InputError
from odt_cli.tables.categories import categories_of
from odt_cli.tables.cells import is_text, words_of
from odt_cli.tables.columns import Feature
from odt_cli.tables.kinds import read_as
from odt_cli.tables.limits import MAX_CLASSES
from odt_cli.tables.numbers import parse_numbers, usual_unit
from odt_cli.tables.sheet import Sheet

_MANY = 30  # classes; fewer are never taken for measurements or names


def read_target(sheet: Sheet, position: int, is_categorical: bool) -> tuple[tuple[Any, ...], np.ndarray]:
    """The classes as the file spells them, and each row's; one past the end is no label."""
    name, cells = sheet.names[position], sheet.cells(position)
    words = words_of(cells)
    declared = not isinstance(cells, np.ndarray) and not is_text(cells) and pa.types.is_dictionary(cells.type)
    if not (is_categorical or declared):
        _refuse_measurements(name, words.distinct.drop_null(), sheet.n_rows)
    # Spellings may merge, but a hopeless column is refused before that work.
    check_classes(name, len(words.distinct) if len(words.distinct) > 10 * MAX_CLASSES else 0)
    classes, labels = categories_of(words)
    check_classes(name, len(classes))
    are_whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", label) for label in classes)
    return tuple(map(int, classes)) if are_whole else classes, labels.astype(np.int32)


def check_classes(name: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(f"the target {name!r} has {count:,} classes; the limit is {MAX_CLASSES:,}")


def read_weights(sheet: Sheet, position: int, needed: np.ndarray) -> np.ndarray:
    """`needed` marks the rows that must have one."""
    name = sheet.names[position]
    column = read_as(Feature(name, "number"), sheet, position)
    weights = np.where(column.missing(), np.nan, column.values.astype(np.float64))
    bad = needed & ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        row = int(bad.argmax())
        shown = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(
            f"column {name!r}, row {row + 1}: the weight is {shown}; it must be 0 or more, and finite"
        )
    return np.where(needed, weights, 0.0)


def _refuse_measurements(name: str, distinct: pa.Array, n_rows: int) -> None:
    sample = distinct[:1000]
    values = parse_numbers(sample, ".", usual_unit(sample))[0].drop_null().to_numpy()
    are_numbers = len(values) > 0.9 * len(sample)
    fix = f"name another with --target, or add --categorical {name!r} if each value is a class"
    many = len(distinct) > max(_MANY, n_rows / 2)
    if are_numbers and (many or (values != np.floor(values)).any()):
        raise InputError(
            f"target {name!r} holds measurements: this looks like regression, and odt classifies; {fix}"
        )
    if many:
        raise InputError(f"the target {name!r} has {len(distinct):,} values in {n_rows:,} rows; {fix}")
