"""Searching a feature's thresholds by bisection, ruling most out by their solved neighbours (as ConTree does).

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
    last_at_most,
    sum_sides,
)
from odt_cli.kernels.losses.interface import loss_of_sums
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import exchange
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.node import (
    PRIVATE,
    Choice,
    Opening,
    bound_with_more_rows,
    learn,
    least_bound,
    next_candidate,
    open_candidates,
    recall_sides,
    share_settled,
)

Interval = Any  # a record of the type `INTERVAL`
Pair = tuple[int, int]  # by side
_FEW = 4  # entries
_MOST_RANKED = 1024  # with more intervals the search goes depth first, which keeps them few
_MARGIN_OVER_TOLERANCE = 8
_UNCLAIMED = -1  # in `before_low`: a piece of a feature that has not been started


@recall_sides.register_inline(ListNode)
def _recall_sides(node: ListNode, level: Any, depth: int, cut: int) -> None:
    """The thresholds are too many to ask after, and few of their sides come up twice."""


@open_candidates.register(ListNode)
def _open_candidates(node: ListNode, opening: Opening, choice: Choice) -> None:
    open_intervals(node, opening.undivided, opening.share)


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
            interval.feature, interval.before_low = feature, _UNCLAIMED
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
        if _bound_of(interval) >= cut:
            continue
        if interval.before_low == _UNCLAIMED:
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
def _bound_of(interval: Interval) -> int:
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


@next_candidate.register(ListNode)
def _next_candidate(node: ListNode, cut: int, choice: Choice) -> bool:
    interval = node.in_hand[0]
    if node.has_probe:
        costs, supersets = (
            (choice.bound[0], choice.bound[1]),
            (_for_supersets(node, choice, 0), _for_supersets(node, choice, 1)),
        )
        divide(node, node.in_hand, choice.candidate, node.probe_influence, costs, supersets)
        push(node, interval)
    if 1 < node.n_intervals <= _MOST_RANKED:
        _raise_most_promising(node, cut)
    node.has_probe = take_interval(node, cut, node.in_hand)
    node.cut = cut
    if not node.has_probe:
        return False
    choice.candidate = _next_probe(node, interval)
    choice.test = node.tests[choice.candidate]
    node.n_probed += 1
    node.rules.screen_tolerance = _margin(interval, cut) // _MARGIN_OVER_TOLERANCE
    choice.has_neighbours = node.tests[min(interval.low + _FEW, interval.high)] != node.tests[interval.high]
    choice.relaxed[0] = choice.relaxed[1] = 0
    if node.rules.side_bounds:
        _bound_by_ends(node, interval, choice)
    choice.least_nearby[0], choice.least_nearby[1] = interval.least_0, interval.least_1
    node.probe_influence = sum_sides(node, interval.feature, choice.candidate)
    choice.leaf_loss[0] = loss_of_sums(node.rules.loss, node.workspace.sums_0)
    choice.leaf_loss[1] = loss_of_sums(node.rules.loss, node.workspace.sums_1)
    choice.bound[0] = max(interval.least_0, interval.intercept_0 + node.probe_influence)
    choice.bound[1] = max(interval.least_1, interval.intercept_1 - node.probe_influence)
    return True


@inline
def _margin(interval: Interval, cut: int) -> int:
    """A guess at how far the interval's candidates are above the cut, from the probes next to it."""
    nearby = min(interval.cost_before, interval.cost_after)
    return cut // 8 if nearby == NO_COST else max(0, nearby - cut)


@inline
def _raise_most_promising(node: ListNode, cut: int) -> None:
    """Put on top the interval with a low bound and cheap probes next to it. An early good tree saves many probes."""
    intervals, chosen, lowest = node.intervals, node.n_intervals - 1, NO_COST
    for place in range(node.n_intervals):
        interval = intervals[place]
        key = interval.least_0 + interval.least_1 + _margin(interval, cut)
        # Threads know a piece by its place on the stack, and claim one only when they have nothing else.
        if key <= lowest and (node.share == PRIVATE or interval.before_low != _UNCLAIMED):
            chosen, lowest = place, key
    top, spare = intervals[node.n_intervals - 1], node.in_hand[0]
    copy_interval(spare, top)
    copy_interval(top, intervals[chosen])
    copy_interval(intervals[chosen], spare)


