"""Rules that a tree must obey on its training rows: a least recall, a largest share, a largest gap.

All are one thing. The *rate* of a group of rows is the share of its weight to which the tree gives one
choice, a class or an action. A rule limits the rate of one group, or the difference between the rates of two.
Either is a sum over the leaves that give that choice: the *second sum*, beside the loss.

Rates count row weights and never class weights, which only say what a mistake costs.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.classes import CostMatrix, Errors
from odt_cli.losses.policy import Regret
from odt_cli.support.errors import InputError, OptionError

Kind = Literal["recall", "share", "parity", "opportunity"]
FAIRNESS = ("parity", "opportunity")  # the first is the default

_LARGEST_SCALE = 1 << 56
_LARGEST_EXACT_TOTAL = 1 << 53
_SLACK = Fraction(1, 10**12)  # of a rate, where the weights are not whole and their sums are rounded


@dataclass(frozen=True, eq=False)
class SecondSum:
    """A tree obeys the rule when `low <= amounts[rows that get the rule's choice].sum() <= high`."""

    amounts: np.ndarray  # int64, one for each row
    low: int
    high: int


@dataclass(frozen=True, eq=False)
class Rule:
    """Made by `min_recall`, `max_share` or `max_gap`."""

    kind: Kind
    choice: int  # a position in the loss's `choices`
    label: Any  # that choice as the user wrote it
    limit: float
    group: np.ndarray  # int8 for each row: 1 in the first group, -1 in the second, 0 in neither
    weights: np.ndarray | None = None  # row weights, without class weights
    between: str = ""  # the two groups in words, such as "sex F and M"

    @property
    def is_gap(self) -> bool:
        return self.kind in FAIRNESS

    @property
    def measure_name(self) -> str:
        """What `measure` is: "recall of yes"."""
        if self.kind == "recall":
            return f"recall of {self.label}"
        if self.kind == "share":
            return f"share of rows given {self.label}"
        rate = "the rate" if self.kind == "parity" else "the recall"
        return f"gap in {rate} of {self.label} between {self.between or 'the two groups'}"

    @property
    def words(self) -> str:
        """The rule: "recall of yes at least 95%"."""
        relation = "at least" if self.kind == "recall" else "at most"
        return f"{self.measure_name} {relation} {self.limit * 100:.10g}%"

    def take(self, rows: np.ndarray) -> Self:
        """The same rule on some of its rows, which may repeat."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, group=self.group[rows], weights=weights)

    def measure(self, choices: np.ndarray) -> float | None:
        """The recall, share or gap, from 0 to 1, given each row's choice. None if a group has no rows."""
        measure = self._exact_measure(choices)
        return None if measure is None else float(measure)

    def holds(self, choices: np.ndarray) -> bool:
        """Exactly for whole weights, and else to 1e-12. A rule about a group without rows holds."""
        measure = self._exact_measure(choices)
        if measure is None:
            return True
        slack = 0 if self._has_whole_weights() else _SLACK
        if self.kind == "recall":
            return measure >= self._exact_limit() - slack
        return measure <= self._exact_limit() + slack

    def leaf_value(self, loss: Loss, targets: np.ndarray, weights: np.ndarray | None) -> int:
        """The best choice of those with which a tree of one leaf obeys the rule."""
        n_rows, choices = len(targets), range(len(loss.choices))
        may_give, may_withhold = self.holds(np.full(n_rows, self.choice)), self.holds(np.full(n_rows, -1))
        allowed = [choice for choice in choices if (may_give if choice == self.choice else may_withhold)]
        return min(allowed, key=lambda choice: loss.total(np.full(n_rows, choice), targets, weights))

    def second_sum(self) -> SecondSum:
        """The rule in whole numbers, for a search. `holds` does not use it, and so checks it."""
        masks = self._groups()
        totals = [self._weight(mask) for mask in masks]
        amounts = np.zeros(len(self.group), np.int64)
        if not all(totals):
            return SecondSum(amounts, 0, 0)
        weights = np.ones(len(self.group)) if self.weights is None else self.weights
        is_whole = self._has_whole_weights()
        scale = math.lcm(*map(int, totals)) if is_whole else _LARGEST_SCALE
        is_exact = is_whole and scale <= _LARGEST_SCALE
        scale = min(scale, _LARGEST_SCALE)
        for mask, total in zip(masks, totals, strict=True):
            if is_exact:
                amounts[mask] = weights[mask].astype(np.int64) * (scale // int(total))
            else:
                amounts[mask] = np.rint(weights[mask] / float(total) * scale)
        amounts *= self.group
        slack = 0 if is_exact else _SLACK / 2
        if self.kind == "recall":
            return SecondSum(amounts, math.ceil((self._exact_limit() - slack) * scale), int(amounts.sum()))
        high = math.floor((self._exact_limit() + slack) * scale)
        return SecondSum(amounts, -high if self.is_gap else 0, high)

    def _groups(self) -> list[np.ndarray]:
        return [self.group == 1, self.group == -1] if self.is_gap else [self.group == 1]

    def _weight(self, rows: np.ndarray) -> Fraction:
        return Fraction(int(rows.sum()) if self.weights is None else float(self.weights[rows].sum()))

    def _has_whole_weights(self) -> bool:
        """Whole, and small enough that their sums, and the common denominator of the rates, are exact."""
        if self.weights is None:
            return True
        if (self.weights % 1).any() or self.weights.sum() >= _LARGEST_EXACT_TOTAL:
            return False
        return math.lcm(*(int(self._weight(mask)) for mask in self._groups())) <= _LARGEST_SCALE

    def _exact_limit(self) -> Fraction:
        """The limit as it was meant: 0.95 is 19/20, and 1 / 3 is a third."""
        return Fraction(self.limit).limit_denominator(10**9)

    def _exact_measure(self, choices: np.ndarray) -> Fraction | None:
        rates = []
        for mask in self._groups():
            total = self._weight(mask)
            if not total:
                return None
            rates.append(self._weight(mask & (choices == self.choice)) / total)
        return abs(rates[0] - rates[1]) if self.is_gap else rates[0]


def min_recall(
    loss: Loss, choice: int, limit: float, targets: np.ndarray, weights: np.ndarray | None = None
) -> Rule:
    """The tree finds at least that share of the class at `choice`."""
    check_loss("recall", loss)
    group = (targets == choice).astype(np.int8)
    return Rule("recall", choice, loss.choices[choice], _share("min_recall", limit), group, weights)


def max_share(
    loss: Loss, choice: int, limit: float, targets: np.ndarray, weights: np.ndarray | None = None
) -> Rule:
    """The tree gives the class or action at `choice` to at most that share of the rows."""
    check_loss("share", loss)
    group = np.ones(len(targets), np.int8)
    return Rule("share", choice, loss.choices[choice], _share("max_share", limit), group, weights)


def max_gap(
    loss: Loss,
    choice: int,
    limit: float,
    targets: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    in_first_group: np.ndarray,
    fairness: str = FAIRNESS[0],
    between: str = "",
) -> Rule:
    """Two groups get `choice` at rates within `limit`: over all rows, or over those truly of that class."""
    if fairness not in FAIRNESS:
        raise OptionError("fairness", f"must be one of {', '.join(FAIRNESS)}, not {fairness!r}")
    kind: Kind = "parity" if fairness == "parity" else "opportunity"
    check_loss(kind, loss)
    group = np.where(in_first_group, 1, -1).astype(np.int8)
    if kind == "opportunity":
        group[targets != choice] = 0
    return Rule(kind, choice, loss.choices[choice], _share("max_gap", limit), group, weights, between)


def check_loss(kind: Kind, loss: Loss) -> None:
    """Refuse a loss that a rule of this kind cannot be combined with."""
    option = {"recall": "min_recall", "share": "max_share"}.get(kind, "max_gap")
    if not isinstance(loss, Errors | CostMatrix | Regret):
        raise OptionError(
            option,
            f"cannot be combined with the loss {loss.name}: "
            "a rule works with errors, a cost matrix or rewards",
        )
    if isinstance(loss, Regret) and kind in ("recall", "opportunity"):
        complaint = "needs each row's true class, and a policy has only rewards"
        if kind == "recall":
            raise OptionError(option, complaint)
        raise OptionError("fairness", f"by opportunity {complaint}")


def check_rows(rule: Rule, loss: Loss) -> None:
    """Refuse a rule that means nothing on the user's training rows. A fold of them need not pass."""
    if rule.measure(np.zeros(len(rule.group), np.intp)) is None:
        rows = "rows" if rule.kind == "parity" else f"rows of the class {rule.label}"
        where = "one of the groups has" if rule.is_gap else "there are"
        raise InputError(f"the {rule.measure_name} is undefined: {where} no {rows}")
    # With a second choice some single leaf obeys any rule: its rates are all 1 or all 0.
    if len(loss.choices) == 1 and not rule.holds(np.zeros(len(rule.group), np.intp)):
        raise InputError(
            f"no tree can keep the {rule.words}: there is nothing else to give, so the nearest is 100%"
        )


def _share(option: str, limit: Any) -> float:
    if isinstance(limit, bool) or not isinstance(limit, Real) or not 0 <= float(limit) <= 1:
        raise OptionError(option, f"must be a share from 0 to 1, such as 0.05 for 5%, not {limit!r}")
    return float(limit)
