"""Costs for any loss: each kind of row has numbers of its own, which add up. See `kernels/losses/summed.py`."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.losses.interface import Leaves, evaluate_leaves
from odt_cli.kernels.losses.summed import FIRST_SUM, Summed
from odt_cli.solvers.costs.base import Costs, LeafTerms
from odt_cli.solvers.costs.families import FAMILIES, Exact, Family, Linear
from odt_cli.solvers.costs.units import common_unit, power_of_two_unit
from odt_cli.solvers.equal_rows import equal_rows
from odt_cli.support.errors import InputError
from odt_cli.support.memory import require_memory

# For each type of the screen's lanes: its floats, the total that leaves room in it, and the floats' rounding.
_LANES: dict[type, tuple[type, int, float]] = {
    np.int32: (np.float32, 1 << 30, 2.0**-24),
    np.int64: (np.float64, 1 << 61, 2.0**-53),
}
_ORDINARY_ROWS = 0.8  # the share, of rows that are summed one by one, that have the least influence
_ROWS_FOR_GROUPS = 256  # each group takes a word of its own, which does not pay on few rows
_COPIES_WHILE_ROUNDING = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class SummedCosts(Costs):
    loss: Summed  # kernels only read it, so threads share it
    numbers: np.ndarray  # the exact ones, by kind
    are_groups_kinds: bool
    merged_into: np.ndarray | None  # for each row of the problem, the row of the search that stands for it
    rounding_noise: int
    margin: float

    @property
    def noise(self) -> int:
        return self.rounding_noise

    @property
    def screen_margin(self) -> float:
        return self.margin

    @cached_property
    def typical_row(self) -> float:  # type: ignore[override]
        if self.loss.is_linear:
            return float(self.influence.mean())
        # The influence is that of the worst leaf imaginable, and says little.
        return 2 * float(self.losses(self.sums(np.zeros(self.n_rows, np.intp), 1))[0]) / self.problem.n_rows

    def kernel_loss(self) -> Summed:
        return self.loss

    def sums(self, sets: np.ndarray, n_sets: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        kinds, n_kinds = self.kinds[rows], len(self.numbers)
        if self.are_groups_kinds and n_sets * n_kinds < 4 * len(kinds):
            return (
                np.bincount(sets * n_kinds + kinds, minlength=n_sets * n_kinds).reshape(n_sets, -1)
                @ self.numbers
            )
        sums = np.zeros((self.numbers.shape[1], n_sets), np.int64)
        for total, numbers in zip(sums, self.numbers.T, strict=True):
            np.add.at(total, sets, numbers[kinds])
        return np.ascontiguousarray(sums.T)

    def losses(self, sums: np.ndarray) -> np.ndarray:
        leaves = Leaves(sums=np.ascontiguousarray(sums).ravel(), losses=np.empty(len(sums), np.int64))
        evaluate_leaves(self.loss, leaves)
        return leaves.losses

    def are_too_light(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, -1] < self.loss.min_weight if self.loss.min_weight else super().are_too_light(sums)

    def small_leaf_influence(self) -> int:
        by_rows = super().small_leaf_influence()
        if not self.loss.min_weight:
            return by_rows
        steepest = float((self.influence / np.maximum(self.numbers[self.kinds, -1], 1)).max())
        return max(by_rows, min(math.ceil(steepest * self.loss.min_weight), 1 << 58))

    def take(self, rows: np.ndarray) -> Self:
        own, merged_into = rows, None
        if self.merged_into is not None:
            own, merged_into = np.unique(self.merged_into[rows], return_inverse=True)
        return replace(
            self,
            problem=self.problem.take(rows),
            values=self.values[own],
            kinds=self.kinds[own],
            influence=self.influence[own],
            groups=self.groups[own],
            merged_into=merged_into,
        )


def summed_costs(problem: Problem, terms: LeafTerms, ceiling: float = math.inf) -> SummedCosts:
    family_class = FAMILIES[problem.loss.family]
    kinds, examples = _kinds(problem)
    require_memory(8 * _COPIES_WHILE_ROUNDING * len(examples) * (problem.n_classes + 2))
    weights = np.ones(len(examples)) if problem.weights is None else problem.weights[examples]
    with np.errstate(over="ignore", invalid="ignore"):
        coordinates = family_class.simplified(
            problem.loss.coordinates(problem.targets[examples]), weights, ceiling
        )
        totals = coordinates * weights[:, None]
        # Popcounts cost about as much for each kind as adding rows one by one does for each coordinate.
        are_groups_kinds = len(examples) <= 8 + 2 * totals.shape[1]
        values, merged_into = problem.values, None
        if not are_groups_kinds and terms.min_support == 1:
            sets, firsts = equal_rows(values)
            if len(firsts) < len(values):
                totals = np.column_stack([np.bincount(sets, column[kinds]) for column in totals.T])
                weights, kinds = np.bincount(sets, weights[kinds]), np.arange(len(firsts), dtype=np.int32)
                values, merged_into = values[firsts], sets
        family = family_class(totals, weights, np.bincount(kinds).astype(np.float64), ceiling)
        influence = family.influence()
        groups = kinds if are_groups_kinds else _groups_by_influence(influence[kinds])
        group_influence = np.zeros(int(groups.max()) + 1)
        np.maximum.at(group_influence, groups, influence[kinds])
        total_influence = float(group_influence[groups].sum())
    if not total_influence < 1e300:
        raise InputError("the targets or weights are too large: their loss cannot be added up")
    leaf_cost = min(terms.cost, total_influence)  # a dearer leaf would change nothing
    exact = family.exact(total_influence, leaf_cost)
    loss, margin = _kernel_loss(family, exact, terms, np.int32)
    if is_too_loose(margin, ceiling, problem.n_rows):
        loss, margin = _kernel_loss(family, exact, terms, np.int64)
    return SummedCosts(
        problem=problem,
        terms=terms,
        ceiling=ceiling,
        values=values,
        kinds=kinds,
        influence=_whole_influence(influence, exact)[kinds],
        groups=groups,
        group_influence=_whole_influence(group_influence, exact),
        leaf_cost=round(leaf_cost / exact.unit),
        unit=exact.unit,
        offset=terms.cost + _unavoidable_loss(problem, kinds if merged_into is None else merged_into),
        row_rounding=exact.row_rounding,
        leaf_rounding=exact.leaf_rounding if total_influence else 0.0,  # with none, every leaf costs just 0
        loss=loss,
        numbers=loss.exact.reshape(-1, loss.exact_width)[:-1],
        are_groups_kinds=are_groups_kinds,
        merged_into=merged_into,
        rounding_noise=exact.noise,
        margin=margin,
    )


def is_too_loose(margin: float, objective: float, n_rows: int) -> bool:
    """Whether a screen's margin, at several rows' loss, lets so many trees through that 64-bit lanes are faster."""
    return margin > objective * min(0.02, max(3e-4, 5 / n_rows))


def _kinds(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Each row's kind, and one row of each kind. Rows of one kind have the same target and weight."""
    if problem.has_classes and problem.weights is None:
        present = np.bincount(problem.targets) > 0
        kinds = (np.cumsum(present) - 1).astype(np.int32)[problem.targets]
        examples = np.empty(np.count_nonzero(present), np.intp)
        examples[kinds] = np.arange(len(kinds))
        return kinds, examples
    facts = [problem.targets] if problem.weights is None else [problem.targets, problem.weights]
    kinds, examples = equal_rows(np.column_stack(facts))
    return kinds.astype(np.int32), examples


