"""One run, as a worker carries it out. The task brings its data: no shared file system is assumed."""

from dataclasses import dataclass, replace

import numpy as np

from odt_cli.experiments.executor import abandoned
from odt_cli.experiments.held_out import held_out_scores
from odt_cli.experiments.machine import machine
from odt_cli.experiments.outside.code import Code, Outside
from odt_cli.experiments.outside.judging import judge
from odt_cli.experiments.outside.process import Job, attempt
from odt_cli.experiments.record import TREE_KEYS, Record, key, measurements
from odt_cli.fitting.dataset import Dataset
from odt_cli.fitting.folds import Fold
from odt_cli.fitting.groupings import FEW, unordered
from odt_cli.solvers.options import Options
from odt_cli.solvers.version import solver_version
from odt_cli.solvers.watch import Watch
from odt_cli.support.errors import InputError
from odt_cli.support.memory import default_memory

Measured = tuple[Record, np.ndarray | None]  # with the value that the model gives to each held-out row


@dataclass(frozen=True)
class Task:
    dataset: Dataset
    options: Options
    identity: Record
    jobs: int  # searches that share the worker's machine
    fold: Fold | None = None
    outside: tuple[Outside, Code] | None = None

    @property
    def key(self) -> str:
        return key(self.identity)


def measure(task: Task) -> Record:
    if solver_version() != task.identity["solver_version"]:
        raise InputError("the worker has other solver code than this command; install one version everywhere")
    options = replace(task.options, memory=task.options.memory or default_memory(task.jobs))
    dataset = _with_own_numbers(task.dataset) if task.outside else task.dataset
    training, held_out = map(dataset.take, task.fold) if task.fold else (dataset, None)
    if task.outside:
        record, values = _measure_outside(*task.outside, training, held_out, options)
    else:
        record, values = _measure_ours(training, held_out, options)
    if held_out is not None and values is not None:
        record |= held_out_scores(values, held_out.problem)
    return record | task.identity | {"machine": machine(), "jobs": task.jobs, "cache_limit": options.memory}


def _measure_ours(training: Dataset, held_out: Dataset | None, options: Options) -> Measured:
    solved, result = training.solve(options, _stop_if_abandoned)
    values = None if held_out is None else solved.predict(result.tree, held_out)
    return measurements(solved, options, result), values


def _stop_if_abandoned(_: Watch) -> None:
    if abandoned.get()():
        raise KeyboardInterrupt  # `solve` takes it for Ctrl-C


def _measure_outside(
    outside: Outside, code: Code, training: Dataset, held_out: Dataset | None, options: Options
) -> Measured:
    features = None if held_out is None else held_out.problem.values
    job = Job(outside, code, training.problem, options, features)
    verdict = judge(attempt(job, abandoned.get()), training.problem, options)
    record = measurements(training, options, verdict.result) | {
        "algo": outside.target,
        "versions": code.versions,
    }
    if uncovered := _columns_of_many_categories(training):
        record["uncovered"] = uncovered
    if verdict.rejection:
        return record | {"status": "rejected", "reason": verdict.rejection}, None
    if verdict.predictions:
        record = {name: value for name, value in record.items() if name not in TREE_KEYS}
        return record | {"tree": None, "leaves": verdict.predictions.leaves}, verdict.predictions.held_out
    return record, None if held_out is None else training.predict(verdict.result.tree, held_out)


def _columns_of_many_categories(dataset: Dataset) -> list[str]:
    """Our searches add groupings of these as they go. An outside algorithm has only the fixed ones."""
    columns = dataset.encoded.table.columns if dataset.encoded else []
    return [
        columns[at].feature.name
        for at, counts in unordered(columns).items()
        if np.count_nonzero(counts) > FEW
    ]


def _with_own_numbers(dataset: Dataset) -> Dataset:
    """A table's numbers in place of their ranks. It is all one to a tree, but an estimator may not be a tree.

    Missing values stay below or above all others. A column that was cut at a few thresholds keeps its ranks.
    """
    encoded = dataset.encoded
    if encoded is None or encoded.values.dtype.kind == "f" or not encoded.table.columns:
        return dataset
    replacements = {}
    for position, source in enumerate(encoded.sources.tolist()):
        column, ranks = encoded.table.columns[source], encoded.values[:, position]
        missing = column.missing()
        if column.feature.kind != "number" or missing.all():
            continue
        numbers = column.values.astype(np.float64)
        if missing.any():
            is_lowest = ranks[missing][0] == ranks.min()
            numbers[missing] = numbers[~missing].min() - 1 if is_lowest else numbers[~missing].max() + 1
        is_same_order = np.isfinite(numbers).all() and len(np.unique(numbers)) == len(np.unique(ranks))
        if is_same_order and (numbers != ranks).any():
            replacements[position] = numbers
    if not replacements:
        return dataset
    values = encoded.values.astype(np.float64)
    for position, numbers in replacements.items():
        values[:, position] = numbers
    return Dataset(replace(dataset.problem, values=values), replace(encoded, values=values))
