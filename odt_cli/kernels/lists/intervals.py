"""Ranges of a feature's thresholds, and how their solved neighbours rule them out (as in ConTree).

For thresholds s < t of one feature, with m the influence of the rows between them:

    left(t) >= left(s)          right(s) >= right(t)          (without a minimum support)
    left(s) >= left(t) - m      right(t) >= right(s) - m
"""

from typing import Any

from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.lists.interface import keep_heavy_enough
from odt_cli.kernels.lists.list_node import (
    PIECES,
    ListNode,
    ends_group,
    influence_of,
)
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import exchange
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.node import (
    PRIVATE,
)

Interval = Any  # a record of the type `INTERVAL`
Pair = tuple[int, int]  # by side
UNCLAIMED = -1  # in `before_low`: a piece of a feature that has not been started
_CUT_OVER_FIRST_MARGIN = 8  # with no probe yet, a candidate is guessed to miss the cut by an eighth


@kernel
def open_intervals(node: ListNode, undivided: int, share: int) -> None:
    """Start with one interval for each feature, or for each piece of one if threads share them."""
    pieces, least = (1 if share == PRIVATE else node.n_pieces), node.rules.min_support
    known = undivided if node.rules.similarity else 0
    node.share, node.n_intervals, node.has_probe = share, 0, False
    node.n_probed = node.cut = 0
    for feature in range(len(node.start) - 2, -1, -1):
        low = node.start[feature] + least - 1
        size = min(node.start[feature + 1], node.start[feature] + node.n_rows - least) - low
        for piece in range(pieces if size > 0 else 0):
            interval = node.intervals[node.n_intervals]
            interval.feature, interval.before_low = feature, UNCLAIMED
            interval.low, interval.high = low + size * piece // pieces, low + size * (piece + 1) // pieces - 1
            interval.least_0, interval.intercept_0 = 0, known - node.influence
            interval.least_1, interval.intercept_1 = 0, known
            interval.cost_before = interval.cost_after = NO_COST
            node.n_intervals += 1


@kernel
def take_interval(node: ListNode, cut: int, taken: Span) -> bool:
    """Pop into `taken[0]` an interval whose ends are both candidates that might cost less than `cut`."""
    interval = taken[0]
    while node.n_intervals:
        node.n_intervals -= 1
        copy_interval(interval, node.intervals[node.n_intervals])
        if bound_of(interval) >= cut:
            continue
        if interval.before_low == UNCLAIMED:
            ticket = node.share * PIECES * len(node.start) + node.n_intervals
            if node.share != PRIVATE and exchange(node.rules.claims, ticket, 1):
                continue
            keep_heavy_enough(node.rules.loss, node, interval)
            if interval.low > interval.high:
                continue
            interval.before_low = influence_of(node, node.start[interval.feature], interval.low)
            interval.up_to_high = interval.before_low + influence_of(node, interval.low, interval.high + 1)
        _narrow(node, interval, cut)
        if interval.low <= interval.high:
            return True
    return False


@inline
def bound_of(interval: Interval) -> int:
    """No candidate of the interval has sides that cost less together."""
    return max(interval.least_0 + interval.least_1, interval.intercept_0 + interval.intercept_1)


@inline
def copy_interval(target: Interval, source: Interval) -> None:
    target.feature, target.low, target.high = source.feature, source.low, source.high
    target.before_low, target.up_to_high = source.before_low, source.up_to_high
    target.least_0, target.intercept_0 = source.least_0, source.intercept_0
    target.least_1, target.intercept_1 = source.least_1, source.intercept_1
    target.cost_before, target.cost_after = source.cost_before, source.cost_after


@inline
def _narrow(node: ListNode, interval: Interval, cut: int) -> None:
    """The bound is convex in the influence on side 0, so the candidates below `cut` are a range of that influence."""
    rows, influence, feature = node.rows, node.workspace.influence, interval.feature
    too_light = interval.least_0 + interval.intercept_1 - cut
    too_heavy = cut - interval.intercept_0 - interval.least_1
    if node.rules.light_sides:  # a side must have more influence than it costs, with its test
        too_light = max(too_light, interval.least_0 + node.rules.leaf_cost)
        too_heavy = min(too_heavy, node.influence - interval.least_1 - node.rules.leaf_cost)
    low, high, before_low, up_to_high = interval.low, interval.high, interval.before_low, interval.up_to_high
    if too_light >= up_to_high or too_heavy <= before_low:
        high = low - 1
    elif node.workspace.even_influence:
        each = node.workspace.even_influence
        too_low, too_high = max(0, (too_light - before_low) // each), max(0, (up_to_high - too_heavy) // each)
        low, before_low = low + too_low, before_low + too_low * each
        high, up_to_high = high - too_high, up_to_high - too_high * each
    while low <= high and (
        before_low + influence[rows[low]] <= too_light or not ends_group(node, feature, low)
    ):
        before_low += influence[rows[low]]
        low += 1
    while low <= high and (up_to_high >= too_heavy or not ends_group(node, feature, high)):
        up_to_high -= influence[rows[high]]
        high -= 1
    interval.low, interval.high, interval.before_low, interval.up_to_high = low, high, before_low, up_to_high


@inline
def candidate_from(node: ListNode, interval: Interval, entry: int) -> int:
    """The end of the entry's group."""
    while not ends_group(node, interval.feature, entry):
        entry += 1
    return entry


@kernel
def divide(node: ListNode, held: Span, candidate: int, influence: int, costs: Pair, supersets: Pair) -> None:
    """Push the part of `held[0]` below a solved candidate, with `influence` on side 0, and keep the part above it.

    `costs` bound its two sides, and `supersets` any supersets of them.
    """
    above, below = held[0], node.intervals[node.n_intervals]
    copy_interval(below, above)
    below.high, below.up_to_high = candidate - 1, influence - node.workspace.influence[node.rows[candidate]]
    above.low, above.before_low = candidate + 1, influence
    below.cost_after = above.cost_before = costs[0] + costs[1]
    if node.rules.similarity:
        below.intercept_0, above.intercept_1 = (
            max(below.intercept_0, costs[0] - influence),
            max(above.intercept_1, costs[1] + influence),
        )
        above.least_0, below.least_1 = max(above.least_0, supersets[0]), max(below.least_1, supersets[1])
    if below.low <= below.high:
        node.n_intervals += 1


@inline
def push(node: ListNode, interval: Interval) -> None:
    copy_interval(node.intervals[node.n_intervals], interval)
    if interval.low <= interval.high:
        node.n_intervals += 1


@inline
def margin_of(interval: Interval, cut: int) -> int:
    """A guess at how far the interval's candidates are above the cut, from the probes next to it."""
    nearby = min(interval.cost_before, interval.cost_after)
    return cut // _CUT_OVER_FIRST_MARGIN if nearby == NO_COST else max(0, nearby - cut)


@inline
def probes_needed(interval: Interval, cut: int) -> float:
    """A guess: each part of the interval may hold no more loss than the margin by which its candidates miss the cut."""
    shortfall = max(0, cut - interval.least_0 - interval.least_1)
    return min(1.5 * shortfall / (margin_of(interval, cut) + 1), interval.high - interval.low + 1.0)
