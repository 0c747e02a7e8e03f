"""Table 3 and the paper's Q2: DL8.5 with as many calls as LDS needs for a discrepancy limit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from odt_cli.experiments import balance
from odt_cli.experiments.grid import Run
from odt_cli.experiments.published import agreement, table3_row
from odt_cli.experiments.record import Record
from odt_cli.experiments.report import Report
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Cell, Table, ranked, tally
from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted

_FIGURES = {"recursion_budget": "Recursion budget", "dl85": "DL8.5", "lds": "LDS"}


@dataclass(frozen=True)
class Pair:
    """An LDS run, and the DL8.5 run that was given its calls."""

    run: Run  # of LDS
    lds: Record | None
    dl85: Record | None
    published: dict[str, int]


def pairs(study: Study) -> list[Pair]:
    found = []
    for run in study.runs:
        if run.leader and (run.leader.options.algo, run.options.algo) == ("lds", "dl85"):
            lds = study.records.get(run.leader)
            published = table3_row(lds, run.leader.options, run.options) if lds else {}
            found.append(Pair(run.leader, lds, study.records.get(run), published))
    if not found:
        raise InputError(
            f"the report {study.grid.report} needs dl85 with budget_from naming an lds algorithm"
        )
    return found


def report(study: Study) -> Report:
    table = budget_table(study)
    whole = [pair for pair in pairs(study) if pair.lds and pair.dl85]
    if not whole:
        return Report([table], findings=[_answer(table)])
    by_limit: dict[Any, list[dict[str, Record]]] = {}
    for pair in whole:
        assert pair.lds and pair.dl85
        by_limit.setdefault(pair.run.options.max_discrepancy, []).append({"dl85": pair.dl85, "lds": pair.lds})
    labels = {"dl85": "DL8.5", "lds": "LDS"}
    balances = balance.table(
        f"{study.grid.name}_balance", {"discrepancy": "Discrepancy limit"}, by_limit, labels
    )
    on_balance = balance.finding(
        [case for cases in by_limit.values() for case in cases], "lds", "dl85", labels
    )
    return Report([table, balances], findings=[_answer(table), *_agreement(table), on_balance])


def budget_table(study: Study) -> Table:
    columns = {"dataset": "Dataset", **study.settings(), "discrepancy": "Discrepancy limit", **_FIGURES}
    return Table(study.grid.name, study.grid.title, columns, [_row(pair) for pair in pairs(study)])


def _row(pair: Pair) -> dict[str, Any]:
    records = {"dl85": pair.dl85, "lds": pair.lds}
    budget = pair.lds["calls"] if pair.lds else None
    return {
        "dataset": pair.run.dataset,
        **dict(pair.run.setting),
        "discrepancy": pair.run.options.max_discrepancy,
        "recursion_budget": Cell(budget, published=pair.published.get("recursion_budget")),
        **ranked({name: record["error"] for name, record in records.items() if record}, pair.published),
    }


def _answer(table: Table) -> str:
    rows = [(row["lds"], row["dl85"]) for row in table.rows if "lds" in row and "dl85" in row]
    ours = tally([(lds.value, dl85.value) for lds, dl85 in rows])
    papers = [(lds.published, dl85.published) for lds, dl85 in rows if lds.published is not None]
    compared = f" (paper: {tally(papers)})" if papers and len(papers) == len(rows) else ""
    return (
        f"With equal calls, in {counted(len(rows), 'case')}, "
        f"the error of LDS against that of DL8.5 is {ours}{compared}."
    )


def _agreement(table: Table) -> Iterator[str]:
    cells = [row[name] for row in table.cells() for name in _FIGURES if row[name].published is not None]
    if cells:
        matched = sum(cell.difference == 0 for cell in cells)
        yield f"{matched} of the {len(cells)} published figures are matched."
        yield from filter(
            None, (agreement(table, name, "{dataset}, limit {discrepancy}") for name in _FIGURES)
        )
