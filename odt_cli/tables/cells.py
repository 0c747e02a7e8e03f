"""Cells from any source, brought into the few forms that the column readers know."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.memory import require_memory
from odt_cli.tables.limits import check_shape
from odt_cli.tables.sheet import Cells

# Missing in any column. Case matters: Na is sodium.
MISSING = (
    *("", "?", "NA", "na", "N/A", "n/a", "N/a", "#N/A", "<NA>", "NaN", "nan", "NAN"),
    *("NaT", "NULL", "null", "Null", r"\N"),
)
USUAL_MISSING = ("", "NA", "?")  # readers make these null, which keeps a column on the fast path
# Missing among numbers and dates, in any case. Elsewhere they may well be categories.
NO_NUMBER = (
    *("none", "nil", "missing", "unknown", "n.a.", "-", "--", "\u2013", "\u2014", ".", ".."),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
_BLANKS = " \t\r\n\0\xa0\u202f\u3000\ufeff\u200b\x1a"
_ARROW = (pa.Array, pa.ChunkedArray)
_CELLS_A_BATCH = 1 << 20


@dataclass(frozen=True, eq=False)
class Words:
    """A column of text. Work is done once for each distinct cell, and `spread` over the rows."""

    distinct: pa.Array  # trimmed, so not always distinct; null where the cell means "missing"
    codes: np.ndarray  # each row's position in `distinct`

    def spread(self, values: Any) -> np.ndarray:
        return np.asarray(values).take(self.codes)

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.distinct))

    def first_row(self, position: int) -> int:
        """Counted from 1, below the header."""
        return int(np.argmax(self.codes == position)) + 1


def words_of(cells: Cells) -> Words:
    cells = as_arrow(cells)
    encoded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    text = pc.utf8_trim(_as_text(encoded.dictionary), _BLANKS)
    text = pc.if_else(pc.is_in(text, pa.array(MISSING, text.type)), None, text)
    codes = encoded.indices
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(len(text))
        text = pa.concat_arrays([text, pa.nulls(1, text.type)])
    return Words(text, codes.to_numpy())


def as_arrow(cells: Cells) -> Any:
    if isinstance(cells, _ARROW):
        if is_text(cells):
            return cells
        if pa.types.is_string_view(cells.type):
            return cells.cast(pa.large_string())
        return _as_text(cells) if _is_exotic(cells.type) else cells
    if cells.dtype.kind == "f" and cells.dtype.itemsize not in (4, 8):
        cells = cells.astype(np.float64)
    try:
        return as_arrow(pa.array(cells, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.array([cell_text(cell) for cell in cells], pa.large_string())


def is_text(cells: Any) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def mask(flags: Any) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def cell_text(cell: Any) -> str:
    """A typed cell as a CSV file would hold it."""
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    if isinstance(cell, str):
        return cell.encode(errors="replace").decode()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, datetime.timedelta):
        return f"{cell.total_seconds()} s"
    return "" if cell is None else str(cell).removesuffix(".0")


def text_columns(rows: Iterable[list[str]], width: int) -> list[pa.ChunkedArray]:
    """Columns from rows of at most `width` cells, a batch at a time: Python's strings are large."""
    batches, count = [], 0
    for cells in _batches(iter(rows), width):
        height = len(cells) // width
        count += height
        check_shape(count, width)
        require_memory(8 * count * width, "reading the table")
        by_row = pa.array(cells, pa.large_string())
        by_row = pc.if_else(pc.is_in(by_row, pa.array(USUAL_MISSING, by_row.type)), None, by_row)
        batches.append((by_row.take(np.arange(len(cells)).reshape(height, width).T.ravel()), height))
    return [
        pa.chunked_array([cells.slice(at * height, height) for cells, height in batches], pa.large_string())
        for at in range(width)
    ]


def _batches(rows: Iterator[list[str]], width: int) -> Iterator[list[str]]:
    """The cells of whole rows, end to end."""
    while True:
        cells: list[str] = []
        for row in islice(rows, max(16, _CELLS_A_BATCH // width)):
            cells += row
            cells += [""] * (width - len(row))
        if not cells:
            return
        yield cells


def _is_exotic(kind: pa.DataType) -> bool:
    """Whether values of this type are best read from their text."""
    if pa.types.is_float16(kind) or pa.types.is_time(kind) or pa.types.is_interval(kind):
        return True
    usual = (pa.types.is_primitive, pa.types.is_dictionary, pa.types.is_string, pa.types.is_large_string)
    return pa.types.is_null(kind) or not any(test(kind) for test in usual)


def _as_text(values: Any) -> Any:
    if is_text(values):
        return values
    if pa.types.is_decimal(values.type) or pa.types.is_time(values.type) or pa.types.is_integer(values.type):
        return values.cast(pa.large_string())
    return pa.array([cell_text(cell) for cell in values.to_pylist()], pa.large_string())
