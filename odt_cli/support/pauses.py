"""How compilation tells whoever keeps the clock that its time is not to be charged."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

uncharged: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar(
    "uncharged", default=nullcontext
)
