"""Ctrl-C during the short steps that follow a search."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")


def despite_one_interrupt(step: Callable[[], Value]) -> tuple[Value, bool]:
    """The value of a step without which a finished search would be lost, and whether Ctrl-C came.

    The step is then begun again, so it must have no side effects. A second Ctrl-C is raised.
    """
    try:
        return step(), False
    except KeyboardInterrupt:
        return step(), True
