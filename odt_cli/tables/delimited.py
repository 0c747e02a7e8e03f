"""Text with one row a line: CSV, TSV and their like, and blank-separated columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from odt_cli.support.wording import counted, shortened
from odt_cli.tables.body import find_top, sheet_from
from odt_cli.tables.cells import text_columns
from odt_cli.tables.dialects import SEPARATORS, Dialect, find_dialect
from odt_cli.tables.header import Top
from odt_cli.tables.limits import check_shape
from odt_cli.tables.notes import are_few
from odt_cli.tables.sample import Row, is_blank_line, is_comment
from odt_cli.tables.sheet import LineError, Reading, Sheet
from odt_cli.tables.text import end_of_lines

_BLOCK = 1 << 18  # bytes


def read_delimited(content: bytes, reading: Reading) -> Sheet:
    """`content` is UTF-8, and its lines end in a line feed alone."""
    if declared := re.match(rb'"?sep=([\t -~])"?[,;\t]*\n', content[:_BLOCK]):
        reading = replace(reading, separator=reading.separator or declared[1].decode())
        content = content[declared.end() - 1 :]
    dialect = find_dialect(content, reading)
    rows = dialect.sample(content)
    if dialect.separator == " ":
        _uncomment_header(rows)
    top = find_top(rows, reading)
    n_lines = _count_lines(content)
    check_shape(n_lines - top.start, top.width)
    skipped = max((line for line, _ in islice(dialect.records(content), top.start)), default=0)
    columns = _regular(content, end_of_lines(content, skipped), dialect, top.width, n_lines - skipped)
    if columns is None:
        columns = text_columns(_rows(content, dialect, top, reading.schema is not None), top.width)
    word = SEPARATORS.get(dialect.separator, repr(dialect.separator))
    sheet = sheet_from(top, columns, f"{word}-separated" if top.width > 1 else "one column", reading)
    has_commas_between = dialect.separator == "," and top.width > 1
    return replace(sheet, decimal=sheet.decimal or ("." if has_commas_between else None))


def _count_lines(content: bytes) -> int:
    """Up to the last one that holds something. numpy counts several times as fast as `bytes.count`."""
    text = np.frombuffer(content, np.uint8)[: _end_of_text(content)]
    blocks = (text[start : start + _BLOCK] for start in range(0, len(text), _BLOCK))
    return 1 + sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _end_of_text(content: bytes) -> int:
    end = len(content)
    while end and content[end - 1] == ord("\n"):
        end -= 1
    return end


def _uncomment_header(rows: list[Row]) -> None:
    """numpy and gnuplot put the names in the last comment line."""
    first = next((at for at, row in enumerate(rows) if row and not row[0].startswith("#")), 0)
    if first and rows[first - 1][:1] == ["#"] and len(rows[first - 1]) == len(rows[first]) + 1:
        is_data = any(re.match(r"[-+.]?\d", cell) for cell in rows[first])
        rows[first - 1] = rows[first - 1][1:] if is_data else []


def _regular(
    content: bytes, start: int, dialect: Dialect, width: int, n_lines: int
) -> list[pa.ChunkedArray] | None:
    """The fast path, if each of the `n_lines` from `start` on is one row of `width` cells."""
    end, is_quoted = max(start, _end_of_text(content)), content.find(dialect.quote.encode(), start) >= 0
    padding = [f"{before} {dialect.quote}" for before in (dialect.separator, "\n", " ") if is_quoted]
    padding += ["  ", "\t", " \n", "\n "] if dialect.separator == " " else []
    if width < 2 or any(content.find(mark.encode(), max(0, start - 1), end) >= 0 for mark in padding):
        return None
    last_line = content[content.rfind(b"\n", 0, end) + 1 : end]
    if last_line.count(dialect.quote.encode()) % 2 or not dialect.separator.isascii():
        return None
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[start:]),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=max(1 << 22, width << 12), use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, quote_char=dialect.quote, escape_char=dialect.escape or False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns if table.num_rows == n_lines else None


def _rows(content: bytes, dialect: Dialect, top: Top, every_row_counts: bool) -> Iterator[Row]:
    """The data rows of a file with blank lines, comments, padding, short rows or line breaks in cells."""
    short, comments, split_comments, line = [], [], [], 0
    for line, row in islice(_checked_records(content, dialect), top.start, None):
        if is_blank_line(row):
            if top.width == 1:  # there a blank line is how a missing value is written
                yield [""]
        elif _is_comment_line(row, top.width):
            if every_row_counts:
                cause = f"{shortened(dialect.separator.join(row))!r} may be a comment or a row"
                raise LineError(line, f"{cause}; remove it, or give it all {top.width} cells")
            comments.append(line)
            if len(row) > 1 and dialect.separator != " ":
                split_comments.append(line)
        else:
            _check_width(line, row, dialect, top.width)
            if len(row) < top.width:
                short.append(line)
            yield row[: top.width]
    if not are_few(len(split_comments), line):
        cause = f"this and {len(split_comments) - 1} more lines may be comments or rows"
        raise LineError(split_comments[0], f"{cause}; remove them, or give them all {top.width} cells")
    if comments:
        top.notes.append(
            f"Skipped {counted(len(comments), 'comment line')} in the table (first: line {comments[0]})"
        )
    if short:
        top.notes.append(
            f"{counted(len(short), 'line')} had too few cells (first: line {short[0]}); the rest are missing"
        )


def _checked_records(content: bytes, dialect: Dialect) -> Iterator[tuple[int, Row]]:
    is_checked, previous = False, 0
    for line, row in dialect.records(content if content.endswith(b"\n") else content + b"\n"):
        if not is_checked and (line > previous + 1 or (row and row[-1].endswith("\n"))):
            # A cell that spans lines is right only if every quote is in its place.
            is_checked = bool(sum(1 for _ in dialect.records(content, strict=True)))
        previous = line
        yield line, row


def _is_comment_line(row: Row, width: int) -> bool:
    """`#7,20` is a short row. With nothing after it, only a number shows that `#7` is one too."""
    if len(row) == width or not row[0].startswith(("#", "```")):
        return False
    return is_comment(row) or (len(row) == 1 and not re.match(r"#\d", row[0]))


def _check_width(line: int, row: Row, dialect: Dialect, width: int) -> None:
    if len(row) > width and "".join(row[width:]).strip():
        remedy = "put quotes round cells that hold the separator, or give --separator"
    elif len(row) < width and dialect.separator == " ":
        remedy = "between blanks, a missing value must be written as NA or ?"
    else:
        return
    raise LineError(
        line, f"it has {counted(len(row), 'cell')}, but the table has {counted(width, 'column')}; {remedy}"
    )
