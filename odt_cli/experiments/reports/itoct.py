"""ItOCT against the direct MILP, and a picture of its partitions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from odt_cli.datasets.generated import generate
from odt_cli.datasets.problem import Problem
from odt_cli.experiments import plots
from odt_cli.experiments.grid import Run
from odt_cli.experiments.record import Record
from odt_cli.experiments.report import Report
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Table, ranked
from odt_cli.solvers.greedy import greedy_tree
from odt_cli.solvers.itoct.job import guide_depth
from odt_cli.solvers.itoct.partition import central_rows, first_partition, scaled
from odt_cli.support.wording import counted

LARGE = 1000  # rows
SOONER = 5
_PICTURED, _PICTURED_CLUSTERS = "plane-45", 9


@dataclass(frozen=True)
class Case:
    """The runs on one dataset and setting."""

    leading: dict[str, Any]
    records: dict[str, Record]  # by column
    direct: Record | None

    @property
    def is_race(self) -> bool:
        """Whether the direct MILP improved on its first tree, the greedy one that every setting starts with."""
        return self.direct is not None and self.direct["objective"] < self.direct["trace"][0][1]

    def seconds_to_match(self, column: str) -> float | None:
        """When the run first had the direct MILP's final error, or less."""
        goal = self.direct["objective"] if self.direct else -math.inf
        return next((seconds for seconds, error in self.records[column]["trace"] if error <= goal), None)


@dataclass(frozen=True)
class Score:
    """One ItOCT setting against the direct MILP, in numbers of large cases."""

    sooner: int  # of the races: matched its final error in a fifth of the time that it ran
    races: int
    lower: int
    higher: int
    cases: int


def report(study: Study) -> Report:
    cases, name = cases_of(study), study.grid.name
    leading = {"dataset": "Dataset", "rows": "Rows"} | study.settings()

    def table(
        stem: str, title: str, figure: Callable[[Case, str], float | None], note: str, highest: bool = False
    ) -> Table:
        rows = [
            case.leading | ranked({column: figure(case, column) for column in case.records}, highest=highest)
            for case in cases
        ]
        return Table(stem, title, leading | study.columns(), rows, [note])

    tables = [
        table(name, study.grid.title, lambda case, column: case.records[column]["error"], _limits(study)),
        table(
            f"{name}_seconds",
            "Seconds to reach the direct MILP's final error",
            Case.seconds_to_match,
            "A dash: not reached within the run's limit.",
        ),
        table(
            f"{name}_bounds",
            "Proved lower bounds",
            lambda case, column: case.records[column]["lower_bound"],
            "A bound that equals the error proves the tree optimal.",
            highest=True,
        ),
    ]
    labels = study.columns()
    findings = [f"{labels[column]}: {_in_words(score)}" for column, score in scores(study).items()]
    return Report(tables, {f"{name}_partitions": partitions_figure()}, findings)


def _in_words(score: Score) -> str:
    ending = (
        f"of {counted(score.cases, 'case')} with {LARGE:,} rows or more, "
        f"it ends lower than the direct MILP in {score.lower} and higher in {score.higher}."
    )
    if not score.races:
        return f"{ending} The direct MILP never improves on the greedy tree, so times are not compared."
    return (
        f"{ending} The direct MILP improves on the greedy tree in {score.races}; "
        f"in {score.sooner} of those, this setting has its final error within 1/{SOONER} of the time that it ran."
    )


def cases_of(study: Study) -> list[Case]:
    cases = []
    for runs in study.cases():
        records = study.found(runs)
        rows = next((record["rows"] for record in records.values()), None)
        direct = next((study.records.get(run) for run in runs if run.options.partition == "none"), None)
        cases.append(
            Case({"dataset": runs[0].dataset, "rows": rows, **dict(runs[0].setting)}, records, direct)
        )
    return cases


def scores(study: Study) -> dict[str, Score]:
    """For each ItOCT column that met the direct MILP on a large case; the best first."""
    large = [(case, case.direct) for case in cases_of(study) if case.direct and case.direct["rows"] >= LARGE]
    found = {}
    for column in dict.fromkeys(run.column for run in study.runs if _is_clustered(run)):
        sooner, races, differences = 0, 0, []
        for case, direct in large:
            if column in case.records:
                seconds = case.seconds_to_match(column)
                races += case.is_race
                sooner += case.is_race and seconds is not None and seconds * SOONER <= direct["seconds"]
                differences.append(case.records[column]["objective"] - direct["objective"])
        if differences:
            lower, higher = sum(each < 0 for each in differences), sum(each > 0 for each in differences)
            found[column] = Score(sooner, races, lower, higher, len(differences))
    return dict(sorted(found.items(), key=lambda item: (-item[1].sooner, item[1].higher - item[1].lower)))


def _is_clustered(run: Run) -> bool:
    return run.options.partition not in (None, "none")


def _limits(study: Study) -> str:
    by_limit = study.grouped(lambda run: run.options.timeout)
    parts = [
        f"{limit:g} s for {', '.join(dict.fromkeys(study.grid.label(run) for run in runs))}"
        for limit, runs in by_limit.items()
    ]
    return f"Time limits: {'; '.join(parts)}."


def partitions_figure() -> Figure:
    """After the paper's Figure 1: the rows, then each partition with its fixed representatives filled in."""
    problem = generate(_PICTURED)
    guide = greedy_tree(problem, guide_depth(2, _PICTURED_CLUSTERS))
    figure = Figure(figsize=(8, 8), layout="constrained")
    first, *others = figure.subplots(2, 2).flat
    _draw_rows(first, problem, np.arange(problem.n_rows))
    first.set_title(f"{problem.name}: {problem.n_rows} rows, {problem.n_classes} labels")
    for ax, method in zip(others, ("linkage", "kmeans", "tree"), strict=True):
        of_row = first_partition(problem, method, _PICTURED_CLUSTERS, 0, guide)
        _draw_clusters(ax, problem, of_row)
        _draw_rows(ax, problem, central_rows(scaled(problem.values), of_row))
        ax.set(title=f"{method}: {of_row.max() + 1} clusters", xlim=first.get_xlim(), ylim=first.get_ylim())
    figure.supxlabel("Each outline is a cluster, and its filled point is the fixed representative.")
    return figure


def _draw_rows(ax: Axes, problem: Problem, filled: np.ndarray) -> None:
    for label in range(problem.n_classes):
        style, own = plots.style(label), np.flatnonzero(problem.targets == label)
        for rows, face in ((own, "white"), (np.intersect1d(own, filled), style["color"])):
            x, y = problem.values[rows].T
            ax.scatter(x, y, marker=style["marker"], facecolors=face, edgecolors=style["color"], zorder=2)
    ax.margins(0.08)
    ax.set(xticks=[], yticks=[])


def _draw_clusters(ax: Axes, problem: Problem, of_row: np.ndarray) -> None:
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * np.ptp(problem.values, axis=0) * 0.035
    for cluster in range(of_row.max() + 1):
        rows = np.flatnonzero(of_row == cluster)
        around = (problem.values[rows, None] + ring).reshape(-1, 2)
        colour = plots.style(problem.targets[rows[0]])["color"]
        ax.fill(
            *around[ConvexHull(around).vertices].T, facecolor=(colour, 0.12), edgecolor=colour, linewidth=0.8
        )
