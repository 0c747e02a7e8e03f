"""Summed losses on sorted lists: probes are screened together, and confirmed one by one with exact stumps."""

import math
from typing import Any

from odt_cli.kernels.impurity import LOSS
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.lists.interface import (
    confirm_probe,
    is_heavy_enough,
    keep_heavy_enough,
    purest_threshold,
    score_probes,
    sift,
    start_probing,
    start_sifting,
)
from odt_cli.kernels.lists.list_node import ListNode, ends_group, influence_of, n_features, sum_sides
from odt_cli.kernels.lists.sum_screen import PROBES, cut_stretches, screen_leaves, screen_stumps
from odt_cli.kernels.losses.interface import loss_of_sums
from odt_cli.kernels.losses.summed import (
    FIRST_SUM,
    SCREEN_BASE,
    TOO_LIGHT,
    Summed,
    greedy_impurity,
    screened_loss,
    side_losses,
)
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import lowest_bit
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.vectors import LANES, lane_numbers, largest, mask_bits, where
from odt_cli.kernels.node import NO_CANDIDATE


@purest_threshold.register(Summed)
def _purest_threshold(loss: Summed, node: ListNode, feature: int) -> tuple[int, int]:
    for entry in range(node.start[feature], node.start[feature + 1]):
        node.workspace.marks[node.rows[entry]] = 1
    return _best_stump(loss, node, feature, 0, 0, node.n_rows, node.sums, node.rules.criterion.kind != LOSS)


@kernel
def _best_stump(
    loss: Summed,
    node: ListNode,
    feature: int,
    lane: int,
    side: int,
    n_rows: int,
    totals: Span,
    is_greedy: bool,
) -> tuple[int, int]:
    """On one side of a lane, which has `n_rows` and `totals`: the least exact loss of two leaves, and its candidate."""
    sweep, rows, marks, kinds = (
        node.workspace.depth_two,
        node.rows,
        node.workspace.marks,
        node.workspace.kinds,
    )
    running, waiting, exact, width = sweep.running, sweep.waiting, loss.exact, loss.exact_width
    least, end = node.rules.min_support, node.start[feature + 1]
    lowest, chosen = NO_COST, NO_CANDIDATE
    clear(running, width)
    n_passed = n_at_last = n_waiting = 0
    # Which side a row is on cannot be predicted, so this loop multiplies by it and does not branch on it.
    for entry in range(node.start[feature], end):
        row = rows[entry]
        is_here, at = (marks[row] >> lane & 1) ^ side, 0
        while at < width:
            running[at] = waiting[at * LANES + n_waiting] = (
                running[at] + exact[kinds[row] * width + at] * is_here
            )
            at += 1
        n_passed += is_here
        is_new = ends_group(node, feature, entry) & (n_passed > n_at_last)
        sweep.waiting_candidates[n_waiting] = entry
        n_waiting += is_new & (n_passed >= least) & (n_rows - n_passed >= least)
        n_at_last = n_passed if is_new else n_at_last
        if n_waiting == LANES or (entry + 1 == end and n_waiting):
            below, above = side_losses(loss, waiting, LANES, totals)
            scores = (
                greedy_impurity(loss, waiting, LANES, totals, below + above) if is_greedy else below + above
            )
            negated = where(lane_numbers() < n_waiting, 0 - scores, -NO_COST)
            if -largest(negated) < min(lowest, TOO_LIGHT):
                lowest = -largest(negated)
                chosen = sweep.waiting_candidates[lowest_bit(mask_bits(negated == -lowest))]
            n_waiting = 0
    node.rules.work += (end - node.start[feature]) * (2 + width)
    return lowest, chosen


@is_heavy_enough.register_inline(Summed)
def _is_heavy_enough(loss: Summed, sums: Span) -> bool:
    return loss.min_weight == 0 or sums[FIRST_SUM + loss.n_sums] >= loss.min_weight


@keep_heavy_enough.register(Summed)
def _keep_heavy_enough(loss: Summed, node: ListNode, interval: Any) -> None:
    if not loss.min_weight:
        return
    weight_at = FIRST_SUM + loss.n_sums
    weight, high = 0, interval.high
    for entry in range(node.start[interval.feature], high + 1):
        weight += loss.exact[node.workspace.kinds[node.rows[entry]] * loss.exact_width + weight_at]
        if weight < loss.min_weight:
            interval.low = max(interval.low, entry + 1)
        if node.sums[weight_at] - weight < loss.min_weight:
            interval.high = entry - 1
            break


