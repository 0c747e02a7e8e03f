"""Carry out the runs of a grid that have no record yet, and store each as it finishes."""

import logging
import time
from collections.abc import Iterator
from functools import cache

from odt_cli.datasets.problem import Problem
from odt_cli.experiments.executor import Executor, Outcome
from odt_cli.experiments.grid import Grid, Run
from odt_cli.experiments.measure import Task, measure
from odt_cli.experiments.progress import Progress
from odt_cli.experiments.record import Record, identity
from odt_cli.experiments.sources import Source
from odt_cli.experiments.store import Store
from odt_cli.experiments.study import Study, widest
from odt_cli.fitting.named import checksum
from odt_cli.solvers.version import solver_version
from odt_cli.support.errors import InputError


def load_problems(grids: list[Grid]) -> list[dict[str, Problem]]:
    """Each grid's datasets by name. All are read before the first run, so a bad file stops it at once."""
    load = cache(Source.load)
    return [_chosen(grid, {source: load(source) for source in grid.sources()}) for grid in grids]


def _chosen(grid: Grid, loaded: dict[Source, Problem]) -> dict[str, Problem]:
    problems = {}
    for source, problem in loaded.items():
        if source.name in problems:
            raise InputError(
                f"two datasets are called {source.name}; rename a file, "
                'or in a config write { file = "...", name = "..." }'
            )
        problems[source.name] = problem
    features = {name: problem.n_features for name, problem in problems.items()}
    return {name: problems[name] for name in widest(features, grid.widest)}


def run_grid(
    grid: Grid, problems: dict[str, Problem], store: Store, executor: Executor, progress: Progress
) -> Study:
    """After Ctrl-C this raises KeyboardInterrupt; the runs that had finished are stored."""
    study = Study(grid, grid.runs(list(problems)), store.folder)
    _Runner(study, problems, store, executor, progress).run()
    return study


class _Runner:
    def __init__(
        self, study: Study, problems: dict[str, Problem], store: Store, executor: Executor, progress: Progress
    ) -> None:
        self.study, self.problems, self.store = study, problems, store
        self.executor, self.progress = executor, progress
        self.checksums = {name: checksum(problem) for name, problem in problems.items()}
        self.in_flight: dict[str, list[Run]] = {}  # runs with equal options share one task

    def run(self) -> None:
        waves = self.study.waves()
        left = [run for wave in waves for run in wave if not self._reuse(run)]
        self.progress.left = dict.fromkeys(left)
        self.progress.name, self.progress.reused = self.study.grid.name, len(self.study.records)
        self.progress.slots, self.progress.total = self.executor.slots, len(self.study.runs)
        for wave in waves:
            if pending := [run for run in wave if run not in self.study.records]:
                for outcome in self.executor.run(measure, self._tasks(pending)):
                    self._settle(outcome)

    def _identity(self, run: Run) -> Record | None:
        options = self.study.options(run)
        if options is None:
            return None
        return identity(run.dataset, options, self.checksums[run.dataset], solver_version())

    def _reuse(self, run: Run) -> bool:
        if (wanted := self._identity(run)) and (record := self.store.find(wanted)):
            self.study.records[run] = record
        return run in self.study.records

    def _tasks(self, runs: list[Run]) -> Iterator[Task]:
        for run in runs:
            options, wanted = self.study.options(run), self._identity(run)
            if options is None or wanted is None:
                self._fail(run, "the run that sets its budget failed")
            elif self._reuse(run):  # another command may have done it since we started
                del self.progress.left[run]
            else:
                task = Task(self.problems[run.dataset], options, wanted, self.executor.slots_per_machine)
                self.progress.left[run], self.progress.slots = time.monotonic(), self.executor.slots
                self.in_flight.setdefault(task.key, []).append(run)
                if len(self.in_flight[task.key]) == 1:
                    yield task

    def _settle(self, outcome: Outcome) -> None:
        runs = self.in_flight.pop(outcome.task.key)
        if outcome.failure or outcome.value["status"] == "interrupted":
            for run in runs:
                self._fail(run, outcome.failure or "interrupted")
            return
        record = self.store.add(outcome.value)
        for run in runs:
            self.study.records[run] = record
            del self.progress.left[run]

    def _fail(self, run: Run, reason: str) -> None:
        self.study.failures[run] = reason
        del self.progress.left[run]
        if reason != "interrupted":
            logging.getLogger("odt_cli").warning("%s failed: %s", run, reason)
