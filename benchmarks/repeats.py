"""How often a run is made. It imports nothing of odt, so that peers and other commits follow the same rule."""

from collections.abc import Callable

_SHORT = 0.2  # seconds


def repeated(timed: Callable[[], float]) -> list[float]:
    """Short runs are made up to five times, for odt and its peers alike. The fastest counts."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < _SHORT:
        times.append(timed())
    return times
