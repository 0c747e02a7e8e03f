"""The one clock. Every step of a run, and any number of searches, can be charged to it."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    """Seconds since it was made, less its pauses, against a limit."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit = limit
        self.was_interrupted = False  # by Ctrl-C, after which no time remains
        self._lock = threading.Lock()
        self._started = time.perf_counter()
        self._pauses = 0
        self._paused_at = 0.0

    @property
    def is_paused(self) -> bool:
        return self._pauses > 0

    def elapsed(self) -> float:
        with self._lock:
            return (self._paused_at if self._pauses else time.perf_counter()) - self._started

    def remaining(self) -> float:
        return 0.0 if self.was_interrupted else max(0.0, self.limit - self.elapsed())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Time that is not charged: compiling and importing. Pauses may overlap, on any threads."""
        with self._lock:
            if not self._pauses:
                self._paused_at = time.perf_counter()
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                if not self._pauses:
                    self._started += time.perf_counter() - self._paused_at
