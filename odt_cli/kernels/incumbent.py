"""How a kernel hands its best tree so far to Python while it runs."""

import ctypes
from collections.abc import Callable

import numpy as np

from odt_cli.kernels.branches import tokens_of
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.scalars import call_python, peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct

NO_COST = 1 << 62  # above every cost
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64)


class Incumbent(Struct):
    """One for each thread; they share `cost`, which the listener keeps up to date."""

    cost: Span
    branch: Span
    callback: int


def new_incumbent(
    cost: np.ndarray, branch: np.ndarray, listener: Callable[[int, np.ndarray], None]
) -> Incumbent:
    callback = _CALLBACK(lambda found: listener(found, tokens_of(branch)))
    incumbent = Incumbent(cost=cost, branch=branch, callback=ctypes.c_void_p.from_buffer(callback).value)
    vars(incumbent)["_alive"] = callback
    return incumbent


@inline
def cost_to_beat(incumbent: Incumbent) -> int:
    return peek(incumbent.cost, 0)


@inline
def publish(incumbent: Incumbent, cost: int) -> None:
    """Hand over the tree that has been written to `incumbent.branch`."""
    call_python(incumbent.callback, cost)
