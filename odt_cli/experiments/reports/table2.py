"""Table 2 and the paper's Q1: errors under time limits."""

from collections.abc import Callable, Iterator, Mapping
from statistics import median
from typing import Any

from odt_cli.experiments.published import agreement, table2_figure
from odt_cli.experiments.report import Report
from odt_cli.experiments.reports.errors import error_table
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Cell, Table, shown
from odt_cli.support.wording import counted

_OTHERS, _LDS = ("cart", "c45", "dl85"), ("lds_inc", "lds_exp")
_PAPERS = _OTHERS + _LDS

Claim = Callable[[Mapping[str, Any]], bool]  # about one row's errors


def never_beaten(errors: Mapping[str, Any]) -> bool:
    return max(errors[name] for name in _LDS) <= min(errors[name] for name in _OTHERS)


def beats_dl85(errors: Mapping[str, Any]) -> bool:
    return max(errors[name] for name in _LDS) < errors["dl85"]


# What the paper's discussion of Table 2 counts.
_CLAIMS: dict[str, Claim] = {
    "Both LDS schedules are at or below CART, C4.5 and DL8.5": never_beaten,
    "Both LDS schedules are below DL8.5": beats_dl85,
    "LDS inc is below LDS exp": lambda errors: errors["lds_inc"] < errors["lds_exp"],
    "LDS exp is below LDS inc": lambda errors: errors["lds_exp"] < errors["lds_inc"],
    "C4.5 is below DL8.5": lambda errors: errors["c45"] < errors["dl85"],
    "C4.5 is below CART": lambda errors: errors["c45"] < errors["cart"],
    "CART is below C4.5": lambda errors: errors["cart"] < errors["c45"],
    "DL8.5 reaches error 0": lambda errors: errors["dl85"] == 0,
    "Both LDS schedules reach error 0": lambda errors: all(errors[name] == 0 for name in _LDS),
}


def report(study: Study) -> Report:
    table = error_table(study, table2_figure)
    by_limit: dict[Any, list[dict[str, Cell]]] = {}
    for row in table.cells():
        if all(name in row and row[name].value is not None for name in _PAPERS):
            by_limit.setdefault(row["time_limit"].value, []).append(row)
    findings = [_answer(limit, rows) for limit, rows in by_limit.items()]
    findings += _on_speed(study, table)
    agreements = (agreement(table, column, "{dataset} at {time_limit} s") for column in study.columns())
    findings += [*filter(None, agreements), *_on_cart(table), *_on_auto(study, table)]
    return Report([table, _claims(study, by_limit)] if by_limit else [table], findings=findings)


def _count(claim: Claim, rows: list[dict[str, Cell]]) -> Cell:
    ours = [{name: row[name].value for name in _PAPERS} for row in rows]
    papers = [{name: row[name].published for name in _PAPERS} for row in rows]
    comparable = all(None not in errors.values() for errors in papers)
    return Cell(sum(map(claim, ours)), published=sum(map(claim, papers)) if comparable else None)


def _answer(limit: float, rows: list[dict[str, Cell]]) -> str:
    counts = [_count(claim, rows) for claim in (never_beaten, beats_dl85)]
    papers = ["" if count.published is None else f" (paper: {count.published})" for count in counts]
    return (
        f"At {shown(limit)} s both LDS schedules are at or below CART, C4.5 and DL8.5 on "
        f"{counts[0].value} of {counted(len(rows), 'dataset')}{papers[0]}, and strictly below DL8.5 on "
        f"{counts[1].value}{papers[1]}."
    )


def _claims(study: Study, by_limit: dict[float, list[dict[str, Cell]]]) -> Table:
    columns = {"claim": "Datasets on which"} | {f"at_{limit:g}": f"{limit:g} s" for limit in by_limit}
    rows = [
        {"claim": text} | {f"at_{limit:g}": _count(claim, rows) for limit, rows in by_limit.items()}
        for text, claim in _CLAIMS.items()
    ]
    return Table(f"{study.grid.name}_claims", "The paper's claims, counted", columns, rows)


def _on_speed(study: Study, table: Table) -> Iterator[str]:
    """Counts by seconds compare programs as well as algorithms."""
    stopped = [
        record["calls"] / record["seconds"]
        for run, record in study.records.items()
        if run.column == "dl85" and record["status"] == "timeout" and record["seconds"]
    ]
    if stopped and any(row["dl85"].published is not None for row in table.cells()):
        yield (
            f"Our DL8.5 makes a median of {shown(median(stopped) * 30 / 1e6)} million calls in 30 s where it is "
            "stopped, far more than the authors' program, so these limits stand for much longer searches than "
            "the paper's. `odt experiment calls` compares at equal calls."
        )


def _on_cart(table: Table) -> Iterator[str]:
    if any(row["cart"].difference for row in table.cells() if "cart" in row):
        yield "Ours is Gini CART at the depth limit, and the published CART is not: see docs/reproducing.md."


def _on_auto(study: Study, table: Table) -> Iterator[str]:
    records = [record for run, record in study.records.items() if run.column == "auto"]
    rows = [row for row in table.cells() if "auto" in row]
    proofs = sum(record["status"] == "optimal" for record in records)
    if records:
        yield (
            "auto, which is not the paper's, has the lowest error in "
            f"{sum(row['auto'].best for row in rows)} of {counted(len(rows), 'row')}, ties included, and proves its "
            f"tree optimal in {proofs} of {counted(len(records), 'run')}."
        )
