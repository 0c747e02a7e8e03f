"""numba's typing and lowering as kernels use them: without its runtime, and with each question asked once."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba.core.callconv import create_error_model
from numba.core.compiler import Flags
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's usual rate, collecting is a tenth of compiling


@contextmanager
def translating() -> Iterator[None]:
    cpu_target.target_context.refresh()  # takes in the extensions that have been imported
    flags = Flags()  # for numba's own functions, such as `min`
    flags.nrt, flags.error_model = False, "numpy"
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and _OBJECTS_BETWEEN_COLLECTIONS)  # 0 is never
    try:
        with ConfigStack().enter(flags):
            yield
    finally:
        gc.set_threshold(*usual)


@cache
def target() -> Any:
    """Without the runtime a kernel cannot allocate, and pays for no reference counts. Division is not checked."""
    shared = cpu_target.target_context
    context = shared.subtarget(
        typing_context=_RememberedTyping(shared.typing_context),
        enable_nrt=False,
        error_model=create_error_model("numpy", shared),
    )
    context.get_function = cache(context.get_function)
    return context


class _RememberedTyping:
    """numba tries dozens of templates each time that it meets `a + b`."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._signatures: dict[Any, Any] = {}
        self.resolve_getattr = cache(context.resolve_getattr)
        self._function_type = cache(context.resolve_value_type)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_value_type(self, value: Any) -> Any:
        return (self._function_type if callable(value) else self._context.resolve_value_type)(value)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        key = function, *args, *dict(keywords).items()
        if key not in self._signatures:
            self._signatures[key] = self._context.resolve_function_type(function, args, keywords)
        return self._signatures[key]
