"""From what a user types, a known name or a path, to a dataset."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from odt_cli.datasets import builtin, generated, registry
from odt_cli.datasets.plain import read_plain
from odt_cli.datasets.problem import Problem
from odt_cli.datasets.registry import DataUnavailable
from odt_cli.fitting.dataset import Dataset
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.roles import Roles
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.losses.classes import Errors
from odt_cli.losses.squared import SquaredError
from odt_cli.support.errors import InputError
from odt_cli.support.escaping import one_line
from odt_cli.tables.sheet import Reading, Sheet, naming

__all__ = ["DataUnavailable", "checksum", "load", "load_dataset", "suite"]

_PLAIN_SUFFIXES = ("", ".txt", ".dat")


def load(name_or_path: str) -> Problem:
    return load_dataset(name_or_path).problem


def load_dataset(
    name_or_path: str,
    roles: Roles = Roles(),  # noqa: B008
    goal: Goal = Goal(),  # noqa: B008
    thresholds: int | None = None,
    reading: Reading = Reading(),  # noqa: B008
) -> Dataset:
    """A known name wins over a file of that name, which `./name` reaches.

    Named datasets and plain files are matrices whose first column is the target; a table's is its last.
    """
    matrix = _known(name_or_path)
    if matrix is None:
        path = _existing(name_or_path)
        is_plain = path.suffix.lower() in _PLAIN_SUFFIXES
        if not is_plain or roles.target is not None or reading != Reading():
            from odt_cli.fitting.reading import read_table

            if is_plain and roles.target is None and not roles.rewards and reading.layout != "itemsets":
                roles = replace(roles, target="1")
            return Dataset.of_table(read_table(path, roles, goal, reading), path.stem, thresholds)
        matrix = read_plain(path)
    with naming(name_or_path):
        if roles == Roles():
            dataset = Dataset.of(matrix, goal, thresholds)
        else:
            dataset = Dataset.of_table(_table_of(matrix, roles, goal), matrix.name, thresholds)
    if isinstance(dataset.problem.loss, SquaredError) and goal.loss is None:
        _notice(f"{name_or_path}: the target holds measurements, so the loss is squared error")
    return dataset


def _known(name: str) -> Problem | None:
    if name in builtin.NAMES:
        return builtin.build(name)
    if generated.is_generated(name):
        return generated.generate(name)
    if entry := registry.entries().get(name):
        registry.fetch(entry)
        return read_plain(entry.path)
    return None


def _existing(text: str) -> Path:
    path = Path(text).expanduser()
    if not text or not path.exists():
        raise InputError(_not_found(text))
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a dataset")
    return path


def _table_of(matrix: Problem, roles: Roles, goal: Goal) -> TrainingSet:
    """A matrix as a table, whose columns y, x0, x1 and so on can be given roles."""
    from odt_cli.fitting.reading import table_in

    labels = np.array(matrix.classes)[matrix.targets] if matrix.has_classes else matrix.targets
    cells = [labels, *matrix.values.T]
    names = ["y", *(f"x{at}" for at in range(matrix.n_features))]
    if roles.rewards:
        roles = replace(roles, ignore=(*roles.ignore, "y"))
    elif roles.target is None:
        roles = replace(roles, target="y")
    table = table_in(Sheet(names, cells.__getitem__, matrix.n_rows), roles, goal)
    for note in table.notes:
        _notice(f"{matrix.name}: {note}")
    return table


def _notice(text: str) -> None:
    logging.getLogger("odt_cli").warning(one_line(text))


def suite(name: str) -> list[str]:
    if name == "cp4im":
        return list(registry.entries())
    if name == "builtin":
        return list(builtin.SUITE)
    raise InputError(f"unknown suite {name!r}: choose cp4im or builtin")


def checksum(problem: Problem) -> str:
    """A fingerprint of all that a solver sees. The name and the memory layout do not count."""
    digest = hashlib.sha256(repr((problem.values.shape, problem.values.dtype.str, problem.classes)).encode())
    arrays = [problem.values, problem.targets, problem.weights]
    if not isinstance(problem.loss, Errors):
        digest.update(repr(problem.loss).encode())
    if problem.rule is not None:
        digest.update(problem.rule.words.encode())
        arrays += [problem.rule.group, problem.rule.weights]
    for array in arrays:
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _not_found(text: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(text.lower(), [*registry.entries(), *builtin.NAMES], n=1)
    hint = f"did you mean {close[0]}?" if close else "`odt data list` shows the known names"
    return f"unknown dataset {text!r}: no such name or file; {hint}"
