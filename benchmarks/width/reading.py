"""Every file format beside its usual reader, and how reading, encoding and predicting grow."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff

from benchmarks.harness import Finished, fastest, odt, show, target
from benchmarks.width.families import SCALES, numbers, with_categories, with_gaps
from benchmarks.width.verdicts import Timing, Timings, judge
from odt_cli.datasets.named import load
from odt_cli.datasets.tables.files import read_sheet
from odt_cli.datasets.tables.sheet import Reading
from odt_cli.datasets.tables.table import Roles, table_from

_MOST_GROWTH = 15  # for ten times the size; sorting and the processor's caches account for the rest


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


def _shapes(scale: int) -> dict[str, pd.DataFrame]:
    tall = with_categories(numbers(20_000 * scale, 16), 6).replace(" ", "_", regex=True)
    return {"tall": with_gaps(tall).fillna(tall.iloc[:, :6]), "wide": numbers(400, 1000 * scale)}


def _read(path: Path) -> Any:
    """To typed columns, as the peers do."""
    return load(str(path)) if path.suffix == ".txt" else table_from(read_sheet(path, Reading()), Roles())


def every_format() -> None:
    timings: Timings = {}
    with tempfile.TemporaryDirectory() as folder:
        for shape, table in (pair for scale in SCALES for pair in _shapes(scale).items()):
            row = timings["{}, {:,} x {:,}".format(shape, *table.shape)] = {}
            for name, (write, read, share) in _FORMATS.items():
                write(table[: len(table) // share], path := Path(folder, name))
                title = name if share == 1 else f"{name}, 1/{share} of the rows"
                row[title] = Timing(fastest(partial(_read, path)), fastest(partial(read, path)))
    judge("Reading", timings, noise=0.005)


def _used(table: pd.DataFrame, folder: str) -> dict[str, Finished]:
    path, model = Path(folder, "table.csv"), Path(folder, "model.json")
    _csv(table, path)
    return {
        "fit": odt("fit", path, "--algo", "cart", "--depth", "1", "-o", model),
        "predict": odt("predict", model, path, "--proba"),
    }


def growth() -> None:
    """A stump takes next to no search, so its fit is reading and encoding. A tiny table gives the start-up."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        _used(numbers(100, 8), folder)  # compiles, if need be
        start = _used(numbers(100, 8), folder)
        small, large = (
            {shape: _used(table, folder) for shape, table in _shapes(5 * scale).items()} for scale in SCALES
        )
    for shape, job in ((shape, job) for shape in small for job in start):
        row: dict[str, Any] = {"table": shape, "command": job}
        for measure, title, unit in (("seconds", "s", 1), ("peak", "MB", 1e6)):
            base, one, ten = (
                getattr(run[job], measure) / unit for run in (start, small[shape], large[shape])
            )
            row |= {f"start-up {title}": base, f"1x {title}": one - base, f"10x {title}": ten - base}
        rows.append(row)
    show("Time and peak memory beyond start-up: 100,000 x 17 and 400 x 5,001, then ten times the size", rows)
    # A tenth of the start-up is within its noise.
    steep = [
        f"{row['command']} on the {row['table']} table, in {unit}"
        for row in rows
        for unit in ("s", "MB")
        if row[f"10x {unit}"] > _MOST_GROWTH * max(row[f"1x {unit}"], row[f"start-up {unit}"] / 10)
    ]
    target("growth is linear" + f", but {'; '.join(steep)}" * bool(steep), not steep)
