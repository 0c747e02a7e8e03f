"""A problem under a rule in whole numbers: what each row adds to the loss and to the second sum."""

import math
from dataclasses import dataclass, replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.policy import Regret
from odt_cli.solvers.check import PRECISION
from odt_cli.solvers.costs.units import common_unit
from odt_cli.solvers.equal_rows import equal_rows
from odt_cli.solvers.options import Options
from odt_cli.tree.flat import Tree

UNBOUNDED = 1 << 61  # beyond every sum, and small enough to be added to one
_ALL_WEIGHT = 1 << 60
_ALL_TILTED = 1 << 44  # so far below float64's 53 bits that rounding moves a tree's cost by less than 1
_TILT_MARGIN = 2
_ROWS_TO_MERGE = 2000


@dataclass(frozen=True)
class Scored:
    tree: Tree
    loss: int  # with the cost of its tests
    sum: int


class Ledger:
    """A tree obeys the rule when `low <= sum <= high`. A rule with one side is turned so that `low` never binds."""

    def __init__(self, problem: Problem, options: Options) -> None:
        assert problem.rule is not None
        self.choice, self.values = problem.rule.choice, problem.values
        second = problem.rule.second_sum()
        self.amounts, self.low, self.high = second.amounts, second.low, second.high
        if problem.rule.kind == "recall":
            self.amounts, self.high = -second.amounts, -second.low
        self.is_two_sided = problem.rule.is_gap
        if not self.is_two_sided:
            self.low = -UNBOUNDED

        weights = np.ones(problem.n_rows) if problem.weights is None else problem.weights
        self._count_losses(problem, weights, options)
        self.weights = np.rint(weights / weights.sum() * _ALL_WEIGHT).astype(np.int64)
        self.least_rows = min(options.min_support, problem.n_rows)
        self.least_weight = int(options.min_leaf_share * (1 - 1e-10) * _ALL_WEIGHT)
        if not self.has_support and problem.n_rows > _ROWS_TO_MERGE:
            self._merge_equal_rows()

    @property
    def n_rows(self) -> int:
        return len(self.amounts)

    @property
    def n_choices(self) -> int:
        return self.losses.shape[1]

    @property
    def has_support(self) -> bool:
        return self.least_rows > 1 or self.least_weight > 0

    def obeys(self, total: int) -> bool:
        return self.low <= total <= self.high

    def scored(self, tree: Tree) -> Scored:
        choices = tree.predict(self.values)
        loss = int(self.losses[np.arange(self.n_rows), choices].sum()) + self.split * (tree.n_leaves - 1)
        return Scored(tree, loss, int(self.amounts[choices == self.choice].sum()))

    def least_objective(self, loss: int) -> float:
        """A lower bound on the user's objective of any tree with at least that loss."""
        return max(0.0, loss * self._unit + self._unavoidable - self._rounding)

    def is_precise_for(self, objective: float) -> bool:
        """Whether the best tree in whole numbers is the best in the user's, as nearly as `optimal` promises."""
        return 2 * self._rounding <= PRECISION * objective

    def _count_losses(self, problem: Problem, weights: np.ndarray, options: Options) -> None:
        choices = (np.full(problem.n_rows, choice) for choice in range(problem.n_classes))
        losses = np.column_stack([problem.loss.row_losses(one, problem.targets) * weights for one in choices])
        least = losses.min(axis=1, keepdims=True)
        losses -= least
        total = float(losses.max(axis=1).sum()) or 1.0
        split = min(options.leaf_cost, 2 * total)  # a dearer test would change nothing
        unit, is_exact = common_unit(np.append(losses, split), total + split)
        self.losses, self.split = np.rint(losses / unit).astype(np.int64), round(split / unit)
        self._unit, self._unavoidable = unit, float(least.sum()) + options.leaf_cost
        self._rounding = 0.0 if is_exact else unit * problem.n_rows  # half a unit for each row and each test

    def _merge_equal_rows(self) -> None:
        """Rows that no test tells apart count as one, if that leaves at most half of them."""
        merged, first = equal_rows(self.values)
        if 2 * len(first) > self.n_rows:
            return
        order = np.argsort(merged)
        starts = np.searchsorted(merged[order], np.arange(len(first)))
        self.values = self.values[first]
        self.losses, self.amounts, self.weights = (
            np.add.reduceat(numbers[order], starts) for numbers in (self.losses, self.amounts, self.weights)
        )


class Tilt:
    """The loss plus `multiplier` times the second sum: a cost that adds up over the rows, with no rule.

    If `end` is the end of the rule's window that the multiplier pushes away from, a tree that obeys the rule has

        loss + multiplier * sum <= loss + multiplier * end.

    So a least tilted cost bounds the loss from below, and a target for the loss bounds the tilted cost from above.
    Each row's costs are shifted to begin at 0, and rounded down, which keeps both bounds valid.
    """

    def __init__(self, ledger: Ledger, multiplier: float) -> None:
        self._ledger = ledger
        costs, pushes = ledger.losses.astype(np.float64), multiplier * ledger.amounts
        size = float(costs.max(axis=1).sum() + np.abs(pushes).sum()) + ledger.split
        costs[:, ledger.choice] += pushes
        least = costs.min(axis=1, keepdims=True)
        self._scale = _ALL_TILTED / (size or 1.0)
        self._shift = float(least.sum()) - multiplier * (ledger.high if multiplier >= 0 else ledger.low)
        self.costs = ((costs - least) * self._scale).astype(np.int64)
        self.influence = self.costs.max(axis=1)
        self.split = int(ledger.split * self._scale)

    def most_tilted(self, loss: int) -> int:
        """No tree that obeys the rule with at most that loss has a larger tilted cost."""
        return math.floor((loss - self._shift) * self._scale) + _TILT_MARGIN

    def least_loss(self, tilted: int) -> int:
        """No tree that obeys the rule with at least that tilted cost has a smaller loss."""
        return math.ceil((tilted - _TILT_MARGIN) / self._scale + self._shift)

    def for_auto(self, rows: np.ndarray | slice, options: Options) -> tuple[Problem, Options]:
        """The problem of the least tilted cost on some rows. `options.min_leaf_share` is of all rows."""
        ledger = self._ledger
        rewards, weights = -self.costs[rows].astype(np.float64), None
        if options.min_leaf_share:
            weights = np.maximum(ledger.weights[rows], 1) / _ALL_WEIGHT
            rewards /= weights[:, None]
            if len(weights) < ledger.n_rows:  # only a bound is wanted, and rounding must not forbid a leaf
                share = options.min_leaf_share / weights.sum() * (1 - 1e-9)
                options = replace(options, min_leaf_share=min(share, 0.5))
        problem = Problem(ledger.values[rows], rewards, Regret(tuple(range(ledger.n_choices))), weights)
        return problem, replace(options, leaf_cost=float(self.split))

    def least_from_auto(self, bound: float) -> int:
        """`auto` counts the cost of a test once more, as it charges for leaves."""
        return max(0, math.floor(bound * (1 - 2 * PRECISION)) - self.split)
