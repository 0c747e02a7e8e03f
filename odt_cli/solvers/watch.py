"""The meeting point of a running search and the thread that times it."""

import math
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from odt_cli.support.clock import Clock
from odt_cli.tree.flat import Tree


class Stopped(Exception):
    """Raised by a search that is told to stop before it has a tree."""


@dataclass(frozen=True)
class Found:
    seconds: float
    objective: float
    build: Callable[[], Tree]
    needs_search: bool  # `build` uses the search's own memory, so it must wait until the search has returned
    n_leaves: int | None  # if it is known before the tree is built


class Watch:
    """One search's seconds on the clock, its stop flag, the best trees so far and the lower bound."""

    def __init__(
        self, timeout: float, checkpoints: tuple[float, ...] = (), clock: Clock | None = None
    ) -> None:
        self.timeout = timeout
        self.stop_flag = np.zeros(1, dtype=np.int64)  # an array, so that compiled code can poll it
        self.lower_bound = 0.0
        self.best: Found | None = None
        self.best_at: dict[float, Found | None] = dict.fromkeys(checkpoints)
        self.trace: list[tuple[float, float]] = []
        self._lock = threading.Lock()
        self._clock = clock or Clock()
        self._started = self._clock.elapsed()

    @property
    def objective(self) -> float:
        return math.inf if self.best is None else self.best.objective

    @property
    def stopped(self) -> bool:
        return bool(self.stop_flag[0])

    @property
    def is_paused(self) -> bool:
        return self._clock.is_paused

    def stop(self) -> None:
        self.stop_flag[0] = 1

    def elapsed(self) -> float:
        return self._clock.elapsed() - self._started

    def remaining(self) -> float:
        return max(0.0, self.timeout - self.elapsed())

    def paused(self) -> AbstractContextManager[None]:
        """Time that is not charged: compiling and importing."""
        return self._clock.paused()

    def offer(
        self,
        objective: float,
        build: Callable[[], Tree],
        needs_search: bool = False,
        n_leaves: int | None = None,
    ) -> None:
        """Keep a tree unless a better one is held. `build` gives it, labelled, if it is ever needed."""
        found = Found(self.elapsed(), objective, build, needs_search, n_leaves)
        with self._lock:
            if objective > self.objective:
                return
            if objective < self.objective:
                self.trace.append((found.seconds, objective))
            self.best = found
            for moment in self.best_at:
                if found.seconds <= moment:
                    self.best_at[moment] = found

    def raise_bound(self, bound: float) -> None:
        self.lower_bound = max(self.lower_bound, bound)
