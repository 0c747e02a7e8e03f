"""Where a training table begins: below any titles, and under a header or none."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted, listed
from odt_cli.tables.dates import looks_dated
from odt_cli.tables.numbers import looks_numeric
from odt_cli.tables.sample import Row, is_comment, n_filled, some_columns, usual_width
from odt_cli.tables.sheet import Reading, name_key
from odt_cli.tables.spellings import MISSING, NO_NUMBER

_MOST_TITLES = 50


@dataclass(frozen=True)
class Top:
    """What the first rows of a file show."""

    start: int  # the first row of data
    width: int
    header: Row | None
    sample: list[Row]  # of data
    notes: list[str] = field(default_factory=list)


def guessed_top(rows: list[Row], reading: Reading) -> Top:
    """`rows` are the file's first, trimmed, blank ones included."""
    if not any(map(any, rows)):
        raise InputError("it is empty")
    start = first_row(rows, reading)
    notes = note_on_titles(rows[:start])
    first, below = rows[start], [row for row in rows[start + 1 :] if any(row)]
    usual = usual_width(below or [first])
    if not _is_header(first, below, reading):
        return Top(start, max(usual, len(first)), None, [first, *below], notes)
    if len(first) == usual - 1 and _has_row_names(below):
        notes.append(
            f"The header has one name too few, so {first[0]!r} names the second column, and the first is taken "
            "for row names, as R writes them; if it is the last name that lacks, add it"
        )
        first = ["", *first]
    if below and rows[start + 1] is below[0] and _is_second_header(below[0], below[1:]):
        start, second = start + 1, below.pop(0)
        if len(set(second) - {""}) > len(set(first) - {""}):
            first, second = second, first
        notes.append(f"Skipped a second header line: {listed(list(filter(None, second)), 4)}")
    return Top(start + 1, len(first), first, below, notes)


def note_on_titles(rows: list[Row]) -> list[str]:
    titles = [next(filter(None, row)) for row in rows if any(row)]
    return [f"Skipped {counted(len(titles), 'line')} above the table: {listed(titles, 2)}"] if titles else []


def first_row(rows: list[Row], reading: Reading) -> int:
    """The first full row if it is a header; otherwise the first that is not a title or a comment."""
    filled = list(map(n_filled, rows))
    # A header may leave the corner above the row names empty.
    sizes = [size + 1 if size > 1 and not row[0] else size for size, row in zip(filled, rows, strict=True)]
    # Comments may outnumber the rows below them; but with nothing below them, they may be the rows.
    last = max((at for at, row in enumerate(rows) if filled[at] and not is_comment(row)), default=0)
    plain = [row for at, row in enumerate(rows) if filled[at] and (at >= last or not is_comment(row))]
    usual, most_filled = usual_width(plain), max(filled)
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
        after_gap = not filled[at - 1] and full <= 2 and not any(map(is_value, rows[at]))
        if sizes[at] >= full and (sizes[start] < full or after_gap):
            below = [row for row in rows[at + 1 :] if any(row)]
            return at if _is_second_header(rows[at], below, among_text=sizes[start] < full - 1) else start
    return start


def _is_title(row: Row, below: list[Row], usual: int, most_filled: int) -> bool:
    is_numbered = row[0][:1] == "#" and row[0][1:2].isdigit()  # a row such as #1,5
    if row[0].startswith("```") or (
        row[0].startswith(("#", "%", "//")) and len(row) != usual and not is_numbered
    ):
        return True
    cells = list(filter(None, row))
    if len(row) == usual and any(cells[0] in other for other in below):
        return False  # data, with most of its cells missing
    return (
        len(cells) == 1 and is_word(cells[0]) and (most_filled > 2 or (len(row) < usual and most_filled > 1))
    )


def _is_header(first: Row, below: list[Row], reading: Reading) -> bool:
    if reading.header is not None:
        return reading.header
    known = {name_key(name) for name in reading.known_names if is_word(name)}
    valued, worded = _by_kind(first, below)
    repeats = below.count(first)  # where files were joined
    if any(is_word(cell) and rest.count(cell) == repeats for cell, rest in valued):
        return True
    if valued and all(_has_unit(cell) and not any(map(_has_unit, rest)) for cell, rest in valued):
        return True  # such names as 1st or 5G
    if any(name_key(cell) in known and cell not in rest for cell, rest in worded):
        return True
    numbered = [cell for cell in first if cell and not is_word(cell)]
    if len(numbered) > 2 and numbered == [str(position) for position in range(len(numbered))]:
        return not any(cell in rest for cell, rest in worded)  # as pandas names the columns of an array
    recurring = sum(cell in rest for cell, rest in worded)
    odd = sum(cell not in rest and min(Counter(rest).values()) > 1 for cell, rest in worded)
    if recurring and recurring > odd and 2 * recurring >= len(worded):
        return False
    if not valued:
        return all(map(is_word, filter(None, first))) or any(name_key(cell) in known for cell in first)
    return any(is_word(cell) and cell not in rest and _is_repetitive(rest) for cell, rest in worded)


def _is_second_header(row: Row, below: list[Row], among_text: bool = False) -> bool:
    """Whether a row cannot be data, although what stands above it might be the header."""
    valued, worded = _by_kind(row, below)
    if not below or any(is_value(cell) for cell, _ in valued) or any(cell in rest for cell, rest in worded):
        return False
    odd = sum(is_word(cell) and cell not in rest for cell, rest in valued)
    unlabelled = any(not cell or _is_repetitive(rest) for cell, rest in worded)
    return odd > 1 or (odd == 1 and (among_text or unlabelled)) or (among_text and not valued)


def _by_kind(row: Row, below: list[Row]) -> tuple[list[tuple[str, Row]], list[tuple[str, Row]]]:
    """Each cell with the filled cells under it: for columns of numbers or dates, then for the others."""
    valued, worded = [], []
    for position in some_columns(list(range(len(row)))):
        rest = [
            other[position] for other in below if position < len(other) and other[position] not in MISSING
        ]
        if 2 * sum(map(is_value, rest[:20])) > len(rest[:20]):
            valued.append((row[position], rest))
        elif rest:
            worded.append((row[position], rest))
    return valued, worded


@lru_cache(maxsize=4096)  # the same cells are looked at for each candidate row
def is_value(cell: str) -> bool:
    return looks_numeric(cell) or looks_dated(cell)


def _has_unit(cell: str) -> bool:
    return cell[:1].isdigit() and cell[-1].isalpha()


def is_word(cell: str) -> bool:
    return cell not in MISSING and cell.lower() not in NO_NUMBER and not is_value(cell)


def _is_repetitive(cells: Row) -> bool:
    """Whether a value that occurs only once would be a surprise."""
    return len(cells) >= 8 and min(Counter(cells).values()) > 1 and 4 * len(set(cells)) <= len(cells)


def _has_row_names(rows: list[Row]) -> bool:
    """R writes a name before each row, and nothing above those names."""
    return len({row[0] for row in rows}) == len(rows) and any(row[-1] for row in rows)
