"""The objective against time, and the primal integral (after Berthold, 2013) of each algorithm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from odt_cli.experiments import plots, traces
from odt_cli.experiments.grid import Run, spelt
from odt_cli.experiments.measures import TIMING_NOISE, alike_in_time
from odt_cli.experiments.record import Record, counts_errors
from odt_cli.experiments.report import Report
from odt_cli.experiments.significance import NOT_TOLD_APART, not_worse_than_best, spread
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Cell, Table, ranked, shown
from odt_cli.support.escaping import plot_text

_EARLIEST = 5e-4  # seconds at the left edge
_NOTE = (
    "The gap is ln((errors + 1) / (best + 1)) / ln((rows + 1) / (best + 1)), and 1 before the first tree; "
    "best is the lowest error of any run."
)


@dataclass(frozen=True)
class _Case:
    """The runs on one dataset and setting."""

    run: Run  # any of them
    records: dict[str, Record]
    horizon: float
    gap: traces.Gap

    def integral(self, column: str) -> float:
        record = self.records[column]
        # Records that are older than this key are integrated from the trace that they kept.
        area = record["log_area"] if "log_area" in record else traces.log_area(record["trace"])
        return self.gap.integral(record["trace"], area, self.horizon)

    def gap_at(self, column: str, moment: float) -> float:
        return self.gap(traces.held_at(self.records[column]["trace"], moment))


Repeats = list[_Case]  # they differ only in their seed and fold


def report(study: Study) -> Report:
    groups = [[_case(study, runs) for runs in cases if study.found(runs)] for cases in study.repeated_cases()]
    groups = list(filter(None, groups))
    labels, name = study.columns(), study.grid.name
    figures = {stem: _panels(page, labels) for stem, page in plots.pages(name, groups).items()}
    rows = [
        {"dataset": each[0].run.dataset, **dict(each[0].run.conditions), **_integrals(each, study.grid.folds)}
        for each in groups
    ]
    ran = {column: labels[column] for column in labels if any(column in _complete(each) for each in groups)}
    findings = []
    if whole := [case for each in groups if ran and len(_complete(each)) == len(ran) for case in each]:
        means = {column: fmean(case.integral(column) for case in whole) for column in ran}
        rows.append({"dataset": "(mean)", **ranked(means, alike=alike_in_time)})
        figures[f"{name}_mean"] = _mean_gap(whole, ran)
        order = ", ".join(
            f"{labels[column]} {shown(means[column])} s" for column in sorted(means, key=means.__getitem__)
        )
        findings.append(f"Mean primal integral, best first: {order}.")
    notes = [_NOTE]
    if not all(map(counts_errors, study.records.values())):
        notes.append(
            "For errors, read the objective: in errors, or else in a single leaf's loss for each row."
        )
    noise = TIMING_NOISE if study.settings() == study.conditions() else f"{TIMING_NOISE} or {NOT_TOLD_APART}"
    marking = f"the best of a row and those {noise}, unless that is all of them"
    table = Table(
        name, study.grid.title, {"dataset": "Dataset"} | study.conditions() | labels, rows, notes, marking
    )
    return Report([table], figures, findings)


def _case(study: Study, runs: list[Run]) -> _Case:
    records = study.found(runs)
    ends = [run.options.timeout for run in runs if math.isfinite(run.options.timeout)]
    ends += [
        records[run.column]["seconds"]
        for run in runs
        if run.column in records and math.isinf(run.options.timeout)
    ]
    any_record = next(iter(records.values()))
    best = min(record["trace"][-1][1] for record in records.values())
    return _Case(
        runs[0], records, max(ends), traces.Gap(best, any_record["rows"], any_record.get("unit", 1.0))
    )


def _complete(repeats: Repeats) -> list[str]:
    """The columns that have a record for every seed and fold."""
    return [column for column in repeats[0].records if all(column in case.records for case in repeats)]


def _integrals(repeats: Repeats, folds: int | None) -> dict[str, Cell]:
    integrals = {column: [case.integral(column) for case in repeats] for column in _complete(repeats)}
    marked = not_worse_than_best(integrals, folds, alike_in_time)
    return {
        column: Cell(fmean(values), column in marked, spread=spread(values))
        for column, values in integrals.items()
    }


def _time_axis(ax: Axes, horizon: float) -> tuple[float, float]:
    """The axis goes on past the limit, so that a tree handed over at the limit shows."""
    span = _EARLIEST, 2 * max(horizon, 10 * _EARLIEST)
    ax.set(xscale="log", xlim=span)
    ax.xaxis.set_major_locator(LogLocator(numticks=7))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.axvspan(horizon, span[1], color="#eeeeee", linewidth=0)
    plots.tidy(ax)
    return span


def _panels(groups: Sequence[Repeats], labels: dict[str, str]) -> Figure:
    figure, axes, across = plots.panels(len(groups))
    for number, (ax, repeats) in enumerate(zip(axes, groups, strict=True)):
        span = _time_axis(ax, max(case.horizon for case in repeats))
        for column, position in plots.positions(labels).items():
            if column in _complete(repeats):
                _draw_mean_trace(ax, [case.records[column]["trace"] for case in repeats], span, position)
        records = [record for case in repeats for record in case.records.values()]
        are_errors = all(map(counts_errors, records))
        # Early trees are far worse than any final one, and would flatten what matters.
        best, unit = min(case.gap.best for case in repeats), repeats[0].gap.unit
        worst, first = (max(record["trace"][end][1] for record in records) for end in (-1, 0))
        height = max(min(first - best, max(2 * (worst - best), 20 * unit)), unit)
        ax.set_ylim(best - 0.06 * height, best + 1.06 * height)
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=are_errors))
        ax.set_title(plot_text(", ".join([repeats[0].run.dataset, *spelt(repeats[0].run.conditions)])))
        if number + across >= len(groups):
            ax.set_xlabel("Seconds")
        if number % across == 0:
            ax.set_ylabel("Errors" if are_errors else "Objective")
    plots.add_legend(figure, labels, 6 if across == 4 else 3)
    return figure


def _draw_mean_trace(ax: Axes, repeats: list[traces.Trace], span: tuple[float, float], position: int) -> None:
    """From the moment at which every repeat has a tree."""
    start = max(trace[0][0] for trace in repeats)
    moments = sorted({max(seconds, start) for trace in repeats for seconds, _ in trace})
    held = np.array([[traces.held_at(trace, moment) for trace in repeats] for moment in moments], dtype=float)
    plots.draw_steps(ax, list(zip(moments, held.mean(axis=1).tolist(), strict=True)), span, position)
    if len(repeats) > 1:
        held = np.vstack([held, held[-1]])
        xs = [*(max(moment, span[0]) for moment in moments), span[1]]
        plots.draw_band(
            ax, xs, held.mean(axis=1).tolist(), held.std(axis=1, ddof=1).tolist(), position, step="post"
        )


def _mean_gap(cases: list[_Case], labels: dict[str, str]) -> Figure:
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    ax = figure.subplots()
    horizon = max(case.horizon for case in cases)
    span = _time_axis(ax, horizon)
    moments = np.geomspace(_EARLIEST, max(horizon, _EARLIEST), 200).tolist()
    for column, position in plots.positions(labels).items():
        curve = [(moment, fmean(case.gap_at(column, moment) for case in cases)) for moment in moments]
        plots.draw_steps(ax, curve, span, position)
    ax.xaxis.set_major_locator(LogLocator())
    ax.set(
        ylim=(-0.03, 1.03),
        xlabel="Seconds",
        ylabel="Mean logarithmic gap to the best error",
    )
    plots.add_legend(figure, labels)
    return figure
