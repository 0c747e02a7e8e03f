"""Weka's ARFF, dense or sparse. scipy's reader lacks strings, sparse rows and most quoting."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from odt_cli.support.errors import InputError
from odt_cli.tables.cells import text_columns
from odt_cli.tables.limits import check_shape
from odt_cli.tables.sheet import Reading, Sheet, distinct_names

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(,|%.*|$)""")
_SPARSE_VALUE = re.compile(rf"""\s*+([0-9]{{1,9}})\s++({_QUOTED}|(?!['"])[^,}}]*+)\s*+(,|}}\s*(?:%.*)?$)""")
_SPECIAL = re.compile("['\"%]")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    is_nominal: bool
    zero: str  # what a sparse row leaves unsaid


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
    columns = text_columns(_rows(lines, attributes), len(attributes))

    def cells(position: int) -> pa.ChunkedArray:
        return columns[position].dictionary_encode() if attributes[position].is_nominal else columns[position]

    names = distinct_names(attribute.name for attribute in attributes)
    return Sheet(names, cells, len(columns[0]), "ARFF", dates=reading.dates)


def _attribute(number: int, line: str) -> _Attribute:
    parts = _ATTRIBUTE.fullmatch(line)
    if parts is None:
        raise InputError(f"line {number}: expected `@attribute NAME TYPE` or `@data`")
    name, kind = _unquoted(parts[1]), parts[2]
    if kind.startswith("{"):
        return _Attribute(name, True, _values(number, kind[1:].rpartition("}")[0])[0])
    if not kind.lower().startswith(("numeric", "real", "integer", "string", "date")):
        raise InputError(f"line {number}: attributes of type {kind[:20]!r} are not supported")
    return _Attribute(name, False, "" if kind.lower().startswith(("string", "date")) else "0")


def _rows(lines: Iterator[tuple[int, str]], attributes: list[_Attribute]) -> Iterator[list[str]]:
    zeros = [attribute.zero for attribute in attributes]
    for number, line in lines:
        row = _sparse(number, line, zeros) if line.startswith("{") else _values(number, line)
        if len(row) != len(zeros):
            weighted = row[-1].strip().startswith("{")
            hint = "; put row weights in a column of their own" if weighted else ""
            raise InputError(f"line {number} has {len(row)} values for {len(zeros)} attributes{hint}")
        yield row


def _values(number: int, line: str) -> list[str]:
    if not _SPECIAL.search(line):
        return line.split("," if "," in line or "\t" not in line else "\t")
    values, at = [], 0
    while found := _VALUE.match(line, at):
        values.append(_unquoted(found[1]))
        if found[2] != ",":
            return values
        at = found.end()
    raise InputError(f"line {number}: a quote is not closed where it should be")


def _sparse(number: int, line: str, zeros: list[str]) -> list[str]:
    row, at = list(zeros), 1
    if re.fullmatch(r"\{\s*\}", line):
        return row
    while (found := _SPARSE_VALUE.match(line, at)) and int(found[1]) < len(row):
        row[int(found[1])] = _unquoted(found[2])
        if found[3] != ",":
            return row
        at = found.end()
    raise InputError(f"line {number}: expected {{INDEX VALUE, ...}} with indices below {len(row)}")


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"":
        return value
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])
