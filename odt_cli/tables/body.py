"""From the rows of a text file or a worksheet to a `Sheet`: what is header, what is data, and what is neither."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted, shortened
from odt_cli.tables.cells import mask, matching
from odt_cli.tables.header import Top, guessed_top, is_word
from odt_cli.tables.known_header import header_row, known_top
from odt_cli.tables.limits import check_shape
from odt_cli.tables.numbers import decimal_mark
from odt_cli.tables.sample import SAMPLE_ROWS, Row, some_columns
from odt_cli.tables.sheet import Reading, Sheet, distinct_names

_MOST_FOOTERS = 10
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_REMARK = re.compile(
    r"(#(?!\d)|```|\*|(source|note|notes)\b).*|\(?\d+ rows?\b.*|\S+( \S+){3,}", re.IGNORECASE
)

Columns = list[pa.ChunkedArray]


def find_top(rows: list[Row], reading: Reading) -> Top:
    """`rows` are the file's first, blank ones included."""
    rows = [list(map(str.strip, row)) for row in rows]
    check_shape(0, max(map(len, rows), default=0))
    schema = reading.schema
    # A tree that tests nothing can answer for any table, even one with no column of training's.
    if schema and (schema.features or not schema.has_header or header_row(rows, schema) is not None):
        return known_top(rows, reading, schema)
    return guessed_top(rows, reading)


def sheet_from(top: Top, columns: Columns, form: str, reading: Reading) -> Sheet:
    """`columns` hold the rows from `top.start` on."""
    header, notes = top.header or [""] * len(columns), list(top.notes)
    widths = (
        {len(layout) for layout in reading.schema.layouts()} if reading.schema and not top.header else set()
    )
    while (
        len(columns) > 1
        and len(columns) not in widths
        and not header[len(columns) - 1]
        and is_blank(columns[-1])
    ):
        columns = columns[:-1]
    repeats = _repeats(header, columns)
    if reading.schema:
        _check_rows_for_a_model(columns, repeats, notes)
    else:
        columns = _only_data(columns, repeats, notes)
    return Sheet(
        names=distinct_names(header[: len(columns)]),
        cells=columns.__getitem__,
        n_rows=len(columns[0]),
        form=form,
        has_header=top.header is not None,
        decimal=reading.decimal or decimal_mark(cell for row in top.sample for cell in some_columns(row)),
        reading=reading,
        notes=notes,
    )


def is_blank(column: pa.ChunkedArray) -> bool:
    return not any(matching(part, r"\S").any() for part in (column[:SAMPLE_ROWS], column))


def _only_data(columns: Columns, repeats: np.ndarray, notes: list[str]) -> Columns:
    if repeats.any():
        notes.append(f"Skipped {counted(int(repeats.sum()), 'repeat')} of the header")
        columns = [column.filter(pa.array(~repeats)) for column in columns]
    for _ in range(_MOST_FOOTERS):
        if (footer := _footer(columns)) is None:
            break
        notes.append(f"Skipped a line below the table: {shortened(columns[0][footer].as_py())}")
        columns = [column[:footer] for column in columns]
    return columns


def _check_rows_for_a_model(columns: Columns, repeats: np.ndarray, notes: list[str]) -> None:
    """To skip a row would put every later answer beside the wrong one."""
    if repeats.any():
        raise InputError(
            f"row {int(repeats.argmax()) + 1} repeats the header; remove it, since every row gets an answer"
        )
    if (empty := _empty_rows(columns)).any():
        count, row = counted(int(empty.sum()), "row"), int(empty.argmax()) + 1
        notes.append(f"{count} with no cell filled (first: row {row}) counted like any other")
    if (footer := _footer(columns)) is not None:
        first = shortened(columns[0][footer].as_py())
        notes.append(
            f"Row {footer + 1} ({first}) may be a total or a remark; it counts as a row like any other"
        )


def _footer(columns: Columns) -> int | None:
    """The last filled row, if it is a total or a remark."""
    if len(columns) < 2:
        return None
    for at in range(len(columns[0]) - 1, max(0, len(columns[0]) - _MOST_FOOTERS), -1):
        first, *others = ((column[at].as_py() or "").strip() for column in some_columns(columns))
        if first or any(others):
            is_total = _TOTAL.fullmatch(first) and not any(map(is_word, others))
            is_remark = _REMARK.fullmatch(first) and not any(others)
            is_odd = (is_total or is_remark) and not mask(pc.equal(columns[0][:at], first)).any()
            return at if is_odd else None
    return None


def _empty_rows(columns: Columns) -> np.ndarray:
    empty = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        if not column.null_count:
            return np.zeros_like(empty)
        empty &= mask(column.is_null())
    return empty


def _repeats(header: Row, columns: Columns) -> np.ndarray:
    """Rows that repeat the header, as when files are joined end to end."""
    same = np.full(len(columns[0]), len(columns) > 1 and any(map(is_word, some_columns(header))))
    for name, column in zip(header, columns, strict=False):
        if same.any():
            same &= mask(pc.equal(column.fill_null(""), name))
    return same
