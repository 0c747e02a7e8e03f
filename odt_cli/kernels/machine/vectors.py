"""Explicit vectors. LLVM lowers them to AVX-512, AVX2 or NEON from this one source.

Vectors take the usual operators, lane by lane, and a scalar operand stands for itself in every lane.
A comparison gives a mask for `where`. A *tile* is `TILE` vectors side by side, to keep that many sums in registers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from odt_cli.kernels.machine.spans import SpanType, pointer_to

LANES = 16
TILE = 4
Vector = Any
_I32 = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, dtype: types.Type, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector[{lanes} x {dtype}]")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def shuffle(builder: Any, vector: Any, lanes: Any, second: Any = None) -> Any:
    """These lanes of an LLVM vector; those past its end are the second's."""
    lanes = list(lanes)
    return builder.shuffle_vector(
        vector, vector if second is None else second, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes)
    )


def joined(builder: Any, parts: list[Any]) -> Any:
    """LLVM vectors side by side. Their number is a power of two."""
    while len(parts) > 1:
        both = range(2 * parts[0].type.count)
        parts = [shuffle(builder, parts[at], both, parts[at + 1]) for at in range(0, len(parts), 2)]
    return parts[0]


def _as_vector(context: Any, builder: Any, value: Any, given: types.Type, wanted: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    first = builder.insert_element(blank, context.cast(builder, value, given, wanted.dtype), _I32(0))
    return shuffle(builder, first, [0] * wanted.lanes)


def _common(*operands: types.Type) -> VectorType | None:
    vectors = {operand for operand in operands if isinstance(operand, VectorType)}
    return vectors.pop() if len(vectors) == 1 else None


def call_llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    suffix = f"v{args[0].type.count}i{args[0].type.element.width}"
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), args)


def _define(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    """Make the two-operand `function` work on vectors."""

    def typer(left: types.Type, right: types.Type) -> VectorType | None:
        vector = _common(left, right)
        return VectorType(types.boolean, vector.lanes) if vector and gives_mask else vector

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector: Any = _common(*signature.args)
        operands = [
            _as_vector(context, builder, *pair, vector) for pair in zip(args, signature.args, strict=True)
        ]
        return emit(builder, vector.dtype, *operands)

    type_callable(function)(lambda _: typer)
    for operands in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(function, *operands)(lower)


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, lane, left, right: (
        builder.fcmp_ordered if isinstance(lane, types.Float) else builder.icmp_signed
    )(symbol, left, right)


def _arithmetic(on_whole: str, on_real: str = "") -> Callable[..., Any]:
    return lambda builder, lane, *pair: getattr(
        builder, on_real if isinstance(lane, types.Float) else on_whole
    )(*pair)


_INSTRUCTIONS = {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "truediv": ("", "fdiv"),
    "and": ("and_",),
    "or": ("or_",),
    "xor": ("xor",),
    "lshift": ("shl",),
    "rshift": ("lshr",),
}
for _name, _instructions in _INSTRUCTIONS.items():
    for _operator in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _operator), _arithmetic(*_instructions))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _compare(_symbol), gives_mask=True)


def maximum(left: Vector, right: Vector) -> Vector:
    """Lane by lane. Floats must not be NaN."""


def minimum(left: Vector, right: Vector) -> Vector:
    """Lane by lane, for whole numbers."""


def _maximum(builder: Any, lane: types.Type, left: Any, right: Any) -> Any:
    if isinstance(lane, types.Float):
        return builder.select(builder.fcmp_ordered(">", left, right), left, right)
    return call_llvm(builder, "smax", left.type, left, right)


_define(maximum, _maximum)
_define(minimum, lambda builder, _, *pair: call_llvm(builder, "smin", pair[0].type, *pair))


@intrinsic
def where(_: Any, mask: VectorType, yes: types.Type, no: types.Type) -> Any:
    vector: Any = _common(yes, no)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choices = (_as_vector(context, builder, args[at], signature.args[at], vector) for at in (1, 2))
        return builder.select(args[0], *choices)

    return vector(mask, yes, no), generate


def loader(count: int, copies: int = 1) -> Any:
    """An intrinsic that reads `count` items into a vector, side by side that many times."""
    lanes = list(range(count)) * copies

    @intrinsic
    def read(_: Any, span: SpanType, index: types.Integer) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first = pointer_to(context, builder, args[0], args[1], count)
            pointer = builder.bitcast(
                first, ir.VectorType(context.get_value_type(span.dtype), count).as_pointer()
            )
            return shuffle(builder, builder.load(pointer, align=1), lanes)

        return VectorType(span.dtype, len(lanes))(span, types.int64), generate

    return read


