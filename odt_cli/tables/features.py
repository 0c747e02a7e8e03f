"""The columns of a sheet that can serve to predict, and notes on those that cannot."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from odt_cli.support.wording import listed
from odt_cli.tables.columns import Column
from odt_cli.tables.kinds import read_column
from odt_cli.tables.sheet import Sheet, unnamed

_NAMELESS = re.compile(rf"{unnamed(0)}|Unnamed: 0(\.\d)?")


def read_features(
    sheet: Sheet, positions: Collection[int], categorical: Collection[int], numeric: Collection[int] = ()
) -> tuple[list[Column], list[str]]:
    """The columns that a tree may test, and notes on the others."""
    columns, notes, left_out = [], [], defaultdict(list)
    for at in positions:
        wanted = "category" if at in categorical else "number" if at in numeric else None
        column = read_column(sheet, at, wanted)  # type: ignore[arg-type]
        if column is None:
            left_out["text that differs on most rows"].append(sheet.names[at])
        elif wanted is None and _is_row_index(sheet, at, column):
            left_out["row numbers with no heading"].append(sheet.names[at])
        else:
            columns.append(column)
            if blanks := column.feature.blanks:
                notes.append(
                    f"In {sheet.names[at]}, these count as missing: {listed(list(map(repr, blanks)), 5)}"
                )
    return columns, [*(f"Left out, as {why}: {listed(names)}" for why, names in left_out.items()), *notes]


def _is_row_index(sheet: Sheet, position: int, column: Column) -> bool:
    """pandas and R save their row numbers as a first column with no name."""
    if not (
        sheet.has_header and _NAMELESS.fullmatch(sheet.names[position]) and column.values.dtype.kind == "i"
    ):
        return False
    return len(np.unique(column.values)) == len(column.values)
