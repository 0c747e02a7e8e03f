"""What a section reports: printed as it goes, and kept as a Markdown page."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import llvmlite.binding
from tabulate import tabulate

from odt_cli.experiments.machine import described, machine
from odt_cli.solvers.version import solver_version
from odt_cli.support.atomic import write_atomically

_HEADLINES = re.compile(r"(?<=<!-- headlines -->\n).*(?=<!-- end of headlines -->)", re.DOTALL)
_HEADLINE_COLUMNS = ("Job", "Beside", "Result")


@dataclass
class Page:
    parts: list[str] = field(default_factory=list)
    headlines: list[tuple[str, str, str]] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)


_page = Page()


def note(text: str) -> None:
    print(text, flush=True)
    _page.parts.append(text)


def show(title: str, rows: list[dict[str, Any]]) -> None:
    """A ratio of times is the other's over ours, in a column named "times as fast"."""
    shown = [
        {name: figure(cell) if isinstance(cell, float) else cell for name, cell in row.items()}
        for row in rows
    ]
    note(f"\n## {title}\n\n{tabulate(shown, headers='keys', tablefmt='github', disable_numparse=True)}\n")


def figure(number: float) -> str:
    """Three digits, or all those before the point."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def target(text: str, holds: bool) -> None:
    note(f"- {'met' if holds else 'MISSED'}: {text}")
    if not holds:
        _page.missed.append(text)


def headline(job: str, beside: str, result: str) -> None:
    """A row of the table in docs/performance.md, such as ("Depth 4", "pystreed", "90 times as fast")."""
    _page.headlines.append((job, beside, result))


def run_section(name: str, section: Callable[[], object], folder: Path) -> Page:
    """Writes `folder/name.md`. A section that fails, or has no data to run on, leaves the last page as it was."""
    global _page
    _page = page = Page()
    heading, started = _heading(name), time.perf_counter()
    print(f"\n{heading}", flush=True)
    section()
    if page.parts:
        parts = [f"{heading} It took {time.perf_counter() - started:,.0f} s.", *page.parts]
        if page.headlines:
            parts.append(f"\n<!-- headlines -->\n{_table(page.headlines)}<!-- end of headlines -->")
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / f"{name}.md", "\n".join(parts).rstrip() + "\n")
    return page


def gather_headlines(names: list[str], folder: Path, doc: Path) -> None:
    """Fills the marked place in `doc` from the pages in `folder`, whichever run wrote them."""
    rows = []
    for path in (folder / f"{name}.md" for name in names):
        if path.exists() and (table := _HEADLINES.search(path.read_text(encoding="utf-8"))):
            link = f"[{path.stem}](../results/benchmarks/{path.name})"
            rows += [(*line.strip("| ").split(" | "), link) for line in table[0].strip().splitlines()[2:]]
    table_of_all = _table(rows, "Section")
    write_atomically(doc, _HEADLINES.sub(lambda _: table_of_all, doc.read_text(encoding="utf-8")))


def _table(rows: list[Any], *more_columns: str) -> str:
    """Unpadded, so that a new figure changes one line of the doc."""
    columns = (*_HEADLINE_COLUMNS, *more_columns)
    lines = [f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows)]
    return "\n" + "\n".join(lines) + "\n\n"


def _heading(name: str) -> str:
    features = llvmlite.binding.get_host_cpu_features()
    vectors = [kind for kind in ("avx512vpopcntdq", "avx512f", "avx2", "neon") if features.get(kind)]
    return (
        f"# Benchmark: {name}\n\n"
        f"Written by `python -m benchmarks {name}` on {date.today()}, with solver version {solver_version()}. "
        f"Machine: {described(machine())}; vectors: {', '.join(vectors) or 'none known'}.\n"
        "\"Times as fast\" is the other's time over odt's; docs/performance.md has the method."
    )
