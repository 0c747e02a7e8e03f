"""Carry out the runs of a grid that have no record yet, and store each as it finishes."""

import logging
import time
from collections.abc import Iterator
from functools import cache, lru_cache

from odt_cli.experiments.executor import Executor, Outcome
from odt_cli.experiments.grid import Grid, Run
from odt_cli.experiments.measure import Task, measure
from odt_cli.experiments.outside.code import code_of
from odt_cli.experiments.progress import Progress
from odt_cli.experiments.record import Record
from odt_cli.experiments.sources import Source, checksum
from odt_cli.experiments.store import Store
from odt_cli.experiments.study import Study, widest
from odt_cli.fitting.dataset import Dataset
from odt_cli.fitting.folds import Fold, Folding, folds
from odt_cli.solvers.version import solver_version
from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted

Datasets = dict[str, dict[str | None, Dataset]]  # by name, and then by `Run.loss`

_notice = logging.getLogger("odt_cli").warning


def with_installed_algorithms(grid: Grid) -> Grid:
    """Less the optional algorithms that are absent. Any other that is absent stops the grid before it starts."""
    absent = [
        each.key for each in grid.algorithms if each.optional and each.outside and not each.outside.is_found()
    ]
    if absent:
        _notice(f"Not installed, and left out: {', '.join(absent)}")
    grid = grid.without(absent)
    if not grid.algorithms:
        raise InputError("none of the grid's algorithms is installed")
    for algorithm in grid.algorithms:
        if algorithm.outside:
            algorithm.outside.require()
    return grid


def load_datasets(grids: list[Grid]) -> list[Datasets]:
    """Each grid's datasets. All are read before the first run, so a bad file stops it at once."""
    load = cache(Source.load)
    loaded = []
    for grid in grids:
        losses, datasets = dict.fromkeys(run.loss for run in grid.runs([""])), {}
        for source in grid.sources():
            if source.is_pattern:
                raise InputError(f"no file matches {source.origin}")
            if source.name in datasets:
                raise InputError(
                    f"two datasets are called {source.name}; rename a file, "
                    'or in a config write { file = "...", name = "..." }'
                )
            datasets[source.name] = {loss: load(source, loss) for loss in losses}
            for dataset in datasets[source.name].values():
                _check_folds(source.name, dataset, grid.folds)
        features = {
            name: max(each.problem.n_features for each in datasets[name].values()) for name in datasets
        }
        loaded.append({name: datasets[name] for name in widest(features, grid.widest)})
    return loaded


def _folding(dataset: Dataset) -> Folding | None:
    return dataset.encoded.table.folding if dataset.encoded else None


def _check_folds(name: str, dataset: Dataset, count: int | None) -> None:
    folding = _folding(dataset)
    most = folding.most_folds if folding else dataset.problem.n_rows
    if count and count > most:
        raise InputError(f"{name} has rows for at most {counted(most, 'fold')}, not {count}")


def run_grid(grid: Grid, datasets: Datasets, store: Store, executor: Executor, progress: Progress) -> Study:
    """After Ctrl-C this raises KeyboardInterrupt; the runs that had finished are stored."""
    study = Study(grid, grid.runs(list(datasets)), store.folder)
    _Runner(study, datasets, store, executor, progress).run()
    study.refute_false_proofs()
    return study


class _Runner:
    def __init__(
        self, study: Study, datasets: Datasets, store: Store, executor: Executor, progress: Progress
    ) -> None:
        self.study, self.datasets, self.store = study, datasets, store
        self.executor, self.progress = executor, progress
        self.checksum, self.code_of = cache(checksum), cache(code_of)
        self.folds = lru_cache(maxsize=2)(self._folds)
        self.in_flight: dict[str, list[Run]] = {}  # runs with equal options share one task
        self.reported: set[tuple[str, str]] = set()

    def run(self) -> None:
        waves = self.study.waves()
        left = [run for wave in waves for run in wave if not self._reuse(run)]
        self.progress.left = dict.fromkeys(left)
        self.progress.name, self.progress.reused = self.study.grid.name, len(self.study.runs) - len(left)
        self.progress.slots, self.progress.total = self.executor.slots, len(self.study.runs)
        for wave in waves:
            if pending := [run for run in wave if not self.study.has_finished(run)]:
                for outcome in self.executor.run(measure, self._tasks(pending)):
                    self._settle(outcome)

    def _identity(self, run: Run) -> Record | None:
        options = self.study.stored_options(run)
        if options is None:
            return None
        identity = {
            "dataset": run.dataset,
            "options": options,
            "data_checksum": self.checksum(self.datasets[run.dataset][run.loss]),
            "solver_version": solver_version(),
        }
        return identity | ({"code_version": self.code_of(run.outside).fingerprint} if run.outside else {})

    def _reuse(self, run: Run) -> bool:
        if (wanted := self._identity(run)) and (record := self.store.find(wanted)):
            self.study.add(run, record)
        return self.study.has_finished(run)

    def _folds(self, dataset: Dataset, seed: int) -> list[Fold]:
        assert self.study.grid.folds
        return folds(dataset.problem.targets, self.study.grid.folds, seed, _folding(dataset))

    def _tasks(self, runs: list[Run]) -> Iterator[Task]:
        for run in runs:
            options, wanted = self.study.options(run), self._identity(run)
            if options is None or wanted is None:
                self._fail(run, "the run that sets its budget failed")
            elif self._reuse(run):  # another command may have done it since we started
                del self.progress.left[run]
            else:
                dataset = self.datasets[run.dataset][run.loss]
                fold = self.folds(dataset, self.study.grid.fold_seed(run))[run.fold - 1] if run.fold else None
                outside = (run.outside, self.code_of(run.outside)) if run.outside else None
                task = Task(dataset, options, wanted, self.executor.slots_per_machine, fold, outside)
                self.progress.left[run], self.progress.slots = time.monotonic(), self.executor.slots
                self.in_flight.setdefault(task.key, []).append(run)
                if len(self.in_flight[task.key]) == 1:
                    yield task

    def _settle(self, outcome: Outcome) -> None:
        runs = self.in_flight.pop(outcome.task.key)
        if outcome.interrupted or (not outcome.failure and outcome.value["status"] == "interrupted"):
            for run in runs:
                self._fail(run, "interrupted", quietly=True)
        elif failure := outcome.failure or outcome.value.get(
            "failure"
        ):  # a solver's own worker may have died
            for run in runs:
                self._fail(run, failure)
        else:
            record = self.store.add(outcome.value)
            for run in runs:
                self.study.add(run, record)
                del self.progress.left[run]

    def _fail(self, run: Run, reason: str, quietly: bool = False) -> None:
        self.study.failures[run] = reason
        del self.progress.left[run]
        # One fault in a user's algorithm fails every run of it alike.
        if not quietly and (run.algorithm, reason) not in self.reported:
            self.reported.add((run.algorithm, reason))
            _notice("%s failed: %s", run, reason)
