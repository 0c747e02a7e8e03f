"""The default report: what each algorithm had minimised by each time limit, and how long it took."""

from collections.abc import Callable
from typing import Any

from odt_cli.experiments.caveats import contenders
from odt_cli.experiments.grid import Run
from odt_cli.experiments.record import Record, counts_errors, objective_at
from odt_cli.experiments.report import Report
from odt_cli.experiments.reports import summary
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Table, ranked
from odt_cli.solvers.options import Options

Published = Callable[[Record, Options, float], int | None]


def report(study: Study) -> Report:
    tables = [error_table(study), _endings(study)]
    if not study.grid.measures and study.settings() == study.conditions():
        return Report(tables)
    summed = summary.report(study, stem=f"{study.grid.name}_summary")
    return Report(tables + summed.tables, summed.figures, summed.findings)


def error_table(study: Study, published: Published = lambda *_: None) -> Table:
    settings = study.settings()
    if not any(run.options.checkpoints for run in study.runs):
        settings.pop("timeout", None)  # it would repeat the limit
    leading = {
        "dataset": "Dataset",
        "features": "Features",
        "rows": "Rows",
        **settings,
        "time_limit": "Limit (s)",
    }
    rows = [
        _row(study, runs, limit, published)
        for runs in study.cases()
        for limit in sorted({limit for run in runs for limit in run.limits})
    ]
    notes = []
    if not all(map(counts_errors, study.records.values())):
        notes.append("The figures are what was minimised: the weighted loss, plus the cost of the leaves.")
    return Table(study.grid.name, study.grid.title, leading | study.columns(), rows, notes)


def _row(study: Study, runs: list[Run], limit: float, published: Published) -> dict[str, Any]:
    row: dict[str, Any] = {"dataset": runs[0].dataset, **dict(runs[0].setting), "time_limit": limit}
    figures, papers = {}, {}
    for run in runs:
        if record := study.records.get(run):
            row |= {"features": record["features"], "rows": record["rows"]}
            if limit in run.limits or (record["status"] != "timeout" and record["seconds"] <= limit):
                figures[run.column] = objective_at(record, limit)
                if (figure := published(record, run.options, limit)) is not None:
                    papers[run.column] = figure
    competing = contenders(study, runs)
    return (
        row | figures | ranked({column: figures[column] for column in figures if column in competing}, papers)
    )


def _endings(study: Study) -> Table:
    rows = [
        {"dataset": runs[0].dataset, **dict(runs[0].setting)}
        | {
            column: f"{record['seconds']:.3f} {record['status']}"
            for column, record in study.found(runs).items()
        }
        for runs in study.cases()
    ]
    columns = {"dataset": "Dataset"} | study.settings() | study.columns()
    return Table(f"{study.grid.name}_seconds", "Seconds, and how each run ended", columns, rows)
