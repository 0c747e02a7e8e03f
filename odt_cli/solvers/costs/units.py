"""Units in which real numbers become whole."""

import math
from fractions import Fraction

import numpy as np

WIDE = 1 << 57  # totals below this leave room in 64-bit lanes
_MOST_FRACTIONS = 256
_SMALLEST_FLOAT = 5e-324


def power_of_two_unit(total: float, most: float) -> float:
    """The smallest power of two of which `total` is fewer than `most`. Dividing by it rounds nothing."""
    if not total:
        return 1.0
    return max(math.ldexp(1.0, math.frexp(total)[1] - math.frexp(most)[1] + 1), _SMALLEST_FLOAT)


def common_unit(amounts: np.ndarray, total: float) -> tuple[float, bool]:
    """A unit for amounts that are not negative, and whether they are all whole numbers of it.

    It is as large as can be if they are simple fractions of each other. Otherwise it rounds each by less than a
    float64 can show of the total.
    """
    positive = amounts[amounts > 0]
    if not len(positive):
        return 1.0, True
    least = float(positive.min())
    if total < WIDE * least:
        if total < WIDE and not (positive % 1).any():
            return float(np.gcd.reduce(positive.astype(np.int64))), True
        denominator = _common_denominator(positive, least)
        if denominator and denominator < WIDE * (least / total):
            return least / denominator, True
    return power_of_two_unit(total, WIDE), False


def _common_denominator(amounts: np.ndarray, least: float) -> int | None:
    if len(np.unique(amounts[: 2 * _MOST_FRACTIONS])) > _MOST_FRACTIONS:
        return None
    distinct, denominator = np.unique(amounts), 1
    if len(distinct) > _MOST_FRACTIONS:
        return None
    for ratio in (distinct / least).tolist():
        fraction = Fraction(ratio).limit_denominator(1 << 20)
        denominator = math.lcm(denominator, fraction.denominator)
        if denominator > WIDE or not math.isclose(fraction, ratio, rel_tol=1e-14):
            return None
    return denominator
