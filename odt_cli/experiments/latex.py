"""A table as LaTeX floats that fit a page of one column or of two.

`longtable` does not work in two columns, so a long table is cut into several floats.
"""

import re
import textwrap

from odt_cli.experiments.table import Table
from odt_cli.experiments.table_formats import alignments, notes_of, texts
from odt_cli.support.escaping import latex_text, one_line

_ROWS_A_FLOAT = 40
_COLUMN_WIDTH = 62  # characters of small type that fit one of two columns, shrunk a little at most
_PAGE_WIDTH = 135  # characters that can still be read when they are shrunk to a narrow page
_NARROWEST_HEADING = 10  # characters
_SYMBOLS = {"±": r"$\pm$", "²": r"$^2$"}


def as_latex(table: Table) -> str:
    label = "tab:" + re.sub(r"[^A-Za-z0-9_-]+", "-", table.name)
    caption = " ".join(map(_escaped, [f"{table.title}.", *notes_of(table, "Bold")]))
    plain_headings, plain_rows = texts(table, one_line, "{}")
    widths, headings = [], []
    for position, heading in enumerate(plain_headings):
        width = max((len(row[position]) for row in plain_rows), default=0)
        lines = textwrap.wrap(heading, max(width, _NARROWEST_HEADING), break_long_words=False) or [""]
        widths.append(max(width, *map(len, lines)) + 1)
        headings.append(lines)
    rows, sides = texts(table, _escaped, r"\textbf{{{}}}")[1], alignments(table) or ["left"] * len(widths)
    floats: list[str] = []
    for columns in _column_groups(widths, _count_naming_columns(table)):
        is_wide = sum(widths[position] for position in columns) > _COLUMN_WIDTH
        for start in range(0, max(len(rows), 1), _ROWS_A_FLOAT):
            title = rf"\caption{{{caption}}}\label{{{label}}}"
            if floats:
                title = rf"\tablename~\ref{{{label}}}, continued\par"
            tabular = _tabular(
                [sides[position][0] for position in columns],
                [headings[position] for position in columns],
                [[row[position] for position in columns] for row in rows[start : start + _ROWS_A_FLOAT]],
            )
            floats.append(_float("table*" if is_wide else "table", title, tabular))
    return "\n".join([r"% \usepackage{booktabs,graphicx}", *floats]) + "\n"


def _escaped(text: str) -> str:
    return latex_text(text).translate(str.maketrans(_SYMBOLS))


def _count_naming_columns(table: Table) -> int:
    """The leading columns that are needed to tell one row from another."""
    rows = [[cell.value for cell in row.values()] for row in table.cells()]
    counts = range(1, len(table.columns) // 2 + 1)
    return next((count for count in counts if len({tuple(row[:count]) for row in rows}) == len(rows)), 1)


def _column_groups(widths: list[int], n_naming: int) -> list[list[int]]:
    """The positions of each float's columns. A table too wide for a page is cut, and its naming columns repeat."""
    naming = list(range(n_naming))
    groups = [list(naming)]
    for position in range(n_naming, len(widths)):
        if groups[-1] != naming and sum(widths[each] for each in [*groups[-1], position]) > _PAGE_WIDTH:
            groups.append(list(naming))
        groups[-1].append(position)
    return groups


def _tabular(sides: list[str], headings: list[list[str]], rows: list[list[str]]) -> list[str]:
    height = max(map(len, headings))
    heading_rows = zip(*([""] * (height - len(lines)) + lines for lines in headings), strict=True)
    return [
        rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
        r"\toprule",
        *(" & ".join(map(_escaped, row)) + r" \\" for row in heading_rows),
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]


def _float(environment: str, title: str, tabular: list[str]) -> str:
    lines = [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        title,
        r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}",
        r"\providecommand{\resizebox}[3]{#3}% without graphicx, it is not shrunk",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        *tabular,
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines)
