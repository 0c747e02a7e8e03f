"""Searching a feature's thresholds by bisection, ruling most out by their solved neighbours.

Adding rows to a side raises its optimum by at most their weight and, without a minimum support, never lowers it.
"""

from typing import Any

from odt_cli.kernels.lists.list_node import PIECES, ListNode, ends_group, total_weight
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import exchange
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.node import (
    PRIVATE,
    Choice,
    bound_with_more_rows,
    learn,
    least_bound,
    next_candidate,
    open_candidates,
    share_settled,
)

Interval = Any  # a record of the type `INTERVAL`
Pair = tuple[int, int]  # by side
_FEW = 4  # entries
_UNCLAIMED = -1  # in `before_low`: a piece of a feature that has not been started


@open_candidates.register(ListNode)
def open_intervals(node: ListNode, shallower: int, share: int) -> None:
    pieces, least = (1 if share == PRIVATE else PIECES), node.rules.min_support
    known = shallower if node.rules.similarity else 0
    node.share, node.n_intervals, node.has_probe, node.least = share, 0, False, 0
    for feature in range(len(node.start) - 2, -1, -1):
        low = node.start[feature] + least - 1
        size = min(node.start[feature + 1], node.start[feature] + node.n_rows - least) - low
        for piece in range(pieces if size > 0 else 0):
            interval = node.intervals[node.n_intervals]
            interval.feature, interval.before_low = feature, _UNCLAIMED
            interval.low, interval.high = low + size * piece // pieces, low + size * (piece + 1) // pieces - 1
            interval.floor_0, interval.reach_0 = 0, known - total_weight(node)
            interval.floor_1, interval.reach_1 = 0, known
            node.n_intervals += 1


@kernel
def take_interval(node: ListNode, cut: int, taken: Span) -> bool:
    """Pop into `taken[0]` an interval whose ends are both candidates that might cost less than `cut`."""
    interval = taken[0]
    while node.n_intervals:
        node.n_intervals -= 1
        copy_interval(interval, node.intervals[node.n_intervals])
        if max(interval.floor_0 + interval.floor_1, interval.reach_0 + interval.reach_1) >= cut:
            continue
        if interval.before_low == _UNCLAIMED:
            ticket = node.share * PIECES * len(node.start) + node.n_intervals
            if node.share != PRIVATE and exchange(node.rules.claims, ticket, 1):
                continue
            interval.before_low = _weight_of(node, node.start[interval.feature], interval.low)
            interval.up_to_high = interval.before_low + _weight_of(node, interval.low, interval.high + 1)
        _narrow(node, interval, cut)
        if interval.low <= interval.high:
            return True
    return False


@inline
def copy_interval(target: Interval, source: Interval) -> None:
    target.feature, target.low, target.high = source.feature, source.low, source.high
    target.before_low, target.up_to_high = source.before_low, source.up_to_high
    target.floor_0, target.reach_0 = source.floor_0, source.reach_0
    target.floor_1, target.reach_1 = source.floor_1, source.reach_1


@inline
def _weight_of(node: ListNode, begin: int, end: int) -> int:
    rows, weight = node.rows, node.workspace.weight
    total = 0
    for entry in range(begin, end):
        total += weight[rows[entry]]
    return total


@inline
def _narrow(node: ListNode, interval: Interval, cut: int) -> None:
    """The bound is convex in the weight on side 0, so the candidates below `cut` are a range of that weight."""
    rows, weight, feature = node.rows, node.workspace.weight, interval.feature
    too_light = interval.floor_0 + interval.reach_1 - cut
    too_heavy = cut - interval.reach_0 - interval.floor_1
    low, high, before_low, up_to_high = interval.low, interval.high, interval.before_low, interval.up_to_high
    if too_light >= up_to_high or too_heavy <= before_low:
        high = low - 1
    while low <= high and (before_low + weight[rows[low]] <= too_light or not ends_group(node, feature, low)):
        before_low += weight[rows[low]]
        low += 1
    while low <= high and (up_to_high >= too_heavy or not ends_group(node, feature, high)):
        up_to_high -= weight[rows[high]]
        high -= 1
    interval.low, interval.high, interval.before_low, interval.up_to_high = low, high, before_low, up_to_high


