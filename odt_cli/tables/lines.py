"""The lines of a file of bare numbers, with blanks between the values and points for decimals.

Matrices and itemset lists are read from these. A clean file needs no library but numpy, so commands start quickly.
"""

import re
from dataclasses import dataclass, replace

from odt_cli.support.errors import InputError
from odt_cli.tables.dialects import find_dialect
from odt_cli.tables.sheet import LineError, Reading

# Blank lines, `@` headers, comments (but not a spreadsheet's `#N/A`) and Excel's `sep=;`.
_NO_DATA = re.compile(r"[\s,;|\x1a]*$|@|#+(\s|$)|sep=")
_SAMPLE_LINES = 20


@dataclass(frozen=True)
class Lines:
    texts: list[str]  # none is blank
    numbers: list[int]  # of each text in the file, from 1
    announce_itemsets: bool  # by `@` lines

    def fault(self, index: int, cause: str) -> LineError:
        return LineError(self.numbers[index], cause)


def read_lines(content: bytes) -> Lines:
    """`content` is UTF-8."""
    every = [line.strip(" ") for line in content.replace(b'"', b"").decode().splitlines()]
    numbers = [number for number, line in enumerate(every, start=1) if not _NO_DATA.match(line)]
    if not numbers:
        raise InputError("the file is empty: it has no rows of data")
    lines = Lines([every[number - 1] for number in numbers], numbers, any(line[:1] == "@" for line in every))
    if not any(mark in content for mark in b",;|\t"):
        return lines
    separator = find_dialect("\n".join(lines.texts[-_SAMPLE_LINES:]).encode(), Reading()).separator
    if separator != " " and any(separator in text for text in lines.texts):
        lines = _with_blanks(lines, separator)
    return _with_points(lines)


def _with_blanks(lines: Lines, separator: str) -> Lines:
    for index, text in enumerate(lines.texts):
        tight = separator + text.replace(" ", "").rstrip(separator)
        if (gap := tight.find(2 * separator)) >= 0:
            column = tight.count(separator, 0, gap) + 1
            raise lines.fault(index, f"value {column} is missing; a .csv table may have gaps")
    return replace(lines, texts=[text.replace(separator, " ") for text in lines.texts])


def _with_points(lines: Lines) -> Lines:
    holders = [index for index, text in enumerate(lines.texts) if "," in text]
    if not holders or any("." in text for text in lines.texts):
        return lines
    from odt_cli.tables.numbers import decimal_mark

    if not any(decimal_mark(lines.texts[index].split()) == "," for index in holders):
        raise lines.fault(holders[0], "its commas may mark decimals or thousands; write 1.234 or 1234")
    return replace(lines, texts=[text.replace(",", ".") for text in lines.texts])
