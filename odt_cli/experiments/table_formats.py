"""A table for the terminal, and as CSV, Markdown and LaTeX."""

import csv
import io
from collections.abc import Callable
from typing import Any

from tabulate import tabulate

from odt_cli.experiments.table import Cell, Table, shown
from odt_cli.support.escaping import csv_cell, latex_text, markdown_text, one_line


def as_terminal(table: Table) -> str:
    headings, rows = _texts(table, one_line, "{}*")
    body = tabulate(rows, headings, "simple", disable_numparse=True, colalign=_alignments(table))
    return "\n".join([one_line(table.title), "", body, "", *map(one_line, _notes(table, "*"))]).rstrip()


def as_markdown(table: Table) -> str:
    headings, rows = _texts(table, markdown_text, "**{}**")
    body = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=_alignments(table))
    notes = " ".join(map(markdown_text, _notes(table, "Bold")))
    return "\n\n".join(filter(None, [f"**{markdown_text(table.title)}**", body, notes])) + "\n"


def as_latex(table: Table) -> str:
    headings, rows = _texts(table, latex_text, r"\textbf{{{}}}")
    caption = " ".join(map(latex_text, [f"{table.title}.", *_notes(table, "Bold")]))
    head = [r"\toprule", " & ".join(headings) + r" \\", r"\midrule"]
    lines = [
        r"% \usepackage{booktabs,longtable}",
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{longtable}}{{{''.join(side[0] for side in _alignments(table))}}}",
        rf"\caption{{{caption}}} \\",
        *(*head, r"\endfirsthead", *head, r"\endhead"),
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{longtable}",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def as_csv(table: Table) -> str:
    """Our figures first, then the published ones, the differences, and the columns that are best."""
    cells = table.cells()
    compared = [name for name in table.columns if any(row[name].published is not None for row in cells)]
    marked = any(cell.best for row in cells for cell in row.values())
    further = [f"{kind}_{name}" for kind in ("paper", "diff") for name in compared] + ["best"] * marked
    lines: list[list[Any]] = [[*table.columns, *further]]
    for row in cells:
        line = [cell.value for cell in row.values()]
        line += [row[name].published for name in compared] + [row[name].difference for name in compared]
        lines.append(line + [" ".join(name for name, cell in row.items() if cell.best)] * marked)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_csv_value(value) for value in line] for line in lines)
    return text.getvalue()


def _csv_value(value: Any) -> Any:
    return f"{value:.10g}" if isinstance(value, float) else csv_cell(value)


def _texts(table: Table, escape: Callable[[str], str], emphasis: str) -> tuple[list[str], list[list[str]]]:
    def text(cell: Cell) -> str:
        own = escape(shown(cell.value))
        own = emphasis.format(own) if cell.best else own
        if cell.difference is None:
            return own
        return f"{own} ({shown(cell.published)}, {cell.difference:+g})" if cell.difference else f"{own} (=)"

    headings = [escape(heading) for heading in table.columns.values()]
    return headings, [[text(cell) for cell in row.values()] for row in table.cells()]


def _alignments(table: Table) -> list[str]:
    cells = table.cells()
    wordy = {name for row in cells for name, cell in row.items() if isinstance(cell.value, str)}
    return ["left" if name in wordy else "right" for name in table.columns] if cells else []


def _notes(table: Table, mark: str) -> list[str]:
    cells = [cell for row in table.cells() for cell in row.values()]
    notes = [f"{mark} marks the best of a row."] * any(cell.best for cell in cells)
    if any(cell.difference is not None for cell in cells):
        notes.append("In brackets: the published figure and our difference from it, or = if they are equal.")
    return notes + table.notes
