"""The shortest threshold in a gap between two values, and how thresholds are written."""

import math
import re
import sys
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from itertools import count

import numpy as np

SECOND = 10**9
DAY = 86_400 * SECOND
_CLOCK_STEPS = (DAY, 3600 * SECOND, 60 * SECOND, *(10**power for power in range(9, -1, -1)))
_MOMENT = re.compile(r"(-?\d{1,12}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?", re.ASCII)


def number_between(low: np.generic, high: np.generic) -> int | float:
    """A threshold t with low <= t < high that has the fewest decimals, and then is round and central."""
    if not isinstance(low, np.floating):
        return int(_decimal_between(Fraction(int(low.item())), Fraction(int(high.item()))))
    if np.isinf(low) or np.isinf(high):
        return _beside_infinity(float(low), float(high))
    # A float32 prints as one number and widens to another: the threshold must suit both.
    start = max(Fraction(str(low)), Fraction(repr(float(low))))
    stop = min(Fraction(str(high)), Fraction(repr(float(high))))
    threshold = float(_decimal_between(start, stop)) if start < stop else float(low)
    return _plain(threshold if float(low) <= threshold < float(high) else float(low))


def moment_between(low: int, high: int, coarsest: int = DAY) -> int:
    """The same for nanoseconds: a whole day if there is one, or else a whole hour, and so on."""
    steps = (Fraction(step) for step in _CLOCK_STEPS if step <= coarsest)
    return int(_first_fit(Fraction(low), Fraction(high), steps, coarsest))


def number_text(threshold: int | float) -> str:
    text = repr(threshold)
    return format(Decimal(text), "f") if 1e-6 <= abs(threshold) < 1 else text


def moment_text(nanoseconds: int) -> str:
    """ISO 8601, for any year."""
    seconds, fraction = divmod(nanoseconds, SECOND)
    return f"{np.datetime64(seconds, 's')}" + f".{fraction:09}".rstrip("0").rstrip(".")


def moment_from(text: str) -> int:
    parts = _MOMENT.fullmatch(text)
    if parts is None:
        raise ValueError(f"{text[:40]!r} is not a date and time")
    seconds = int(np.datetime64(parts[1], "s").astype(np.int64))
    return seconds * SECOND + int((parts[2] or "").ljust(9, "0"))


def _decimal_between(low: Fraction, high: Fraction) -> Fraction:
    gap = high - low
    widest = len(str(gap.numerator)) - len(str(gap.denominator)) + 1
    return _first_fit(low, high, (Fraction(10) ** power for power in count(widest, -1)), 1)


def _first_fit(low: Fraction, high: Fraction, steps: Iterable[Fraction], unit: int) -> Fraction:
    """Steps above `unit` save no characters, so they are taken only in the middle half of the gap."""
    middle = (low + high) / 2
    for step in steps:
        nearest = math.ceil(middle / step - Fraction(1, 2)) * step
        if low <= nearest < high and (step <= unit or abs(nearest - middle) <= (high - low) / 4):
            return nearest
    return low


def _beside_infinity(low: float, high: float) -> int | float:
    if math.isfinite(low):
        return _plain(float(math.ceil(low)))
    if math.isinf(high):
        return 0
    below = min(float(math.ceil(high) - 1), math.nextafter(high, -math.inf))
    return _plain(max(below, -sys.float_info.max))


def _plain(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 1e16 else number