@inline
def _bound_by_ends(node: ListNode, interval: Interval, choice: Choice) -> None:
    """Each side holds the rows R that it has at one end of the interval, and is a leaf or has a test. So

    cost of the side >= min(leaf_loss(R), leaf cost)
    """
    loss, workspace = node.rules.loss, node.workspace
    with_test = node.rules.leaf_cost if choice.leaves[0] > 1 else NO_COST
    if interval.least_0 < with_test:
        sum_sides(node, interval.feature, interval.low)
        interval.least_0 = max(interval.least_0, min(loss_of_sums(loss, workspace.sums_0), with_test))
    with_test = node.rules.leaf_cost if choice.leaves[1] > 1 else NO_COST
    if interval.least_1 < with_test:
        sum_sides(node, interval.feature, interval.high)
        interval.least_1 = max(interval.least_1, min(loss_of_sums(loss, workspace.sums_1), with_test))


@inline
def _for_supersets(node: ListNode, choice: Choice, side: int) -> int:
    return max(
        choice.relaxed[side], bound_with_more_rows(node.rules, choice.bound[side], choice.leaves[side])
    )


@inline
def _next_probe(node: ListNode, interval: Interval) -> int:
    """A piece that starts or ends inside a feature has no bound there until that end is probed."""
    if node.share != PRIVATE and node.n_pieces > 1:
        first = node.start[interval.feature]
        margin = (node.start[interval.feature + 1] - first) // (2 * node.n_pieces)
        if interval.cost_before == NO_COST and interval.low > first + margin:
            return interval.low
        if interval.cost_after == NO_COST and interval.high < node.start[interval.feature + 1] - margin:
            return interval.high
    return _roundest(node, interval)


@inline
def _roundest(node: ListNode, interval: Interval) -> int:
    """A candidate near the middle, at the roundest threshold in the numbering of the root's tests.

    Other nodes then choose the same thresholds, and so does this one if it is restarted. The cache knows their sides.
    """
    margin = (interval.high - interval.low) // 3
    first, last = interval.low + margin, interval.high - margin
    lowest, test = node.tests[first], node.tests[last]
    while test & (test - 1) >= lowest and test:
        test &= test - 1
    return last_at_most(node.tests, first, interval.high + 1, test)


@learn.register(ListNode)
def _learn(node: ListNode, choice: Choice, side: int, bound: int) -> None:
    choice.bound[side] = max(choice.bound[side], bound)


@least_bound.register(ListNode)
def _least_bound(node: ListNode) -> int:
    if not node.has_probe:
        return node.cut
    if node.share != PRIVATE:  # other threads hold the rest
        return 0
    least = min(node.cut, _bound_of(node.in_hand[0]))
    for place in range(node.n_intervals):
        least = min(least, _bound_of(node.intervals[place]))
    return least


@share_settled.register(ListNode)
def _share_settled(node: ListNode, of_current: float) -> float:
    left = probes_needed(node.in_hand[0], node.cut)
    for place in range(node.n_intervals):
        left += probes_needed(node.intervals[place], node.cut)
    done = node.n_probed - 1 + of_current
    return done / (done + max(1.0, left))


@inline
def probes_needed(interval: Interval, cut: int) -> float:
    """A guess: each part of the interval may hold no more loss than the margin by which its candidates miss the cut."""
    shortfall = max(0, cut - interval.least_0 - interval.least_1)
    return min(1.5 * shortfall / (_margin(interval, cut) + 1), interval.high - interval.low + 1.0)
