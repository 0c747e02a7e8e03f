"""The decorators that compile kernels, and the cache of compiled code."""

import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import event, types
from numba.extending import models, register_model
from platformdirs import user_cache_path

from odt_cli.kernels.machine.linking import LinkOnly
from odt_cli.support.pauses import uncharged

# Without numba's runtime a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any], **options: bool) -> Any:
    """A function that only other kernels call. A recursive one must not pass itself a literal."""
    dispatcher = numba.njit(**_OPTIONS, no_cpython_wrapper=True, pipeline_class=LinkOnly, **options)(function)
    template_for = dispatcher.get_call_template
    # numba would compile the function again for each literal argument.
    dispatcher.get_call_template = lambda args, kws: template_for([types.unliteral(arg) for arg in args], kws)
    return dispatcher


def inline(function: Callable[..., Any]) -> Any:
    """A kernel that is always inlined: small ones, and all that take or return vectors."""
    return kernel(function, forceinline=True)


def step(function: Callable[..., Any]) -> Any:
    """A part of a recursive kernel that calls it back. It is pasted in, as mutual recursion cannot be cached."""
    return numba.njit(inline="always")(function)


def entry(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that Python calls, with structs and numbers. It is compiled once a machine, off the clock."""
    ready: dict[tuple[Any, ...], Any] = {}

    @wraps(function)
    def call(*args: Any) -> Any:
        kinds = tuple(getattr(arg, "_numba_type_", type(arg)) for arg in args)
        if kinds not in ready:
            with uncharged.get()():
                ready[kinds] = _compiled(function, args)
        return ready[kinds](*args)

    return call


def _compiled(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    folder, signature = _cache_folder(), tuple(numba.typeof(arg) for arg in args)
    with event.install_listener("numba:compile", _ANNOUNCER):
        try:
            return _compiled_in(folder, function, signature)
        except (OSError, RuntimeError, pickle.UnpicklingError, EOFError) as error:
            _warn_of_cache(
                folder, getattr(error, "strerror", None) or "what is there is damaged or out of reach"
            )
        return numba.njit(**_OPTIONS)(function).compile(signature)


@cache
def _warn_of_cache(folder: Path, cause: str) -> None:
    logging.getLogger("odt_cli").warning(
        f"Compiled code cannot be kept in {folder} ({cause}), so every run compiles. "
        "Delete that folder, or set ODT_CACHE to one that you can write to."
    )


def _compiled_in(folder: Path, function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    folder /= _digest(
        function.__qualname__, *signature
    )  # its own, so that different kernels compile side by side
    folder.mkdir(parents=True, exist_ok=True)
    # The lock makes parallel first runs wait for one compilation, then load it.
    with FileLock(folder / "lock"):
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher = numba.njit(**_OPTIONS, cache=True)(function)
        finally:
            numba.config.CACHE_DIR = usual
        return dispatcher.compile(signature)


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _cache_folder() -> Path:
    """Named after all the kernels' text, because numba does not notice that a callee has changed."""
    kernels = Path(__file__).parents[1]
    sources = [*sorted(kernels.rglob("*.py")), kernels.parent / "tree" / "flat.py"]
    settings = f"{numba.__version__} {sys.version} {numba.config.BOUNDSCHECK}"
    digest = hashlib.sha256(settings.encode() + b"".join(path.read_bytes() for path in sources))
    return Path(os.environ.get("ODT_CACHE") or user_cache_path("odt")) / "compiled" / digest.hexdigest()[:16]


class _Announcer(event.Listener):
    announced = False

    def on_start(self, _: event.Event) -> None:
        if not self.announced:
            self.announced = True
            logging.getLogger("odt_cli").warning(
                "Compiling for this machine, once. It is not counted as run time."
            )

    def on_end(self, _: event.Event) -> None:
        pass


_ANNOUNCER = _Announcer()


class Generic:
    """A kernel with one implementation for each struct class of its first argument."""

    def __init__(self, declaration: Callable[..., Any]) -> None:
        self._numba_type_ = _GenericType(f"{declaration.__module__}.{declaration.__name__}")

    def register(self, *structs: type) -> Callable[[Callable[..., Any]], Any]:
        return self._registrar(kernel, structs)

    def register_inline(self, *structs: type) -> Callable[[Callable[..., Any]], Any]:
        return self._registrar(inline, structs)

    def _registrar(
        self, compiled: Callable[..., Any], structs: tuple[type, ...]
    ) -> Callable[[Callable[..., Any]], Any]:
        def decorate(function: Callable[..., Any]) -> Any:
            dispatcher = compiled(function)
            self._numba_type_.implementations.update(dict.fromkeys(structs, dispatcher))
            return dispatcher

        return decorate

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self._numba_type_.name} can only be called from a kernel")


class _GenericType(types.Callable, types.Dummy):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.implementations: dict[type, Any] = {}

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return types.Dispatcher(self.implementations[args[0].struct]).get_call_type(context, args, kws)

    def get_impl_key(self, sig: Any) -> Any:
        return self.implementations[sig.args[0].struct].get_overload(sig)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True


register_model(_GenericType)(models.OpaqueModel)
