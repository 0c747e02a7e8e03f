"""The data lines of a plain file, with their separators turned into spaces."""

import re
from dataclasses import dataclass
from pathlib import Path

from odt_cli.support.errors import InputError

# Blank lines, `@` headers, comments (but not a spreadsheet's `#N/A`) and Excel's `sep=;`.
_NO_DATA = re.compile(r"[\s,;|\x1a]*$|@|#+(\s|$)|sep=")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True)
class Lines:
    path: Path
    texts: list[str]  # none is blank
    numbers: list[int]  # of each text in the file, from 1
    has_header: bool  # whether there were `@` lines, which announce itemset lists

    def fault(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.numbers[index]}: {cause}")


def read_lines(path: Path, content: bytes) -> Lines:
    text = _decoded(path, content).replace('"', "")
    every = [line.strip(" ") for line in text.splitlines()]
    numbers = [number for number, line in enumerate(every, start=1) if not _NO_DATA.match(line)]
    if not numbers:
        raise InputError(f"{path}: the file is empty: it has no rows of data")
    lines = Lines(path, [every[n - 1] for n in numbers], numbers, any(line[:1] == "@" for line in every))
    return Lines(path, _spaced(lines), numbers, lines.has_header)


def _decoded(path: Path, content: bytes) -> str:
    if content.isascii() and b"\0" not in content:
        return content.decode()
    from charset_normalizer import from_bytes

    guess = from_bytes(content).best()
    if guess is None or "\0" in str(guess):
        raise InputError(f"{path}: not a text file")
    return str(guess)


def _spaced(lines: Lines) -> list[str]:
    sample = lines.texts[-1]
    separator = next((mark for mark in ";|\t" if mark in sample), " ")
    # In `0 1,5 2,5` the commas are decimal; in `0,1,5` and `0, 1, 5` they separate.
    if separator == " " and "," in sample and " " not in sample.replace(", ", ",").replace(" ,", ","):
        separator = ","
    texts = lines.texts if separator == "," else _with_decimal_points(lines)
    if separator == " ":
        return texts
    for index, text in enumerate(texts):
        tight = separator + text.replace(" ", "").rstrip(separator)
        if (gap := tight.find(2 * separator)) >= 0:
            column = tight.count(separator, 0, gap) + 1
            raise lines.fault(index, f"value {column} is missing; a .csv table may have gaps")
    return [text.replace(separator, " ") for text in texts]


def _with_decimal_points(lines: Lines) -> list[str]:
    holders = [index for index, text in enumerate(lines.texts) if "," in text]
    if not holders or any("." in text for text in lines.texts):
        return lines.texts
    words = (word for index in holders for word in re.split(r"[\s;|]+", lines.texts[index]) if "," in word)
    if all(_THOUSANDS.fullmatch(word) for word in words):
        raise lines.fault(holders[0], "its commas may mark decimals or thousands; write 1.234 or 1234")
    return [_DECIMAL_COMMA.sub(".", text) for text in lines.texts]
