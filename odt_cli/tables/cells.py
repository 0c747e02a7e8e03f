"""Cells from any source, brought into the few forms that the column readers know."""

import datetime
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.memory import require_memory
from odt_cli.tables.limits import check_shape
from odt_cli.tables.sheet import Cells
from odt_cli.tables.spellings import BLANKS

_ARROW = (pa.Array, pa.ChunkedArray)
_CELLS_A_BATCH = 1 << 20


@dataclass(frozen=True, eq=False)
class Words:
    """A column of text. Work is done once for each distinct cell, and `spread` over the rows."""

    written: pa.Array  # the distinct cells as they stand
    distinct: pa.Array  # the same trimmed, so not always distinct; null where a cell is missing
    codes: np.ndarray  # each row's position in those

    def spread(self, values: Any) -> np.ndarray:
        return np.asarray(values).take(self.codes)

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows of each distinct cell. A declared category may have none."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def n_distinct(self) -> int:
        return pc.count_distinct(self.distinct).as_py()

    def n_rows_with(self, cells: np.ndarray) -> int:
        return int(self.counts[cells].sum()) if cells.any() else 0

    def spellings(self, cells: np.ndarray) -> list[str]:
        """The marked distinct cells, sorted."""
        return sorted(set(self.distinct.filter(pa.array(cells)).to_pylist()))

    def without(self, missing: Collection[str]) -> Self:
        kept = nulled(self.distinct, missing) if missing else self.distinct
        return self if kept is self.distinct else replace(self, distinct=kept)


def words_of(cells: Cells) -> Words:
    """Only empty cells are missing as yet."""
    encoded = _encoded(as_arrow(cells))
    written, codes = _as_text(encoded.dictionary), encoded.indices
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(len(written))
        written = pa.concat_arrays([written, pa.nulls(1, written.type)])
    return Words(written, nulled(pc.utf8_trim(written, BLANKS), [""]), codes.to_numpy())


def text_of(cells: Cells) -> Any:
    """Each cell as it is written, or as a CSV file would hold it."""
    cells = as_arrow(cells)
    if is_text(cells) or pa.types.is_integer(cells.type):
        return _as_text(cells)
    words = words_of(cells)
    return words.written.take(words.codes)


def declared_order(cells: Cells) -> list[str] | None:
    """The values of an ordered category, from the lowest."""
    if not (isinstance(cells, _ARROW) and pa.types.is_dictionary(cells.type) and cells.type.ordered):
        return None
    return _as_text(_encoded(cells).dictionary).drop_null().to_pylist()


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


def matching(text: Any, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(text, pattern))


def nulled(text: Any, words: Collection[str]) -> Any:
    is_listed = pc.call_function("is_in", [text], _lookup(tuple(words)))
    chunks = is_listed.chunks if isinstance(is_listed, pa.ChunkedArray) else [is_listed]
    return pc.if_else(is_listed, None, text) if any(chunk.true_count for chunk in chunks) else text


@lru_cache(maxsize=8)
def _lookup(words: tuple[str, ...]) -> pc.SetLookupOptions:
    """Making this takes longer than using it on a short column, and a table may have thousands."""
    return pc.SetLookupOptions(
        pa.array([word.encode(errors="replace").decode() for word in words], pa.string())
    )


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


def text_columns(
    rows: Iterable[list[str]], width: int, missing: Collection[str] = ("",)
) -> list[pa.ChunkedArray]:
    """Columns from rows of at most `width` cells, a batch at a time: Python's strings are large."""
    batches, count = [], 0
    for cells in _batches(iter(rows), width):
        height = len(cells) // width
        count += height
        check_shape(count, width)
        require_memory(8 * count * width, "reading the table")
        by_row = nulled(pa.array(cells, pa.large_string()), missing)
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


def _encoded(cells: Any) -> pa.DictionaryArray:
    encoded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    return encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded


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
