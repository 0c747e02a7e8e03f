"""Costs for counting errors: a row's kind is its class, and its weight is what it loses and its influence."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.losses.error_count import ErrorCount
from odt_cli.losses.classes import Errors, outvoted
from odt_cli.solvers.costs.base import Costs, LeafTerms
from odt_cli.solvers.costs.units import common_unit

_NARROW = 1 << 28  # totals below this leave room in 32-bit lanes
_FEW_COPIES = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorCosts(Costs):
    @property
    def typical_row(self) -> float:
        return float(self.influence.mean())

    def is_precise(self, cost: int, n_leaves: int) -> bool:
        """Every row weighs at least one unit, so a cost of 0 is exact, unless a leaf's cost was rounded away."""
        return (cost == 0 and not self.terms.cost) or super().is_precise(cost, n_leaves)

    def kernel_loss(self) -> ErrorCount:
        return ErrorCount()

    def sums(self, sets: np.ndarray, n_sets: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        n_classes = self.problem.n_classes
        sums = np.zeros(n_sets * n_classes, np.int64)
        # Not bincount: it would round large whole weights.
        np.add.at(sums, sets * n_classes + self.kinds[rows], self.influence[rows].astype(np.int64))
        return sums.reshape(n_sets, n_classes)

    def losses(self, sums: np.ndarray) -> np.ndarray:
        return outvoted(sums)

    def take(self, rows: np.ndarray) -> Self:
        problem, kinds = self.problem.take(rows), self.kinds[rows]
        return replace(
            self,
            problem=problem,
            values=problem.values,
            kinds=kinds,
            groups=kinds,
            influence=self.influence[rows],
        )


def error_costs(problem: Problem, terms: LeafTerms, ceiling: float = math.inf) -> ErrorCosts | None:
    """None unless every row loses one amount, above zero, for any choice but its best."""
    if terms.min_weight or problem.loss.family != "linear":
        return None
    if isinstance(problem.loss, Errors):
        problem = _with_copies(problem) if terms.min_support == 1 else problem
        return weighted_error_costs(problem, terms, ceiling, problem.targets, problem.weights)
    losses = np.asarray(problem.loss.coordinates(problem.targets)) if problem.n_classes == 2 else None
    if losses is None or (losses[:, 0] == losses[:, 1]).any():
        return None
    weights = np.ones(problem.n_rows) if problem.weights is None else problem.weights
    regrets, offset = np.abs(losses[:, 0] - losses[:, 1]) * weights, float(losses.min(axis=1) @ weights)
    costs = weighted_error_costs(problem, terms, ceiling, losses.argmin(axis=1), regrets)
    return replace(costs, offset=costs.offset + offset)


def weighted_error_costs(
    problem: Problem, terms: LeafTerms, ceiling: float, labels: np.ndarray, weights: np.ndarray | None
) -> ErrorCosts:
    labels, n_classes = np.ascontiguousarray(labels, np.int32), problem.n_classes
    by_class: np.ndarray | None
    if weights is None and not terms.cost:
        unit, is_exact, leaf_cost = 1.0, True, 0
        influence, by_class = np.ones(len(labels), np.int32), np.ones(n_classes, np.int32)
    else:
        # No tree within the ceiling misclassifies a row that is heavier than it, however much heavier.
        weights = np.minimum(np.ones(len(labels)) if weights is None else weights, 2 * ceiling)
        levels = np.zeros(n_classes)
        levels[labels] = weights
        is_by_class, total = np.array_equal(levels[labels], weights), float(weights.sum())
        amounts = np.append(
            levels if is_by_class else weights, min(terms.cost, total)
        )  # a dearer leaf changes nothing
        unit, is_exact = common_unit(amounts, total)
        whole = np.rint(amounts / unit).astype(np.int32 if total / unit < _NARROW else np.int64)
        leaf_cost, whole = int(whole[-1]), np.maximum(whole[:-1], 1)
        influence, by_class = (whole[labels], whole) if is_by_class else (whole, None)
    return ErrorCosts(
        problem=problem,
        terms=terms,
        ceiling=ceiling,
        values=problem.values,
        kinds=labels,
        influence=influence,
        groups=labels,
        group_influence=by_class,
        leaf_cost=leaf_cost,
        unit=unit,
        offset=terms.cost,
        row_rounding=0.0 if is_exact else unit * len(labels),
        leaf_rounding=0.0 if is_exact else unit,
    )


def _with_copies(problem: Problem) -> Problem:
    """Small whole weights become copies of rows, which popcounts can count."""
    weights = problem.weights
    if weights is None or weights.sum() > max(_FEW_COPIES, 4 * problem.n_rows) or (weights % 1).any():
        return problem
    return replace(problem.take(np.repeat(np.arange(problem.n_rows), weights.astype(np.intp))), weights=None)
