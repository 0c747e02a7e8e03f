"""Weights and the cost of a leaf as whole numbers, so that the search compares trees exactly."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from odt_cli.datasets.problem import Problem

_NARROW = 1 << 28  # totals below this leave room in 32-bit lanes
_WIDE = 1 << 58
_MOST_FRACTIONS = 256
_FEW_COPIES = 20_000


@dataclass(frozen=True, eq=False)
class Costs:
    """The search's cost of a tree is the weight that it misclassifies plus `split` for each test."""

    problem: Problem  # the rows to search, which may be copies of the user's
    row: np.ndarray  # int32 or int64, at least 1
    by_class: np.ndarray | None  # if the rows of each class weigh the same
    split: int
    unit: float  # what one unit of cost is to the user
    leaf_cost: float
    min_support: int

    @property
    def n_rows(self) -> int:
        return self.problem.n_rows

    def objective(self, cost: int) -> float:
        return cost * self.unit + self.leaf_cost

    def take(self, rows: np.ndarray) -> "Costs":
        return replace(self, problem=self.problem.take(rows), row=self.row[rows])


def whole_costs(problem: Problem, leaf_cost: float, min_support: int) -> Costs:
    problem = _with_copies(problem) if min_support == 1 else problem
    if problem.weights is None and not leaf_cost:
        ones = np.ones(problem.n_rows + problem.n_classes, np.int32)
        return Costs(problem, ones[: problem.n_rows], ones[problem.n_rows :], 0, 1.0, 0.0, min_support)
    if problem.weights is None:
        levels, level_of_row, counts = (
            np.ones(1),
            np.zeros(problem.n_rows, np.intp),
            np.array([problem.n_rows]),
        )
    else:
        levels, level_of_row, counts = np.unique(problem.weights, return_inverse=True, return_counts=True)
    total = float(levels @ counts)
    amounts = np.append(levels, min(leaf_cost, total))  # a dearer leaf would change nothing
    scale = _common_denominator(amounts, total)
    whole = np.rint(amounts * scale).astype(np.int32 if total * scale < _NARROW else np.int64)
    row = np.maximum(whole[:-1], 1)[level_of_row]
    by_class = np.ones(problem.n_classes, row.dtype)
    by_class[problem.targets] = row
    uniform = problem.weights is None or np.array_equal(by_class[problem.targets], row)
    return Costs(
        problem, row, by_class if uniform else None, int(whole[-1]), 1 / scale, leaf_cost, min_support
    )


def _with_copies(problem: Problem) -> Problem:
    """Small whole weights become copies of rows, which the bit kernels count."""
    weights = problem.weights
    if weights is None or weights.sum() > max(_FEW_COPIES, 4 * problem.n_rows) or (weights % 1).any():
        return problem
    return replace(problem.take(np.repeat(np.arange(problem.n_rows), weights.astype(np.intp))), weights=None)


def _common_denominator(amounts: np.ndarray, total: float) -> float:
    """A factor that makes the amounts whole: a small one if they are simple fractions of each other.

    Otherwise a power of two, which rounds each by less than float64 can show of the total.
    """
    if len(amounts) <= _MOST_FRACTIONS:
        ratios = (amounts / amounts[0]).tolist()
        fractions = [Fraction(ratio).limit_denominator(1 << 20) for ratio in ratios]
        if all(
            math.isclose(fraction, ratio, rel_tol=1e-14)
            for fraction, ratio in zip(fractions, ratios, strict=True)
        ):
            denominator = math.lcm(*(fraction.denominator for fraction in fractions))
            if denominator < _WIDE * float(amounts[0]) / total:
                return denominator / float(amounts[0])
    return 2.0 ** math.floor(math.log2(_WIDE / total))
