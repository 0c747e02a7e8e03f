"""What the experiment commands do once they have their grids: run, write, print."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from odt_cli.cli.experiment_progress import displayed
from odt_cli.cli.failures import CRASHED, INTERRUPTED
from odt_cli.experiments import readme
from odt_cli.experiments.config import shipped_grid
from odt_cli.experiments.executor import Executor, available_cores
from odt_cli.experiments.grid import Grid
from odt_cli.experiments.local import LocalExecutor
from odt_cli.experiments.progress import Progress
from odt_cli.experiments.report import Report, report_on, write_report
from odt_cli.experiments.runner import load_datasets, run_grid, with_installed_algorithms
from odt_cli.experiments.store import Store
from odt_cli.experiments.study import Study, stored_study
from odt_cli.experiments.table_formats import as_terminal
from odt_cli.fitting.named import DataUnavailable
from odt_cli.support.errors import InputError
from odt_cli.support.escaping import one_line

_notice = logging.getLogger("odt_cli").warning

# The short ones first, and anytime after table2, whose runs it shares.
_REPRODUCED = ("table3", "figure4", "calls", "table2", "anytime", "itoct", "profile")


@dataclass(frozen=True)
class Setup:
    """Where the runs happen, and where their results go."""

    out: Path
    jobs: int | None
    scheduler: str | None
    from_records: Path | None

    def __post_init__(self) -> None:
        ways = {"--jobs": self.jobs, "--scheduler": self.scheduler, "--from-records": self.from_records}
        if len(given := [flag for flag, value in ways.items() if value is not None]) > 1:
            raise InputError(f"{given[0]} does not apply with {given[1]}")

    def show(self, grid: Grid) -> None:
        [(study, report, files)] = self._results([grid])
        print("\n\n".join(filter(None, [*map(as_terminal, report.tables), _findings(report)])), flush=True)
        _notice(f"Wrote {', '.join(path.name for path in files)} in {self.out}")
        _exit_on_gaps([study])

    def reproduce(self, suite: str | None, quick: bool) -> None:
        readme.check_replaceable(self.out)
        # The configs already choose among the paper's datasets, and ItOCT has its own.
        other = None if suite == "cp4im" else suite
        grids = [
            shipped_grid(name, quick).on(suite=None if name == "itoct" else other) for name in _REPRODUCED
        ]
        results = []
        for study, report, _ in self._results(grids):
            print(study.grid.title, _findings(report), sep="\n", end="\n\n", flush=True)
            results.append((study, report))
        print(f"All tables and plots: {readme.write_readme(results, self.out, quick)}")
        _exit_on_gaps([study for study, _ in results])

    def _results(self, grids: list[Grid]) -> Iterator[tuple[Study, Report, list[Path]]]:
        folder = self.from_records
        for study in (stored_study(grid, folder) for grid in grids) if folder else self._measured(grids):
            report = report_on(study)
            yield study, report, write_report(study, report, self.out)

    def _measured(self, grids: list[Grid]) -> Iterator[Study]:
        grids = list(map(with_installed_algorithms, grids))
        threads = max(run.options.threads for grid in grids for run in grid.runs([""]))
        try:
            datasets = load_datasets(grids)
        except DataUnavailable as error:
            raise InputError(f"{error}; or give --suite builtin, which needs no download") from error
        store = Store.under(self.out)
        with self._executor(threads) as executor:
            for grid, its_datasets in zip(grids, datasets, strict=True):
                try:
                    with displayed(Progress()) as progress:
                        study = run_grid(grid, its_datasets, store, executor, progress)
                except KeyboardInterrupt:
                    _notice(
                        f"Interrupted. The finished runs are in {store.folder}; the same command resumes."
                    )
                    raise SystemExit(INTERRUPTED) from None
                yield study

    def _executor(self, threads: int) -> AbstractContextManager[Executor]:
        if self.scheduler is None:
            return LocalExecutor(self.jobs or max(1, available_cores() // threads))
        from odt_cli.experiments.cluster import ClusterExecutor

        return ClusterExecutor(self.scheduler)


def _findings(report: Report) -> str:
    return "\n".join(f"- {one_line(finding)}" for finding in report.findings)


def _exit_on_gaps(studies: list[Study]) -> None:
    if gaps := [(run, reason) for study in studies for run, reason in study.failures.items()]:
        total = sum(len(study.runs) for study in studies)
        _notice(
            one_line(f"Error: {len(gaps)} of {total} runs have no result, such as {gaps[0][0]}: {gaps[0][1]}")
        )
        raise SystemExit(CRASHED)
