"""Weka's ARFF, dense or sparse. scipy's reader lacks strings, sparse rows and most quoting."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.tables.cells import nulled, text_columns
from odt_cli.tables.limits import check_shape
from odt_cli.tables.sheet import Declared, LineError, Reading, Sheet, distinct_names

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(,|%.*|$)""")
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,%]+""")
_SPARSE_VALUE = re.compile(rf"""\s*+([0-9]{{1,9}})\s++({_QUOTED}|(?!['"])[^,}}]*+)\s*+(,|}}\s*(?:%.*)?$)""")
_WEIGHT = re.compile(r"[\s,]\{\s*[0-9.eE+-]+\s*\}$")
_SPECIAL = re.compile("['\"%]")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# Runs of a letter in Java's date formats. Where a run is not listed, its letter alone is looked up.
_DATE_FIELDS = {
    **{
        "y": "%Y",
        "yy": "%y",
        "M": "%m",
        "MMM": "%b",
        "MMMM": "%B",
        "d": "%d",
        "D": "%j",
        "E": "%a",
        "EEEE": "%A",
    },
    **{"H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f", "Z": "%z", "X": "%z", "z": "%Z"},
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    declared: Declared
    zero: str = ""  # what a sparse row leaves unsaid
    values: tuple[str, ...] = ()  # of a nominal one


def is_arff(content: bytes) -> bool:
    return bool(re.match(rb"(?i)(?:\s++|%.*+|@relation.*+)*+@attribute\s", content))


def read_arff(content: bytes, reading: Reading) -> Sheet:
    numbered = enumerate(map(str.strip, io.TextIOWrapper(io.BytesIO(content), "utf-8")), start=1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if not line.lower().startswith("@relation"):
            attributes.append(_attribute(number, line))
    else:
        raise InputError("it has no @data line; is it cut short?")
    if not attributes:
        raise InputError("it has no @attribute line")
    check_shape(0, len(attributes))
    is_mark_declared = any("?" in attribute.values for attribute in attributes)
    columns = text_columns(
        _rows(lines, attributes), len(attributes), ("",) if is_mark_declared else ("", "?")
    )

    def cells(position: int) -> pa.ChunkedArray:
        attribute, column = attributes[position], columns[position]
        if attribute.declared.is_text or is_mark_declared:
            column = nulled(pc.utf8_trim_whitespace(column), [""] if "?" in attribute.values else ["", "?"])
        return column.dictionary_encode() if attribute.values else column

    return Sheet(
        distinct_names(attribute.name for attribute in attributes),
        cells,
        len(columns[0]),
        "ARFF",
        reading=reading,
        declarations={at: attribute.declared for at, attribute in enumerate(attributes)},
    )


def _attribute(number: int, line: str) -> _Attribute:
    parts = _ATTRIBUTE.fullmatch(line)
    if parts is None:
        raise LineError(number, "expected `@attribute NAME TYPE` or `@data`")
    name, kind = _unquoted(parts[1]), parts[2]
    if kind.startswith("{"):
        listed = kind[1:].rpartition("}")[0]
        values = (_between_commas(listed) if "," in listed else None) or _tokens(listed) or [""]
        return _Attribute(name, Declared(is_text=True), values[0], tuple(map(str.strip, values)))
    if kind.lower().startswith(("numeric", "real", "integer")):
        return _Attribute(name, Declared(is_number=True, has_numbers=True), "0")
    if kind.lower().startswith("string"):
        return _Attribute(name, Declared(is_text=True))
    if kind.lower().startswith("date"):
        return _Attribute(name, Declared(date_format=_date_format(number, " ".join(_tokens(kind[4:])))))
    raise LineError(number, f"attributes of type {kind[:20]!r} are not supported")


def _date_format(number: int, java: str) -> str:
    """In the notation of strptime."""

    def translated(found: re.Match[str]) -> str:
        if found["letter"] is None:
            return (found["literal"] or found[0][:1]).replace("%", "%%")
        if found["letter"] not in _DATE_FIELDS:
            raise LineError(number, f"{found[0]!r} in a date format is not supported")
        return _DATE_FIELDS.get(found[0], _DATE_FIELDS[found["letter"]])

    return re.sub(r"(?P<letter>[A-Za-z])(?P=letter)*|'(?P<literal>[^']*)'|%", translated, java)


def _rows(lines: Iterator[tuple[int, str]], attributes: list[_Attribute]) -> Iterator[list[str]]:
    zeros = [attribute.zero for attribute in attributes]
    for number, line in lines:
        if line[-1] == "}" and _WEIGHT.search(line):
            raise LineError(number, "put row weights in a column of their own")
        yield _sparse(number, line, zeros) if line.startswith("{") else _dense(number, line, len(zeros))


def _dense(number: int, line: str, width: int) -> list[str]:
    """Weka lets any run of commas and blanks separate. Other programs leave blanks inside a value unquoted."""
    values = _between_commas(line)
    if values is not None and len(values) == width:
        return values
    tokens = _tokens(line)
    if values is None and any(token[:1] in "'\"" for token in _TOKEN.findall(re.sub(_QUOTED, "x", line))):
        raise LineError(number, "a quote is not closed where it should be")
    if len(tokens) == width and (values is None or len(values) == 1 or len(values) > width):
        return tokens
    raise LineError(
        number,
        f"it has {len(values if values and len(values) > 1 else tokens)} values for {width} attributes",
    )


def _between_commas(line: str) -> list[str] | None:
    if not _SPECIAL.search(line):
        return line.split("," if "," in line or "\t" not in line else "\t")
    values, at = [], 0
    while found := _VALUE.match(line, at):
        values.append(_unquoted(found[1]))
        if found[2] != ",":
            return values
        at = found.end()
    return None


def _tokens(line: str) -> list[str]:
    return [_unquoted(token) for token in _TOKEN.findall(line) if not token.startswith("%")]


def _sparse(number: int, line: str, zeros: list[str]) -> list[str]:
    row, at = list(zeros), 1
    if re.fullmatch(r"\{\s*\}", line):
        return row
    while (found := _SPARSE_VALUE.match(line, at)) and int(found[1]) < len(row):
        row[int(found[1])] = _unquoted(found[2])
        if found[3] != ",":
            return row
        at = found.end()
    raise LineError(number, f"expected {{INDEX VALUE, ...}} with indices below {len(row)}")


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"":
        return value
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])
