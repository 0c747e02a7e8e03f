"""The loss that no tree can avoid, since equal rows share a leaf: the equivalent-points bound of GOSDT."""

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.equal_rows import equal_rows


def shared_sets(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that equal some other row, the set of each, and one row of each set."""
    sets, examples = equal_rows(values)
    is_shared = np.bincount(sets) > 1
    rows = np.flatnonzero(is_shared[sets])
    return rows, (np.cumsum(is_shared) - 1)[sets[rows]], examples[is_shared]


def floor(problem: Problem) -> float:
    """The loss if every set of equal rows had a leaf of its own."""
    rows, sets, examples = shared_sets(problem.values)
    if (
        not len(rows) or len(examples) * problem.n_classes > 1 << 26
    ):  # too many to tally, and 0 is a bound as well
        return 0
    loss, targets = problem.loss, problem.targets[rows]
    weights = None if problem.weights is None else problem.weights[rows]
    return loss.total(loss.leaf_values(targets, weights, sets, len(examples))[sets], targets, weights)
