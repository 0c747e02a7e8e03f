"""The first rows of a file, from which its layout is told."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

SAMPLE_ROWS = 200  # not counting comments
MOST_COMMENTS = 5000
COMMENT = r"(?:#+|%+|//)(?:\s|$)|##"  # how one begins; #ff0000 and #12 do not
_FEWEST_ROWS = 25
_WIDE = 200  # cells
_SAMPLE_COLUMNS = 60

Row = list[str]


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """Enough to find the top by. In a very wide table, the many columns make up for fewer rows."""
    first: list[Row] = []
    n_wide = n_plain = 0
    for row in islice(rows, MOST_COMMENTS + SAMPLE_ROWS):
        first.append(row)
        if not is_comment(row):
            n_plain += 1
        if len(row) - row.count("") > _WIDE:
            n_wide += 1
        # Titles must stay a minority.
        if n_plain == SAMPLE_ROWS or n_wide >= max(_FEWEST_ROWS, 0.75 * n_plain):
            break
    return first


def some_columns(row: list) -> list:
    half = _SAMPLE_COLUMNS // 2
    return row if len(row) <= _SAMPLE_COLUMNS else row[:half] + row[-half:]


def is_comment(row: Row) -> bool:
    return bool(row and re.match(COMMENT, row[0]))


def is_blank_line(row: Row) -> bool:
    """A line of bare separators is not blank: it is a row of missing values."""
    return len(row) < 2 and not "".join(row).strip(" \t\x1a")


def n_filled(row: Row) -> int:
    return len(row) - row.count("")


def usual_width(rows: list[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]
