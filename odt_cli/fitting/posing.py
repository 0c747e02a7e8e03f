"""From a goal, which speaks of labels, to the loss, the weights and the rule that a search takes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from odt_cli.datasets.labels import find_label, label_position
from odt_cli.datasets.weights import class_weighted
from odt_cli.fitting.goal import FAIRNESS, Goal
from odt_cli.fitting.groups import Groups
from odt_cli.losses import rules
from odt_cli.losses.base import Loss
from odt_cli.losses.classes import Brier, ClassLoss, CostMatrix, Errors, LogLoss
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret
from odt_cli.losses.rules import Rule
from odt_cli.losses.squared import SquaredError
from odt_cli.support.errors import InputError, OptionError
from odt_cli.tables.columns import Column

_CLASS_LOSSES: dict[str | None, type[ClassLoss]] = {
    None: Errors,
    "errors": Errors,
    "brier": Brier,
    "log": LogLoss,
}
_LARGEST_LOSS = 1e300


@dataclass(frozen=True, eq=False)
class Posed:
    loss: Loss
    weights: np.ndarray | None  # may hold zeros, whose rows must be left out
    rule: Rule | None
    groups: Groups | None


def pose(
    goal: Goal,
    targets: np.ndarray,
    choices: tuple[Any, ...],
    row_weights: np.ndarray | None = None,
    sensitive: Column | None = None,
) -> Posed:
    """`targets` are numbers if there are no `choices`, rewards if they form a matrix, and else classes."""
    if sensitive is None and goal.max_gap is not None:
        raise OptionError("fair", "is needed too: it says which two groups the gap lies between")
    if sensitive is not None and goal.max_gap is None:
        raise OptionError("max_gap", "is needed too: it says how far apart the two groups' rates may be")
    loss = _loss(goal, targets, choices, row_weights)
    weights = class_weighted(targets, choices, goal.class_weight, row_weights, goal.absent_classes_ok)
    _check_size(loss, targets, weights)
    groups = None if sensitive is None else Groups.in_column(sensitive)
    rule = _rule(goal, loss, targets, row_weights, groups, sensitive)
    if rule is not None:
        rules.check_rows(rule, loss)
        if weights is not None and not (weights if row_weights is None else weights[row_weights > 0]).all():
            raise OptionError("class_weight", "cannot be 0 under a rule, which counts that class's rows too")
    return Posed(loss, weights, rule, groups)


def rule_on(
    rule: Rule,
    loss: Loss,
    targets: np.ndarray,
    row_weights: np.ndarray | None,
    groups: Groups | None,
    sensitive: Column | None,
) -> Rule:
    """The same rule on other rows. One that is in neither of the two groups does not count."""
    arguments = (loss, rule.choice, rule.limit, targets, row_weights)
    if groups is None or sensitive is None:
        return (rules.min_recall if rule.kind == "recall" else rules.max_share)(*arguments)
    in_first, in_second = sensitive.values == groups.first, sensitive.values == groups.second
    moved = rules.max_gap(*arguments, in_first_group=in_first, fairness=rule.kind, between=rule.between)
    return replace(moved, group=np.where(in_first | in_second, moved.group, 0).astype(np.int8))


def _loss(goal: Goal, targets: np.ndarray, choices: tuple[Any, ...], row_weights: np.ndarray | None) -> Loss:
    if choices and goal.positive is not None:
        label_position(choices, goal.positive, "positive", targets.ndim == 2)
    if targets.ndim == 2:
        for option in goal.given("loss", "class_weight", "costs"):
            raise OptionError(option, "cannot be combined with rewards, which say what each action is worth")
        return Regret(choices)
    if not choices:
        for option in goal.given("class_weight", "costs", "positive", "min_recall", "max_share", "max_gap"):
            raise OptionError(option, "needs classes, and the target is read as numbers; see --categorical")
        if goal.names_a_class_loss:
            raise OptionError("loss", f"{goal.loss} needs classes, and the target is read as numbers")
        return SquaredError()
    if goal.loss == "squared":
        raise OptionError("loss", "squared needs numbers, and the target holds classes")
    if goal.loss == "f1":
        return F1(choices, _positive(goal, targets, choices, row_weights))
    if goal.costs is not None:
        return CostMatrix(choices, _cost_matrix(goal.costs, choices))
    return _CLASS_LOSSES[goal.loss](choices)


def _positive(
    goal: Goal, targets: np.ndarray, choices: tuple[Any, ...], row_weights: np.ndarray | None
) -> int:
    are_actions = targets.ndim == 2
    if goal.positive is not None:
        return label_position(choices, goal.positive, "positive", are_actions)
    if are_actions:
        raise OptionError("positive", "is needed: it names the action whose rates are compared")
    if len(choices) != 2:
        raise OptionError("positive", f"is needed unless there are two classes, and there are {len(choices)}")
    first, second = np.bincount(targets, row_weights, 2)
    return 0 if first < second else 1


def _cost_matrix(costs: Mapping[Any, float], classes: tuple[Any, ...]) -> tuple[tuple[float, ...], ...]:
    matrix = 1 - np.eye(len(classes))
    named: set[tuple[int, int]] = set()
    for pair, cost in costs.items():
        true, predicted = _cut_in_two(pair, classes) if isinstance(pair, str) else pair
        cell = label_position(classes, true, "costs"), label_position(classes, predicted, "costs")
        if cell in named:
            raise OptionError("costs", f"names {true}:{predicted} twice")
        if not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
            raise OptionError("costs", f"must be finite and not negative, and {true}:{predicted} is {cost!r}")
        named.add(cell)
        matrix[cell] = cost
    return tuple(map(tuple, matrix.tolist()))


def _cut_in_two(pair: str, classes: tuple[Any, ...]) -> tuple[str, str]:
    """TRUE:PREDICTED, where the labels may hold colons too."""
    cuts = [(pair[:at], pair[at + 1 :]) for at, mark in enumerate(pair) if mark == ":"]
    if len(cuts) > 1:
        cuts = [cut for cut in cuts if all(find_label(classes, label) is not None for label in cut)]
    if len(cuts) != 1:
        raise OptionError("costs", f"needs two classes as TRUE:PREDICTED, not {pair!r}")
    return cuts[0]


def _rule(
    goal: Goal,
    loss: Loss,
    targets: np.ndarray,
    row_weights: np.ndarray | None,
    groups: Groups | None,
    sensitive: Column | None,
) -> Rule | None:
    for option, make in (("min_recall", rules.min_recall), ("max_share", rules.max_share)):
        for label, limit in (getattr(goal, option) or {}).items():
            choice = label_position(loss.choices, label, option, isinstance(loss, Regret))
            return make(loss, choice, limit, targets, row_weights)
    if groups is None or sensitive is None or goal.max_gap is None:
        return None
    return rules.max_gap(
        loss,
        _positive(goal, targets, loss.choices, row_weights),
        goal.max_gap,
        targets,
        row_weights,
        in_first_group=sensitive.values == groups.first,
        fairness=goal.fairness or FAIRNESS[0],
        between=groups.words,
    )


def _check_size(loss: Loss, targets: np.ndarray, weights: np.ndarray | None) -> None:
    """No tree's loss may overflow."""
    if isinstance(loss, CostMatrix):
        worst, what = max(map(max, loss.costs)), "costs"
    elif isinstance(loss, Regret):
        worst, what = float(targets.max()) - float(targets.min()), "rewards"
    elif isinstance(loss, SquaredError):
        spread = float(targets.max()) - float(targets.min())
        worst, what = spread * spread, "targets"
        if spread and worst < 1 / _LARGEST_LOSS:
            raise InputError("the targets are too close together to be squared; multiply them by a constant")
    else:
        return
    if not worst * (len(targets) if weights is None else float(weights.sum())) < _LARGEST_LOSS:
        raise InputError(f"the {what} are too large to add up; divide them by a constant")
