"""Error against time, and the primal integral (Berthold, 2013) of each algorithm."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from odt_cli.experiments import plots, traces
from odt_cli.experiments.grid import Run, spelt
from odt_cli.experiments.record import Record
from odt_cli.experiments.report import Report
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Table, ranked, shown
from odt_cli.support.escaping import plot_text

_EARLIEST = 5e-4  # seconds at the left edge
_PANELS = 24  # on one page
_NOTE = "The gap is 1 before the first tree, then 1 - best / error; best is the lowest error of any run."


@dataclass(frozen=True)
class _Race:
    """The runs on one dataset and setting."""

    run: Run  # any of them
    records: dict[str, Record]
    horizon: float

    @property
    def best(self) -> float:
        return min(record["trace"][-1][1] for record in self.records.values())

    def integrals(self) -> dict[str, float]:
        return {
            column: traces.primal_integral(
                record["trace"], record["reciprocal_area"], self.best, self.horizon
            )
            for column, record in self.records.items()
        }

    def gap_at(self, column: str, moment: float) -> float:
        trace = self.records[column]["trace"]
        found = bisect_right(trace, moment, key=lambda point: point[0])
        return traces.gap(trace[found - 1][1], self.best) if found else 1.0


def report(study: Study) -> Report:
    races = [_race(study, runs) for runs in study.cases() if study.found(runs)]
    labels, name = study.columns(), study.grid.name
    pages = [races[start : start + _PANELS] for start in range(0, len(races), _PANELS)]
    figures = {name + f"_{n}" * (n > 1): _panels(page, labels) for n, page in enumerate(pages, start=1)}
    rows = [
        {"dataset": race.run.dataset, **dict(race.run.setting), **ranked(race.integrals())} for race in races
    ]
    findings = []
    if whole := [race for race in races if len(race.records) == len(labels)]:
        means = {column: fmean(race.integrals()[column] for race in whole) for column in labels}
        rows.append({"dataset": "(mean)", **ranked(means)})
        figures[f"{name}_mean"] = _mean_gap(whole, labels)
        order = ", ".join(
            f"{labels[column]} {shown(means[column])} s" for column in sorted(means, key=means.__getitem__)
        )
        findings.append(f"Mean primal integral, best first: {order}.")
    table = Table(name, study.grid.title, {"dataset": "Dataset"} | study.settings() | labels, rows, [_NOTE])
    return Report([table], figures, findings)


def _race(study: Study, runs: list[Run]) -> _Race:
    records = study.found(runs)
    ends = [run.options.timeout for run in runs if math.isfinite(run.options.timeout)]
    ends += [
        study.records[run]["seconds"]
        for run in runs
        if run in study.records and math.isinf(run.options.timeout)
    ]
    return _Race(runs[0], records, max(ends))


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


def _panels(races: list[_Race], labels: dict[str, str]) -> Figure:
    across = min(4, math.ceil(math.sqrt(len(races))))
    down = math.ceil(len(races) / across)
    figure = Figure(figsize=(max(7, 3.3 * across), max(4.6, 2.4 * down + 0.6)), layout="constrained")
    for number, race in enumerate(races):
        ax = figure.add_subplot(down, across, number + 1)
        span = _time_axis(ax, race.horizon)
        for column, position in plots.positions(labels).items():
            if column in race.records:
                plots.draw_steps(ax, race.records[column]["trace"], span, position)
        # Early trees are far worse than any final one, and would flatten what matters.
        worst = max(record["trace"][-1][1] for record in race.records.values())
        first = max(record["trace"][0][1] for record in race.records.values())
        spread = max(min(first - race.best, max(2 * (worst - race.best), 20)), 1)
        ax.set_ylim(race.best - 0.06 * spread, race.best + 1.06 * spread)
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.set_title(plot_text(", ".join([race.run.dataset, *spelt(race.run.setting)])))
        ax.set(xlabel="Seconds" * (number + across >= len(races)), ylabel="Errors" * (number % across == 0))
    plots.add_legend(figure, labels, 6 if across == 4 else 3)
    return figure


def _mean_gap(races: list[_Race], labels: dict[str, str]) -> Figure:
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    ax = figure.subplots()
    horizon = max(race.horizon for race in races)
    span = _time_axis(ax, horizon)
    moments = np.geomspace(_EARLIEST, max(horizon, _EARLIEST), 200).tolist()
    for column, position in plots.positions(labels).items():
        curve = [(moment, fmean(race.gap_at(column, moment) for race in races)) for moment in moments]
        plots.draw_steps(ax, curve, span, position)
    ax.xaxis.set_major_locator(LogLocator())
    ax.set(ylim=(-0.03, 1.03), xlabel="Seconds", ylabel="Mean gap to the best error found")
    plots.add_legend(figure, labels)
    return figure
