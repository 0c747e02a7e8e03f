"""A table for the terminal, and as CSV and Markdown."""

import csv
import io
from collections.abc import Callable
from typing import Any

from tabulate import tabulate

from odt_cli.experiments.table import Cell, Table, shown, shown_with_spread
from odt_cli.support.escaping import csv_cell, markdown_text, one_line


def as_terminal(table: Table) -> str:
    headings, rows = texts(table, one_line, "{}*")
    body = tabulate(rows, headings, "simple", disable_numparse=True, colalign=alignments(table))
    return "\n".join([one_line(table.title), "", body, "", *map(one_line, notes_of(table, "*"))]).rstrip()


def as_markdown(table: Table) -> str:
    headings, rows = texts(table, markdown_text, "**{}**")
    body = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=alignments(table))
    notes = " ".join(map(markdown_text, notes_of(table, "Bold")))
    return "\n\n".join(filter(None, [f"**{markdown_text(table.title)}**", body, notes])) + "\n"


def as_csv(table: Table) -> str:
    """Our figures first, then their spreads, the published ones, the differences, and the columns that are best."""
    cells = table.cells()
    parts = {"sd": "spread", "paper": "published", "diff": "difference"}
    further = {
        f"{prefix}_{name}": [getattr(row[name], part) for row in cells]
        for prefix, part in parts.items()
        for name in table.columns
        if any(getattr(row[name], part) is not None for row in cells)
    }
    if any(cell.best for row in cells for cell in row.values()):
        further["best"] = [" ".join(name for name, cell in row.items() if cell.best) for row in cells]
    columns = {name: [row[name].value for row in cells] for name in table.columns} | further
    lines: list[Any] = [list(columns), *zip(*columns.values(), strict=True)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_csv_value(value) for value in line] for line in lines)
    return text.getvalue()


def _csv_value(value: Any) -> Any:
    return f"{value:.10g}" if isinstance(value, float) else csv_cell(value)


def texts(table: Table, escape: Callable[[str], str], emphasis: str) -> tuple[list[str], list[list[str]]]:
    def text(cell: Cell) -> str:
        if cell.spread is not None and isinstance(cell.value, int | float):
            own = escape(shown_with_spread(cell.value, cell.spread))
        else:
            own = escape(shown(cell.value))
        own = emphasis.format(own) if cell.best else own
        if cell.difference is None:
            return own
        return f"{own} ({shown(cell.published)}, {cell.difference:+g})" if cell.difference else f"{own} (=)"

    headings = [escape(heading) for heading in table.columns.values()]
    return headings, [[text(cell) for cell in row.values()] for row in table.cells()]


def alignments(table: Table) -> list[str]:
    cells = table.cells()
    wordy = {name for row in cells for name, cell in row.items() if isinstance(cell.value, str)}
    return ["left" if name in wordy else "right" for name in table.columns] if cells else []


def notes_of(table: Table, mark: str) -> list[str]:
    cells = [cell for row in table.cells() for cell in row.values()]
    notes = [f"{mark} marks {table.marking}."] if any(cell.best for cell in cells) else []
    if any(cell.difference is not None for cell in cells):
        notes.append("In brackets: the published figure and our difference from it, or = if they are equal.")
    return notes + table.notes
