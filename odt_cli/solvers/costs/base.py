"""What the layouts and the tools around the search need to know of a loss, once it is in whole numbers."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.losses.interface import KernelLoss
from odt_cli.solvers.options import Options

ROUNDING_SOUGHT = 1e-7  # of the objective; with more, the numbers are rounded afresh if that helps
_BOUNDARY = 1 - 1e-12  # a leaf that has exactly the minimum weight must not lose it to a rounding error


@dataclass(frozen=True)
class LeafTerms:
    """What each leaf costs and must hold, in the user's units."""

    cost: float = 0.0
    min_support: int = 1
    min_weight: float = 0.0

    @classmethod
    def of(cls, problem: Problem, options: Options) -> Self:
        if problem.weights is not None:
            weight = options.min_leaf_share * float(problem.weights.sum()) * _BOUNDARY
            return cls(
                options.leaf_cost, options.min_support, weight if weight > problem.weights.min() else 0.0
            )
        rows = math.ceil(options.min_leaf_share * problem.n_rows * _BOUNDARY)
        return cls(options.leaf_cost, max(options.min_support, rows))


@dataclass(frozen=True, eq=False, kw_only=True)
class Costs(ABC):
    """The *cost* of a tree is its loss plus `leaf_cost` for each leaf but one, and its objective is

        cost * unit + offset, to within `rounding`.

    The search sees rows of its own, each of which may stand for several of the problem's that are equal.
    """

    problem: Problem
    terms: LeafTerms
    ceiling: float  # trees with a higher objective may be priced too low, but never below the ceiling
    # By row of the search.
    values: np.ndarray
    kinds: np.ndarray  # int32; rows of one kind have the same numbers
    influence: np.ndarray  # at least 1; its type is that of every cost lane
    groups: np.ndarray  # for packed bits
    group_influence: np.ndarray | None  # at least that of each of its rows; None if packed bits cannot serve
    leaf_cost: int
    unit: float
    offset: float
    row_rounding: float  # the most by which the rounding of all rows together can change an objective
    leaf_rounding: float  # and the rounding of one leaf

    @property
    def n_rows(self) -> int:
        return len(self.kinds)

    @property
    def min_support(self) -> int:
        return min(self.terms.min_support, self.n_rows)

    def objective(self, cost: int) -> float:
        return cost * self.unit + self.offset

    def rounding(self, n_leaves: int) -> float:
        return self.row_rounding + min(n_leaves, self.n_rows) * self.leaf_rounding

    def is_precise(self, cost: int, n_leaves: int) -> bool:
        objective = self.objective(cost)
        return self.rounding(n_leaves) <= ROUNDING_SOUGHT * objective and objective <= self.ceiling

    def lower_bound(self, cost: int, n_leaves: int = 1 << 20) -> float:
        """On the objective of any tree of that many leaves at most, given one on its cost."""
        return max(0.0, self.objective(cost) - self.rounding(n_leaves))

    def small_leaf_influence(self) -> int:
        """The most that the rows of an illegal leaf can have."""
        return min((self.min_support - 1) * int(self.influence.max()), 1 << 58)

    def are_too_light(self, sums: np.ndarray) -> np.ndarray:
        return np.zeros(len(sums), bool)

    @property
    def noise(self) -> int:
        """Costs that differ by no more than this may be equal but for rounding."""
        return 0

    @property
    def screen_margin(self) -> float:
        """By how much the screen of the depth-2 solvers may underestimate an objective."""
        return 0.0

    @property
    @abstractmethod
    def typical_row(self) -> float:
        """About what it costs to serve one row badly."""

    @abstractmethod
    def kernel_loss(self) -> KernelLoss: ...

    @abstractmethod
    def sums(self, sets: np.ndarray, n_sets: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Sets x sums, in int64, given the set to which each of `rows` belongs."""

    @abstractmethod
    def losses(self, sums: np.ndarray) -> np.ndarray:
        """The loss of one leaf for each line of `sums`, just as the kernels find it."""

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """In the same units, for the rows of the problem that reach some node of a tree."""
