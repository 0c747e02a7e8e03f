"""What each row's loss is multiplied by: its row weight times the weight of its class."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from odt_cli.datasets.labels import find_label, label_position
from odt_cli.support.errors import InputError, OptionError

ClassWeight = str | Mapping[Any, float] | None

_LARGEST_TOTAL = 1e300  # leaves room for the sums that a search makes


def class_weighted(
    labels: np.ndarray,
    classes: Sequence[Any],
    class_weight: ClassWeight,
    row_weights: np.ndarray | None = None,
    absent_classes_ok: bool = False,
) -> np.ndarray | None:
    """`row_weights` times the weight of each row's class, or None if neither is given.

    `labels` are positions in `classes`. "balanced" gives every class the same total weight. A mapping
    may leave classes out, which keep weight 1, and may spell a label as text. Zeros are passed on:
    a `Problem` must not hold such rows.
    """
    weights = row_weights
    with np.errstate(over="ignore", invalid="ignore"):
        if class_weight is not None:
            factors = _factors(labels, classes, class_weight, row_weights, absent_classes_ok)
            weights = factors[labels] if row_weights is None else factors[labels] * row_weights
        if weights is not None and not weights.sum() < _LARGEST_TOTAL:
            raise InputError("the weights are too large to add up")
    if weights is not None and not weights.any():
        raise InputError("every row has weight zero")
    return weights


def _factors(
    labels: np.ndarray,
    classes: Sequence[Any],
    class_weight: ClassWeight,
    row_weights: np.ndarray | None,
    absent_classes_ok: bool,
) -> np.ndarray:
    if isinstance(class_weight, Mapping):
        return _mapped(classes, class_weight, absent_classes_ok)
    if not (isinstance(class_weight, str) and class_weight == "balanced"):
        raise OptionError(
            "class_weight", f"must be 'balanced' or map labels to weights, not {class_weight!r}"
        )
    totals = np.bincount(labels, row_weights, len(classes))
    return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)


def _mapped(classes: Sequence[Any], class_weight: Mapping[Any, float], absent_classes_ok: bool) -> np.ndarray:
    named = {find_label(classes, label) for label in class_weight} - {None}
    # A fold may lack a class. If every class that it has is named, no other name can be a slip for one.
    skips_absent = absent_classes_ok and len(named) == len(classes)
    given: dict[int, float] = {}
    for label, weight in class_weight.items():
        if not isinstance(weight, int | float | np.number) or not 0 <= weight < math.inf:
            raise OptionError("class_weight", f"of {label!r} must be finite and not negative, not {weight!r}")
        if skips_absent and find_label(classes, label) is None:
            continue
        position = label_position(classes, label, "class_weight")
        if position in given:
            raise OptionError("class_weight", f"names the class {classes[position]!r} twice")
        given[position] = float(weight)
    return np.array([given.get(position, 1.0) for position in range(len(classes))])
