"""The screen of a summed loss on sorted lists: for `PROBES` root tests at once, the most that each side can gain.

`marks[row]` has a bit for each lane in which the row is on side 0.

Scoring a stump at every threshold costs far more than adding up rows. So each list is cut into *stretches*, and at
first stumps are scored only between them. Gains are subadditive, so for any threshold t within a stretch

    gain(below t) + gain(above t) <= gain(below the stretch) + own gains of its rows + gain(above the stretch)

and only the stretches where this might beat the best stump are swept row by row.
"""

import math

import numpy as np

from odt_cli.kernels.lists.list_node import ListNode, ends_group, n_features
from odt_cli.kernels.losses.families import add_to_gain, end_gain, start_gain
from odt_cli.kernels.losses.summed import SCREEN_BASE, Summed, coarse_support
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.reals import as_real
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import (
    Vector,
    filler,
    largest,
    loader,
    mask_bits,
    masker,
    maximum,
    store,
    where,
)

PROBES = 32
_load, _full, _mask = loader(PROBES), filler(PROBES), masker(PROBES)

STRETCH = np.dtype(
    [(name, "i8") for name in ("feature", "begin", "end")]
)  # entries, and whole groups of them
_SHORTEST_STRETCH = 8
_PATIENCE = 1.5  # a lane is swept unless it trails the target by this many times what its bounds leave open


class SumSweep(Struct):
    # By coarse sum and lane.
    total_0: Span  # on side 0
    total_1: Span
    seen_0: Span  # on side 0, of the rows that a sweep has passed
    seen_1: Span
    # By lane.
    screen_base_0: Span
    leaf_gain: Span  # by side and lane, like the next two
    stump_gain: Span  # the most that a stump can gain
    found_gain: Span  # and the most that one is known to
    feature_gain: Span  # by feature, side and lane: the most that a stump on that feature can gain
    # By stretch.
    stretches: Span
    n_stretches: int
    stretch_gain: Span  # and by side and lane
    stretch_seen: Span  # `seen_0` and `seen_1` at its beginning
    # For exact stumps.
    running: Span  # the exact sums of the rows passed
    waiting: Span  # the same by sum, for a vector of candidates that wait to be evaluated
    waiting_candidates: Span


def most_stretches(n_rows: int, n_features: int) -> int:
    return n_features * (2 * math.isqrt(n_rows) + 4)


@kernel
def cut_stretches(node: ListNode) -> None:
    """Longer ones are cheaper to bound, and shorter ones are bounded more closely."""
    sweep, length, n_stretches = (
        node.workspace.depth_two,
        max(_SHORTEST_STRETCH, int(0.7 * math.sqrt(node.n_rows))),
        0,
    )
    for feature in range(n_features(node)):
        begin, end = node.start[feature], node.start[feature + 1]
        while begin < end:
            last = min(begin + length, end) - 1
            while not ends_group(node, feature, last):
                last += 1
            stretch = sweep.stretches[n_stretches]
            stretch.feature, stretch.begin, stretch.end = feature, begin, last + 1
            begin, n_stretches = last + 1, n_stretches + 1
    sweep.n_stretches = n_stretches


@kernel
def screen_leaves(loss: Summed, node: ListNode) -> None:
    sweep, members = node.workspace.depth_two, node.members[: node.n_rows]
    marks, kinds, base_0 = node.workspace.marks, node.workspace.kinds, _full(sweep.screen_base_0, 0)
    for place in range(node.n_rows):
        row = members[place]
        base_0 = where(
            _mask(marks[row]), base_0 + loss.exact[kinds[row] * loss.exact_width + SCREEN_BASE], base_0
        )
    store(sweep.screen_base_0, 0, base_0)
    clear(sweep.total_0, len(sweep.total_0))
    clear(sweep.total_1, len(sweep.total_1))
    _add_rows(loss, node, members, sweep.total_0, sweep.total_1)
    for gains in (sweep.leaf_gain, sweep.stump_gain, sweep.found_gain):
        store(gains, 0, _leaf_gain(loss, sweep.total_0))
        store(gains, PROBES, _leaf_gain(loss, sweep.total_1))
    node.rules.work += node.n_rows * (3 + loss.coarse_width)


