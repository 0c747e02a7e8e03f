"""The columns of a sheet that can serve to predict, and notes on those that cannot."""

import re
from collections.abc import Collection

import numpy as np

from odt_cli.support.errors import InputError
from odt_cli.tables.category_columns import ordered_column
from odt_cli.tables.columns import Column, unnamed
from odt_cli.tables.kinds import read_column
from odt_cli.tables.notes import Notes, Topic
from odt_cli.tables.sheet import Sheet

_NAMES = Topic("Left out, as text that differs on most rows")
_COUNTERS = Topic("Left out, as row numbers", "--numeric keeps them")

_NAMELESS = re.compile(rf"{unnamed(0)}|Unnamed: 0(\.\d)?")
_COUNTER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|no|nr|num|number|index|idx|row|#)\.?|row.*|obs|observation|case|record|serial|seq|sno|line|counter)"
    r"|.*[a-z](Id|ID|No|Nr|Number)"
)
_LONG_COUNT = 30  # rows


def read_features(
    sheet: Sheet, positions: Collection[int], categorical: Collection[int], numeric: Collection[int] = ()
) -> tuple[list[Column], list[str]]:
    """The columns that a tree may test, and notes on all that was left out or merged."""
    columns, notes = [], Notes()
    orders = _orders(sheet, positions, numeric)
    for at in positions:
        if at in orders:
            columns.append(ordered_column(sheet, at, orders[at], notes))
            continue
        is_forced = at in categorical or at in numeric
        column = read_column(
            sheet, at, ("number" if at in numeric else "category") if is_forced else None, notes
        )
        if column is None:
            notes.add(_NAMES, sheet.names[at])
        elif not is_forced and _numbers_the_rows(column, sheet, at, is_alone=len(positions) == 1):
            notes.add(_COUNTERS, sheet.names[at])
        else:
            columns.append(column)
    return columns, notes.lines(with_remedies=sheet.source is not None)


def _orders(sheet: Sheet, positions: Collection[int], numeric: Collection[int]) -> dict[int, tuple[str, ...]]:
    orders = {}
    for given, order in sheet.reading.orders:
        at = sheet.position(given, "--order")
        if at not in positions or at in numeric or at in orders:
            raise InputError(
                f"--order: column {sheet.names[at]!r} must be one that the tree may test, "
                "have one order, and not be --numeric"
            )
        orders[at] = order
    return orders


def _numbers_the_rows(column: Column, sheet: Sheet, position: int, is_alone: bool) -> bool:
    """A dose or an age may also rise by one on each row, so the heading or the place must agree."""
    name, values = column.feature.name, column.values
    if column.feature.kind != "number" or values.dtype.kind not in "iu" or column.gaps is not None:
        return False
    if column.feature.prefix or column.feature.suffix:
        return False
    # pandas and R save their row numbers, in any order, as a first column with no name.
    if sheet.has_header and _NAMELESS.fullmatch(name):
        return len(np.unique(values)) == len(values)
    if len(values) < 3 or int(values[-1]) - int(values[0]) != len(values) - 1 or (np.diff(values) != 1).any():
        return False
    leads_a_file = (
        position == 0 and sheet.source is not None and values[0] == 1 and len(values) >= _LONG_COUNT
    )
    return bool(_COUNTER_NAME.fullmatch(name)) or (leads_a_file and not is_alone)
