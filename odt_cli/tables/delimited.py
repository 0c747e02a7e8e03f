"""Text with one row a line: CSV, TSV and their like, and blank-separated columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted
from odt_cli.tables.cells import USUAL_MISSING, text_columns
from odt_cli.tables.header import (
    COMMENT,
    MOST_COMMENTS,
    SAMPLE_ROWS,
    Row,
    Top,
    find_top,
    first_rows,
    sheet_from,
)
from odt_cli.tables.limits import check_shape
from odt_cli.tables.sheet import Reading, Sheet

# Of equally good separators the first wins: 1,5;2,5 has decimal commas.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "blank"}
_LONGEST_CELL = 1 << 24
_SAMPLE_BYTES = 1 << 18


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    def records(self, content: bytes, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each record, blank ones too, with the number of its last line."""
        lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(content), "utf-8")
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )
        line = 0
        try:
            for row in reader:
                yield (line := reader.line_num), row
        except csv.Error as error:
            raise InputError(
                f"line {line + 1}: a quote is not closed where it should be ({error})"
            ) from error


def read_delimited(content: bytes, reading: Reading) -> Sheet:
    """`content` is UTF-8, and its lines end in a line feed alone."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    if declared := re.match(rb'"?sep=([\t -~])"?[,;\t]*\n', content[:_SAMPLE_BYTES]):
        reading = replace(reading, separator=reading.separator or declared[1].decode())
        content = content[declared.end() - 1 :]
    comments = re.match(rf"(?:\n|(?={COMMENT}).*\n){{0,{MOST_COMMENTS}}}+".encode(), content)
    head = content[: _end_of_lines(content, SAMPLE_ROWS, comments.end() if comments else 0)]
    dialect = _dialect(head, reading)
    rows = _sample(dialect, content)
    if dialect.separator == " ":
        _uncomment_header(rows)
    top = find_top(rows, reading)
    n_lines = _count_lines(content)
    check_shape(n_lines - top.start, top.width)
    skipped = max((line for line, _ in islice(dialect.records(content), top.start)), default=0)
    columns = _regular(content, _end_of_lines(content, skipped), dialect, top.width, n_lines - skipped)
    if columns is None:
        columns = text_columns(_rows(content, dialect, top), top.width)
    word = SEPARATORS.get(dialect.separator, repr(dialect.separator))
    sheet = sheet_from(top, columns, f"{word}-separated" if top.width > 1 else "one column", reading)
    return replace(sheet, decimal=sheet.decimal or ("." if dialect.separator == "," else None))


def _end_of_lines(content: bytes, count: int, end: int = 0) -> int:
    for _ in range(count):
        end = content.find(b"\n", end) + 1 or len(content)
    return end


def _count_lines(content: bytes) -> int:
    """Up to the last one that holds something. numpy counts several times as fast as `bytes.count`."""
    text = np.frombuffer(content, np.uint8)[: _end_of_text(content)]
    blocks = (text[start : start + _SAMPLE_BYTES] for start in range(0, len(text), _SAMPLE_BYTES))
    return 1 + sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _end_of_text(content: bytes) -> int:
    end = len(content)
    while end and content[end - 1] == ord("\n"):
        end -= 1
    return end


def _sample(dialect: _Dialect, content: bytes) -> list[Row]:
    return first_rows(row for _, row in dialect.records(content))


def _dialect(head: bytes, reading: Reading) -> _Dialect:
    text = head.decode()
    edge = r"[\n\t;|, ]"
    single = (
        '"' not in text and "'" in text and re.search(rf"(^|{edge})'[^'\n]*'({edge}|$)", text[:_SAMPLE_BYTES])
    )
    # A backslash before a closing quote, as in "C:\", escapes nothing.
    escaped = (
        "\\" in text
        and re.search(r'\\"[^\n\t;|,"]|\\""[\n\t;|,]', text)
        and not re.search(r'[^\\\n\t;|, ]""[^\n\t;|,]', text)
    )
    dialect = _Dialect(",", "'" if single else '"', "\\" if escaped else None)
    if reading.separator:
        return replace(
            dialect, separator=reading.separator, quote='"' if reading.separator == "'" else dialect.quote
        )
    if text.partition("\n")[0].strip(' "') in reading.known_names and len(reading.known_names) == 1:
        return replace(dialect, separator="\t")
    present = [separator for separator in SEPARATORS if separator in text]
    scores = {separator: _score(replace(dialect, separator=separator), head) for separator in present}
    if " " in scores and re.search(r"[\t;|]|\D,|,\D", re.sub(r'"[^"]*"|(?m:^[#%].*)', "", text)):
        scores[" "] *= 0.7  # blanks are common inside cells too
    best = max(scores, key=scores.__getitem__, default=",")
    return replace(dialect, separator=best if scores.get(best, 0) > 0.5 else "\t" if "," in text else ",")


def _score(dialect: _Dialect, head: bytes) -> float:
    """From 0 to 2: the share of rows that are split at all, plus the share that have the usual width."""
    rows = [row for row in _sample(dialect, head) if any(row)]
    widths = [len(row) for row in rows if not row[0].startswith(("#", "%", "//"))] or [
        len(row) for row in rows
    ]
    split = Counter(width for width in widths if width > 1)
    if not split or 2 * split.total() < len(widths):
        return 0.0
    return (split.total() + max(split.values())) / len(widths)


def _uncomment_header(rows: list[Row]) -> None:
    """numpy and gnuplot put the names in the last comment line."""
    first = next((at for at, row in enumerate(rows) if row and not row[0].startswith("#")), 0)
    if first and rows[first - 1][:1] == ["#"] and len(rows[first - 1]) == len(rows[first]) + 1:
        is_data = any(re.match(r"[-+.]?\d", cell) for cell in rows[first])
        rows[first - 1] = rows[first - 1][1:] if is_data else []


def _regular(
    content: bytes, start: int, dialect: _Dialect, width: int, n_lines: int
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
                null_values=USUAL_MISSING,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns if table.num_rows == n_lines else None


def _rows(content: bytes, dialect: _Dialect, top: Top) -> Iterator[Row]:
    """The data rows of a file with blank lines, comments, padding, short rows or line breaks in cells."""
    short, checked, previous = [], False, 0
    for index, (line, row) in enumerate(dialect.records(content.rstrip(b"\n") + b"\n")):
        if not checked and (line > previous + 1 or (row and row[-1].endswith("\n"))):
            # A cell that spans lines is right only if every quote is in its place.
            checked = bool(sum(1 for _ in dialect.records(content, strict=True)))
        previous = line
        is_blank = len(row) < 2 and not "".join(row).strip(" \t\x1a")
        is_comment = not is_blank and row[0].startswith(("#", "```")) and len(row) != top.width
        if index < top.start or is_comment or (is_blank and top.width > 1):
            continue
        if len(row) > top.width and "".join(row[top.width :]).strip():
            raise InputError(
                f"line {line} has {len(row)} cells, but the table has {counted(top.width, 'column')}; "
                "put quotes round cells that hold the separator, or give --separator"
            )
        if len(row) < top.width:
            if dialect.separator == " ":
                raise InputError(
                    f"line {line} has {counted(len(row), 'cell')}, but the table has {top.width} columns; "
                    "between blanks, a missing value must be written as NA or ?"
                )
            short.append(line)
        yield row[: top.width]
    if short:
        top.notes.append(
            f"{counted(len(short), 'line')} had too few cells (first: line {short[0]}); the rest are missing"
        )
