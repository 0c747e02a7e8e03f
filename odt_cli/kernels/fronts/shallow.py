"""The trees of at most two levels on some rows: their least tilted cost, or their front."""

import numpy as np

from odt_cli.kernels.fronts.front import Front, merge
from odt_cli.kernels.fronts.meter import must_stop
from odt_cli.kernels.fronts.stumps import Side, find_front, find_least, is_allowed
from odt_cli.kernels.fronts.sums import (
    AMOUNT,
    INFLUENCE,
    OTHERS,
    ROWS,
    WEIGHT,
    add_up,
    padded_tests,
    renumber,
    select,
)
from odt_cli.kernels.machine.compiling import entry, inline, kernel
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct

# A threshold whose sides have been solved: the influence on its left, and the sides' relaxed least costs.
SOLVED = np.dtype([(name, np.int64) for name in ("test", "influence", "left", "right")])
MOST_SOLVED = 64  # each halves the thresholds that are open below it


class ShallowNode(Struct):
    whole: Side  # its front is the result
    left: Side
    right: Side
    rows: Span
    n_rows: int
    members: Span  # the rows on the smaller side of the test in hand
    n_members: int
    solved: Span
    wants_front: bool  # or else only `whole.least`


@entry
def explore(node: ShallowNode, leaves: int) -> None:
    """For 2 to 4 leaves. If the meter says stop, the front is incomplete and the least cost is not valid."""
    whole, columns = node.whole, node.whole.columns
    renumber(columns, node.rows, node.n_rows)
    for channel in range(len(whole.totals)):
        add_up(columns, channel, node.rows, node.n_rows, whole.sums)
        numbers, total = columns.numbers[channel * columns.n_all_rows :], 0
        for at in range(node.n_rows):
            total += numbers[node.rows[at]]
        whole.totals[channel] = total
    if node.wants_front:
        find_front(whole)
    else:
        find_least(whole)
        whole.front.most_tilted = whole.least - 1
    if leaves == 2:
        return
    for left_leaves in range(leaves - 2, 3):
        node.left.may_split, node.right.may_split = left_leaves == 2, leaves - left_leaves == 2
        for test in range(columns.n_flags):
            if is_allowed(whole, test) and not must_stop(columns.meter):
                _try_root(node, test, 0)
        for column in range(columns.n_ranked):
            _bisect(node, column)


@kernel
def _bisect(node: ShallowNode, column: int) -> None:
    """Try a column's thresholds, but for those that their solved neighbours rule out.

    The stack holds the solved thresholds above those that are still open, the nearest on top.
    """
    columns, stack = node.whole.columns, node.solved
    influence = node.whole.sums[INFLUENCE * columns.stride :]
    below, top = stack[0], 1
    _record(below, columns.own_first_rank[column] - 1, 0, 0, 0)
    _record(stack[top], columns.own_first_rank[column + 1] - 1, node.whole.totals[INFLUENCE], 0, 0)
    while top > 0 and not must_stop(columns.meter):
        above = stack[top]
        first, last = below.test + 1, above.test - 1
        while first <= last and not _is_open(node, first, below, above):
            first += 1
        while first < last and not _is_open(node, last, below, above):
            last -= 1
        if first > last:
            _record(below, above.test, above.influence, above.left, above.right)
            top -= 1
        else:
            middle = (first + last) >> 1
            _try_root(node, middle, column)
            top += 1
            _record(stack[top], middle, influence[middle], node.left.relaxed, node.right.relaxed)


@inline
def _record(solved: np.void, test: int, influence: int, left: int, right: int) -> None:
    solved["test"], solved["influence"], solved["left"], solved["right"] = test, influence, left, right


@inline
def _is_open(node: ShallowNode, test: int, below: np.void, above: np.void) -> bool:
    """The similarity bound: more rows never cost less, and a row adds at most its influence."""
    whole = node.whole
    influence = whole.sums[INFLUENCE * whole.columns.stride + test]
    left = max(below["left"], above["left"] - (above["influence"] - influence))
    right = max(above["right"], below["right"] - (influence - below["influence"]))
    return left + right + whole.front.split_tilted <= whole.front.most_tilted and is_allowed(whole, test)


@kernel
def _try_root(node: ShallowNode, test: int, column: int) -> None:
    whole, left, right, columns = node.whole, node.left, node.right, node.whole.columns
    for channel in range(len(whole.totals)):
        left.totals[channel] = whole.sums[channel * columns.stride + test]
        right.totals[channel] = whole.totals[channel] - left.totals[channel]
    is_left_smaller = left.totals[ROWS] <= right.totals[ROWS]
    node.n_members = select(columns, test, column, is_left_smaller, node.rows, node.n_rows, node.members)
    for channel in range(WEIGHT if whole.has_support else OTHERS, OTHERS + whole.n_others):
        _add_up_sides(node, channel)
    find_least(left)
    find_least(right)
    front = whole.front
    spare = front.most_tilted - front.split_tilted - left.least - right.least
    if spare < 0:
        return
    if not node.wants_front:
        whole.least = left.least + right.least + front.split_tilted
        front.most_tilted = whole.least - 1
        return
    _add_up_sides(node, AMOUNT)
    for channel in range(OTHERS + whole.n_others, len(whole.totals)):
        _add_up_sides(node, channel)
    _find_side_front(left, front, spare)
    _find_side_front(right, front, spare)
    merge(front, left.front, right.front, columns.general_test[test])


@kernel
def _add_up_sides(node: ShallowNode, channel: int) -> None:
    """The smaller side by its rows, and the larger by subtraction."""
    smaller, larger, columns = node.left, node.right, node.whole.columns
    if smaller.totals[ROWS] > larger.totals[ROWS]:
        smaller, larger = larger, smaller
    add_up(columns, channel, node.members, node.n_members, smaller.sums)
    start = channel * columns.stride
    both, one, other = node.whole.sums[start:], smaller.sums[start:], larger.sums[start:]
    for test in range(padded_tests(columns)):
        other[test] = both[test] - one[test]


@inline
def _find_side_front(side: Side, whole: Front, spare: int) -> None:
    side.front.most_tilted, side.front.most_loss = side.least + spare, whole.most_loss - whole.split_loss
    find_front(side)
