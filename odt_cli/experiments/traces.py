"""Error over time: the primal integral, and a short trace that leaves it exact."""

import math
from collections.abc import Sequence
from itertools import pairwise

Trace = Sequence[Sequence[float]]  # (seconds, error) at each improvement

MAX_POINTS = 64


def clipped(trace: Trace, limit: float) -> list[list[float]]:
    """The tree that a stop hands over arrives just after the limit. It counts as found at the limit."""
    return [[min(seconds, limit), error] for seconds, error in trace]


def reciprocal_area(trace: Trace) -> float:
    """The integral of 1 / error between the first point and the last."""
    return math.fsum((end - start) / error for (start, error), (end, _) in pairwise(trace))


def thinned(trace: Trace, moments: Sequence[float] = ()) -> list[Sequence[float]]:
    """Some `MAX_POINTS` points, spread evenly in the logarithm of time.

    The first and the last are kept, and so is the one in force at each of the `moments`.
    """
    if len(trace) <= MAX_POINTS:
        return list(trace)
    first, last = (max(trace[end][0], 1e-6) for end in (0, -1))
    marks = [first * (last / first) ** (step / (MAX_POINTS - 1)) for step in range(1, MAX_POINTS - 1)]
    kept = {0, len(trace) - 1}
    for mark in [*marks, *moments]:
        kept.add(max(0, sum(seconds <= mark for seconds, _ in trace) - 1))
    return [trace[position] for position in sorted(kept)]


def gap(error: float, best: float) -> float:
    """The primal gap: 0 at the best known error, and never above 1."""
    return (error - best) / error if error else 0.0


def primal_integral(trace: Trace, area: float, best: float, limit: float) -> float:
    """The integral of the gap from 0 to `limit`; before the first tree the gap is 1.

    The gap is 1 - best / error, so only the last point and the whole trace's `reciprocal_area` matter.
    """
    settled, error = trace[-1]
    return settled - best * area + (limit - settled) * gap(error, best)