load = loader(LANES)
load_two = loader(2 * LANES)
load_tile = loader(TILE * LANES)
load_repeated = loader(LANES, TILE)


@intrinsic
def load_spread(_: Any, span: SpanType, index: types.Integer) -> Any:
    """A tile whose k-th vector is item `index + k` in every lane."""
    vector = VectorType(span.dtype, LANES)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # Scalar loads, which become broadcasts from memory and leave the shuffle units free.
        first = pointer_to(context, builder, args[0], args[1], TILE)
        items = (builder.load(builder.gep(first, [_I32(at)])) for at in range(TILE))
        return joined(builder, [_as_vector(context, builder, item, span.dtype, vector) for item in items])

    return VectorType(span.dtype, TILE * LANES)(span, types.int64), generate


@intrinsic
def store(_: Any, span: SpanType, index: types.Integer, vector: VectorType) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = pointer_to(context, builder, args[0], args[1], vector.lanes)
        builder.store(args[2], builder.bitcast(first, args[2].type.as_pointer()), align=1)

    return (types.none(span, types.int64, vector), generate) if vector.dtype == span.dtype else None


def filler(lanes: int) -> Any:
    @intrinsic
    def fill(_: Any, like: SpanType, value: types.Number) -> Any:
        vector = VectorType(like.dtype, lanes)
        return vector(like, value), lambda context, builder, _, args: _as_vector(
            context, builder, args[1], value, vector
        )

    return fill


full = filler(LANES)  # `full(span, value)`: lanes of the span's type
full_two = filler(2 * LANES)
full_tile = filler(TILE * LANES)


@intrinsic
def lane_numbers(_: Any) -> Any:
    vector = VectorType(types.int32, LANES)
    return vector(), lambda context, *_: ir.Constant(context.get_value_type(vector), list(range(LANES)))


@intrinsic
def convert(_: Any, vector: VectorType, like: SpanType) -> Any:
    """The same whole numbers in lanes of the span's type; a mask gives 0 or 1."""
    result = VectorType(like.dtype, vector.lanes)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted = context.get_value_type(result)
        if wanted.element.width < args[0].type.element.width:
            return builder.trunc(args[0], wanted)
        return (builder.sext if getattr(vector.dtype, "signed", False) else builder.zext)(args[0], wanted)

    return result(vector, like), generate


@intrinsic
def popcount(_: Any, bits: types.Type) -> Any:
    """Of each lane, or of one int64."""
    if isinstance(bits, VectorType):
        return bits(bits), lambda context, builder, _, args: call_llvm(
            builder, "ctpop", args[0].type, args[0]
        )
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def largest(_: Any, vector: VectorType) -> Any:
    """Of all lanes, as an int64 or a float64."""
    result = types.float64 if isinstance(vector.dtype, types.Float) else types.int64

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = args[0]
        while (half := lanes.type.count // 2) > 0:
            halves = (shuffle(builder, lanes, range(start, start + half)) for start in (0, half))
            lanes = _maximum(builder, vector.dtype, *halves)
        return context.cast(builder, builder.extract_element(lanes, _I32(0)), vector.dtype, result)

    return result(vector), generate


@intrinsic(prefer_literal=True)
def part(_: Any, tile: VectorType, number: types.IntegerLiteral) -> Any:
    """One of a tile's vectors."""
    lanes = range(number.literal_value * LANES, (number.literal_value + 1) * LANES)
    return VectorType(tile.dtype, LANES)(tile, number), lambda _, builder, __, args: shuffle(
        builder, args[0], lanes
    )


@intrinsic
def mask_bits(_: Any, mask: VectorType) -> Any:
    """A mask as a number, lane 0 in the lowest bit."""
    return types.int64(mask), lambda context, builder, _, args: builder.zext(
        builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64)
    )


def mask_loader(lanes: int) -> Any:
    """An intrinsic that reads a mask of that many lanes from the bits of a span's items."""
    mask = VectorType(types.boolean, lanes)

    @intrinsic
    def read(_: Any, span: SpanType, index: types.Integer) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first = pointer_to(context, builder, args[0], args[1], lanes // span.dtype.bitwidth)
            bits = builder.load(builder.bitcast(first, ir.IntType(lanes).as_pointer()), align=1)
            return builder.bitcast(bits, context.get_value_type(mask))

        return mask(span, types.int64), generate

    return read


def masker(lanes: int) -> Any:
    """An intrinsic that is the inverse of `mask_bits`."""
    mask = VectorType(types.boolean, lanes)

    @intrinsic
    def as_mask(_: Any, bits: types.Integer) -> Any:
        return mask(types.int64), lambda context, builder, _, args: builder.bitcast(
            builder.trunc(args[0], ir.IntType(lanes)), context.get_value_type(mask)
        )

    return as_mask
