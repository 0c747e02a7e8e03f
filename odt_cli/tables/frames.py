"""Tables that are typed already: Arrow's, pandas' and numpy's."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from odt_cli.support.errors import InputError
from odt_cli.support.memory import require_memory
from odt_cli.tables.cells import cell_text, is_text
from odt_cli.tables.limits import check_shape
from odt_cli.tables.sheet import Cells, Declared, Reading, Sheet, distinct_names

_BLOCK_ROWS = 1024


def read_parquet(content: bytes, reading: Reading) -> Sheet:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        require_memory(16 * file.metadata.num_rows * file.metadata.num_columns, "reading the table")
        table = file.read(use_threads=False)
        table.validate(full=True)
        stored_index = [name for name in table.column_names if name.startswith("__index_level_")]
        return _parquet_sheet(_with_categories(table.drop_columns(stored_index)), reading)
    except (pa.ArrowException, OSError, UnicodeError, json.JSONDecodeError) as error:
        raise InputError(f"this Parquet file is damaged or cut short ({error})") from error


def _with_categories(table: pa.Table) -> pa.Table:
    """Parquet keeps a category of numbers as numbers, and pandas notes beside it what they were."""
    if b'"categorical"' not in (table.schema.metadata or {}).get(b"pandas", b""):
        return table
    for about in table.schema.pandas_metadata.get("columns", []):
        if about.get("pandas_type") == "categorical" and not (about.get("metadata") or {}).get("ordered"):
            at = table.schema.get_field_index(str(about.get("field_name")))
            if at >= 0:
                table = table.set_column(at, table.column_names[at], table.column(at).dictionary_encode())
    return table


def _parquet_sheet(table: pa.Table, reading: Reading) -> Sheet:
    text = Declared(is_text=True)
    return Sheet(
        distinct_names(table.column_names),
        table.column,
        table.num_rows,
        "Parquet",
        decimal=reading.decimal or ".",
        reading=reading,
        declarations={at: text for at, about in enumerate(table.schema) if is_text(about)},
    )


def from_memory(data: Any, names: list[str], whole: bool = False) -> Sheet:
    """A pandas DataFrame, an Arrow table, a two-dimensional array or a sparse matrix by columns.

    `whole` says that every column will be read.
    """
    check_shape(*data.shape)
    if whole and hasattr(data, "iloc"):  # three times as fast as asking for each
        return Sheet(names, [series_cells(series) for _, series in data.items()].__getitem__, len(data))
    if whole and hasattr(data, "indptr"):
        require_memory(data.shape[0] * data.shape[1] * data.dtype.itemsize, "making the sparse matrix dense")

    if whole and isinstance(data, np.ndarray):
        data = _by_columns(data)

    def cells(position: int) -> Cells:
        if isinstance(data, np.ndarray):
            return data[:, position]
        if isinstance(data, pa.Table):
            return data.column(position)
        if hasattr(data, "iloc"):
            return series_cells(data.iloc[:, position])
        stored = slice(*data.indptr[position : position + 2])
        column = np.zeros(data.shape[0], data.dtype)
        np.add.at(column, data.indices[stored], data.data[stored])  # a cell may be stored in parts
        return column

    return Sheet(names, cells, data.shape[0])


def _by_columns(matrix: np.ndarray) -> np.ndarray:
    """In Fortran order. Otherwise each pass over one column would read the whole matrix."""
    if matrix.flags.f_contiguous:
        return matrix
    require_memory(matrix.nbytes, "reading the table")
    copy = np.empty(matrix.shape, matrix.dtype, order="F")
    for start in range(0, len(matrix), _BLOCK_ROWS):  # blocks stay in the processor's cache
        copy[start : start + _BLOCK_ROWS] = matrix[start : start + _BLOCK_ROWS]
    return copy


def series_cells(series: Any) -> Cells:
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    if series.dtype.name.startswith("period"):
        return series.dt.start_time.to_numpy()
    if series.dtype.name.startswith(("interval", "Sparse")):
        return np.asarray(series)
    if series.dtype.name == "category":  # its categories may be of any type, such as intervals
        codes = series.cat.codes.to_numpy()
        names = pa.array([cell_text(category) for category in series.cat.categories], pa.string())
        return pa.DictionaryArray.from_arrays(
            codes, names, mask=codes < 0, ordered=series.cat.ordered, safe=False
        )
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError):
        return series.to_numpy(dtype=object, na_value=None)
