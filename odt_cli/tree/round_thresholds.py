"""The shortest threshold in a gap between two values, and how thresholds are written."""

import math
import re
import sys
from collections.abc import Iterable
from decimal import Context, Decimal, localcontext
from itertools import count

import numpy as np

from odt_cli.tables.columns import DAY, SECOND

_CLOCK_STEPS = (DAY, 3600 * SECOND, 60 * SECOND, *(10**power for power in range(9, -1, -1)))
_EXACT = Context(prec=700)  # digits enough for the sum of the largest float and the smallest
_MOMENT = re.compile(r"(-?\d{1,12}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?", re.ASCII)


def number_between(low: np.generic, high: np.generic, is_whole: bool = False) -> int | float:
    """A threshold t with low <= t < high that has the fewest decimals, and then is round and central.

    It equals `low` only in a column of whole numbers, or where no float lies between the two. Otherwise
    it is clear of both, so that it still parts them after a round trip through float32.
    """
    if not isinstance(low, np.floating):
        return int(_decimal_between(Decimal(int(low.item())), Decimal(int(high.item()))))
    if math.isinf(low) or math.isinf(high):
        return _beside_infinity(float(low), float(high))
    with np.errstate(over="ignore"):
        narrow_low, narrow_high = np.float32(low), np.float32(high)
    lows, highs = [low], [high]
    if -np.inf < narrow_low < narrow_high < np.inf and not is_whole:
        # A threshold above the float32 before `narrow_high` might itself be rounded up to `narrow_high`.
        before_high = np.nextafter(narrow_high, narrow_low)
        lows.append(narrow_low)
        highs.append(before_high if before_high > max(narrow_low, low) else narrow_high)
    # A float32 prints as one number and widens to another: the threshold must suit both.
    start = max(Decimal(text) for end in lows for text in (str(end), repr(float(end))))
    stop = min(Decimal(text) for end in highs for text in (str(end), repr(float(end))))
    threshold = float(_decimal_between(start, stop, may_be_low=is_whole)) if start < stop else float(low)
    return _plain(threshold if float(low) <= threshold < float(high) else float(low))


def moment_between(low: int, high: int, coarsest: int = DAY) -> int:
    """The same for nanoseconds: a whole day if there is one, or else a whole hour, and so on."""
    steps = (Decimal(step) for step in _CLOCK_STEPS if step <= coarsest)
    return int(_first_fit(Decimal(low), Decimal(high), steps, coarsest))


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


def _decimal_between(low: Decimal, high: Decimal, may_be_low: bool = True) -> Decimal:
    widest = _EXACT.subtract(high, low).adjusted() + 1
    return _first_fit(low, high, (Decimal(f"1e{power}") for power in count(widest, -1)), 1, may_be_low)


def _first_fit(
    low: Decimal, high: Decimal, steps: Iterable[Decimal], unit: int, may_be_low: bool = True
) -> Decimal:
    """Steps above `unit` save no characters, so they are taken only in the middle half of the gap."""
    with localcontext(_EXACT):
        middle = (low + high) / 2
        for step in steps:
            nearest = math.ceil(middle / step - Decimal("0.5")) * step
            is_inside = low < nearest < high or (may_be_low and nearest == low)
            if is_inside and (step <= unit or 4 * abs(nearest - middle) <= high - low):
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
