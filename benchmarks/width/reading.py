"""Every file format beside its usual reader."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff

from benchmarks.harness import fastest
from benchmarks.width.families import SCALES, shapes
from benchmarks.width.verdicts import Timing, Timings, judge
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.named import load
from odt_cli.fitting.reading import table_in
from odt_cli.fitting.roles import Roles
from odt_cli.tables.files import read_sheet
from odt_cli.tables.sheet import Reading


def _write_arff(table: pd.DataFrame, path: Path) -> None:
    kinds = {
        name: "{" + ",".join(column.unique()) + "}" if column.dtype == "str" else "numeric"
        for name, column in table.items()
    }
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    path.write_text(f"@relation table\n{header}@data\n{table.to_csv(index=False, header=False, na_rep='?')}")


def _write_plain(table: pd.DataFrame, path: Path) -> None:
    table.select_dtypes("number").fillna(0).iloc[:, ::-1].to_csv(path, sep=" ", index=False, header=False)


_csv = partial(pd.DataFrame.to_csv, index=False)
_CONTINENTAL: dict[str, Any] = {"sep": ";", "decimal": ","}
# The file's name: how it is written, how the peer reads it, and the share of the rows that it gets.
_FORMATS: dict[str, tuple[Callable[[pd.DataFrame, Path], Any], Callable[[Path], Any], int]] = {
    "comma.csv": (_csv, pd.read_csv, 1),
    "semicolon.csv": (partial(_csv, **_CONTINENTAL), partial(pd.read_csv, **_CONTINENTAL), 1),
    "packed.csv.gz": (partial(_csv, compression={"method": "gzip", "compresslevel": 1}), pd.read_csv, 1),
    "table.parquet": (pd.DataFrame.to_parquet, pd.read_parquet, 1),
    "table.arff": (_write_arff, loadarff, 5),
    "table.xlsx": (
        partial(pd.DataFrame.to_excel, index=False),
        partial(pd.read_excel, engine="calamine"),
        20,
    ),
    "plain.txt": (_write_plain, np.loadtxt, 1),
}


def _read(path: Path) -> Any:
    """To typed columns, as the peers do."""
    return (
        load(str(path)) if path.suffix == ".txt" else table_in(read_sheet(path, Reading()), Roles(), Goal())
    )


def every_format() -> None:
    timings: Timings = {}
    with tempfile.TemporaryDirectory() as folder:
        for shape, table in (pair for scale in SCALES for pair in shapes(scale).items()):
            row = timings["{}, {:,} x {:,}".format(shape, *table.shape)] = {}
            for name, (write, read, share) in _FORMATS.items():
                write(table[: len(table) // share], path := Path(folder, name))
                title = name if share == 1 else f"{name}, 1/{share} of the rows"
                row[title] = Timing(fastest(partial(_read, path)), fastest(partial(read, path)))
    judge("Reading", timings, noise=0.005, known={"": 4})