@start_probing.register_inline(Summed)
def _start_probing(loss: Summed, node: ListNode) -> None:
    cut_stretches(node)


@score_probes.register(Summed)
def _score_probes(
    loss: Summed, node: ListNode, n_probes: int, stump_0: bool, stump_1: bool, cut: int
) -> None:
    workspace = node.workspace
    screen_leaves(loss, node)
    if stump_0 or stump_1:
        gain_to_beat = (node.sums[SCREEN_BASE] * loss.screen_base_unit - cut) / loss.screen_gain_unit
        screen_stumps(loss, node, stump_0, stump_1, gain_to_beat)
    begin = influence = 0
    for lane in range(n_probes):
        probe = workspace.probes[lane]
        if lane == 0 or workspace.probes[lane - 1].interval != probe.interval:
            begin, influence = workspace.batch[probe.interval].low, workspace.batch[probe.interval].before_low
        influence += influence_of(node, begin, probe.candidate + 1)
        begin = probe.candidate + 1
        probe.influence, probe.is_exact = influence, False
        probe.cost_0 = _screened_cost(loss, node, lane, 0, stump_0)
        probe.cost_1 = _screened_cost(loss, node, lane, 1, stump_1)


@inline
def _screen_base(node: ListNode, lane: int, side: int) -> int:
    on_side_0 = node.workspace.depth_two.screen_base_0[lane]
    return node.sums[SCREEN_BASE] - on_side_0 if side else on_side_0


@inline
def _screened_cost(loss: Summed, node: ListNode, lane: int, side: int, may_split: bool) -> int:
    sweep, base = node.workspace.depth_two, _screen_base(node, lane, side)
    as_leaf = screened_loss(loss, base, sweep.leaf_gain[side * PROBES + lane])
    if not may_split:
        return as_leaf
    return min(
        as_leaf, screened_loss(loss, base, sweep.stump_gain[side * PROBES + lane]) + node.rules.leaf_cost
    )


@start_sifting.register_inline(Summed)
def _start_sifting(loss: Summed, node: ListNode, cost: int) -> bool:
    """A row's influence is far above what it loses, so the bound from outliers would be too weak."""
    return False


@sift.register_inline(Summed)
def _sift(loss: Summed, node: ListNode, stump_0: bool, stump_1: bool, cut: int) -> int:
    return len(node.workspace.probes)


@confirm_probe.register(Summed)
def _confirm_probe(loss: Summed, node: ListNode, lane: int, stump_0: bool, stump_1: bool) -> None:
    workspace, probe = node.workspace, node.workspace.probes[lane]
    feature = workspace.batch[probe.interval].feature
    sum_sides(node, feature, probe.candidate)
    rows_0 = probe.candidate + 1 - node.start[feature]
    probe.cost_0, probe.splits_0 = _exact_cost(loss, node, lane, 0, rows_0, workspace.sums_0, stump_0)
    probe.cost_1, probe.splits_1 = _exact_cost(
        loss, node, lane, 1, node.n_rows - rows_0, workspace.sums_1, stump_1
    )
    probe.is_exact = True


@kernel
def _exact_cost(
    loss: Summed, node: ListNode, lane: int, side: int, n_rows: int, totals: Span, may_split: bool
) -> tuple[int, bool]:
    """The cost of one side, and whether that is with a stump. Only the features that passed the screen are swept."""
    as_leaf, leaf_cost = loss_of_sums(loss, totals), node.rules.leaf_cost
    gains, base = (
        node.workspace.depth_two.feature_gain[side * PROBES + lane :],
        _screen_base(node, lane, side),
    )
    cost = as_leaf
    while may_split:
        best_feature = 0
        for feature in range(n_features(node)):
            if gains[2 * PROBES * feature] > gains[2 * PROBES * best_feature]:
                best_feature = feature
        gain = gains[2 * PROBES * best_feature]
        if gain == -math.inf or screened_loss(loss, base, gain) + leaf_cost >= cost:
            break
        gains[2 * PROBES * best_feature] = -math.inf
        cost = min(
            cost, _best_stump(loss, node, best_feature, lane, side, n_rows, totals, False)[0] + leaf_cost
        )
    return cost, cost < as_leaf
