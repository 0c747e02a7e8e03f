"""A node's candidates in the paper's order: its parent's order, stably sorted by impurity."""

from odt_cli.kernels.bits.view import View, is_candidate
from odt_cli.kernels.impurity import impurity
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import move
from odt_cli.kernels.machine.vectors import LANES, convert, full, lane_numbers, load, store
from odt_cli.kernels.node import NO_COLUMN, purest_column

_RUN = 256  # candidates ranked by comparing all pairs; longer lists are merged from such runs


@inline
def column_impurity(view: View, column: int) -> float:
    return impurity(view.rules.criterion, view.weight[column:], view.bits.stride, view.class_weight)


@kernel
def list_candidates(view: View, parent: View, is_root: bool) -> None:
    """Fill `order` with the parent's candidates that still leave enough rows on both sides."""
    order, inherited = view.order, parent.order
    found = 0
    for place in range(view.n_columns if is_root else parent.n_ordered):
        column = place if is_root else inherited[place]
        order[found] = column
        found += is_candidate(view, column)
    view.n_ordered = found


@kernel
def sort_candidates(view: View) -> None:
    score, order, n = view.score, view.order, view.n_ordered
    rank, unsorted = view.bits.hashes, view.bits.kept_columns
    move(unsorted, order, n)
    for place in range(n):
        score[place] = column_impurity(view, order[place])
    for start in range(0, n, _RUN):
        _rank_run(view, start, min(n, start + _RUN))
    if n > _RUN:
        _merge_ranks(view)
    for place in range(n):
        order[rank[place]] = unsorted[place]


@inline
def _rank_run(view: View, start: int, end: int) -> None:
    """Count the candidates that go before each: branch-free, and so faster than a comparison sort."""
    score, rank = view.score, view.bits.hashes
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
def _merge_ranks(view: View) -> None:
    """Add to each rank within a run the candidates of other runs that go before it."""
    score, rank, by_rank, n = view.score, view.bits.hashes, view.bits.slots, view.n_ordered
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


@purest_column.register(View)
def _purest_column(view: View, parent: View, is_root: bool) -> int:
    list_candidates(view, parent, is_root)
    sort_candidates(view)
    return view.order[0] if view.n_ordered else NO_COLUMN
