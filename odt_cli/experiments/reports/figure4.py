"""Figure 4: the trees of LDS, each beside the one that DL8.5 finds with as many calls."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from odt_cli.experiments.grid import spelt
from odt_cli.experiments.record import DRAWABLE_LEAVES, Record
from odt_cli.experiments.report import Report
from odt_cli.experiments.reports.table3 import Pair, budget_table, pairs
from odt_cli.experiments.study import Study
from odt_cli.support.errors import InputError
from odt_cli.support.escaping import plot_text
from odt_cli.support.wording import counted
from odt_cli.tree.show import picture
from odt_cli.tree.show.outline import Outline, outline_of_stored

# In inches.
_HEADING = 0.5
_GUTTER = 0.5
_NARROWEST = 4.2


def report(study: Study) -> Report:
    by_dataset: dict[str, list[Pair]] = {}
    for pair in pairs(study):
        if pair.lds and pair.dl85:
            by_dataset.setdefault(pair.run.dataset, []).append(pair)
    figures = {
        study.grid.name + (f"_{number}" if len(by_dataset) > 1 else ""): _figure(dataset, rows)
        for number, (dataset, rows) in enumerate(by_dataset.items(), start=1)
    }
    return Report([budget_table(study)], figures, [_finding(*item) for item in by_dataset.items()])


def outline_in(record: Record) -> Outline:
    """A stored tree in words, with no need for its data."""
    if "leaf_counts" not in record:
        raise InputError(f"figure4 draws trees of up to {DRAWABLE_LEAVES} leaves, not {record['leaves']}")
    return outline_of_stored(record["tree"], record["classes"], record["leaf_counts"], record["binary_tests"])


def _panels(pair: Pair) -> Iterator[tuple[str, Outline]]:
    assert pair.lds and pair.dl85
    lds = ", ".join([f"LDS, limit {pair.run.options.max_discrepancy}", *spelt(pair.run.setting)])
    for name, record in ((lds, pair.lds), (f"DL8.5, {pair.lds['calls']} calls", pair.dl85)):
        yield f"{name}: {counted(record['error'], 'error')}", outline_in(record)


def _figure(dataset: str, rows: list[Pair]) -> Figure:
    """Every tree at its natural size, so that all have letters of one height."""
    panels = [list(_panels(pair)) for pair in rows]
    sizes = np.array([[picture.natural_size(outline) for _, outline in row] for row in panels])
    widths = np.maximum(sizes[:, :, 0].max(axis=0) + _GUTTER, _NARROWEST)
    heights = sizes[:, :, 1].max(axis=1) + _HEADING
    width, height = widths.sum(), heights.sum() + _HEADING
    figure = Figure(figsize=(width, height))
    figure.suptitle(
        plot_text(f"Trees for {dataset} under equal recursion budgets"), y=1 - 0.15 / height, size=14
    )
    for row, column in np.ndindex(sizes.shape[:2]):
        (title, outline), (across, down) = panels[row][column], sizes[row, column]
        left, top = widths[:column].sum() + (widths[column] - across) / 2, heights[row:].sum() - _HEADING
        ax = figure.add_axes((left / width, (top - down) / height, across / width, down / height))
        ax.set_title(plot_text(title), pad=0)
        picture.draw(outline, ax)
    return figure


def _finding(dataset: str, rows: list[Pair]) -> str:
    lds = ", ".join(str(pair.lds["leaves"]) for pair in rows if pair.lds)
    dl85 = ", ".join(str(pair.dl85["leaves"]) for pair in rows if pair.dl85)
    return f"On {dataset} the trees of LDS have {lds} leaves, and those of DL8.5 with as many calls {dl85}."
