"""The page that `odt reproduce` writes: the paper's questions, answered from the records."""

import math
from pathlib import Path
from urllib.parse import quote

from odt_cli.experiments.machine import described
from odt_cli.experiments.report import Report
from odt_cli.experiments.study import Study
from odt_cli.experiments.table_formats import as_markdown
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError
from odt_cli.support.escaping import markdown_text

# Config: the heading of its section.
SECTIONS = {
    "calls": "## Q1. How does LDS compare with DL8.5 and greedy trees when it is stopped?\n\n### At equal calls",
    "table2": "### Under the paper's time limits",
    "anytime": "### Error over time",
    "table3": "## Q2. What does DL8.5 reach with as many recursive calls as LDS?",
    "figure4": "### The trees",
    "profile": "## Q3. How does LDS compare with DL8.5 in proving a tree optimal?",
    "itoct": "## ItOCT against the direct MILP",
}

_MARK = "<!-- Written by `odt reproduce`, which replaces this file. -->"
_OPENING = """\
# Results

The experiments of "Time constrained DL8.5 using Limited Discrepancy Search" (Kiossou, Schaus, Nijssen and
Houndji), run again, and those of ItOCT. Errors are misclassified training rows. Every figure of ours is
worked out from the stored records. Each table is also here as CSV and LaTeX, and each plot as PDF."""
_QUICK = "**This is the quick version.** Its limits are far below the paper's, so it shows the method only."


def check_replaceable(out: Path) -> None:
    page = out / "README.md"
    if page.exists() and _MARK.encode() not in page.read_bytes():
        raise InputError(f"{page} was not written by odt reproduce and would be lost; choose another --out")


def write_readme(results: list[tuple[Study, Report]], out: Path, quick: bool) -> Path:
    by_name = {study.grid.name: (study, report) for study, report in results}
    parts = [_MARK, _OPENING, _QUICK if quick else "", _provenance([study for study, _ in results])]
    for name, heading in SECTIONS.items():
        parts += [heading, *_section(*by_name[name])]
    write_atomically(out / "README.md", "\n\n".join(part.rstrip() for part in parts if part) + "\n")
    return out / "README.md"


def _provenance(studies: list[Study]) -> str:
    records = [record for study in studies for record in study.records.values()]
    days = sorted(record["finished"][:10] for record in records)
    facts = {
        "Machine": [described(record["machine"]) for record in records],
        "Runs side by side": [str(record["jobs"]) for record in records],
        "Solver version": [record["solver_version"] for record in records],
        "First and last day": days[:1] + days[-1:],
        "Records": [f"records/{study.folder.resolve().name}" for study in studies],
    }
    return _bullets([f"{name}: {'; '.join(dict.fromkeys(values))}" for name, values in facts.items()])


def _section(study: Study, report: Report) -> list[str]:
    depths = ", ".join(map(str, sorted({run.options.depth for run in study.runs})))
    timeouts = sorted({run.options.timeout for run in study.runs})
    limits = ", ".join(f"{timeout:g} s" if math.isfinite(timeout) else "none" for timeout in timeouts)
    datasets = len({run.dataset for run in study.runs})
    failures = [f"No figure for {run}: {reason}." for run, reason in study.failures.items()]
    return [
        f"Datasets: {datasets}. Depth: {depths}. Time limit: {limits}.",
        _bullets(failures + report.findings),
        *(f"![{markdown_text(name)}]({quote(name)}.png)" for name in report.figures),
        *map(as_markdown, report.tables),
    ]


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)
