"""How far a grid has come, and how long the rest can take."""

import heapq
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from odt_cli.experiments.grid import Run


@dataclass
class Progress:
    """The runner writes it, and a display may read it from another thread."""

    name: str = ""
    total: int = 0
    reused: int = 0
    slots: int = 1
    left: dict[Run, float | None] = field(default_factory=dict)  # when each started, if it has

    @property
    def done(self) -> int:
        return self.total - len(self.left)

    def seconds_left(self) -> float:
        """If every run goes on to its time limit."""
        now, left = time.monotonic(), self.left.copy().items()
        running = [max(0.0, run.options.timeout - (now - since)) for run, since in left if since is not None]
        waiting = [run.options.timeout for run, since in left if since is None]
        return makespan([*running, *waiting], self.slots)


def makespan(durations: Iterable[float], slots: int) -> float:
    """When the last one ends, if each in turn goes to the slot that is free first."""
    ends: list[float] = []
    for duration in durations:
        heapq.heappush(ends, duration + (heapq.heappop(ends) if len(ends) >= max(slots, 1) else 0.0))
    return max(ends, default=0.0)
