"""The decorators that make kernels of Python functions.

Kernels take their arguments by position, and have a variant for each choice of types. They may call themselves and
each other. One that is recursive or `separate` must be annotated to return `int`, `float`, `bool` or `None`.
"""

import inspect
import itertools
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock

from odt_cli.kernels.machine import code_cache, linking
from odt_cli.kernels.machine.lowering import Callee
from odt_cli.kernels.machine.purposes import columns_of, part_of
from odt_cli.kernels.machine.translating import Variant
from odt_cli.support import compilations
from odt_cli.support.pauses import uncharged

_NUMBERS = itertools.count()
_loaded: dict[str, linking.Code] = {}


class _Kernel:
    def __init__(self, name: str, variant_for: Callable[[tuple[Any, ...]], Variant]) -> None:
        self.variant_for = cache(variant_for)
        self._numba_type_ = Callee(name, self.variant_for)

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self._numba_type_.name} can only be called from a kernel")


def kernel(function: Callable[..., Any], is_inline: bool = False) -> Any:
    """A function that only other kernels call. Each entry that does has a copy of it."""
    name = function.__name__
    return _Kernel(name, lambda args: Variant(function, args, f"{name}.{next(_NUMBERS)}", is_inline))


def inline(function: Callable[..., Any]) -> Any:
    """A kernel that is always inlined: small ones, and all that take or return vectors."""
    return kernel(function, is_inline=True)


def separate(function: Callable[..., Any]) -> Any:
    """A large kernel that is compiled and stored on its own, for all who call it. Two must not call each other."""
    if function.__closure__:
        raise TypeError(
            f"{function.__name__} is stored by its place in the source, so it cannot be a closure"
        )

    def variant_for(args: tuple[Any, ...]) -> Variant:
        place = Path(inspect.getfile(function)).read_bytes(), function.__code__.co_firstlineno
        symbol = f"{function.__name__}.{code_cache.digest(place, args)}"  # the same in every process
        return Variant(function, args, symbol, is_separate=True)

    return _Kernel(function.__name__, variant_for)


def entry(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that Python calls, with structs and numbers. It is compiled once a machine, off the clock."""
    variant_for = separate(function).variant_for
    ready: dict[tuple[Any, ...], Any] = {}

    @wraps(function)
    def call(*args: Any) -> Any:
        kinds = tuple(getattr(arg, "_numba_type_", type(arg)) for arg in args)
        if kinds not in ready:
            with uncharged.get()(), global_compiler_lock:
                variant = variant_for(tuple(numba.typeof(arg) for arg in args))
                ready[kinds] = linking.caller(variant, _compiled(variant, variant))
        return ready[kinds](*args)

    return call


def _compiled(variant: Variant, entered: Variant) -> linking.Code:
    """Load a separate variant for an entry, after compiling it if no one has."""
    if not _load(variant.symbol):
        part = part_of(entered.function)
        with compilations.under_way(part), code_cache.sole_writer(variant.symbol):
            if not _load(variant.symbol):
                compilations.announce(part, columns_of(entered.args))
                code = linking.machine_code(variant)
                for callee in linking.needs_of(variant):
                    _compiled(callee, entered)
                code_cache.write(variant.symbol, code)
                linking.load(code)
                _loaded[variant.symbol] = code
    return _loaded[variant.symbol]


def _load(symbol: str) -> bool:
    """Whether it is loaded now, with all that it needs."""
    if symbol not in _loaded and (code := code_cache.read(symbol)) and all(map(_load, code.needs)):
        linking.load(code)
        _loaded[symbol] = code
    return symbol in _loaded


class Generic(_Kernel):
    """A kernel with one implementation for each struct class of its first argument."""

    def __init__(self, declaration: Callable[..., Any]) -> None:
        self._bodies: dict[type, _Kernel] = {}
        super().__init__(declaration.__name__, lambda args: self._bodies[args[0].struct].variant_for(args))

    def register(self, *structs: type) -> Callable[[Callable[..., Any]], Any]:
        return self._registrar(kernel, structs)

    def register_inline(self, *structs: type) -> Callable[[Callable[..., Any]], Any]:
        return self._registrar(inline, structs)

    def _registrar(
        self, compiled: Callable[..., Any], structs: tuple[type, ...]
    ) -> Callable[[Callable[..., Any]], Any]:
        def decorate(function: Callable[..., Any]) -> Any:
            body = compiled(function)
            self._bodies.update(dict.fromkeys(structs, body))
            return body

        return decorate
