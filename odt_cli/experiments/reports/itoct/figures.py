"""ItOCT's pictures: errors over time, its iterations, and its first partitions."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.spatial import ConvexHull

from odt_cli.datasets.generated import generate
from odt_cli.datasets.problem import Problem
from odt_cli.experiments import plots
from odt_cli.experiments.record import Record
from odt_cli.solvers.greedy import greedy_tree
from odt_cli.solvers.itoct.job import guide_depth
from odt_cli.solvers.itoct.partition import central_rows, first_partition, scaled
from odt_cli.support.escaping import plot_text

_PICTURED, _PICTURED_CLUSTERS = "plane-45", 9
_EARLIEST = 0.1  # seconds; until its process has started, every run has the greedy tree
_SERIES = {
    "best_error": "Best error so far",
    "fixed": "Charged by the fixed model",
    "free": "Charged by the free model",
    "bound": "Lower bound",
}


def times_figure(cases: Mapping[str, Mapping[str, Record]], labels: dict[str, str], limit: float) -> Figure:
    """For each case, by its title: when each of the columns in `labels` reached each of its errors."""
    figure, panels = _panels(list(cases), "Seconds", "Training errors")
    styles = plots.positions(labels)
    for ax, records in zip(panels, cases.values(), strict=True):
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        latest = max((record["seconds"] for record in records.values()), default=0)
        end = max(limit if math.isfinite(limit) else latest, 2 * _EARLIEST)
        for column in filter(records.__contains__, labels):
            plots.draw_steps(ax, records[column]["trace"], (_EARLIEST, end), styles[column])
    plots.add_legend(figure, labels, across=4)
    return figure


def iterations_figure(cases: Mapping[str, list[dict[str, Any]]]) -> Figure:
    """For each case, by its title: the iterations of one run."""
    figure, panels = _panels(list(cases), "Iteration", "Training errors")
    styles = plots.positions(_SERIES)
    for ax, iterations in zip(panels, cases.values(), strict=True):
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        for series in _SERIES:
            if series in ("fixed", "free"):
                own = [each for each in iterations if each["representatives"] == series]
                points = [(each["iteration"], each["model_error"]) for each in own]
            else:
                points = [(each["iteration"], each[series]) for each in iterations]
            ax.plot(*np.reshape(points, (-1, 2)).T, **plots.style(styles[series]))[0].set_markersize(4)
    plots.add_legend(figure, _SERIES, across=2)
    return figure


def _panels(titles: list[str], x_label: str, y_label: str) -> tuple[Figure, list[Axes]]:
    figure, panels, across = plots.panels(len(titles))
    for ax, title in zip(panels, titles, strict=True):
        ax.set_title(plot_text(title), fontsize="medium")
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        plots.tidy(ax)
    for ax in panels[-across:]:
        ax.set_xlabel(x_label)
    for ax in panels[::across]:
        ax.set_ylabel(y_label)
    return figure, panels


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
