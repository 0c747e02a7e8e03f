"""From a path to a sheet. The format is told from the content, so standard input is as good as a file."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from odt_cli.support.errors import InputError
from odt_cli.support.memory import require_memory
from odt_cli.tables import arff, item_lists
from odt_cli.tables.delimited import read_delimited
from odt_cli.tables.frames import read_parquet
from odt_cli.tables.sheet import Reading, Sheet, naming
from odt_cli.tables.text import as_utf8

_GROWTH = 4  # bytes of memory for each byte of text
_CHUNK = 1 << 24


def source_name(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def read_sheet(path: str | Path, reading: Reading) -> Sheet:
    """`-` is standard input."""
    try:
        with naming(source_name(path)):
            return replace(_parsed(_content(path), reading), source=source_name(path))
    except OSError as error:
        raise InputError(f"cannot read {source_name(path)}: {error.strerror or error}") from error


def _content(path: str | Path) -> bytes:
    if str(path) == "-":
        return _drained(sys.stdin.buffer)
    with Path(path).expanduser().open("rb") as file:
        size = Path(file.name).stat().st_size
        require_memory(_GROWTH * size, "reading it")
        packing = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(Path(path).suffix.lower())
        if packing:
            return _drained(pa.CompressedInputStream(file, packing))
        return file.read() if size else _drained(file)  # a pipe has no size


def _drained(stream: pa.NativeFile) -> bytes:
    """All of a stream whose length may be unknown, unless that is too much."""
    chunks: list[bytes] = []
    while chunk := stream.read(_CHUNK):
        require_memory((_GROWTH - 1) * len(chunks) * _CHUNK, "reading it")
        chunks.append(chunk)
    return b"".join(chunks)


def _parsed(content: bytes, reading: Reading) -> Sheet:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from odt_cli.tables.workbook import read_workbook

        return read_workbook(content, reading)
    if reading.sheet is not None:
        raise InputError("--sheet applies to workbooks only")
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content):
        return read_parquet(content, reading)
    content = as_utf8(content, reading.encoding)
    if reading.layout != "itemsets" and arff.is_arff(content):
        return arff.read_arff(content, reading)
    if re.match(rb'(?i)\s*+(\[\s*[\[{]|\{\s*"|<(\?xml|!doctype|html|table))', content):
        raise InputError("it holds JSON, XML or HTML; save the table as CSV, Excel, Parquet or ARFF")
    if item_lists.are_item_lists(content, reading):
        return item_lists.read_item_lists(content, reading)
    return read_delimited(content, reading)
