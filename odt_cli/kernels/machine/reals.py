"""Vectors of floats: from whole numbers, back to them, and their logarithm."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from odt_cli.kernels.machine.vectors import VectorType

# By the width of a float: the bits of its fraction, and the terms of a series that reach its precision.
_FRACTION_BITS = {32: 23, 64: 52}
_TERMS = {32: 5, 64: 11}


@intrinsic
def as_real(_: Any, vector: VectorType) -> Any:
    """int32 lanes as float32, and int64 lanes as float64."""
    result = VectorType(types.float32 if vector.dtype.bitwidth == 32 else types.float64, vector.lanes)
    return result(vector), lambda context, builder, _, args: builder.sitofp(
        args[0], context.get_value_type(result)
    )


@intrinsic
def rounded(_: Any, vector: VectorType) -> Any:
    """Lanes that are not negative, as the nearest int64."""
    result = VectorType(types.int64, vector.lanes)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fptosi(
            builder.fadd(args[0], _constant(args[0].type, 0.5)), context.get_value_type(result)
        )

    return result(vector), generate


@intrinsic
def logarithm(_: Any, vector: VectorType) -> Any:
    """The natural one, of positive lanes, to a few units in the last place. LLVM's own would call libm for each lane.

    With x = m * 2**e and m between 1/sqrt(2) and sqrt(2), log x = e log 2 + 2 (s + s**3 / 3 + ...) for s = (m-1)/(m+1).
    """
    width = vector.dtype.bitwidth
    root_half = int(np.array(math.sqrt(0.5), f"f{width // 8}").view(f"i{width // 8}"))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        real, whole = args[0].type, ir.VectorType(ir.IntType(width), vector.lanes)
        bits, fraction_bits = builder.bitcast(args[0], whole), _constant(whole, _FRACTION_BITS[width])
        exponent = builder.ashr(builder.sub(bits, _constant(whole, root_half)), fraction_bits)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, fraction_bits)), real)
        s = builder.fdiv(
            builder.fsub(mantissa, _constant(real, 1.0)), builder.fadd(mantissa, _constant(real, 1.0))
        )
        square, series = builder.fmul(s, s), _constant(real, 2 / (2 * _TERMS[width] - 1))
        for term in reversed(range(_TERMS[width] - 1)):
            series = builder.fadd(builder.fmul(series, square), _constant(real, 2 / (2 * term + 1)))
        from_exponent = builder.fmul(builder.sitofp(exponent, real), _constant(real, math.log(2)))
        return builder.fadd(from_exponent, builder.fmul(series, s))

    return vector(vector), generate


def _constant(vector: ir.VectorType, value: float) -> ir.Constant:
    return ir.Constant(vector, [value] * vector.count)
