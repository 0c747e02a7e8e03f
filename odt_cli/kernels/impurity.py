"""How mixed the two sides of a test are: the greedy criteria. Lower is better."""

import math

import numpy as np

from odt_cli.kernels.machine.compiling import entry, inline
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct

ENTROPY, GINI, LOSS = 0, 1, 2  # entropy orders tests as information gain does
_LARGEST_TABLE = 1 << 22


class Criterion(Struct):
    kind: int
    xlogx: Span  # empty when the weights are too large to tabulate


def new_criterion(total_weight: int) -> Criterion:
    criterion = Criterion(xlogx=np.zeros(total_weight + 1 if total_weight < _LARGEST_TABLE else 0))
    _tabulate(criterion)
    return criterion


@entry
def _tabulate(criterion: Criterion) -> None:
    """x log x in whole numbers, with log x summed from the rounded logarithms of its prime factors.

    Every identity between logarithms then holds exactly, so gains that are equal on paper tie.
    """
    table = criterion.xlogx
    size = len(table)
    scale = 2.0**51 / (size * math.log(size + 2) + 1)
    for prime in range(2, size):
        if table[prime] == 0:
            logarithm = float(int(math.log(prime) * scale))
            power = prime
            while power < size:
                for multiple in range(power, size, power):
                    table[multiple] += logarithm
                power *= prime
    for x in range(size):
        table[x] *= x


@inline
def _xlogx(table: Span, x: int) -> float:
    return table[x] if len(table) else x * math.log(max(x, 1))


@inline
def impurity(criterion: Criterion, one_side: Span, step: int, both_sides: Span) -> float:
    """Class c weighs `one_side[c * step]` on one side and `both_sides[c]` in all. Neither side is empty."""
    here = there = 0
    purity_here = purity_there = 0.0
    table, kind = criterion.xlogx, criterion.kind
    for label in range(len(both_sides)):
        weight = one_side[label * step]
        rest = both_sides[label] - weight
        here += weight
        there += rest
        if kind == ENTROPY:
            purity_here, purity_there = (
                purity_here + _xlogx(table, weight),
                purity_there + _xlogx(table, rest),
            )
        elif kind == GINI:
            purity_here, purity_there = (
                purity_here + float(weight) * weight,
                purity_there + float(rest) * rest,
            )
        else:
            purity_here, purity_there = max(purity_here, weight), max(purity_there, rest)
    if kind == LOSS:
        return -(purity_here + purity_there)
    if kind == GINI:
        return -(purity_here / here + purity_there / there)
    return (_xlogx(table, here) - purity_here) + (_xlogx(table, there) - purity_there)
