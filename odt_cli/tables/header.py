"""Where the table lies in a grid of text: below titles, under a header or none, above totals."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted, listed, shortened
from odt_cli.tables.cells import MISSING, NO_NUMBER, mask
from odt_cli.tables.dates import looks_dated
from odt_cli.tables.limits import check_shape
from odt_cli.tables.numbers import decimal_mark, looks_numeric
from odt_cli.tables.sheet import Reading, Sheet, distinct_names, name_key

SAMPLE_ROWS = 200  # not counting comments
MOST_COMMENTS = 5000
_FEWEST_ROWS = 25
_WIDE = 200  # cells
_SAMPLE_COLUMNS = 60
_MOST_TITLES = 50
_MOST_FOOTERS = 10
COMMENT = r"(?:#+|%+|//)(?:\s|$)|##"  # how one begins; #ff0000 and #12 do not
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_REMARK = re.compile(r"(#|```|\*|(source|note|notes)\b).*|\(?\d+ rows?\b.*|\S+( \S+){3,}", re.IGNORECASE)

Row = list[str]


@dataclass(frozen=True)
class Top:
    """What the first rows of a grid show."""

    start: int  # the first row of data
    width: int
    header: Row | None
    sample: list[Row]  # of data
    notes: list[str] = field(default_factory=list)


def first_rows(rows: Iterator[Row]) -> list[Row]:
    """Enough to find the top by. In a very wide table, the many columns make up for fewer rows."""
    first: list[Row] = []
    n_wide = n_plain = 0
    for row in islice(rows, MOST_COMMENTS + SAMPLE_ROWS):
        first.append(row)
        n_plain += not _is_comment(row)
        n_wide += len(row) - row.count("") > _WIDE
        # Titles must stay a minority.
        if n_plain == SAMPLE_ROWS or n_wide >= max(_FEWEST_ROWS, 0.75 * n_plain):
            break
    return first


def find_top(rows: list[Row], reading: Reading) -> Top:
    """`rows` are the grid's first, blank ones included."""
    rows = [list(map(str.strip, row)) for row in rows]
    if not any(map(any, rows)):
        raise InputError("it is empty")
    check_shape(0, max(map(len, rows)))
    start = _first_row(rows, reading)
    titles = [next(filter(None, row)) for row in rows[:start] if any(row)]
    notes = [f"Skipped {counted(len(titles), 'line')} above the table: {listed(titles, 2)}"] if titles else []
    first, below = rows[start], [row for row in rows[start + 1 :] if any(row)]
    usual = Counter(map(len, below or [first])).most_common(1)[0][0]
    if not _is_header(first, below, reading):
        return Top(start, max(usual, len(first)), None, [first, *below], notes)
    if len(first) == usual - 1 and _has_row_names(below):
        first = ["", *first]
    if below and rows[start + 1] is below[0] and _is_second_header(below[0], below[1:]):
        start, second = start + 1, below.pop(0)
        if len(set(second) - {""}) > len(set(first) - {""}):
            first, second = second, first
        notes.append(f"Skipped a second header line: {listed(list(filter(None, second)), 4)}")
    return Top(start + 1, len(first), first, below, notes)


def sheet_from(top: Top, columns: list[pa.ChunkedArray], form: str, reading: Reading) -> Sheet:
    """`columns` hold the grid's rows from `top.start` on."""
    header = top.header or [""] * len(columns)
    while len(columns) > 1 and not header[len(columns) - 1] and _is_blank(columns[-1]):
        columns = columns[:-1]
    notes = list(top.notes)
    while len(notes) < _MOST_FOOTERS and (footer := _footer(columns)) is not None:
        notes.append(f"Skipped a line below the table: {shortened(columns[0][footer].as_py())}")
        columns = [column[:footer] for column in columns]
    if top.header and (repeats := _repeats(header, columns)).any():
        notes.append(f"Skipped {counted(int(repeats.sum()), 'repeat')} of the header")
        columns = [column.filter(pa.array(~repeats)) for column in columns]
    return Sheet(
        names=distinct_names(header[: len(columns)]),
        cells=columns.__getitem__,
        n_rows=len(columns[0]),
        form=form,
        has_header=top.header is not None,
        decimal=reading.decimal or decimal_mark(cell for row in top.sample for cell in _some(row)),
        dates=reading.dates,
        notes=notes,
    )


def _first_row(rows: list[Row], reading: Reading) -> int:
    """The first full row if it is a header; otherwise the first that is not a title or a comment."""
    filled = [len(row) - row.count("") for row in rows]
    sizes = [size + (size > 1 and not row[0]) for size, row in zip(filled, rows, strict=True)]
    # Comments may outnumber the rows below them; but with nothing below them, they may be the rows.
    last = max((at for at, row in enumerate(rows) if filled[at] and not _is_comment(row)), default=0)
    plain = [row for at, row in enumerate(rows) if filled[at] and (at >= last or not _is_comment(row))]
    usual, most_filled = Counter(map(len, plain)).most_common(1)[0][0], max(filled)
    start = 0
    while start < len(rows) - 1 and (
        not filled[start] or _is_title(rows[start], rows[start + 1 :], usual, most_filled)
    ):
        start += 1
    start = start if filled[start] else next(at for at, size in enumerate(filled) if size)
    if reading.header is False:
        return start
    full = min(max(sizes), usual)
    for at in range(start + 1, min(len(rows), start + _MOST_TITLES)):
        after_gap = not filled[at - 1] and full <= 2 and not any(map(_is_value, rows[at]))
        if sizes[at] >= full and (sizes[start] < full or after_gap):
            below = [row for row in rows[at + 1 :] if any(row)]
            return at if _is_second_header(rows[at], below, among_text=sizes[start] < full - 1) else start
    return start


