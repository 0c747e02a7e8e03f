"""The candidates of a node above depth 2, one at a time: each is near the middle of the most promising interval."""

from typing import Any

from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.lists.intervals import (
    UNCLAIMED,
    Interval,
    bound_of,
    copy_interval,
    divide,
    margin_of,
    open_intervals,
    probes_needed,
    push,
    take_interval,
)
from odt_cli.kernels.lists.list_node import (
    ListNode,
    last_at_most,
    sum_sides,
)
from odt_cli.kernels.losses.interface import loss_of_sums
from odt_cli.kernels.machine.compiling import inline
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

_FEW = 4  # entries
_MOST_RANKED = 1024  # with more intervals the search goes depth first, which keeps them few
_MARGIN_OVER_TOLERANCE = 8  # a slow screen may give up an eighth of the margin by which its test should miss


@recall_sides.register_inline(ListNode)
def _recall_sides(node: ListNode, level: Any, depth: int, cut: int) -> None:
    """The thresholds are too many to ask after."""


@open_candidates.register(ListNode)
def _open_candidates(node: ListNode, opening: Opening, choice: Choice) -> None:
    open_intervals(node, opening.undivided, opening.share)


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
    node.rules.screen_tolerance = margin_of(interval, cut) // _MARGIN_OVER_TOLERANCE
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
def _raise_most_promising(node: ListNode, cut: int) -> None:
    """Put on top the interval with a low bound and cheap probes next to it. An early good tree saves many probes."""
    intervals, chosen, lowest = node.intervals, node.n_intervals - 1, NO_COST
    for place in range(node.n_intervals):
        interval = intervals[place]
        key = interval.least_0 + interval.least_1 + margin_of(interval, cut)
        # Threads know a piece by its place on the stack, and claim one only when they have nothing else.
        if key <= lowest and (node.share == PRIVATE or interval.before_low != UNCLAIMED):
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
    least = min(node.cut, bound_of(node.in_hand[0]))
    for place in range(node.n_intervals):
        least = min(least, bound_of(node.intervals[place]))
    return least


@share_settled.register(ListNode)
def _share_settled(node: ListNode, of_current: float) -> float:
    left = probes_needed(node.in_hand[0], node.cut)
    for place in range(node.n_intervals):
        left += probes_needed(node.intervals[place], node.cut)
    done = node.n_probed - 1 + of_current
    return done / (done + max(1.0, left))
