"""What each row costs when it is misclassified, from class weights and row weights."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.support.errors import InputError

ClassWeight = str | Mapping[Any, float] | None


def row_weights(
    labels: np.ndarray, classes: Sequence[Any], class_weight: ClassWeight, weights: np.ndarray | None = None
) -> np.ndarray | None:
    """`weights` times the weight of each row's class, or None if neither is given.

    `labels` are positions in `classes`. "balanced" gives every class the same total weight. A mapping
    may leave classes out, which keep weight 1, and may spell a label as text. Zeros are passed on:
    a `Problem` must not hold such rows.
    """
    if class_weight is None:
        return weights
    if isinstance(class_weight, Mapping):
        factors = _mapped(classes, class_weight)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(labels, weights, len(classes))
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)
    else:
        raise InputError(f"class-weight must be 'balanced' or map labels to weights, not {class_weight!r}")
    with np.errstate(over="ignore"):
        result = factors[labels] if weights is None else factors[labels] * weights
        if not 0 < result.sum() < math.inf:
            raise InputError("the weights must add up to a finite number above zero")
    return result


def weighted(problem: Problem, class_weight: ClassWeight) -> Problem:
    """The problem under these class weights, less any rows that they make weightless."""
    weights = row_weights(problem.targets, problem.classes, class_weight, problem.weights)
    problem = replace(problem, weights=weights)
    return problem if weights is None or weights.all() else problem.take(np.flatnonzero(weights))


def _mapped(classes: Sequence[Any], class_weight: Mapping[Any, float]) -> np.ndarray:
    given: dict[int, float] = {}
    for label, weight in class_weight.items():
        position = _position(classes, label)
        if position in given:
            raise InputError(f"class-weight names the class {classes[position]!r} twice")
        if not isinstance(weight, int | float | np.number) or not 0 <= weight < math.inf:
            raise InputError(f"the weight of class {label!r} must be finite and not negative, not {weight!r}")
        given[position] = float(weight)
    return np.array([given.get(position, 1.0) for position in range(len(classes))])


def _position(classes: Sequence[Any], label: Any) -> int:
    """The class that `label` is or, failing that, spells: "1" and "+1.0" for 1, "YES" for "yes"."""
    for key in (lambda value: value, _spelling):
        found = [position for position, known in enumerate(classes) if key(known) == key(label)]
        if len(found) == 1:
            return found[0]
    shown = ", ".join(map(str, classes[:10])) + (", ..." if len(classes) > 10 else "")
    raise InputError(f"class-weight names {label!r}, which is not a class; the classes are {shown}")


def _spelling(label: Any) -> float | str:
    try:
        return float(label)
    except (TypeError, ValueError):
        return str(label).strip().casefold()
