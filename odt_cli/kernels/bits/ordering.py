"""A node's candidates in the paper's order: its parent's order, stably sorted by impurity."""

import math

from odt_cli.kernels.bits.bit_node import BitNode, is_allowed, is_legal
from odt_cli.kernels.bits.interface import candidate_impurity, weigh_sides
from odt_cli.kernels.machine.compiling import inline, kernel, separate
from odt_cli.kernels.machine.scalars import lowest_bit
from odt_cli.kernels.machine.spans import move
from odt_cli.kernels.machine.vectors import (
    LANES,
    convert,
    full,
    lane_numbers,
    load,
    mask_bits,
    popcount,
    store,
)
from odt_cli.kernels.node import NO_CANDIDATE, purest_candidate

_SCATTER = 1_000_003  # a prime above any number of blocks, so that all are visited
_RUN = 256  # candidates ranked by comparing all pairs; longer lists are merged from such runs


@kernel
def list_candidates(node: BitNode, parent: BitNode, is_root: bool) -> None:
    """Fill `order` with the parent's candidates that still leave enough rows on both sides."""
    order, inherited = node.order, parent.order
    found = 0
    for place in range(node.n_candidates if is_root else parent.n_ordered):
        candidate = place if is_root else inherited[place]
        order[found] = candidate
        found += is_allowed(node, candidate)  # a branch here could not be predicted
    node.n_ordered = found


@separate
def score_candidates(node: BitNode) -> None:
    score, order = node.score, node.order
    for place in range(node.n_ordered):
        score[place] = candidate_impurity(node.rules.loss, node, order[place])
    for place in range(node.n_ordered, -(-node.n_ordered // LANES) * LANES):
        score[place] = math.inf


@kernel
def keep_best_candidates(node: BitNode, count: int) -> None:
    """Of the scored candidates keep those that a sort would put first, in the order that they have."""
    score, order = node.score, node.order
    if count >= node.n_ordered:
        return
    last, n_tied = _score_at_rank(node, count)
    n_staying = 0
    # Which candidates stay cannot be predicted, so this loop counts them and does not branch.
    for place in range(node.n_ordered):
        is_tied = (score[place] == last) & (n_tied > 0)
        stays = is_tied | (score[place] < last)
        order[n_staying], score[n_staying] = order[place], score[place]
        n_tied -= is_tied
        n_staying += stays
    node.n_ordered = n_staying


@inline
def _score_at_rank(node: BitNode, count: int) -> tuple[float, int]:
    """The worst score among the best `count`, and how many of them have it. A quickselect that only counts."""
    score, low, high = node.score, -math.inf, math.inf
    n_blocks, turn = -(-node.n_ordered // LANES), 0
    while True:
        # Pivots come from scattered blocks, since the inherited order is nearly sorted.
        turn += 1
        block = turn * _SCATTER % n_blocks * LANES
        between = mask_bits((load(score, block) > low) & (load(score, block) < high))
        if not between:
            continue
        pivot, better, no_worse = score[block + lowest_bit(between)], 0, 0
        for other in range(0, node.n_ordered, LANES):
            better += popcount(mask_bits(load(score, other) < pivot))
            no_worse += popcount(mask_bits(load(score, other) <= pivot))
        if better >= count:
            high = pivot
        elif no_worse < count:
            low = pivot
        else:
            return pivot, count - better


@kernel
def order_candidates(node: BitNode, parent: BitNode, is_root: bool) -> None:
    """The legal ones. The sides have been weighed."""
    list_candidates(node, parent, is_root)
    _drop_light_candidates(node)
    score_candidates(node)
    sort_candidates(node)


@inline
def _drop_light_candidates(node: BitNode) -> None:
    n_legal = 0
    for place in range(node.n_ordered):
        if is_legal(node, node.order[place]):
            node.order[n_legal] = node.order[place]
            n_legal += 1
    node.n_ordered = n_legal


@separate
def sort_candidates(node: BitNode) -> None:
    """By their scores, stably."""
    order, n = node.order, node.n_ordered
    rank, unsorted = node.workspace.ranks, node.workspace.unsorted
    move(unsorted, order, n)
    for start in range(0, n, _RUN):
        _rank_run(node, start, min(n, start + _RUN))
    if n > _RUN:
        _merge_ranks(node)
    for place in range(n):
        order[rank[place]] = unsorted[place]


@inline
def _rank_run(node: BitNode, start: int, end: int) -> None:
    """Count the candidates that go before each: branch-free, and so faster than a comparison sort."""
    score, rank = node.score, node.workspace.ranks
    for block in range(start, end, LANES):
        ours, ahead = load(score, block), full(rank, 0)
        for other in range(start, block):
            ahead += convert(ours >= score[other], rank)
        for other in range(block, min(end, block + LANES)):
            wins_tie = (ours == score[other]) & (lane_numbers() > other - block)
            ahead += convert((ours > score[other]) | wins_tie, rank)
        for other in range(block + LANES, end):
            ahead += convert(ours > score[other], rank)
        store(rank, block, ahead)


@inline
def _merge_ranks(node: BitNode) -> None:
    """Add to each rank within a run the candidates of other runs that go before it."""
    score, rank, by_rank, n = node.score, node.workspace.ranks, node.workspace.by_rank, node.n_ordered
    for place in range(n):
        by_rank[place - place % _RUN + rank[place]] = place
    for place in range(n):
        rank[place] = 0
        for start in range(0, n, _RUN):
            low, high = start, min(n, start + _RUN)
            while low < high:
                middle = (low + high) // 2
                other = by_rank[middle]
                ahead = (score[other] < score[place]) | ((score[other] == score[place]) & (other < place))
                low, high = (middle + 1, high) if ahead else (low, middle)
            rank[place] += low - start


@purest_candidate.register(BitNode)
def _purest_candidate(node: BitNode, parent: BitNode, is_root: bool) -> int:
    weigh_sides(node.rules.loss, node)
    order_candidates(node, parent, is_root)
    return node.order[0] if node.n_ordered else NO_CANDIDATE
