"""ItOCT against the direct MILP at the same time limit: errors, the time to reach them, and bounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from odt_cli.experiments.grid import Run
from odt_cli.experiments.record import Record
from odt_cli.experiments.report import Report
from odt_cli.experiments.reports.itoct.figures import iterations_figure, partitions_figure, times_figure
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Table, ranked
from odt_cli.solvers.options import Options
from odt_cli.support.wording import counted

LARGE = 1000  # rows
# One time is clearly less than another if it is this many times less, and by this many seconds.
_CLEAR_FACTOR, _CLEAR_SECONDS = 2, 0.1


@dataclass(frozen=True)
class Case:
    """The runs on one dataset and setting."""

    title: str
    leading: dict[str, Any]
    records: dict[str, Record]  # by column
    direct: Record | None

    def seconds_to_match(self, record: Record) -> float | None:
        """When the run first had the direct MILP's final error, or less."""
        goal = self.direct["objective"] if self.direct else -math.inf
        return next((seconds for seconds, error in record["trace"] if error <= goal), None)


@dataclass(frozen=True)
class Score:
    """One ItOCT setting against the direct MILP, in numbers of large cases."""

    cases: int
    lower: int  # in final error
    higher: int
    sooner: int  # than the direct MILP itself, at the direct MILP's final error
    later: int  # or never
    better_bound: int


def report(study: Study) -> Report:
    cases, name, labels = cases_of(study), study.grid.name, study.columns()
    headings = {"dataset": "Dataset", "rows": "Rows"} | study.settings() | labels

    def table(stem: str, title: str, cells: Callable[[Case], dict[str, Any]], note: str) -> Table:
        return Table(stem, title, headings, [case.leading | cells(case) for case in cases], [note])

    def figures_of(case: Case, key: str) -> dict[str, Any]:
        return {column: record[key] for column, record in case.records.items()}

    tables = [
        table(name, study.grid.title, lambda case: ranked(figures_of(case, "error")), _limits(study)),
        table(
            f"{name}_seconds",
            "Seconds to reach the direct MILP's final error",
            lambda case: {column: case.seconds_to_match(record) for column, record in case.records.items()},
            "A dash: not reached within the limit.",
        ),
        table(
            f"{name}_final_seconds",
            "Seconds to reach the run's own final error",
            lambda case: {column: trace[-1][0] for column, trace in figures_of(case, "trace").items()},
            "A few milliseconds mean that the run never improved on the greedy tree, or that it is auto's.",
        ),
        table(
            f"{name}_bounds",
            "Proved lower bounds",
            lambda case: ranked(figures_of(case, "lower_bound"), highest=True),
            "A bound that equals the error proves the tree optimal.",
        ),
    ]
    findings = [f"{labels[column]}: {_in_words(score)}" for column, score in scores(study).items()]
    return Report(tables, _figures(study, cases), findings)


def _figures(study: Study, cases: list[Case]) -> dict[str, Figure]:
    name, default = study.grid.name, default_column(study)
    figures = {f"{name}_partitions": partitions_figure()}
    # More curves than the baseline, the paper's loop and ours could not be told apart.
    drawn = {
        run.column: study.grid.label(run)
        for run in study.runs
        if run.column == default or run.options.partition == "none" or run.options.loop == "paper"
    }
    if drawn:
        limit = max(run.options.timeout for run in study.runs)
        figures[f"{name}_times"] = times_figure({case.title: case.records for case in cases}, drawn, limit)
    iterations = {
        case.title: case.records[default]["iterations"] for case in cases if default in case.records
    }
    if iterations:
        figures[f"{name}_iterations"] = iterations_figure(iterations)
    return figures


def default_column(study: Study) -> str | None:
    """The column that runs ItOCT with none of its options changed."""

    def choices(options: Options) -> tuple[Any, ...]:
        return options.loop, options.partition, options.representatives, options.split_rule, options.clusters

    return next((run.column for run in study.runs if choices(run.options) == choices(Options("itoct"))), None)


def _in_words(score: Score) -> str:
    return (
        f"of {counted(score.cases, 'case')} with {LARGE:,} rows or more, it ends below the direct MILP in "
        f"{score.lower} and above it in {score.higher}, and has a higher bound in {score.better_bound}. "
        f"It reaches the direct MILP's final error in under 1/{_CLEAR_FACTOR} of that one's time in {score.sooner}, "
        f"and in over {_CLEAR_FACTOR} times it, or never, in {score.later}."
    )


def cases_of(study: Study) -> list[Case]:
    cases = []
    for runs in study.cases():
        records, dataset, setting = study.found(runs), runs[0].dataset, dict(runs[0].setting)
        rows = next((record["rows"] for record in records.values()), None)
        direct = next((study.records.get(run) for run in runs if run.options.partition == "none"), None)
        title = ", ".join([dataset, *(f"{option} {value}" for option, value in setting.items())])
        cases.append(Case(title, {"dataset": dataset, "rows": rows, **setting}, records, direct))
    return cases


def scores(study: Study) -> dict[str, Score]:
    """For each ItOCT column that met the direct MILP on a large case."""
    large = [(case, case.direct) for case in cases_of(study) if case.direct and case.direct["rows"] >= LARGE]
    found = {}
    for column in dict.fromkeys(run.column for run in study.runs if _is_clustered(run)):
        met = [(case, case.records[column], direct) for case, direct in large if column in case.records]
        times = [(case.seconds_to_match(ours), case.seconds_to_match(direct)) for case, ours, direct in met]
        if met:
            found[column] = Score(
                cases=len(met),
                lower=sum(ours["objective"] < direct["objective"] for _, ours, direct in met),
                higher=sum(ours["objective"] > direct["objective"] for _, ours, direct in met),
                sooner=sum(_is_clearly_before(ours, direct) for ours, direct in times),
                later=sum(_is_clearly_before(direct, ours) for ours, direct in times),
                better_bound=sum(ours["lower_bound"] > direct["lower_bound"] for _, ours, direct in met),
            )
    return found


def _is_clearly_before(one: float | None, other: float | None) -> bool:
    """None is never."""
    if one is None or other is None:
        return one is not None
    return other > max(_CLEAR_FACTOR * one, one + _CLEAR_SECONDS)


def _is_clustered(run: Run) -> bool:
    return run.options.partition not in (None, "none")


def _limits(study: Study) -> str:
    by_limit = study.grouped(lambda run: run.options.timeout)
    if len(by_limit) == 1:
        return f"Every run has {next(iter(by_limit)):g} s."
    parts = [
        f"{limit:g} s for {', '.join(dict.fromkeys(study.grid.label(run) for run in runs))}"
        for limit, runs in by_limit.items()
    ]
    return f"Time limits: {'; '.join(parts)}."