@inline
def _add_rows(loss: Summed, node: ListNode, rows: Span, sums_0: Span, sums_1: Span) -> tuple[Vector, Vector]:
    """Add the rows to the sums of the sides that they are on. Returns their own gains on each side."""
    marks, kinds, coarse, width = node.workspace.marks, node.workspace.kinds, loss.coarse, loss.coarse_width
    own_gain, own, own_0 = loss.own_gain, 0, _full(coarse, 0)
    for at in range(0, width, 2):  # two sums at a time; `coarse` has room for a second that is not there
        first = second = place = own = 0
        first_0 = second_0 = own_0 = _full(coarse, 0)
        while place < len(rows):
            on_side_0, kind = _mask(marks[rows[place]]), kinds[rows[place]]
            one, other, gain = coarse[kind * width + at], coarse[kind * width + at + 1], own_gain[kind]
            first, first_0 = first + one, where(on_side_0, first_0 + one, first_0)
            second, second_0 = second + other, where(on_side_0, second_0 + other, second_0)
            own, own_0 = own + gain, where(on_side_0, own_0 + gain, own_0)
            place += 1
        _add_to_sides(sums_0, sums_1, at * PROBES, first, first_0)
        if at + 1 < width:
            _add_to_sides(sums_0, sums_1, (at + 1) * PROBES, second, second_0)
    return as_real(own_0) * loss.own_gain_unit, as_real(own - own_0) * loss.own_gain_unit


@inline
def _add_to_sides(sums_0: Span, sums_1: Span, at: int, on_both: int, on_side_0: Vector) -> None:
    store(sums_0, at, _load(sums_0, at) + on_side_0)
    store(sums_1, at, _load(sums_1, at) + (on_both - on_side_0))


@inline
def _leaf_gain(loss: Summed, sums: Span) -> Vector:
    fold = start_gain(loss.family, _load(sums, 0))
    for at in range(1, loss.n_sums):
        fold = add_to_gain(loss.family, fold, _load(sums, at * PROBES))
    return end_gain(loss.family, fold)


@inline
def _stump(loss: Summed, n_sums: int, seen: Span, total: Span, least: int) -> tuple[Vector, Vector, Vector]:
    """On one side, the gains below and above the sweep; and of both, where the threshold is legal."""
    family, lanes, at = loss.family, _load(seen, 0), 1
    below, above = start_gain(family, lanes), start_gain(family, _load(total, 0) - lanes)
    while at < n_sums:
        lanes = _load(seen, at * PROBES)
        below, above = (
            add_to_gain(family, below, lanes),
            add_to_gain(family, above, _load(total, at * PROBES) - lanes),
        )
        at += 1
    gain_below, gain_above = end_gain(family, below), end_gain(family, above)
    both = gain_below + gain_above
    if least:
        support, total_support = (
            _load(seen, loss.support_sum * PROBES),
            _load(total, loss.support_sum * PROBES),
        )
        both = where((support >= least) & (total_support - support >= least), both, -math.inf)
    return gain_below, gain_above, both


@kernel
def screen_stumps(loss: Summed, node: ListNode, stump_0: bool, stump_1: bool, gain_to_beat: float) -> None:
    """Fill `stump_gain` and `feature_gain`: closely in the lanes where a tree might reach `gain_to_beat`."""
    sweep = node.workspace.depth_two
    _bound_stretches(loss, node)
    leaf_cost = node.rules.leaf_cost / loss.screen_gain_unit
    found = _side_gain(sweep, sweep.found_gain, 0, stump_0, leaf_cost)
    found += _side_gain(sweep, sweep.found_gain, PROBES, stump_1, leaf_cost)
    most = _side_gain(sweep, sweep.stump_gain, 0, stump_0, leaf_cost)
    most += _side_gain(sweep, sweep.stump_gain, PROBES, stump_1, leaf_cost)
    contending = mask_bits(most + (most - found) * _PATIENCE >= max(gain_to_beat, largest(found)))
    lanes_0, lanes_1 = contending if stump_0 else 0, contending if stump_1 else 0
    for at in range(0, len(sweep.feature_gain), PROBES):
        store(sweep.feature_gain, at, _full(sweep.feature_gain, -math.inf))
    most_0, most_1 = _load(sweep.leaf_gain, 0), _load(sweep.leaf_gain, PROBES)
    for number in range(sweep.n_stretches):
        gains = sweep.stretch_gain[2 * PROBES * number :]
        open_0 = mask_bits(_load(gains, 0) > _load(sweep.found_gain, 0)) & lanes_0
        open_1 = mask_bits(_load(gains, PROBES) > _load(sweep.found_gain, PROBES)) & lanes_1
        if not peek(node.rules.stop_flag, 0):
            if open_0:
                _sweep_stretch(loss, node, number, 0)
            if open_1:
                _sweep_stretch(loss, node, number, 1)
        most_0, most_1 = maximum(most_0, _load(gains, 0)), maximum(most_1, _load(gains, PROBES))
        _raise(
            sweep.feature_gain[2 * PROBES * sweep.stretches[number].feature :],
            _load(gains, 0),
            _load(gains, PROBES),
        )
    store(sweep.stump_gain, 0, most_0)
    store(sweep.stump_gain, PROBES, most_1)


