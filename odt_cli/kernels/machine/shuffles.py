"""Vector instructions that move lanes about: a transposition for any processor, and a look-up for those with AVX2."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from odt_cli.kernels.machine.spans import SpanType, pointer_to
from odt_cli.kernels.machine.vectors import LANES, VectorType, joined, shuffle

_HALF = LANES // 2


@intrinsic
def transpose(_: Any, span: SpanType, source: types.Integer, target: types.Integer) -> Any:
    """Write the transpose of one square of `LANES` by `LANES` items over another.

    With 16-bit items, half of a row is 128 bits, within which every processor can interleave two vectors in one
    step. So rows r and r + 8 are paired as they are read, and three rounds of interleaving do the rest.
    """
    interleaved = [
        [
            half + start + lane + other
            for half in (0, _HALF)
            for lane in range(_HALF // 2)
            for other in (0, LANES)
        ]
        for start in (0, _HALF // 2)
    ]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def pieces(start: Any, width: int) -> list[Any]:
            piece = ir.VectorType(context.get_value_type(span.dtype), width).as_pointer()
            first = builder.bitcast(pointer_to(context, builder, args[0], start, LANES * LANES), piece)
            return [builder.gep(first, [cgutils.int32_t(at)]) for at in range(LANES * LANES // width)]

        halves, rows = pieces(args[1], _HALF), pieces(args[2], LANES)
        for side in range(2):
            read = [builder.load(half, align=1) for half in halves[side::2]]
            vectors = [shuffle(builder, read[at], range(LANES), read[at + _HALF]) for at in range(_HALF)]
            for _ in range(3):
                vectors = [
                    shuffle(builder, vectors[at], lanes, vectors[at + _HALF // 2])
                    for at in range(_HALF // 2)
                    for lanes in interleaved
                ]
            for at, vector in enumerate(vectors):
                builder.store(vector, rows[side * _HALF + at], align=1)

    return types.none(span, types.int64, types.int64), generate


@intrinsic
def byte_planes(_: Any, words: VectorType) -> Any:
    """From a vector of 32-bit words, a tile of bytes whose k-th vector has byte k of each word."""
    tile = VectorType(types.int8, 4 * LANES)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        in_bytes = builder.bitcast(args[0], context.get_value_type(tile))
        return shuffle(builder, in_bytes, (4 * lane + byte for byte in range(4) for lane in range(LANES)))

    return tile(words), generate


@intrinsic
def look_up(_: Any, tables: VectorType, places: VectorType) -> Any:
    """Replace each byte of a tile, from 0 to 15, by that byte of a table. It needs AVX2.

    `tables` are two vectors: one for the tile's even vectors, and one for its odd ones.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type] * 2)
        pshufb = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pshuf.b")
        halves = (shuffle(builder, args[1], range(start, start + 2 * LANES)) for start in (0, 2 * LANES))
        return joined(builder, [builder.call(pshufb, [args[0], half]) for half in halves])

    return places(tables, places), generate
