"""The three ways in which a leaf's *gain* follows from its sums, on vectors of leaves. Its loss is base - gain.

| Family | Sums | Gain |
|---|---|---|
| Linear | For each choice but the first, how much less it loses than the first: S_k | max(0, S_1, S_2, ...) |
| Quadratic | The weight W, then the weighted coordinates S_k | (S_1² + S_2² + ...) / W |
| Entropy | The weight W, then that of each class S_k | S_1 log(S_1 / W) + S_2 log(S_2 / W) + ... |

A gain is folded over the sums, so that any number of them stays in registers: `start_gain` takes the first,
`add_to_gain` each of the others, and `end_gain` gives the result. The same code runs on int32 sums in float32, which
is the screen, and on int64 sums in float64.
"""

from typing import Any

from odt_cli.kernels.machine.compiling import Generic
from odt_cli.kernels.machine.reals import as_real, logarithm, rounded
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import Vector, maximum, where

Family = Any
Fold = tuple[Vector, Vector]


class Linear(Struct):
    pass


class Quadratic(Struct):
    gain_unit: float  # of an exact gain, in units of the base
    base_unit: float  # in units of cost
    noise: float  # a loss below this share of its base is rounding, and stands for none


class Entropy(Struct):
    gain_unit: float
    base_unit: float
    noise: float


@Generic
def start_gain(family: Family, first: Vector) -> Fold:
    """The fold after the first sum."""


@Generic
def add_to_gain(family: Family, fold: Fold, further: Vector) -> Fold:
    """The fold after one more."""


@Generic
def end_gain(family: Family, fold: Fold) -> Vector:
    """In floats. An empty leaf gains nothing."""


@Generic
def exact_loss(family: Family, fold: Fold, base: Vector) -> Vector:
    """In whole units of cost, from int64 sums."""


@start_gain.register_inline(Linear)
def _start_linear(family: Linear, first: Vector) -> Fold:
    return first, maximum(first, 0)


@add_to_gain.register_inline(Linear)
def _add_linear(family: Linear, fold: Fold, further: Vector) -> Fold:
    return further, maximum(fold[1], further)


@end_gain.register_inline(Linear)
def _end_linear(family: Linear, fold: Fold) -> Vector:
    return as_real(fold[1])


@exact_loss.register_inline(Linear)
def _exact_linear(family: Linear, fold: Fold, base: Vector) -> Vector:
    return base - fold[1]


@start_gain.register_inline(Quadratic, Entropy)
def _start_with_weight(family: Family, weight: Vector) -> Fold:
    return as_real(maximum(weight, 1)), as_real(weight ^ weight)


@add_to_gain.register_inline(Quadratic)
def _add_square(family: Quadratic, fold: Fold, further: Vector) -> Fold:
    weight, squares = fold
    coordinate = as_real(further)
    return weight, squares + coordinate * coordinate


@end_gain.register_inline(Quadratic)
def _end_quadratic(family: Quadratic, fold: Fold) -> Vector:
    weight, squares = fold
    return squares / weight


@add_to_gain.register_inline(Entropy)
def _add_class(family: Entropy, fold: Fold, further: Vector) -> Fold:
    weight, gain = fold
    return weight, gain + as_real(further) * logarithm(as_real(maximum(further, 1)) / weight)


@end_gain.register_inline(Entropy)
def _end_entropy(family: Entropy, fold: Fold) -> Vector:
    return fold[1]


@exact_loss.register_inline(Quadratic, Entropy)
def _rounded_loss(family: Family, fold: Fold, base: Vector) -> Vector:
    loss = as_real(base) - end_gain(family, fold) * family.gain_unit
    is_real = loss > as_real(maximum(base, 0 - base)) * family.noise
    return rounded(where(is_real, loss * family.base_unit, 0.0))
