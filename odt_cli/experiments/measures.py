"""The figures of a run that can be summed up over seeds and folds."""

from collections.abc import Callable
from dataclasses import dataclass

from odt_cli.experiments.table import are_equal

TIMING_NOISE = "within 10% or 10 ms of it"


def alike_in_time(first: float, second: float) -> bool:
    """Whether two timings could be those of one run made twice."""
    return abs(first - second) <= max(0.01, 0.1 * min(first, second))


@dataclass(frozen=True)
class Measure:
    title: str
    highest: bool = False  # is best
    needs_folds: bool = False
    alike: Callable[[float, float], bool] = are_equal


# By their keys in a record.
MEASURES = {
    "test_score": Measure("held-out score", highest=True, needs_folds=True),
    "test_loss": Measure("held-out loss for each row", needs_folds=True),
    "objective": Measure("training objective"),
    "error": Measure("training errors"),
    "lower_bound": Measure("lower bound", highest=True),
    "seconds": Measure("seconds", alike=alike_in_time),
    "leaves": Measure("leaves"),
    "calls": Measure("calls"),
}
