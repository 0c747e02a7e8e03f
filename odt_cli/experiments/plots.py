"""Curves that differ in dashes and markers as well as colour, so that they can be told apart in grey."""

import math
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from odt_cli.support.escaping import plot_text

Item = TypeVar("Item")

_PANELS = 24  # on one page
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#b58900", "#666666")
_DASHES = ("-", (0, (5, 2)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), "-", (0, (3, 1)), (0, (8, 3)))
_MARKERS = "os^DxvP*"
_USUAL = ("dl85", "dl85_none", "lds_inc", "lds_exp", "auto", "cart", "c45")


def positions(columns: Iterable[str]) -> dict[str, int]:
    """A style for each column. The shipped configs' algorithms look the same in every plot."""
    names = list(columns)
    free = (position for position in count() if position >= len(_USUAL) or _USUAL[position] not in names)
    return {name: _USUAL.index(name) if name in _USUAL else next(free) for name in names}


def style(position: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[position % len(_COLOURS)],
        "linestyle": _DASHES[position % len(_DASHES)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "markersize": 6,
        "markerfacecolor": "white",
        "linewidth": 1.5,
    }


def draw_steps(ax: Axes, points: Sequence[Sequence[float]], span: tuple[float, float], position: int) -> None:
    """A step function on a logarithmic axis, held to the end of `span`."""
    start, end = span
    xs, ys = [*(max(x, start) for x, _ in points), end], [*(y for _, y in points), points[-1][1]]
    ax.step(xs, ys, where="post", **style(position) | {"marker": None})
    # Each curve has its markers at other places, so that curves that coincide all show.
    shift = (0.1 + position * 0.382) % 1
    places = [x for step in range(4) if (x := start * (end / start) ** ((step + shift) / 4)) >= xs[0]]
    heights = [ys[sum(x <= place for x in xs) - 1] for place in places]
    ax.plot(places, heights, **style(position))[0].set_linestyle("none")


def draw_band(
    ax: Axes, xs: Sequence[float], means: Sequence[float], spreads: Sequence[float], position: int, **how: Any
) -> None:
    """One standard deviation either side of a curve."""
    low, high = np.subtract(means, spreads), np.add(means, spreads)
    ax.fill_between(xs, low, high, color=style(position)["color"], alpha=0.15, linewidth=0, **how)


def panels(count: int) -> tuple[Figure, list[Axes], int]:
    """A figure of that many panels, and how many stand side by side."""
    across = min(4, math.ceil(math.sqrt(count)))
    down = math.ceil(count / across)
    figure = Figure(figsize=(max(7, 3.3 * across), max(4.6, 2.4 * down + 0.6)), layout="constrained")
    return figure, [figure.add_subplot(down, across, number + 1) for number in range(count)], across


def pages(stem: str, items: Sequence[Item]) -> dict[str, Sequence[Item]]:
    """The items of each page of panels, by the stem of its files."""
    starts = range(0, len(items), _PANELS)
    return {
        stem if number == 1 else f"{stem}_{number}": items[start : start + _PANELS]
        for number, start in enumerate(starts, start=1)
    }


def add_legend(figure: Figure, labels: dict[str, str], across: int = 3) -> None:
    styles = positions(labels)
    handles = [
        Line2D([], [], label=plot_text(label), **style(styles[name])) for name, label in labels.items()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=across, frameon=False, handlelength=4)


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e4e4e4", linewidth=0.6)
