"""The trees of at most one test on some rows: their least tilted cost, and their front."""

from odt_cli.kernels.fronts.front import NO_PART, Front, add
from odt_cli.kernels.fronts.sums import (
    AMOUNT,
    GIVEN_LOSS,
    GIVEN_TILTED,
    OTHERS,
    ROWS,
    WEIGHT,
    Columns,
    padded_tests,
)
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import lowest_bit
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import LANES, Vector, full, largest, load, mask_bits, minimum, where

# A leaf's origin is 1 if it gives the rule's choice, and else 0.
# A stump's is LABELLINGS * (test + 1), plus 1 if its left leaf gives the choice, or 2 if its right one does.
LABELLINGS = 4
_LEFT_GIVES, _RIGHT_GIVES = 1, 2


class Side(Struct):
    """A node, or one side of a test on it."""

    columns: Columns
    sums: Span  # channels x tests, over the rows on the left of each test
    totals: Span  # by channel
    front: Front
    n_others: int  # choices but the rule's
    has_support: bool
    least_rows: int  # in a leaf
    least_weight: int
    may_split: bool
    least: int  # the least tilted cost
    relaxed: int  # the same, were any leaf large enough


@kernel
def find_least(side: Side) -> None:
    leaf = 0
    for channel in range(OTHERS, OTHERS + side.n_others):
        leaf = min(leaf, side.totals[channel])
    least = relaxed = full(side.sums, leaf)
    if side.may_split:
        for block in range(0, padded_tests(side.columns), LANES):
            costs = _stump_costs(side, block)
            relaxed = minimum(relaxed, costs)
            if side.has_support:
                least = minimum(least, where(_are_allowed(side, block), costs, leaf))
    side.relaxed = side.totals[GIVEN_TILTED] - largest(0 - relaxed)
    side.least = side.totals[GIVEN_TILTED] - largest(0 - least) if side.has_support else side.relaxed


@kernel
def find_front(side: Side) -> None:
    """Fill `side.front`, whose limits are set."""
    front, totals, n_others = side.front, side.totals, side.n_others
    front.size = 0
    tilted, loss = totals[OTHERS], totals[OTHERS + n_others]
    for channel in range(OTHERS + 1, OTHERS + n_others):
        tilted, loss = min(tilted, totals[channel]), min(loss, totals[channel + n_others])
    add(front, 0, totals[GIVEN_LOSS] + loss, totals[GIVEN_TILTED] + tilted, 0, NO_PART, NO_PART)
    add(front, totals[AMOUNT], totals[GIVEN_LOSS], totals[GIVEN_TILTED], 1, NO_PART, NO_PART)
    if not side.may_split:
        return
    for block in range(0, padded_tests(side.columns), LANES):
        wanted = mask_bits(_stump_costs(side, block) <= front.most_tilted - totals[GIVEN_TILTED])
        if side.has_support:
            wanted &= mask_bits(_are_allowed(side, block))
        while wanted:
            test = block + lowest_bit(wanted)
            if test < side.columns.n_flags or side.columns.own_first_rank[0] <= test < side.columns.n_tests:
                _add_stumps(side, test)
            wanted &= wanted - 1


@inline
def is_allowed(side: Side, test: int) -> bool:
    """Whether both sides of the test are large enough for a leaf."""
    stride = side.columns.stride
    rows, weight = side.sums[ROWS * stride + test], side.sums[WEIGHT * stride + test]
    return (
        min(rows, side.totals[ROWS] - rows) >= side.least_rows
        and min(weight, side.totals[WEIGHT] - weight) >= side.least_weight
    )


@inline
def _are_allowed(side: Side, block: int) -> Vector:
    stride = side.columns.stride
    rows, weight = load(side.sums, ROWS * stride + block), load(side.sums, WEIGHT * stride + block)
    return (minimum(rows, side.totals[ROWS] - rows) >= side.least_rows) & (
        minimum(weight, side.totals[WEIGHT] - weight) >= side.least_weight
    )


@inline
def _stump_costs(side: Side, block: int) -> Vector:
    """The tilted costs of a vector of stumps with their best labels, less that of giving all rows the choice."""
    left = right = full(side.sums, 0)
    for channel in range(OTHERS, OTHERS + side.n_others):
        on_left = load(side.sums, channel * side.columns.stride + block)
        left, right = minimum(left, on_left), minimum(right, side.totals[channel] - on_left)
    return left + right + side.front.split_tilted


@inline
def _withholding(side: Side, first_channel: int, test: int) -> tuple[int, int]:
    """What the best of the other choices adds on the left of a test, and on its right."""
    left = right = 1 << 62
    for channel in range(first_channel, first_channel + side.n_others):
        on_left = side.sums[channel * side.columns.stride + test]
        left, right = min(left, on_left), min(right, side.totals[channel] - on_left)
    return left, right


@inline
def _add_stumps(side: Side, test: int) -> None:
    """Each labelling of the test but that in which both leaves give the choice, which is a leaf."""
    front, totals = side.front, side.totals
    left_tilted, right_tilted = _withholding(side, OTHERS, test)
    left_loss, right_loss = _withholding(side, OTHERS + side.n_others, test)
    left_amount = side.sums[AMOUNT * side.columns.stride + test]
    for labelling in range(_LEFT_GIVES + _RIGHT_GIVES):
        total, loss, tilted = 0, totals[GIVEN_LOSS], totals[GIVEN_TILTED]
        if labelling == _LEFT_GIVES:
            total = left_amount
        else:
            loss, tilted = loss + left_loss, tilted + left_tilted
        if labelling == _RIGHT_GIVES:
            total = totals[AMOUNT] - left_amount
        else:
            loss, tilted = loss + right_loss, tilted + right_tilted
        origin = LABELLINGS * (side.columns.general_test[test] + 1) + labelling
        add(front, total, loss + front.split_loss, tilted + front.split_tilted, origin, NO_PART, NO_PART)
