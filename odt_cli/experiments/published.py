"""The paper's figures, and which of our runs they can be compared with."""

import csv
from dataclasses import replace
from functools import cache

from odt_cli.datasets import registry
from odt_cli.experiments.record import Record
from odt_cli.experiments.table import Table, shown
from odt_cli.solvers.options import Options
from odt_cli.support.resources import DATA

_TABLE2_COLUMNS = {
    Options("cart", 9): "cart",
    Options("c45", 9): "c45",
    Options("dl85", 9): "dl85",
    Options("lds", 9, schedule="inc"): "lds_inc",
    Options("lds", 9, schedule="exp"): "lds_exp",
}


def table2_figure(record: Record, options: Options, limit: float) -> int | None:
    column = _TABLE2_COLUMNS.get(_search_of(options))
    if column is None or not _is_cp4im(record):
        return None
    if column in ("cart", "c45") and record["seconds"] <= limit:
        limit = 30  # they finish at once, so any limit gives the same tree
    return _figures("paper_table2", "time_limit").get((record["dataset"], limit), {}).get(column)


def table3_row(record: Record, lds: Options, dl85: Options) -> dict[str, int]:
    limit = lds.max_discrepancy
    as_published = (Options("lds", 3, max_discrepancy=limit), Options("dl85", 3))
    if limit is None or (_search_of(lds), _search_of(dl85)) != as_published or not _is_cp4im(record):
        return {}
    return _figures("paper_table3", "discrepancy").get((record["dataset"], limit), {})


def agreement(table: Table, column: str, place: str) -> str | None:
    """A sentence on how a column compares with the paper's. `place` formats a row, to name one."""
    rows = [row for row in table.cells() if row[column].difference is not None]
    if not rows:
        return None
    sides: dict[str, list[str]] = {"equal": [], "lower": [], "higher": []}
    for row in rows:
        cell, where = row[column], place.format_map({name: shown(each.value) for name, each in row.items()})
        side = "equal" if not cell.difference else "lower" if cell.difference < 0 else "higher"
        sides[side].append(f"{where}: {cell.value} for {cell.published}")
    parts = [
        f"{len(places)} {side}" + (f" ({'; '.join(places)})" if side != "equal" and len(places) <= 6 else "")
        for side, places in sides.items()
        if places
    ]
    return f"{table.columns[column]}, against {len(rows)} published figures: {', '.join(parts)}."


def _search_of(options: Options) -> Options:
    """Less what only decides when the search is stopped."""
    return replace(options, timeout=Options.timeout, checkpoints=(), memory=None, seed=0)


def _is_cp4im(record: Record) -> bool:
    entry = registry.entries().get(record["dataset"])
    return entry is not None and (entry.rows, entry.features) == (record["rows"], record["features"])


@cache
def _figures(name: str, setting: str) -> dict[tuple[str, float], dict[str, int]]:
    rows = csv.DictReader((DATA / f"{name}.csv").read_text(encoding="utf-8").splitlines())
    return {
        (row.pop("dataset"), int(row[setting])): {column: int(figure) for column, figure in row.items()}
        for row in rows
    }
