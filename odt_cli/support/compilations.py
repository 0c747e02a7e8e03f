"""Telling the user what is being compiled: a notice for each part, and a line of progress for whoever shows one."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

minimised: ContextVar[str] = ContextVar("minimised", default="")  # by the search that is running
announced: list[str] = []
_under_way: list[tuple[str, float]] = []  # each part with its start; one may need another


def announce(part: str, columns: str) -> None:
    """Such as "Compiling the exact search, to minimise squared error on numeric columns." """
    notice = f"Compiling {part}"
    if loss := minimised.get():
        notice += f", to minimise {loss}"
    if columns:
        notice += f" on {columns}"
    if notice not in announced:
        aside = (
            "" if announced else " Each part is compiled once on a machine, which is not counted as run time."
        )
        logging.getLogger("odt_cli").warning(f"{notice}.{aside}")
    announced.append(notice)


@contextmanager
def under_way(part: str) -> Iterator[None]:
    _under_way.append((part, time.monotonic()))
    try:
        yield
    finally:
        _under_way.pop()


def progress() -> str:
    """Empty unless this process is compiling, or waiting for another that is. Any thread may ask."""
    for part, started in _under_way[:1]:
        return f"compiling {part}, {time.monotonic() - started:.1f} s"
    return ""
