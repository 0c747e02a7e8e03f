"""The CSV that `odt predict` writes. It is UTF-8 whatever the locale, since it is data."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.escaping import csv_cell
from odt_cli.tables.cells import matching, text_of
from odt_cli.tables.sheet import Cells, distinct_names

_ROWS_A_BLOCK = 1 << 14
# A spreadsheet may split at semicolons and tabs too, and so find a formula inside a cell.
_NEEDS_QUOTES = r'[,;\t"\r\n]'
_PLAIN = r"^(?:[\pL\pN][\pL\pN .:/_@+-]*)?$"  # such cells need neither quotes nor an apostrophe


def prediction_table(
    kept: list[tuple[str, Cells]], answers: dict[str, list[Any]], cases: np.ndarray, exact: bool
) -> Iterator[bytes]:
    """The kept columns, and then each row's answers. `cases` has their position in the lists of `answers`."""
    names = distinct_names([*answers, *(name for name, _ in kept)])  # on a clash, the kept column gives way
    yield _line([*names[len(answers) :], *answers], exact)
    case_lines = [_line(row, exact) for row in zip(*answers.values(), strict=True)]
    columns = [text_of(cells) for _, cells in kept]
    for start in range(0, len(cases), _ROWS_A_BLOCK):
        block = slice(start, start + _ROWS_A_BLOCK)
        lines = map(case_lines.__getitem__, cases[block].tolist())
        if columns:
            lines = map(
                b",".join, zip(*(_fields(column[block], exact) for column in columns), lines, strict=True)
            )
        yield b"".join(lines)


def _fields(text: Any, exact: bool) -> list[bytes]:
    text = pc.fill_null(text, "")
    fields = text.cast(pa.large_binary()).to_pylist()
    for at in np.flatnonzero(~matching(text, _PLAIN)):
        fields[at] = _field(fields[at].decode(), exact)
    return fields


def _line(values: Iterable[Any], exact: bool) -> bytes:
    return b",".join(_field(value, exact) for value in values) + b"\n"


def _field(value: Any, exact: bool) -> bytes:
    text = str(value if exact else csv_cell(value))
    if re.search(_NEEDS_QUOTES, text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="replace")
