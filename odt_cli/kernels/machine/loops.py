"""Loops that are quick to compile. A `range` is a plain counter, where numba's divides to count the steps."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from odt_cli.kernels.machine.spans import I64

_RANGE, _ITERATOR = types.range_state64_type, types.range_iter64_type
_NEXT = types.Pair(types.int64, types.boolean)


def without_unrolling(module: Any) -> Any:
    """For the jump that closes a loop: unroll it only if its length is a constant.

    Hot loops are over vectors already. Unrolling the rest would nearly double the code, and gain nothing.
    """
    option = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
    options = ir.MDValue(module, (), name=str(len(module.metadata)))
    options.operands = options, option  # LLVM asks that it name itself
    return options


def _start(context: Any, builder: Any, steps: Any) -> Any:
    start, stop, step = (_field(context, builder, _RANGE, steps, name) for name in ("start", "stop", "step"))
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, step)):
        context.call_conv.return_user_exc(builder, ValueError, ("range() arg 3 must not be zero",))
    counter = cgutils.alloca_once_value(builder, start)
    iterator = context.get_constant_null(_ITERATOR)
    for name, value in {"iter": counter, "stop": stop, "step": step}.items():
        iterator = context.data_model_manager[_ITERATOR].set(builder, iterator, value, name)
    return iterator


def _next(context: Any, builder: Any, iterator: Any) -> Any:
    """The next number, and whether it is in the range."""
    counter, stop, step = (
        _field(context, builder, _ITERATOR, iterator, name) for name in ("iter", "stop", "step")
    )
    number = builder.load(counter)
    builder.store(builder.add(number, step, flags=["nsw"]), counter)
    downwards = builder.ashr(step, I64(63))  # all ones or none; inverting the bits reverses the order
    is_within = builder.icmp_signed("<", builder.xor(number, downwards), builder.xor(stop, downwards))
    return cgutils.make_anonymous_struct(builder, [number, is_within])


def _field(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    return context.data_model_manager[kind].get(builder, value, name)


# For each of numba's operations, the type of operand that is served here, and how.
LOOP_STEPS = {
    "getiter": (_RANGE, _start),
    "iternext": (_ITERATOR, _next),
    "pair_first": (_NEXT, lambda _, builder, pair: builder.extract_value(pair, 0)),
    "pair_second": (_NEXT, lambda _, builder, pair: builder.extract_value(pair, 1)),
}
