"""What a report consists of, and the files that it becomes."""

import io
import pkgutil
import sys
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from odt_cli.experiments import table_formats
from odt_cli.experiments.caveats import caveats
from odt_cli.experiments.latex import as_latex
from odt_cli.experiments.outside.process import described
from odt_cli.experiments.study import Study
from odt_cli.experiments.table import Table
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TABLE_FORMATS = {"csv": table_formats.as_csv, "md": table_formats.as_markdown, "tex": as_latex}
_RUN_FIGURES = ("error", "objective", "lower_bound", "status", "seconds", "calls", "leaves")
_FURTHER_FIGURES = ("test_score", "test_loss", "thresholds")  # given a column where some run has them


@dataclass(frozen=True)
class Report:
    tables: list[Table] = field(default_factory=list)
    figures: dict[str, "Figure"] = field(default_factory=dict)  # by the stem of their files
    findings: list[str] = field(default_factory=list)  # plain sentences, worked out from the records


def report_on(study: Study) -> Report:
    """Whatever the report, its first table says what a reader must know to compare the algorithms."""
    name = study.grid.report
    if ":" in name:
        report = _users_report(study)
    else:
        report = pkgutil.resolve_name(f"odt_cli.experiments.reports.{name}:report")(study)
    if not report.tables:
        return replace(report, findings=report.findings + caveats(study))
    first, *others = report.tables
    return replace(report, tables=[replace(first, notes=first.notes + caveats(study)), *others])


def _users_report(study: Study) -> Report:
    name, folder = study.grid.report, study.grid.folder.resolve()
    sys.path.insert(0, str(folder))
    try:
        report = pkgutil.resolve_name(name)(study)
    except Exception as error:
        own_file = name.split(":")[0].replace(".", "/") + ".py"
        raise InputError(f"the report {name} failed: {described(error, [own_file])}") from error
    finally:
        sys.path.remove(str(folder))
    if not isinstance(report, Report):
        raise InputError(f"the report {name} must return a Report, not {type(report).__name__}")
    return report


def write_report(study: Study, report: Report, out: Path) -> list[Path]:
    files: dict[Path, str | bytes] = {
        out / f"{table.name}.{suffix}": written(table)
        for table in report.tables
        for suffix, written in _TABLE_FORMATS.items()
    }
    files[out / f"{study.grid.name}_runs.csv"] = table_formats.as_csv(_every_run(study))
    for name, figure in report.figures.items():
        files |= {out / f"{name}.{suffix}": _picture(figure, suffix) for suffix in ("png", "pdf")}
    inputs = {Path(source.origin).resolve() for source in study.grid.sources()}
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
    further = [name for name in _FURTHER_FIGURES if any(name in record for record in study.records.values())]
    columns = [*dict.fromkeys(name for row in rows for name in row), *_RUN_FIGURES, *further]
    for run, row in zip(study.runs, rows, strict=True):
        record = study.records.get(run, {"status": "rejected" if run in study.rejections else "failed"})
        row |= {name: record.get(name) for name in (*_RUN_FIGURES, *further)}
    return Table("", "", {name: name for name in columns}, rows)


def _picture(figure: "Figure", kind: str) -> bytes:
    from matplotlib import rc_context

    file = io.BytesIO()
    # 42 embeds TrueType fonts. Publishers refuse the default, Type 3.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # Without a date, the same records give the same bytes.
        figure.savefig(file, format=kind, dpi=150, metadata={"CreationDate": None} if kind == "pdf" else None)
    return file.getvalue()
