"""Single instructions that Python has no spelling for."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from odt_cli.kernels.machine.spans import I64, SpanType, pointer_to

_I128 = ir.IntType(128)


@intrinsic
def lowest_bit(_: Any, bits: types.Integer) -> Any:
    """The position of the lowest set bit."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def folded_product(_: Any, left: types.Integer, right: types.Integer) -> Any:
    """The two halves of the 128-bit product, xor-ed: the mixing step of hashes and random numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.mul(*(builder.zext(arg, _I128) for arg in args))
        folded = builder.trunc(builder.xor(product, builder.lshr(product, _I128(64))), I64)
        # No instruction, but it keeps LLVM from vectorising a loop around a product that has no vector form.
        return builder.asm(ir.FunctionType(I64, [I64]), "", "=r,0", [folded], side_effect=False)

    return types.int64(types.int64, types.int64), generate


@intrinsic
def peek(_: Any, span: SpanType, index: types.Integer) -> Any:
    """Read an int64 that another thread may write; never hoisted out of a loop."""
    return types.int64(span, types.int64), lambda context, builder, _, args: builder.load_atomic(
        pointer_to(context, builder, *args), "monotonic", 8
    )


@intrinsic
def poke(_: Any, span: SpanType, index: types.Integer, value: types.Integer) -> Any:
    """Write an int64 so that a thread that sees it also sees all earlier writes, and no later ones before it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store_atomic(args[2], pointer_to(context, builder, args[0], args[1]), "release", 8)
        builder.fence("release")

    return types.none(span, types.int64, types.int64), generate


@intrinsic
def fence(_: Any) -> Any:
    """Keep earlier reads before later ones."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.fence("acquire")

    return types.none(), generate


@intrinsic
def exchange(_: Any, span: SpanType, index: types.Integer, value: types.Integer) -> Any:
    """Atomically write an int64 and return the old one."""
    return types.int64(span, types.int64, types.int64), lambda context, builder, _, args: builder.atomic_rmw(
        "xchg", pointer_to(context, builder, *args[:2]), args[2], "acq_rel"
    )


@intrinsic
def call_python(_: Any, address: types.Integer, value: types.Integer) -> Any:
    """Call a ctypes callback that takes one int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.call(builder.inttoptr(args[0], ir.FunctionType(ir.VoidType(), [I64]).as_pointer()), args[1:])

    return types.none(types.int64, types.int64), generate


@intrinsic
def prefetch(_: Any, span: SpanType, index: types.Integer) -> Any:
    """Ask for an item to be brought into the processor's cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = builder.bitcast(pointer_to(context, builder, *args), cgutils.voidptr_t)
        size = context.get_abi_sizeof(context.get_data_type(span.dtype))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in (0, size - 1) if size > 8 else (0,):  # a record may lie across two lines
            # The numbers say: for reading, into the nearest cache, as data.
            builder.call(function, [builder.gep(first, [I64(offset)]), *map(cgutils.int32_t, (0, 3, 1))])

    return types.none(span, types.int64), generate
