"""The screen of a summed loss on sorted lists: for `PROBES` root tests at once, the most that each side can gain.

`marks[row]` has a bit for each lane in which the row is on side 0.
"""

import math

from odt_cli.kernels.lists.list_node import PROBES, ListNode
from odt_cli.kernels.losses.families import add_to_gain, end_gain, start_gain
from odt_cli.kernels.losses.summed import SCREEN_BASE, Summed, coarse_support
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import Vector, filler, loader, masker, maximum, store, where

_load, _full, _mask = loader(PROBES), filler(PROBES), masker(PROBES)


class SumSweep(Struct):
    # By coarse sum and lane.
    total_0: Span  # on side 0
    total_1: Span
    seen_0: Span  # on side 0, of the rows that the sweep has passed
    seen_1: Span
    # By lane.
    screen_base_0: Span
    leaf_gain: Span  # by side and lane, like the next
    stump_gain: Span
    feature_gain: Span  # by feature, side and lane: of the best stump on that feature
    # For exact stumps.
    running: Span  # the exact sums of the rows passed
    waiting: Span  # the same by sum, for a vector of candidates that wait to be evaluated
    waiting_candidates: Span


@kernel
def screen_leaves(loss: Summed, node: ListNode) -> None:
    sweep, members, marks, kinds = (
        node.workspace.depth_two,
        node.members,
        node.workspace.marks,
        node.workspace.kinds,
    )
    base_0 = _full(sweep.screen_base_0, 0)
    for place in range(node.n_rows):
        row = members[place]
        base_0 = where(
            _mask(marks[row]), base_0 + loss.exact[kinds[row] * loss.exact_width + SCREEN_BASE], base_0
        )
    store(sweep.screen_base_0, 0, base_0)
    for at in range(loss.coarse_width):
        total, total_0 = 0, _full(sweep.total_0, 0)
        for place in range(node.n_rows):
            row = members[place]
            number = loss.coarse[kinds[row] * loss.coarse_width + at]
            total, total_0 = total + number, where(_mask(marks[row]), total_0 + number, total_0)
        store(sweep.total_0, at * PROBES, total_0)
        store(sweep.total_1, at * PROBES, total - total_0)
    for gains in (sweep.leaf_gain, sweep.stump_gain):
        store(gains, 0, _leaf_gain(loss, sweep.total_0))
        store(gains, PROBES, _leaf_gain(loss, sweep.total_1))
    node.rules.work += node.n_rows * (3 + loss.coarse_width)


@inline
def _leaf_gain(loss: Summed, sums: Span) -> Vector:
    fold = start_gain(loss.family, _load(sums, 0))
    for at in range(1, loss.n_sums):
        fold = add_to_gain(loss.family, fold, _load(sums, at * PROBES))
    return end_gain(loss.family, fold)


@kernel
def screen_stumps(loss: Summed, node: ListNode, feature: int) -> None:
    if loss.coarse_width == 2 and loss.n_sums == 2:  # constants let LLVM unroll the commonest case
        _sweep(loss, node, feature, 2, 2)
    else:
        _sweep(loss, node, feature, loss.coarse_width, loss.n_sums)


@inline
def _sweep(loss: Summed, node: ListNode, feature: int, width: int, n_sums: int) -> None:
    """One pass up the feature. In each lane a row changes only the side that it is on, so only that is scored."""
    sweep, rows, tests = node.workspace.depth_two, node.rows, node.tests
    marks, kinds, coarse = node.workspace.marks, node.workspace.kinds, loss.coarse
    seen_0, seen_1, total_0, total_1 = sweep.seen_0, sweep.seen_1, sweep.total_0, sweep.total_1
    family, least, support_at = (
        loss.family,
        coarse_support(loss, node.rules.min_support),
        loss.support_sum * PROBES,
    )
    clear(seen_0, len(seen_0))
    clear(seen_1, len(seen_1))
    best_0 = best_1 = _full(sweep.stump_gain, -math.inf)
    entry, end, n_scored = node.start[feature], node.start[feature + 1], 0
    while entry < end:
        first = entry
        while True:
            row = rows[entry]
            lanes, at = marks[row], 0
            while at < width:
                number, on_side_0 = coarse[kinds[row] * width + at], _mask(lanes)
                old_0, old_1 = _load(seen_0, at * PROBES), _load(seen_1, at * PROBES)
                store(seen_0, at * PROBES, where(on_side_0, old_0 + number, old_0))
                store(seen_1, at * PROBES, where(on_side_0, old_1, old_1 + number))
                at += 1
            entry += 1
            if entry == end or tests[entry] != tests[first]:
                break
        n_sides = 1 if entry == first + 1 else 2  # several rows may have changed both sides
        n_scored += n_sides
        while n_sides:
            on_side_0 = _mask(lanes)
            sums = _below_and_above(seen_0, seen_1, total_0, total_1, 0, on_side_0)
            below, above, at = start_gain(family, sums[0]), start_gain(family, sums[1]), 1
            while at < n_sums:
                sums = _below_and_above(seen_0, seen_1, total_0, total_1, at * PROBES, on_side_0)
                below, above = add_to_gain(family, below, sums[0]), add_to_gain(family, above, sums[1])
                at += 1
            gain = end_gain(family, below) + end_gain(family, above)
            if least:
                sums = _below_and_above(seen_0, seen_1, total_0, total_1, support_at, on_side_0)
                gain = where((sums[0] >= least) & (sums[1] >= least), gain, -math.inf)
            best_0 = where(on_side_0, maximum(best_0, gain), best_0)
            best_1 = where(on_side_0, best_1, maximum(best_1, gain))
            lanes, n_sides = ~lanes, n_sides - 1
    store(sweep.feature_gain, 2 * PROBES * feature, best_0)
    store(sweep.feature_gain, 2 * PROBES * feature + PROBES, best_1)
    store(sweep.stump_gain, 0, maximum(_load(sweep.stump_gain, 0), best_0))
    store(sweep.stump_gain, PROBES, maximum(_load(sweep.stump_gain, PROBES), best_1))
    node.rules.work += 20 + (end - node.start[feature]) * 2 * width + n_scored * (2 + 2 * n_sums)


@inline
def _below_and_above(
    seen_0: Span, seen_1: Span, total_0: Span, total_1: Span, at: int, on_side_0: Vector
) -> tuple[Vector, Vector]:
    below = where(on_side_0, _load(seen_0, at), _load(seen_1, at))
    return below, where(on_side_0, _load(total_0, at), _load(total_1, at)) - below
