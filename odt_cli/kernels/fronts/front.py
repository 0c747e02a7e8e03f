"""A front: the subtrees of one node that may still be part of a better tree, ordered by their second sums.

The rest of the tree leaves a subtree a window of sums in which the rule holds. Where the window lies is not yet
known, but its width is. A point is dropped when every such window that holds it also holds a point with no more
loss. For a rule with one side the windows have no lower end, and this is Pareto dominance.
"""

import numpy as np

from odt_cli.kernels.fronts.meter import Meter, must_stop
from odt_cli.kernels.machine.compiling import entry, inline, kernel
from odt_cli.kernels.machine.spans import Span, move
from odt_cli.kernels.machine.structs import Struct

# `origin` says which subtree a point stands for. A merged point has its two parts' origins in `left` and `right`.
POINT = np.dtype([(name, np.int64) for name in ("sum", "loss", "tilted", "origin", "left", "right")])
NO_PART = -1
ONE_SIDED = -1  # as a width
_WORK_A_POINT = 15


class Front(Struct):
    meter: Meter
    points: Span  # by rising sum
    size: int
    has_overflowed: bool  # a point that may be needed found no room
    width: int  # of the rule's window
    split_loss: int  # what a test costs
    split_tilted: int
    # A point outside these limits is part of no tree that is sought.
    low: int
    high: int
    most_loss: int
    most_tilted: int


@entry
def merge_fronts(into: Front, left: Front, right: Front, origin: int) -> None:
    merge(into, left, right, origin)


@kernel
def merge(into: Front, left: Front, right: Front, origin: int) -> None:
    """Add the trees that have a point of `left` and a point of `right` below one test."""
    for position in range(left.size):
        if must_stop(into.meter):
            return
        one = left.points[position]
        loss, tilted = one.loss + into.split_loss, one.tilted + into.split_tilted
        end = _first_from(right, into.high - one.sum + 1)
        at = end - 1
        while at >= 0 and one.sum + right.points[at].sum >= into.low:
            other = right.points[at]
            if loss + other.loss > into.most_loss:
                if into.width == ONE_SIDED:
                    break  # the loss rises as the sum falls
            elif tilted + other.tilted <= into.most_tilted:
                total = one.sum + other.sum
                add(into, total, loss + other.loss, tilted + other.tilted, origin, one.origin, other.origin)
            at -= 1
        into.meter.work += _WORK_A_POINT + end - at


@kernel
def add(front: Front, total: int, loss: int, tilted: int, origin: int, left: int, right: int) -> None:
    """Keep a point unless it is not needed, and drop those that it makes needless. Of equals the first stays."""
    if loss > front.most_loss or tilted > front.most_tilted or not front.low <= total <= front.high:
        return
    points, size = front.points, front.size
    front.meter.work += _WORK_A_POINT
    start = end = _first_from(front, total)  # the new point replaces points[start:end]
    if end < size and points[end].sum == total:
        if points[end].loss <= loss:
            return
        end += 1
    elif (
        start > 0 and points[start - 1].loss <= loss and _closes_gap(front, points[start - 1].sum, end, loss)
    ):
        return
    while end < size and loss <= points[end].loss and _closes_gap(front, total, end + 1, points[end].loss):
        end += 1
    while (
        start > 1
        and total - points[start - 2].sum <= front.width
        and max(points[start - 2].loss, loss) <= points[start - 1].loss
    ):
        start -= 1
    if start == end and size == len(points):
        front.has_overflowed = True
        return
    if end != start + 1:
        move(points[start + 1 :], points[end:], size - end)
        front.meter.work += size - end
    front.size = size + 1 - (end - start)
    point = points[start]
    point.sum, point.loss, point.tilted = total, loss, tilted
    point.origin, point.left, point.right = origin, left, right


@inline
def _closes_gap(front: Front, sum_below: int, above: int, loss: int) -> bool:
    """Whether each window that begins after `sum_below`, and holds a point of that `loss`, holds one as good."""
    if front.width == ONE_SIDED:
        return True
    if above == front.size:
        return False
    return front.points[above].loss <= loss and front.points[above].sum - sum_below <= front.width


@inline
def _first_from(front: Front, total: int) -> int:
    """The position of the first point whose sum is at least `total`."""
    start, end = 0, front.size
    while start < end:
        middle = (start + end) >> 1
        if front.points[middle].sum < total:
            start = middle + 1
        else:
            end = middle
    return start
