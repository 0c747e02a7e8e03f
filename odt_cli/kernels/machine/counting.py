"""Counting the bits of many vectors of 32-bit words, lane by lane, in the way that suits the processor.

Only AVX-512 can count the bits of a word. Others count those of each byte, and adding up a word's bytes costs as much
again. So the counts stay in their bytes, as a *tally*, until the end:

    total_of(tally(a) + tally(b) + ...) = popcount(a) + popcount(b) + ...        for up to `TALLY_LIMIT` terms
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from odt_cli.kernels.machine.vectors import VectorType, call_llvm, joined, shuffle

_FEATURES = (
    get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
).split(",")
COUNTS_WORDS = "+avx512vpopcntdq" in _FEATURES
LOOKS_UP_COUNTS = "+avx2" in _FEATURES and not COUNTS_WORDS  # it has no popcount for vectors at all
TALLY_LIMIT = 255 // 8  # unless it `COUNTS_WORDS`


def _lanes(width: int, bits: int) -> ir.VectorType:
    return ir.VectorType(ir.IntType(width), bits // width)


@intrinsic
def tally(_: Any, words: VectorType) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counted = builder.bitcast(args[0], _lanes(32 if COUNTS_WORDS else 8, 32 * words.lanes))
        return builder.bitcast(call_llvm(builder, "ctpop", counted.type, counted), args[0].type)

    return words(words), generate


@intrinsic
def total_of(_: Any, tallies: VectorType) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if COUNTS_WORDS:
            return args[0]
        counts = builder.bitcast(args[0], _lanes(8, 32 * tallies.lanes))
        return _add_neighbours(builder, _add_neighbours(builder, counts))

    return tallies(tallies), generate


def _add_neighbours(builder: Any, counts: Any) -> Any:
    """Half as many lanes, twice as wide."""
    width, count = counts.type.element.width, counts.type.count
    if not LOOKS_UP_COUNTS:
        even, odd = (shuffle(builder, counts, range(start, count, 2)) for start in (0, 1))
        wide = _lanes(2 * width, width * count)
        return builder.add(builder.zext(even, wide), builder.zext(odd, wide))
    # AVX2 does it in one step as a multiplication by ones, which LLVM does not find.
    register, name = _lanes(width, 256), "pmadd.ub.sw" if width == 8 else "pmadd.wd"
    kind = ir.FunctionType(_lanes(2 * width, 256), [register, register])
    multiply_add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.avx2.{name}")
    ones = ir.Constant(register, [1] * register.count)
    pieces = (
        shuffle(builder, counts, range(at, at + register.count)) for at in range(0, count, register.count)
    )
    return joined(builder, [builder.call(multiply_add, [piece, ones]) for piece in pieces])