@inline
def candidate_from(node: ListNode, interval: Interval, entry: int) -> int:
    """The end of the entry's group."""
    while not ends_group(node, interval.feature, entry):
        entry += 1
    return entry


@kernel
def divide(node: ListNode, held: Span, candidate: int, weight: int, costs: Pair, floors: Pair) -> None:
    """Push the part of `held[0]` below a solved candidate, with `weight` on side 0, and keep the part above it.

    `costs` bound its two sides, and `floors` any supersets of them.
    """
    above, below = held[0], node.intervals[node.n_intervals]
    copy_interval(below, above)
    below.high, below.up_to_high = candidate - 1, weight - node.workspace.weight[node.rows[candidate]]
    above.low, above.before_low = candidate + 1, weight
    if node.rules.similarity:
        below.reach_0, above.reach_1 = (
            max(below.reach_0, costs[0] - weight),
            max(above.reach_1, costs[1] + weight),
        )
        above.floor_0, below.floor_1 = max(above.floor_0, floors[0]), max(below.floor_1, floors[1])
    node.n_intervals += below.low <= below.high


@inline
def push(node: ListNode, interval: Interval) -> None:
    copy_interval(node.intervals[node.n_intervals], interval)
    node.n_intervals += interval.low <= interval.high


@next_candidate.register(ListNode)
def _next_candidate(node: ListNode, cut: int, choice: Choice) -> bool:
    interval = node.in_hand[0]
    if node.has_probe:
        costs, floors = (choice.bound[0], choice.bound[1]), (_floor(node, choice, 0), _floor(node, choice, 1))
        divide(node, node.in_hand, choice.candidate, node.probe_weight, costs, floors)
        push(node, interval)
    node.has_probe = take_interval(node, cut, node.in_hand)
    if not node.has_probe:
        node.least = cut
        return False
    choice.candidate = candidate_from(node, interval, _roundest(interval.low, interval.high))
    choice.test = node.tests[choice.candidate]
    choice.has_neighbours = node.tests[min(interval.low + _FEW, interval.high)] != node.tests[interval.high]
    choice.relaxed[0] = choice.relaxed[1] = 0
    _weigh_sides(node, interval.feature, choice)
    choice.bound[0] = max(interval.floor_0, interval.reach_0 + node.probe_weight)
    choice.bound[1] = max(interval.floor_1, interval.reach_1 - node.probe_weight)
    return True


@inline
def _floor(node: ListNode, choice: Choice, side: int) -> int:
    return max(
        choice.relaxed[side], bound_with_more_rows(node.rules, choice.bound[side], choice.leaves[side])
    )


@inline
def _roundest(low: int, high: int) -> int:
    """Near the middle, and likely to be chosen again, and so found in the cache, if the ends move a little."""
    margin = (high - low) // 3
    low, high = low + margin, high - margin
    while high & (high - 1) >= low and high:
        high &= high - 1
    return high


@inline
def _weigh_sides(node: ListNode, feature: int, choice: Choice) -> None:
    table, rows, on_side_0 = node.workspace, node.rows, node.workspace.class_sums
    clear(on_side_0, len(on_side_0))
    for entry in range(node.start[feature], choice.candidate + 1):
        on_side_0[table.label[rows[entry]]] += table.weight[rows[entry]]
    weight = kept_0 = kept_1 = 0
    for label in range(len(on_side_0)):
        weight += on_side_0[label]
        kept_0, kept_1 = (
            max(kept_0, on_side_0[label]),
            max(kept_1, node.class_weight[label] - on_side_0[label]),
        )
    node.probe_weight = weight
    choice.leaf_loss[0], choice.leaf_loss[1] = weight - kept_0, total_weight(node) - weight - kept_1


@learn.register(ListNode)
def _learn(node: ListNode, choice: Choice, side: int, bound: int) -> None:
    choice.bound[side] = max(choice.bound[side], bound)


@least_bound.register(ListNode)
def _least_bound(node: ListNode) -> int:
    return node.least


@share_settled.register(ListNode)
def _share_settled(node: ListNode, of_current: float) -> float:
    interval = node.in_hand[0]
    left = (interval.high - interval.low + 1) * (1 - of_current / 16)
    for place in range(node.n_intervals):
        left += node.intervals[place].high - node.intervals[place].low + 1
    return 1 - left / node.start[len(node.start) - 1]