@inline
def _side_gain(sweep: SumSweep, stump_gains: Span, at: int, may_split: bool, leaf_cost: float) -> Vector:
    as_leaf = _load(sweep.leaf_gain, at)
    return maximum(as_leaf, _load(stump_gains, at) - leaf_cost) if may_split else as_leaf


@inline
def _raise(by_side: Span, gain_0: Vector, gain_1: Vector) -> None:
    store(by_side, 0, maximum(_load(by_side, 0), gain_0))
    store(by_side, PROBES, maximum(_load(by_side, PROBES), gain_1))


@kernel
def _bound_stretches(loss: Summed, node: ListNode) -> None:
    sweep, least = node.workspace.depth_two, coarse_support(loss, node.rules.min_support)
    seen_0, seen_1, size = sweep.seen_0, sweep.seen_1, len(sweep.seen_0)
    before_0 = before_1 = nothing = _full(sweep.stump_gain, 0.0)
    for number in range(sweep.n_stretches):
        stretch = sweep.stretches[number]
        if stretch.begin == node.start[stretch.feature]:
            if peek(node.rules.stop_flag, 0):
                return
            clear(seen_0, size)
            clear(seen_1, size)
            before_0 = before_1 = nothing
        for at in range(0, size, PROBES):
            store(sweep.stretch_seen, 2 * number * size + at, _load(seen_0, at))
            store(sweep.stretch_seen, (2 * number + 1) * size + at, _load(seen_1, at))
        own_0, own_1 = _add_rows(loss, node, node.rows[stretch.begin : stretch.end], seen_0, seen_1)
        below_0, above_0, gain_0 = _stump(loss, loss.n_sums, seen_0, sweep.total_0, least)
        below_1, above_1, gain_1 = _stump(loss, loss.n_sums, seen_1, sweep.total_1, least)
        _raise(sweep.found_gain, gain_0, gain_1)
        if node.tests[stretch.begin] != node.tests[stretch.end - 1]:  # or its one threshold has been scored
            gain_0 = maximum(gain_0, before_0 + own_0 + above_0)
            gain_1 = maximum(gain_1, before_1 + own_1 + above_1)
        store(sweep.stretch_gain, 2 * PROBES * number, gain_0)
        store(sweep.stretch_gain, 2 * PROBES * number + PROBES, gain_1)
        _raise(sweep.stump_gain, gain_0, gain_1)
        before_0, before_1 = below_0, below_1
    n_entries = node.start[n_features(node)]
    node.rules.work += n_entries * (loss.coarse_width + 1) + sweep.n_stretches * 20 * (1 + loss.n_sums)


@kernel
def _sweep_stretch(loss: Summed, node: ListNode, number: int, side: int) -> None:
    """Score every threshold of a stretch on one side, and put the best gains in place of its bounds."""
    sweep = node.workspace.depth_two
    if loss.coarse_width == 2 and loss.n_sums == 2:  # constants let LLVM unroll the commonest case
        best = _best_in_stretch(loss, node, number, side, 2, 2)
    else:
        best = _best_in_stretch(loss, node, number, side, loss.coarse_width, loss.n_sums)
    store(sweep.stretch_gain, (2 * number + side) * PROBES, best)
    store(sweep.found_gain, side * PROBES, maximum(_load(sweep.found_gain, side * PROBES), best))


@inline
def _best_in_stretch(loss: Summed, node: ListNode, number: int, side: int, width: int, n_sums: int) -> Vector:
    sweep, rows, tests = node.workspace.depth_two, node.rows, node.tests
    marks, kinds, coarse = node.workspace.marks, node.workspace.kinds, loss.coarse
    seen = sweep.stretch_seen[(2 * number + side) * width * PROBES :]
    total, flip = (sweep.total_1, -1) if side else (sweep.total_0, 0)
    begin, end = sweep.stretches[number].begin, sweep.stretches[number].end
    least, best = coarse_support(loss, node.rules.min_support), _full(sweep.stump_gain, -math.inf)
    for entry in range(begin, end):
        is_here, numbers, at = _mask(marks[rows[entry]] ^ flip), coarse[kinds[rows[entry]] * width :], 0
        while at < width:
            before = _load(seen, at * PROBES)
            store(seen, at * PROBES, where(is_here, before + numbers[at], before))
            at += 1
        if entry + 1 == end or tests[entry] != tests[entry + 1]:
            best = maximum(best, _stump(loss, n_sums, seen, total, least)[2])
    node.rules.work += (end - begin) * 3 * (1 + n_sums)
    return best