def _unavoidable_loss(problem: Problem, sets: np.ndarray) -> float:
    """The loss that is left if each set of rows has a leaf of its own."""
    loss, n_sets = problem.loss, int(sets.max()) + 1
    if loss.family != "linear" and n_sets == len(sets):
        return 0.0
    values = loss.leaf_values(problem.targets, problem.weights, sets, n_sets)
    return loss.total(values[sets], problem.targets, problem.weights)


def _groups_by_influence(influence: np.ndarray) -> np.ndarray:
    """A group's rows all count as its most influential one, so the few that stand out go apart."""
    if len(influence) < _ROWS_FOR_GROUPS:
        return np.zeros(len(influence), np.int32)
    return (influence > np.sort(influence)[int(_ORDINARY_ROWS * len(influence))]).astype(np.int32)


def _whole_influence(influence: np.ndarray, exact: Exact) -> np.ndarray:
    whole = np.rint(influence / exact.unit).astype(np.int64)
    return np.maximum(whole + 1 if exact.leaf_rounding else whole, 1)


def _kernel_loss(family: Family, exact: Exact, terms: LeafTerms, lanes: type) -> tuple[Summed, float]:
    """With the screen in those lanes; and by how much the screen can underestimate an objective."""
    real, most, epsilon = _LANES[lanes]
    coarse = family.coarse(exact.sums, most, epsilon)
    bases = family.own_gains(exact.sums)
    margins = coarse.margins + np.abs(bases) * 2.0**-49
    screen_bases = (bases - margins) * exact.gain_cost
    screen_base_unit = power_of_two_unit(float(family.counts @ np.abs(screen_bases)), 1 << 60)
    numbers = [exact.base, np.floor(screen_bases / screen_base_unit).astype(np.int64), *exact.sums.T]
    assert len(numbers) == FIRST_SUM + exact.sums.shape[1]
    screened, support_sum, min_weight, coarse_min_weight = list(coarse.sums.T), 0, 0, 0
    if terms.min_weight:
        total = float(family.counts @ family.weights)
        unit = common_unit(family.weights, total)[0]
        numbers.append(np.rint(family.weights / unit).astype(np.int64))
        shift = max(0, math.ceil(math.log2(total / unit / most)))
        min_weight = max(1, math.ceil(terms.min_weight / unit))
        support_sum, coarse_min_weight = len(screened), min_weight >> shift
        screened.append(-(-numbers[-1] >> shift))
    elif terms.min_support > 1 and not (screened[0] == 1).all():  # or the first sum counts the rows already
        support_sum = len(screened)
        screened.append(np.ones(len(bases), np.int64))
    own_gains = family.own_gains(coarse.sums)
    own_gain_unit = power_of_two_unit(float(family.counts @ np.abs(own_gains)), most)
    loss = Summed(
        family=exact.struct,
        is_linear=isinstance(family, Linear),
        n_sums=exact.sums.shape[1],
        exact=_by_kind(numbers, np.int64),
        exact_width=len(numbers),
        coarse=_by_kind(screened, lanes),
        coarse_width=len(screened),
        own_gain=np.ceil(own_gains / own_gain_unit).astype(lanes),
        own_gain_unit=own_gain_unit,
        support_sum=support_sum,
        min_weight=min_weight,
        coarse_min_weight=coarse_min_weight,
        screen_base_unit=screen_base_unit,
        screen_gain_unit=coarse.gain_scale * exact.gain_cost,
        real=np.empty(0, real),
    )
    rounding_up = (
        coarse.gain_scale * family.counts.sum() if isinstance(family, Linear) and coarse.gain_scale > 1 else 0
    )
    return loss, float(family.counts @ margins + rounding_up) * exact.gain_cost * exact.unit


def _by_kind(columns: list[np.ndarray], dtype: type) -> np.ndarray:
    """With a kind of zeros at the end, since kernels read one number past a kind's own."""
    table: np.ndarray = np.zeros((len(columns[0]) + 1, len(columns)), dtype)
    for at, column in enumerate(columns):
        table[:-1, at] = column
    return table.ravel()
