"""Optimal trees of depth 1 and 2 for a summed loss on packed bits: screen every root test, then confirm the best.

This is MurTree's depth-2 solver (Demirović et al.): the sums of all pairs of tests give every leaf of every tree.
"""

import math

from odt_cli.kernels.bits.bit_node import BitNode, is_legal, side_loss
from odt_cli.kernels.bits.interface import solve_depth_two, split_by_subtraction, weigh_sides
from odt_cli.kernels.bits.row_adding import pitch_of
from odt_cli.kernels.bits.splitting import hand_down_sums, split_bits
from odt_cli.kernels.bits.sum_pairs import start_pairs, start_pairs_of_child, sum_strip
from odt_cli.kernels.bits.twins import is_worth_tidying
from odt_cli.kernels.branches import STUMP, set_leaf, set_split
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.losses.families import add_to_gain, end_gain, start_gain
from odt_cli.kernels.losses.summed import SCREEN_BASE, Summed, coarse_support, screened_loss
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import lowest_bit, peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import (
    LANES,
    TILE,
    Vector,
    full,
    lane_numbers,
    largest,
    load,
    mask_bits,
    maximum,
    store,
    where,
)
from odt_cli.kernels.node import ABORTED, NO_CANDIDATE, leaf_loss
from odt_cli.tree.flat import LEAF


@split_by_subtraction.register(Summed)
def _split_by_subtraction(loss: Summed, node: BitNode, candidate: int, side: int) -> bool:
    """The pairs of the smaller side are summed once, and serve both sides."""
    child = node.child
    smaller = 1 if 2 * node.ones[candidate] < node.n_rows else 0
    if side == smaller and is_worth_tidying(
        node, min(node.ones[candidate], node.n_rows - node.ones[candidate]), 2
    ):
        return False
    if side != smaller and not node.has_pairs:
        start_pairs(loss, node)
        _sum_all_pairs(loss, node)
    if node.counted_candidate != candidate:
        split_bits(node, candidate, smaller)
        if node.has_pairs:
            start_pairs_of_child(loss, node, candidate, smaller)
        else:
            start_pairs(loss, child)
        _sum_all_pairs(loss, child)
    node.counted_candidate, node.counted_side = candidate, smaller
    hand_down_sums(node, candidate, side)
    child.is_complement = side != smaller
    return True


@kernel
def _sum_all_pairs(loss: Summed, node: BitNode) -> None:
    """They have just been started."""
    size = loss.coarse_width * pitch_of(node)
    for few in range(0, node.n_candidates, TILE):
        if peek(node.rules.stop_flag, 0):
            return
        sum_strip(loss, node, few, node.pairs[few * size :], node.pairs[max(0, few - 1) * size :])
    node.has_pairs = True


@solve_depth_two.register(Summed)
def _solve_depth_two(loss: Summed, node: BitNode, leaves: int, lower: int, upper: int, branch: Span) -> int:
    leaf_cost, best = node.rules.leaf_cost, leaf_loss(node)
    set_leaf(branch)
    if leaves == 2:
        stump_loss, candidate = _best_stump(loss, node)
        if stump_loss + leaf_cost >= best:
            return best
        set_split(branch, node.test[candidate], LEAF, LEAF)
        return stump_loss + leaf_cost
    if not _screen(loss, node, leaves):
        return ABORTED
    while best > lower:
        candidate, gain = _take_most_promising(node)
        if candidate == NO_CANDIDATE:
            break
        bound = screened_loss(loss, node.sums[SCREEN_BASE], gain) + leaf_cost  # on all that are left
        if bound >= best:
            break
        if bound >= upper:
            branch[0] = 0
            return bound
        if peek(node.rules.stop_flag, 0):
            return ABORTED
        best = _confirm(loss, node, candidate, leaves, best, branch)
    return best


@kernel
def _screen(loss: Summed, node: BitNode, leaves: int) -> bool:
    """Fill `tree_gain` with the most that a tree below each candidate can gain. False if stopped."""
    scratch, size = node.workspace.depth_two, loss.coarse_width * pitch_of(node)
    if not node.has_pairs:
        start_pairs(loss, node)
        if len(node.pairs):
            _sum_all_pairs(loss, node)
    _start_gains(loss, node)
    least = coarse_support(loss, node.rules.min_support)
    for few in range(0, node.n_candidates, TILE):
        if peek(node.rules.stop_flag, 0):
            return False
        if node.has_pairs:
            strip = node.pairs[few * size :]
        else:
            strip = scratch.strip
            sum_strip(loss, node, few, strip, strip[(TILE - 1) * size :])
        for candidate in range(few, min(few + TILE, node.n_candidates)):
            pairs = strip[(candidate - few) * size :]
            # Constants let LLVM unroll the commonest cases, and keep all that they need in registers.
            if loss.n_sums == 1 and not least:
                _screen_pairs_of(loss, node, candidate, pairs, 1, 0)
            elif loss.n_sums == 2 and not least:
                _screen_pairs_of(loss, node, candidate, pairs, 2, 0)
            else:
                _screen_pairs_of(loss, node, candidate, pairs, loss.n_sums, least)
    node.rules.work += 50 + node.n_candidates * (node.n_candidates + 3 * LANES) * (2 + loss.n_sums) // 12
    _add_up_gains(loss, node, leaves)
    return True


