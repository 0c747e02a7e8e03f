"""The objective over time: the gap to the best, its integral, and a short trace that leaves that exact."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

Trace = Sequence[Sequence[float]]  # (seconds, objective) at each improvement

MAX_POINTS = 64


def clipped(trace: Trace, limit: float) -> list[list[float]]:
    """The tree that a stop hands over arrives just after the limit. It counts as found at the limit."""
    return [[min(seconds, limit), objective] for seconds, objective in trace]


def held_at(trace: Trace, moment: float) -> float | None:
    """The objective of the last tree found by then."""
    return next((objective for seconds, objective in reversed(trace) if seconds <= moment), None)


def _area(trace: Trace, height: Callable[[float], float]) -> float:
    """An integral between the first point and the last."""
    return math.fsum((end - start) * height(objective) for (start, objective), (end, _) in pairwise(trace))


def reciprocal_area(trace: Trace) -> float:
    return _area(trace, lambda objective: 1 / objective)


def log_area(trace: Trace, unit: float = 1.0) -> float:
    return _area(trace, lambda objective: math.log1p(objective / unit))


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


@dataclass(frozen=True)
class Gap:
    """ln((errors + 1) / (best + 1)) / ln((rows + 1) / (best + 1)): 0 at the best, and 1 with every row wrong.

    Like Berthold's primal gap, 1 - best / errors, it goes by the ratio to the best. That one is 1 for any
    number of errors when the best is 0.
    """

    best: float
    rows: int
    unit: float = 1.0  # what counts as one error, where the objective is not a number of errors

    def __call__(self, objective: float | None) -> float:
        """None is for the time before the first tree."""
        return 1.0 if objective is None else (self._log(objective) - self._log(self.best)) / self._range

    def integral(self, trace: Trace, area: float, limit: float) -> float:
        """From 0 to `limit`. `area` is the `log_area` of the whole trace, of which only the ends are needed."""
        (first, _), (settled, objective) = trace[0], trace[-1]
        between = (area - (settled - first) * self._log(self.best)) / self._range
        return first + between + (limit - settled) * self(objective)

    def _log(self, objective: float) -> float:
        return math.log1p(objective / self.unit)

    @property
    def _range(self) -> float:
        # Where the best is about as bad as can be, a doubling counts as the whole gap.
        return max(math.log1p(self.rows) - self._log(self.best), math.log(2))
