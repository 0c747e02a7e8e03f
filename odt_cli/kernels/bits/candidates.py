"""Branch and bound over a view's columns: their order, their bounds, and the children made for them."""

from odt_cli.kernels.bits.columns import drop_useless_columns
from odt_cli.kernels.bits.ordering import order_candidates
from odt_cli.kernels.bits.pairs import score_block, start_scoring
from odt_cli.kernels.bits.view import View, n_words, side_loss, split_view, weigh_sides
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.machine.compiling import entry, inline
from odt_cli.kernels.machine.scalars import exchange
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import (
    LANES,
    convert,
    full,
    load,
    maximum,
    minimum,
    popcount,
    store,
    where,
)
from odt_cli.kernels.node import (
    PRIVATE,
    Choice,
    bound_with_more_rows,
    cover_side,
    learn,
    least_bound,
    next_candidate,
    open_candidates,
    share_settled,
    split_for_proof,
)


@entry
def tidy_root(view: View) -> None:
    drop_useless_columns(view)


@split_for_proof.register(View)
def _split_for_proof(view: View, column: int, side: int, depth: int) -> None:
    child = view.child
    rows = view.ones[column] if side else view.n_rows - view.ones[column]
    by_subtraction = depth == 2 and view.records_pairs and 2 * rows > view.n_rows + 16 * len(view.class_rows)
    if by_subtraction and not view.has_pairs:
        start_scoring(view)
        for block in range(0, view.n_columns, LANES):
            score_block(view, block)
    split_view(view, column, 1 - side if by_subtraction else side)
    if by_subtraction:
        _complement(view, child)
    elif view.rules.deduplication and (depth > 2 or (depth == 2 and rows < view.n_columns - 3 * LANES)):
        drop_useless_columns(child)
    child.records_pairs = depth > 2 and len(child.pairs) > 0


@inline
def _complement(view: View, child: View) -> None:
    """Give the child its sibling's counts, and leave it its own words."""
    stride = view.bits.stride
    child.is_complement = True
    child.n_rows = view.n_rows - child.n_rows
    for label in range(len(view.class_rows)):
        child.class_weight[label] = view.class_weight[label] - child.class_weight[label]
        for at in range(label * stride, label * stride + view.n_columns, LANES):
            store(child.weight, at, load(view.weight, at) - load(child.weight, at))
    for block in range(0, view.n_columns, LANES):
        store(child.ones, block, load(view.ones, block) - load(child.ones, block))


@cover_side.register(View)
def _cover_side(view: View, column: int, side: int, cover: Span, side_cover: Span) -> None:
    rows = view.bits.root_columns[view.test[column] * len(cover) :]
    for word in range(len(cover)):
        side_cover[word] = cover[word] & (rows[word] ^ (side - 1))


@inline
def _bounds(view: View) -> Span:
    return view.bits.shared_bound if view.share != PRIVATE and len(view.bits.shared_bound) else view.own_bound


@open_candidates.register(View)
def _open_candidates(view: View, shallower: int, share: int) -> None:
    rules, stride = view.rules, view.bits.stride
    view.share, view.n_settled = share, 0
    weigh_sides(view)
    order_candidates(view, view, True)
    rules.work += view.n_columns * (8 + view.n_columns // 32)
    for block in range(0, view.n_columns, LANES):
        for side in range(2):
            at = side * stride + block
            bound = minimum(load(view.side_weight, at) - load(view.leaf_kept, at), rules.split_cost)
            if rules.similarity:
                bound = maximum(bound, shallower - load(view.side_weight, (1 - side) * stride + block))
            store(view.own_bound, at, bound)
            # Threads may overwrite each other's bounds, but only ever with valid ones.
            store(_bounds(view), at, maximum(load(_bounds(view), at), bound))


@next_candidate.register(View)
def _next_candidate(view: View, cut: int, choice: Choice) -> bool:
    bounds, stride = _bounds(view), view.bits.stride
    while view.n_settled < view.n_ordered:
        column = view.order[view.n_settled]
        view.n_settled += 1
        if bounds[column] + bounds[stride + column] >= cut:
            continue
        if view.share != PRIVATE and exchange(view.rules.claims, view.share * stride + column, 1):
            continue
        choice.column, choice.test = column, view.test[column]
        for side in range(2):
            choice.leaf_loss[side] = side_loss(view, column, side)
            choice.bound[side] = bounds[side * stride + column]
        return True
    return False


@learn.register(View)
def _learn(view: View, choice: Choice, side: int, bound: int) -> None:
    """A side that lacks rows of weight m of this one cannot cost less than `bound - m`.

    A side that also has other rows gets less with a minimum support, and one that may have more leaves nothing.
    """
    bounds, words, weight, stride = _bounds(view), view.words, view.weight, view.bits.stride
    at = side * stride + choice.column
    if bound <= choice.bound[side]:
        return
    bounds[at] = choice.bound[side] = bound
    if not view.rules.similarity:
        return
    view.rules.work += n_words(view) * view.n_columns // 40
    solved = view.side_weight[at]
    for_0 = bound if choice.leaves[0] <= choice.leaves[side] else 0
    for_1 = bound if choice.leaves[1] <= choice.leaves[side] else 0
    discount = bound - bound_with_more_rows(view.rules, bound, choice.leaves[side])
    for block in range(0, view.n_columns, LANES):
        on_1 = full(weight, 0)
        for label in range(len(view.class_rows)):
            rows = full(words, 0)
            for word in range(view.class_start[label], view.class_start[label + 1]):
                rows += popcount(load(words, word * stride + block) & words[word * stride + choice.column])
            on_1 += convert(rows, weight) * view.bits.row_weight[label]
        if side == 0:
            on_1 = load(view.side_weight, stride + block) - on_1
        on_0 = solved - on_1
        bound_0, bound_1 = for_0 - on_1, for_1 - on_0
        if discount:
            bound_0 = where(on_0 == load(view.side_weight, block), bound_0, bound_0 - discount)
            bound_1 = where(on_1 == load(view.side_weight, stride + block), bound_1, bound_1 - discount)
        store(bounds, block, maximum(load(bounds, block), bound_0))
        store(bounds, stride + block, maximum(load(bounds, stride + block), bound_1))


@least_bound.register(View)
def _least_bound(view: View) -> int:
    bounds, least = _bounds(view), NO_COST
    for place in range(view.n_ordered):
        column = view.order[place]
        least = min(least, bounds[column] + bounds[view.bits.stride + column])
    return least


@share_settled.register(View)
def _share_settled(view: View, of_current: float) -> float:
    return (view.n_settled - 1 + of_current) / view.n_ordered
