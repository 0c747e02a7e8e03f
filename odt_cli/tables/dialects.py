"""How a text file separates and quotes its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from odt_cli.tables.columns import Schema
from odt_cli.tables.sample import COMMENT, MOST_COMMENTS, SAMPLE_ROWS, Row, first_rows
from odt_cli.tables.sheet import LineError, Reading, name_key
from odt_cli.tables.text import end_of_lines

# Of equally good separators the first wins: 1,5;2,5 has decimal commas.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "blank"}
_LONGEST_CELL = 1 << 24
_MOST_TITLES = 50
# Blanks separate in `0 1,5 2,5`, and commas in `0, 1, 5`.
_NUMBERS_BETWEEN_BLANKS = re.compile(
    r"(?: *+[^\s,]++(?: ++[-+]?\d[\d.]*+(?:,\d++)?(?:[eE][-+]?\d++)?)++ *+\n*+)++"
)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    def records(self, content: bytes, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each record, blank ones too, with the number of its last line."""
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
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
            raise LineError(line + 1, f"a quote is not closed where it should be ({error})") from error

    def sample(self, content: bytes) -> list[Row]:
        return first_rows(row for _, row in self.records(content))


def find_dialect(content: bytes, reading: Reading) -> Dialect:
    comments = re.match(rf"(?:\n|(?={COMMENT}).*\n){{0,{MOST_COMMENTS}}}+".encode(), content)
    head = content[: end_of_lines(content, SAMPLE_ROWS, comments.end() if comments else 0)]
    text = head.decode()
    # A backslash before a closing quote, as in "C:\", escapes nothing.
    has_escapes = (
        "\\" in text
        and re.search(r'\\"[^\n\t;|,"]|\\""[\n\t;|,]', text)
        and not re.search(r'[^\\\n\t;|, ]""[^\n\t;|,]', text)
    )

    def dialect(separator: str) -> Dialect:
        double = Dialect(separator, '"', "\\" if has_escapes else None)
        return replace(double, quote="'") if _has_single_quotes(head, double) else double

    if reading.separator:
        return dialect(reading.separator)
    one_column = "\t" if "," in text else ","
    if reading.schema and _is_one_column(text, reading.schema):
        return dialect(one_column)
    if "," in text and _NUMBERS_BETWEEN_BLANKS.fullmatch(text) and not reading.schema:
        return dialect(" ")
    samples = {found: found.sample(head) for found in (dialect(mark) for mark in SEPARATORS if mark in text)}
    scores = {found: _regularity(rows) for found, rows in samples.items()}
    for found in scores:
        if found.separator == " " and re.search(r"[\t;|]|\D,|,\D", re.sub(r'"[^"]*"|(?m:^[#%].*)', "", text)):
            scores[found] *= 0.7  # blanks are common inside cells too
        if reading.schema:
            scores[found] += _likeness(samples[found], reading.schema)
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] > 0.5 else dialect(one_column)


def _has_single_quotes(head: bytes, double: Dialect) -> bool:
    """Whether every cell that begins with an apostrophe ends with one, and none is in double quotes."""
    if b"'" not in head or b'"' in head or double.separator == "'" or not double.separator.isascii():
        return False
    edge = rb"[\n \t]" if double.separator == " " else rb"[\n%s]" % re.escape(double.separator.encode())
    opening = rb"(?:^|(?<=%s)) *'" % edge
    rest = rb"(?:[^'\n]|'')*+' *(?=%s|$)" % edge
    # Taking out the quoted cells first keeps an apostrophe inside one from passing for an opening.
    unquoted, n_quoted = re.subn(opening + rest, b"x", head)
    if not n_quoted or re.search(opening, re.sub(rb"(?m)^[#%].*", b"", unquoted)):
        return False
    return _regularity(replace(double, quote="'").sample(head)) >= _regularity(double.sample(head))


def _regularity(rows: list[Row]) -> float:
    """From 0 to 2: the share of rows that are split at all, plus the share that have the usual width."""
    rows = [row for row in rows if any(row)] or [row for row in rows if row]
    widths = [len(row) for row in [row for row in rows if not row[0].startswith(("#", "%", "//"))] or rows]
    split = Counter(width for width in widths if width > 1)
    if not split or 2 * split.total() < len(widths):
        return 0.0
    return (split.total() + max(split.values())) / len(widths)


def _likeness(rows: list[Row], schema: Schema) -> float:
    """How well split rows fit a model. Its names outweigh any regularity, and its width breaks a tie."""
    names = set(map(name_key, schema.names))
    split = [row for row in rows if len(row) > 1]
    n_names = 0
    for row in split[:_MOST_TITLES]:
        n_names = max(n_names, len(names.intersection(map(name_key, row))))
        if n_names > 1 and 2 * n_names > len(names):
            break  # this is the header, and the rows of a wide table are slow to go through
    if n_names > 1:
        return 2.0 * n_names
    return 0.01 if split and len(split[-1]) in map(len, schema.layouts()) else 0.0


def _is_one_column(text: str, schema: Schema) -> bool:
    """Whether whole lines are the name or the values of a model's only column, whatever marks they hold."""
    if len(schema.features) != 1:
        return False
    feature, lines = schema.features[0], [line.strip(' "') for line in text.splitlines() if line.strip()]
    if lines and name_key(lines[0]) == name_key(feature.name):
        return True
    has_commas = feature.kind == "number" and feature.decimal == ","
    return [feature.name] in schema.layouts() and all(
        line in feature.categories or (has_commas and re.fullmatch(r"[-+]?[\d.]+(,\d+)?", line))
        for line in lines
    )
