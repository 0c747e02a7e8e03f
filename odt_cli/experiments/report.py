"""What a report consists of, and the files that it becomes."""

import io
import warnings
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from odt_cli.experiments import table_formats
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Table
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABLE_FORMATS = {"csv": table_formats.as_csv, "md": table_formats.as_markdown, "tex": table_formats.as_latex}
_RUN_FIGURES = ("error", "objective", "lower_bound", "status", "seconds", "calls", "leaves")


@dataclass(frozen=True)
class Report:
    tables: list[Table] = field(default_factory=list)
    figures: dict[str, "Figure"] = field(default_factory=dict)  # by the stem of their files
    findings: list[str] = field(default_factory=list)  # plain sentences, worked out from the records


def report_on(study: Study) -> Report:
    return import_module(f"odt_cli.experiments.reports.{study.grid.report}").report(study)


def write_report(study: Study, report: Report, out: Path) -> list[Path]:
    files: dict[Path, str | bytes] = {
        out / f"{table.name}.{suffix}": written(table)
        for table in report.tables
        for suffix, written in _TABLE_FORMATS.items()
    }
    files[out / f"{study.grid.name}_runs.csv"] = table_formats.as_csv(_every_run(study))
    for name, figure in report.figures.items():
        files |= {out / f"{name}.{suffix}": _picture(figure, suffix) for suffix in ("png", "pdf")}
    inputs = {Path(source.origin).resolve() for source in study.grid.datasets}
    if clash := next((path for path in files if path.resolve() in inputs), None):
        raise InputError(f"{clash} is one of the datasets and would be overwritten; choose another --out")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from error
    for path, content in files.items():
        write_atomically(path, content)
    return list(files)


def _every_run(study: Study) -> Table:
    rows = [
        {"dataset": run.dataset, "algorithm": run.algorithm, **dict(run.setting + run.variant)}
        for run in study.runs
    ]
    columns = [*dict.fromkeys(name for row in rows for name in row), *_RUN_FIGURES]
    for run, row in zip(study.runs, rows, strict=True):
        record = study.records.get(run, {"status": "failed"})
        row |= {name: record.get(name) for name in _RUN_FIGURES}
    return Table("", "", {name: name for name in columns}, rows)


def _picture(figure: "Figure", kind: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # Without a date, the same records give the same bytes.
        figure.savefig(file, format=kind, dpi=150, metadata={"CreationDate": None} if kind == "pdf" else None)
    return file.getvalue()