def _is_comment(row: Row) -> bool:
    return bool(row and re.match(COMMENT, row[0]))


def _is_title(row: Row, below: list[Row], usual: int, most_filled: int) -> bool:
    if row[0].startswith(("#", "%", "//", "```")) and (len(row) != usual or row[0].startswith("```")):
        return True
    cells = list(filter(None, row))
    if len(row) == usual and any(cells[0] in other for other in below):
        return False  # data, with most of its cells missing
    return (
        len(cells) == 1 and _is_word(cells[0]) and (most_filled > 2 or (len(row) < usual and most_filled > 1))
    )


def _is_header(first: Row, below: list[Row], reading: Reading) -> bool:
    if reading.header is not None:
        return reading.header
    known = {name_key(name) for name in reading.known_names if _is_word(name)}
    valued, worded = _by_kind(first, below)
    repeats = below.count(first)  # where files were joined
    if any(_is_word(cell) and rest.count(cell) == repeats for cell, rest in valued):
        return True
    if valued and all(_has_unit(cell) and not any(map(_has_unit, rest)) for cell, rest in valued):
        return True  # such names as 1st or 5G
    if any(name_key(cell) in known and cell not in rest for cell, rest in worded):
        return True
    numbered = [cell for cell in first if cell and not _is_word(cell)]
    if len(numbered) > 2 and numbered == [str(position) for position in range(len(numbered))]:
        return not any(cell in rest for cell, rest in worded)  # as pandas names the columns of an array
    recurring = sum(cell in rest for cell, rest in worded)
    odd = sum(cell not in rest and min(Counter(rest).values()) > 1 for cell, rest in worded)
    if recurring and recurring > odd and 2 * recurring >= len(worded):
        return False
    if not valued:
        return all(map(_is_word, filter(None, first))) or any(name_key(cell) in known for cell in first)
    return any(_is_word(cell) and cell not in rest and _is_repetitive(rest) for cell, rest in worded)


def _is_second_header(row: Row, below: list[Row], among_text: bool = False) -> bool:
    """Whether a row cannot be data, although what stands above it might be the header."""
    valued, worded = _by_kind(row, below)
    if not below or any(_is_value(cell) for cell, _ in valued) or any(cell in rest for cell, rest in worded):
        return False
    odd = sum(_is_word(cell) and cell not in rest for cell, rest in valued)
    unlabelled = any(not cell or _is_repetitive(rest) for cell, rest in worded)
    return odd > 1 or (odd == 1 and (among_text or unlabelled)) or (among_text and not valued)


def _by_kind(row: Row, below: list[Row]) -> tuple[list[tuple[str, Row]], list[tuple[str, Row]]]:
    """Each cell with the filled cells under it: for columns of numbers or dates, then for the others."""
    valued, worded = [], []
    for position in _some(list(range(len(row)))):
        rest = [
            other[position] for other in below if position < len(other) and other[position] not in MISSING
        ]
        if 2 * sum(map(_is_value, rest[:20])) > len(rest[:20]):
            valued.append((row[position], rest))
        elif rest:
            worded.append((row[position], rest))
    return valued, worded


def _some(row: list) -> list:
    half = _SAMPLE_COLUMNS // 2
    return row if len(row) <= _SAMPLE_COLUMNS else row[:half] + row[-half:]


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or looks_dated(cell)


def _has_unit(cell: str) -> bool:
    return cell[:1].isdigit() and cell[-1].isalpha()


def _is_word(cell: str) -> bool:
    return cell not in MISSING and cell.lower() not in NO_NUMBER and not _is_value(cell)


def _is_repetitive(cells: Row) -> bool:
    """Whether a value that occurs only once would be a surprise."""
    return len(cells) >= 8 and min(Counter(cells).values()) > 1 and 4 * len(set(cells)) <= len(cells)


def _has_row_names(rows: list[Row]) -> bool:
    """R writes a name before each row, and nothing above those names."""
    return len({row[0] for row in rows}) == len(rows) and any(row[-1] for row in rows)


def _is_blank(column: pa.ChunkedArray) -> bool:
    return not any(
        mask(pc.match_substring_regex(part, r"\S")).any() for part in (column[:SAMPLE_ROWS], column)
    )


def _footer(columns: list[pa.ChunkedArray]) -> int | None:
    """The last filled row, if it is a total or a remark."""
    if len(columns) < 2:
        return None
    for at in range(len(columns[0]) - 1, max(0, len(columns[0]) - _MOST_FOOTERS), -1):
        first, *others = ((column[at].as_py() or "").strip() for column in _some(columns))
        if first or any(others):
            is_total = _TOTAL.fullmatch(first) and not any(map(_is_word, others))
            is_remark = _REMARK.fullmatch(first) and not any(others)
            is_odd = (is_total or is_remark) and not mask(pc.equal(columns[0][:at], first)).any()
            return at if is_odd else None
    return None


def _repeats(header: Row, columns: list[pa.ChunkedArray]) -> np.ndarray:
    """Rows that repeat the header, as when files are joined end to end."""
    same = np.full(len(columns[0]), len(columns) > 1)
    for name, column in zip(header, columns, strict=False):
        if same.any():
            same &= mask(pc.equal(column, name))
    return same if any(map(_is_word, header[:_SAMPLE_COLUMNS])) else np.zeros_like(same)
