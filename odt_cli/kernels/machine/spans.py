"""A span is how kernels see a flat numpy array: an address and a length.

It has no reference count, no strides and no negative indices. Whole numbers are read as int64.
With NUMBA_BOUNDSCHECK=1 every access is checked, vector loads and stores too.
"""

import ctypes
import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Span = Any  # a numpy array in Python, a `SpanType` in a kernel
I64 = ir.IntType(64)
CACHE_LINE = 128  # as prefetchers see it
_SPARE = (ctypes.c_char * CACHE_LINE)()
_NO_ITEMS = ctypes.addressof(_SPARE)  # the address of every empty span; numpy's own is slow to get


def address_of(array: Span) -> int:
    if not array.size:
        return _NO_ITEMS
    if array.flags.writeable:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # quick, and refuses a strided array
    if not array.flags.c_contiguous:
        raise TypeError("a span must be contiguous")
    return array.ctypes.data


def allocate(size: int, dtype: Any) -> np.ndarray:
    """Uninitialised, aligned for vectors, and on cache lines that no other thread's span shares.

    Pages cost nothing until they are touched.
    """
    raw = np.empty(size * np.dtype(dtype).itemsize + 2 * CACHE_LINE, dtype=np.uint8)
    return np.ndarray(size, dtype, raw, -address_of(raw) % CACHE_LINE)


def copy_of(array: np.ndarray) -> np.ndarray:
    copy = allocate(len(array), array.dtype)
    copy[:] = array
    return copy


class SpanType(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Span[{dtype}]")

    @property
    def item(self) -> types.Type:
        return types.int64 if isinstance(self.dtype, types.Integer) else self.dtype


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("data", types.CPointer(span.dtype)), ("size", types.int64)])


def pointer_to(context: Any, builder: Any, span: Any, index: Any, count: Any = 1) -> Any:
    """The address of `count` items from `index`."""
    if numba.config.BOUNDSCHECK:
        end = builder.add(index, I64(count) if isinstance(count, int) else count)
        size = builder.extract_value(span, 1)
        outside = builder.or_(builder.icmp_signed("<", index, I64(0)), builder.icmp_signed(">", end, size))
        with cgutils.if_unlikely(builder, outside):
            context.call_conv.return_user_exc(
                builder, IndexError, (f"out of bounds in {builder.function.name}",)
            )
    return builder.gep(builder.extract_value(span, 0), [index], inbounds=True)


def _item_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return pointer_to(
        context, builder, args[0], context.cast(builder, args[1], signature.args[1], types.int64)
    )


@type_callable(operator.getitem)
def _type_get(_: Any) -> Any:
    def typer(span: types.Type, index: types.Type) -> Any:
        if isinstance(span, SpanType):
            if isinstance(index, types.SliceType):
                return None if index.has_step else span
            return span.item

    return typer


@lower_builtin(operator.getitem, SpanType, types.Integer)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    span = signature.args[0]
    pointer = _item_pointer(context, builder, signature, args)
    if isinstance(span.dtype, types.Record):
        return builder.bitcast(pointer, context.get_value_type(span.dtype))
    return context.cast(builder, builder.load(pointer), span.dtype, span.item)


@lower_builtin(operator.getitem, SpanType, types.SliceType)
def _slice(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """`span[start:stop]`. A stop that is left out is the largest int64."""
    bounds, size = context.make_helper(builder, signature.args[1], args[1]), builder.extract_value(args[0], 1)
    stop = builder.select(builder.icmp_signed("<", bounds.stop, size), bounds.stop, size)
    part = builder.insert_value(args[0], pointer_to(context, builder, args[0], bounds.start, 0), 0)
    return builder.insert_value(part, builder.sub(stop, bounds.start), 1)


@type_callable(operator.setitem)
def _type_set(_: Any) -> Any:
    return lambda span, index, value: types.none if isinstance(span, SpanType) else None


@lower_builtin(operator.setitem, SpanType, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _item_pointer(context, builder, signature, args))
    return context.get_dummy_value()


@type_callable(len)
def _type_len(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


@lower_builtin(len, SpanType)
def _len(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@intrinsic
def move(_: Any, target: SpanType, source: SpanType, count: types.Integer) -> Any:
    """Copy the first `count` items; the spans may overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, out_of = (pointer_to(context, builder, span, I64(0), args[2]) for span in args[:2])
        cgutils.raw_memmove(builder, into, out_of, args[2], target.dtype.bitwidth // 8)

    return (types.none(target, source, types.int64), generate) if target == source else None


@intrinsic
def clear(_: Any, target: SpanType, count: types.Integer) -> Any:
    """Zero the first `count` items."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = pointer_to(context, builder, args[0], I64(0), args[1])
        cgutils.memset(builder, start, builder.mul(args[1], I64(target.dtype.bitwidth // 8)), 0)

    return types.none(target, types.int64), generate
