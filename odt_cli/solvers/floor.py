"""The errors that no tree can avoid: rows that are equal in every feature but not in label."""

from collections.abc import Iterable

import numpy as np

from odt_cli.datasets.problem import Problem

_SAMPLE_ROWS = 256


def doomed_rows(problem: Problem) -> np.ndarray:
    """The rows outside the heaviest class of their group of equal rows.

    Equal rows share a leaf, so any subtree loses at least the weight of the floor_rows rows that reach it.
    """
    rows, group = np.arange(problem.n_rows), np.zeros(problem.n_rows, dtype=np.int64)
    for key in _keys(problem.values):
        distinct, code = np.unique(key[rows], return_inverse=True)
        group = np.unique(group * len(distinct) + code, return_inverse=True)[1]
        some_label = np.empty(len(rows), dtype=problem.targets.dtype)
        some_label[group] = problem.targets[rows]
        mixed = np.bincount(group, some_label[group] != problem.targets[rows])[group] > 0
        rows, group = rows[mixed], group[mixed]
        if not len(rows):
            return rows
    cells, cell = np.unique(group * problem.n_classes + problem.targets[rows], return_inverse=True)
    weight = np.bincount(cell, None if problem.weights is None else problem.weights[rows])
    owner = cells // problem.n_classes
    order = np.lexsort((weight, owner))
    heaviest = np.zeros(len(cells), dtype=bool)
    heaviest[order[np.append(np.diff(owner[order]) != 0, True)]] = True
    return rows[~heaviest[cell]]


def floor(problem: Problem) -> float:
    rows = doomed_rows(problem)
    return len(rows) if problem.weights is None else float(problem.weights[rows].sum())


def _keys(values: np.ndarray) -> Iterable[np.ndarray]:
    """Columns that tell rows apart, the most varied first; 0/1 features are packed 64 to a column."""
    if values.dtype != np.uint8 or values.max(initial=0) > 1:
        sample = np.sort(values[:_SAMPLE_ROWS], axis=0)
        repeats = (sample[1:] == sample[:-1]).sum(axis=0)
        return (values[:, feature] for feature in np.argsort(repeats))
    packed = np.zeros((len(values), -(-values.shape[1] // 64) * 8), dtype=np.uint8)
    packed[:, : -(-values.shape[1] // 8)] = np.packbits(values, axis=1)
    return packed.view(np.uint64).T