@inline
def _start_gains(loss: Summed, node: BitNode) -> None:
    """Put the node's own singles where the screen reads them. Until pairs are seen, a side's best stump is a leaf."""
    scratch, family, pitch = node.workspace.depth_two, loss.family, pitch_of(node)
    singles, sums, least = scratch.own_singles, scratch.own_sums, coarse_support(loss, node.rules.min_support)
    for at in range(loss.coarse_width):
        sums[at] = node.screen_sums[at]
        if node.is_complement:
            sums[at] = node.parent.screen_sums[at] - sums[at]
        for lanes in range(at * pitch, at * pitch + node.n_candidates, LANES):
            store(singles, lanes, _own(node.singles, node.parent.singles, lanes, node.is_complement))
    for block in range(0, node.n_candidates, LANES):
        on_1 = load(singles, block)
        fold_0, fold_1 = start_gain(family, sums[0] - on_1), start_gain(family, on_1)
        for at in range(1, loss.n_sums):
            on_1 = load(singles, at * pitch + block)
            fold_0, fold_1 = add_to_gain(family, fold_0, sums[at] - on_1), add_to_gain(family, fold_1, on_1)
        gain_0, gain_1 = end_gain(family, fold_0), end_gain(family, fold_1)
        is_open = lane_numbers() < node.n_candidates - block
        if least:
            on_1 = load(singles, loss.support_sum * pitch + block)
            is_open = is_open & (on_1 >= least) & (sums[loss.support_sum] - on_1 >= least)
        store(scratch.tree_gain, block, where(is_open, gain_0 + gain_1, -math.inf))
        for gains in (scratch.leaf_gain, scratch.stump_gain):
            store(gains, block, gain_0)
            store(gains, pitch + block, gain_1)


@inline
def _own(counted: Span, of_parent: Span, at: int, is_complement: bool) -> Vector:
    return load(of_parent, at) - load(counted, at) if is_complement else load(counted, at)


@inline
def _screen_pairs_of(
    loss: Summed, node: BitNode, candidate: int, pairs: Span, n_sums: int, least: int
) -> None:
    """Each pair is met once. Its four cells make two stumps below the candidate, and two below the other."""
    scratch, family, pitch, is_complement = (
        node.workspace.depth_two,
        loss.family,
        pitch_of(node),
        node.is_complement,
    )
    gains, singles, sums = scratch.stump_gain, scratch.own_singles, scratch.own_sums
    parents = node.parent.pairs[candidate * loss.coarse_width * pitch :] if is_complement else pairs
    support_sum = loss.support_sum
    best_0, best_1 = full(gains, gains[candidate]), full(gains, gains[pitch + candidate])
    for block in range(candidate - candidate % LANES, node.n_candidates, LANES):
        cells = _cells(_own(pairs, parents, block, is_complement), singles, candidate, block, sums[0])
        neither, only_this = start_gain(family, cells[0]), start_gain(family, cells[1])
        only_other, both = start_gain(family, cells[2]), start_gain(family, cells[3])
        at = 1
        while at < n_sums:
            in_both = _own(pairs, parents, at * pitch + block, is_complement)
            cells = _cells(in_both, singles[at * pitch :], candidate, block, sums[at])
            neither, only_this = (
                add_to_gain(family, neither, cells[0]),
                add_to_gain(family, only_this, cells[1]),
            )
            only_other, both = add_to_gain(family, only_other, cells[2]), add_to_gain(family, both, cells[3])
            at += 1
        gain_neither, gain_this = end_gain(family, neither), end_gain(family, only_this)
        gain_other, gain_both = end_gain(family, only_other), end_gain(family, both)
        if least:
            in_both = _own(pairs, parents, support_sum * pitch + block, is_complement)
            cells = _cells(in_both, singles[support_sum * pitch :], candidate, block, sums[support_sum])
            gain_neither = where(cells[0] >= least, gain_neither, -math.inf)
            gain_this = where(cells[1] >= least, gain_this, -math.inf)
            gain_other = where(cells[2] >= least, gain_other, -math.inf)
            gain_both = where(cells[3] >= least, gain_both, -math.inf)
        best_0, best_1 = maximum(best_0, gain_neither + gain_other), maximum(best_1, gain_this + gain_both)
        _raise_gains(gains, block, gain_neither + gain_this)
        _raise_gains(gains, pitch + block, gain_other + gain_both)
    # Its own lane is left alone until all pairs are seen: a vector could not be loaded across a fresh scalar store.
    scratch.later_gain[candidate], scratch.later_gain[pitch + candidate] = largest(best_0), largest(best_1)


