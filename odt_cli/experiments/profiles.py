"""Performance profiles, after Dolan and Moré (2002)."""

import math
from collections.abc import Mapping, Sequence

RESOLUTION = 1e-6  # seconds; records are rounded to it, so anything faster is a tie

Times = Mapping[str, float | None]  # one problem's time for each solver; None without a proof


def ratios(problems: Sequence[Times], solvers: Sequence[str]) -> dict[str, list[float]]:
    """Each solver's time on each problem over the fastest of `solvers`. Infinite where it has no proof."""
    result: dict[str, list[float]] = {solver: [] for solver in solvers}
    for times in problems:
        solved = {name: max(time, RESOLUTION) for name in solvers if (time := times.get(name)) is not None}
        for solver in solvers:
            result[solver].append(solved[solver] / min(solved.values()) if solver in solved else math.inf)
    return result


def share_within(ratios: Sequence[float], factor: float) -> float:
    """The profile's value. Problems that no solver proved stay in the denominator."""
    return sum(math.isfinite(ratio) and ratio <= factor for ratio in ratios) / len(ratios)


def steps(ratios: Sequence[float]) -> list[tuple[float, float]]:
    """The profile at factor 1 and wherever it rises."""
    factors = sorted({1.0, *filter(math.isfinite, ratios)})
    return [(factor, share_within(ratios, factor)) for factor in factors]
