"""Any loss but a plain count of errors: rows carry numbers of their own, which add up.

Each kind of row has them twice. The `exact` ones, in int64, define the cost of a tree. The `coarse` ones serve the
*screen* of the depth-2 solvers, which runs in 32-bit lanes and is rounded so that it never overestimates:

    screened loss = screen_base_unit * SCREEN_BASE - screen_gain_unit * gain(coarse sums) <= exact loss

Only the trees that pass the screen are *confirmed*, by evaluating them exactly.
"""

import math

from odt_cli.kernels.losses.families import Fold, add_to_gain, exact_loss, start_gain
from odt_cli.kernels.losses.interface import add_row, add_rows, loss_of_sums
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.reals import as_real, rounded
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import Vector, full, largest, load, loader, maximum, store, where

# A kind's exact numbers: the base, one for the screen, the family's sums, and last, if it has a minimum, the weight.
BASE, SCREEN_BASE, FIRST_SUM = 0, 1, 2
TOO_LIGHT = 1 << 60  # in place of the loss of a leaf that is short of the minimum weight
_FOUR = 4
_load_four = loader(_FOUR)


class Summed(Struct):
    family: Struct
    is_linear: bool
    n_sums: int  # that the family's gain reads
    exact: Span  # by kind
    exact_width: int
    coarse: Span  # by kind: the family's sums, and then perhaps one for the support
    coarse_width: int
    own_gain: Span  # by kind: at least the gain of its coarse sums alone
    own_gain_unit: float
    support_sum: int  # the coarse sum that the screen holds to a minimum, if there is one
    min_weight: int  # of a leaf, exactly; 0 for no limit
    coarse_min_weight: int
    screen_base_unit: float
    screen_gain_unit: float
    real: Span  # empty; its type is that of the screen's floats


@inline
def side_losses(loss: Summed, one_side: Span, step: int, both_sides: Span) -> tuple[Vector, Vector]:
    """For a vector of tests, the exact loss of a leaf on each side. One side's sum s is at `one_side[s * step]`."""
    here, there = _folds(loss, one_side, step, both_sides)
    base = load(one_side, BASE * step)
    loss_here = exact_loss(loss.family, here, base)
    loss_there = exact_loss(loss.family, there, both_sides[BASE] - base)
    if loss.min_weight:
        last = FIRST_SUM + loss.n_sums
        weight = load(one_side, last * step)
        is_legal = (weight >= loss.min_weight) & (both_sides[last] - weight >= loss.min_weight)
        return where(is_legal, loss_here, TOO_LIGHT), where(is_legal, loss_there, TOO_LIGHT)
    return loss_here, loss_there


@inline
def greedy_impurity(loss: Summed, one_side: Span, step: int, both_sides: Span, losses: Vector) -> Vector:
    """What a greedy tree minimises, given the `losses` of both sides together.

    Most tests change no linear loss at all, so that is smoothed: with R(c) the regret of choice c and T their total,
    a leaf scores T - (sum of R(c)²) / T. For counting errors this orders tests as Gini impurity does.
    """
    if not loss.is_linear:
        return losses
    base = load(one_side, BASE * step)
    here, there = as_real(base), as_real(both_sides[BASE] - base)
    total_here, total_there, squares_here, squares_there = here, there, here * here, there * there
    for at in range(FIRST_SUM, FIRST_SUM + loss.n_sums):
        regret = base - load(one_side, at * step)
        here, there = as_real(regret), as_real(both_sides[BASE] - both_sides[at] - regret)
        total_here, squares_here = total_here + here, squares_here + here * here
        total_there, squares_there = total_there + there, squares_there + there * there
    purity = squares_here / maximum(total_here, 1.0) + squares_there / maximum(total_there, 1.0)
    # Scaled to fill an int64 whatever the unit, so that rounding it makes no ties.
    share = maximum(1.0 - purity / maximum(total_here + total_there, 1.0), 0.0)
    return where(losses < TOO_LIGHT, rounded(share * float(1 << 52)), losses)


@inline
def _folds(loss: Summed, one_side: Span, step: int, both_sides: Span) -> tuple[Fold, Fold]:
    family, lanes = loss.family, load(one_side, FIRST_SUM * step)
    here, there = start_gain(family, lanes), start_gain(family, both_sides[FIRST_SUM] - lanes)
    for at in range(FIRST_SUM + 1, FIRST_SUM + loss.n_sums):
        lanes = load(one_side, at * step)
        here, there = add_to_gain(family, here, lanes), add_to_gain(family, there, both_sides[at] - lanes)
    return here, there


@inline
def coarse_support(loss: Summed, min_support: int) -> int:
    """The least that `support_sum` may be in a leaf; 0 if the screen need not look."""
    if loss.min_weight:
        return loss.coarse_min_weight
    return min_support if min_support > 1 else 0


@inline
def screened_loss(loss: Summed, screen_base: int, gain: float) -> int:
    """A lower bound on the exact loss. That is a whole number, so the bound is rounded up."""
    return max(0, math.ceil(screen_base * loss.screen_base_unit - gain * loss.screen_gain_unit))


@loss_of_sums.register(Summed)
def _loss_of_sums(loss: Summed, sums: Span) -> int:
    fold = start_gain(loss.family, full(sums, sums[FIRST_SUM]))
    for at in range(FIRST_SUM + 1, FIRST_SUM + loss.n_sums):
        fold = add_to_gain(loss.family, fold, full(sums, sums[at]))
    return largest(exact_loss(loss.family, fold, full(sums, sums[BASE])))


@add_row.register_inline(Summed)
def _add_row(loss: Summed, sums: Span, kind: int, influence: int) -> None:
    numbers, at = loss.exact[kind * loss.exact_width :], 0
    while at < loss.exact_width:  # LLVM would vectorise a `for`, which costs more than it saves on so few
        sums[at] += numbers[at]
        at += 1


@add_rows.register_inline(Summed)
def _add_rows(loss: Summed, sums: Span, rows: Span, kinds: Span, influence: Span) -> int:
    """Four sums at a time stay in one register. The last four are read first, as they may overlap the others."""
    exact, width, total, at = loss.exact, loss.exact_width, 0, 0
    if width < _FOUR:
        for place in range(len(rows)):
            add_row(loss, sums, kinds[rows[place]], 0)
            total += influence[rows[place]]
        return total
    last = _load_four(sums, width - _FOUR)
    while at < width:
        first = min(at, width - _FOUR)
        four, total, place = last if first == width - _FOUR else _load_four(sums, first), 0, 0
        while place < len(rows):
            four += _load_four(exact, kinds[rows[place]] * width + first)
            total += influence[rows[place]]
            place += 1
        store(sums, first, four)
        at += _FOUR
    return total