@inline
def _raise_gains(gains: Span, at: int, others: Vector) -> None:
    """Adding zero keeps LLVM from making a masked store of it, which the next load would have to wait for."""
    store(gains, at, maximum(load(gains, at) + 0.0, others))


@inline
def _cells(
    in_both: Vector, singles: Span, candidate: int, block: int, total: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """One sum over the rows on side 1 of neither test, of the candidate only, of the other only, and of both."""
    only_other = load(singles, block) - in_both
    return (total - singles[candidate]) - only_other, singles[candidate] - in_both, only_other, in_both


@inline
def _add_up_gains(loss: Summed, node: BitNode, leaves: int) -> None:
    scratch, pitch = node.workspace.depth_two, pitch_of(node)
    leaf_cost = node.rules.leaf_cost / loss.screen_gain_unit
    for block in range(0, node.n_candidates, LANES):
        extra_0, extra_1 = _stump_worth(node, block, leaf_cost), _stump_worth(node, pitch + block, leaf_cost)
        extra = extra_0 + extra_1 if leaves > 3 else maximum(extra_0, extra_1)
        is_candidate = lane_numbers() < node.n_candidates - block
        store(
            scratch.tree_gain, block, where(is_candidate, load(scratch.tree_gain, block) + extra, -math.inf)
        )


@inline
def _stump_worth(node: BitNode, at: int, leaf_cost: float) -> Vector:
    scratch = node.workspace.depth_two
    stump = maximum(load(scratch.stump_gain, at), load(scratch.later_gain, at))
    return maximum(stump - load(scratch.leaf_gain, at) - leaf_cost, 0.0)


@inline
def _take_most_promising(node: BitNode) -> tuple[int, float]:
    """The candidate with the highest screened gain, which is then struck off."""
    gains = node.workspace.depth_two.tree_gain
    highest = full(gains, -math.inf)
    for block in range(0, node.n_candidates, LANES):
        highest = maximum(highest, load(gains, block))
    gain = largest(highest)
    for block in range(0, node.n_candidates if gain > -math.inf else 0, LANES):
        lanes = mask_bits(load(gains, block) == gain)
        if lanes:
            gains[block + lowest_bit(lanes)] = -math.inf
            return block + lowest_bit(lanes), gain
    return NO_CANDIDATE, gain


@kernel
def _confirm(loss: Summed, node: BitNode, candidate: int, leaves: int, best: int, branch: Span) -> int:
    """Find the best tree below the candidate exactly, and put it into `branch` if it costs less than `best`."""
    if node.is_complement:
        split_bits(node.parent, node.parent.counted_candidate, 1 - node.parent.counted_side)
    weigh_sides(loss, node)
    if not is_legal(node, candidate):
        return best
    worth_0, worth_1 = (
        _exact_stump_worth(loss, node, candidate, 0),
        _exact_stump_worth(loss, node, candidate, 1),
    )
    if leaves == 3:
        worth_0, worth_1 = (worth_0, 0) if worth_0 >= worth_1 else (0, worth_1)
    two_leaves = side_loss(node, candidate, 0) + side_loss(node, candidate, 1) + node.rules.leaf_cost
    cost = two_leaves - worth_0 - worth_1
    if cost >= best:
        return best
    set_split(branch, node.test[candidate], STUMP if worth_0 else LEAF, STUMP if worth_1 else LEAF)
    return cost


@inline
def _exact_stump_worth(loss: Summed, node: BitNode, candidate: int, side: int) -> int:
    """What the best stump on that side saves against a leaf, net of its cost; 0 if it saves nothing."""
    as_leaf = side_loss(node, candidate, side) - node.rules.leaf_cost
    if as_leaf <= 0:
        return 0
    split_bits(node, candidate, side)
    return max(0, as_leaf - _best_stump(loss, node.child)[0])


@kernel
def _best_stump(loss: Summed, node: BitNode) -> tuple[int, int]:
    """The least loss of two leaves, and the candidate that has it."""
    weigh_sides(loss, node)
    lowest, chosen = NO_COST, NO_CANDIDATE
    for candidate in range(node.n_candidates):
        both = side_loss(node, candidate, 0) + side_loss(node, candidate, 1)
        if both < lowest and is_legal(node, candidate):
            lowest, chosen = both, candidate
    return lowest, chosen
