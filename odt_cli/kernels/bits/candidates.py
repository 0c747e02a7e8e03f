"""Branch and bound over a node's candidates: their order, their bounds, and the children made for them."""

from odt_cli.kernels.bits.bit_node import BitNode, n_words, side_loss, split_bits, weigh_sides
from odt_cli.kernels.bits.ordering import order_candidates
from odt_cli.kernels.bits.pairs import score_block, start_scoring
from odt_cli.kernels.bits.twins import drop_useless_candidates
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
def tidy_root(node: BitNode) -> None:
    drop_useless_candidates(node)


@split_for_proof.register(BitNode)
def _split_for_proof(node: BitNode, candidate: int, side: int, depth: int) -> None:
    child = node.child
    rows = node.ones[candidate] if side else node.n_rows - node.ones[candidate]
    by_subtraction = depth == 2 and node.records_pairs and 2 * rows > node.n_rows + 16 * len(node.class_rows)
    if by_subtraction and not node.has_pairs:
        start_scoring(node)
        for block in range(0, node.n_candidates, LANES):
            score_block(node, block)
    split_bits(node, candidate, 1 - side if by_subtraction else side)
    if by_subtraction:
        _complement(node, child)
    elif node.rules.deduplication and (depth > 2 or (depth == 2 and rows < node.n_candidates - 3 * LANES)):
        drop_useless_candidates(child)
    child.records_pairs = depth > 2 and len(child.pairs) > 0


@inline
def _complement(node: BitNode, child: BitNode) -> None:
    """Give the child its sibling's counts, and leave it its own words."""
    stride = node.workspace.stride
    child.is_complement = True
    child.n_rows = node.n_rows - child.n_rows
    for label in range(len(node.class_rows)):
        child.class_weight[label] = node.class_weight[label] - child.class_weight[label]
        for at in range(label * stride, label * stride + node.n_candidates, LANES):
            store(child.weight, at, load(node.weight, at) - load(child.weight, at))
    for block in range(0, node.n_candidates, LANES):
        store(child.ones, block, load(node.ones, block) - load(child.ones, block))


@cover_side.register(BitNode)
def _cover_side(node: BitNode, candidate: int, side: int, cover: Span, side_cover: Span) -> None:
    rows = node.workspace.root_candidates[node.test[candidate] * len(cover) :]
    for word in range(len(cover)):
        side_cover[word] = cover[word] & (rows[word] ^ (side - 1))


@inline
def _bounds(node: BitNode) -> Span:
    return (
        node.workspace.shared_bound
        if node.share != PRIVATE and len(node.workspace.shared_bound)
        else node.own_bound
    )


@open_candidates.register(BitNode)
def _open_candidates(node: BitNode, shallower: int, share: int) -> None:
    rules, stride = node.rules, node.workspace.stride
    node.share, node.n_settled = share, 0
    weigh_sides(node)
    order_candidates(node, node, True)
    rules.work += node.n_candidates * (8 + node.n_candidates // 32)
    for block in range(0, node.n_candidates, LANES):
        for side in range(2):
            at = side * stride + block
            bound = minimum(load(node.side_weight, at) - load(node.leaf_kept, at), rules.leaf_cost)
            if rules.similarity:
                bound = maximum(bound, shallower - load(node.side_weight, (1 - side) * stride + block))
            store(node.own_bound, at, bound)
            # Threads may overwrite each other's bounds, but only ever with valid ones.
            store(_bounds(node), at, maximum(load(_bounds(node), at), bound))


@next_candidate.register(BitNode)
def _next_candidate(node: BitNode, cut: int, choice: Choice) -> bool:
    bounds, stride = _bounds(node), node.workspace.stride
    while node.n_settled < node.n_ordered:
        candidate = node.order[node.n_settled]
        node.n_settled += 1
        if bounds[candidate] + bounds[stride + candidate] >= cut:
            continue
        if node.share != PRIVATE and exchange(node.rules.claims, node.share * stride + candidate, 1):
            continue
        choice.candidate, choice.test = candidate, node.test[candidate]
        for side in range(2):
            choice.leaf_loss[side] = side_loss(node, candidate, side)
            choice.bound[side] = bounds[side * stride + candidate]
        return True
    return False


@learn.register(BitNode)
def _learn(node: BitNode, choice: Choice, side: int, bound: int) -> None:
    """A side that lacks rows of weight m of this one cannot cost less than `bound - m`.

    A side that also has other rows gets less with a minimum support, and one that may have more leaves nothing.
    """
    bounds, words, weight, stride = _bounds(node), node.words, node.weight, node.workspace.stride
    at = side * stride + choice.candidate
    if bound <= choice.bound[side]:
        return
    bounds[at] = choice.bound[side] = bound
    if not node.rules.similarity:
        return
    node.rules.work += n_words(node) * node.n_candidates // 40
    solved = node.side_weight[at]
    for_0 = bound if choice.leaves[0] <= choice.leaves[side] else 0
    for_1 = bound if choice.leaves[1] <= choice.leaves[side] else 0
    discount = bound - bound_with_more_rows(node.rules, bound, choice.leaves[side])
    for block in range(0, node.n_candidates, LANES):
        on_1 = full(weight, 0)
        for label in range(len(node.class_rows)):
            rows = full(words, 0)
            for word in range(node.class_start[label], node.class_start[label + 1]):
                rows += popcount(load(words, word * stride + block) & words[word * stride + choice.candidate])
            on_1 += convert(rows, weight) * node.workspace.row_weight[label]
        if side == 0:
            on_1 = load(node.side_weight, stride + block) - on_1
        on_0 = solved - on_1
        bound_0, bound_1 = for_0 - on_1, for_1 - on_0
        if discount:
            bound_0 = where(on_0 == load(node.side_weight, block), bound_0, bound_0 - discount)
            bound_1 = where(on_1 == load(node.side_weight, stride + block), bound_1, bound_1 - discount)
        store(bounds, block, maximum(load(bounds, block), bound_0))
        store(bounds, stride + block, maximum(load(bounds, stride + block), bound_1))


@least_bound.register(BitNode)
def _least_bound(node: BitNode) -> int:
    bounds, least = _bounds(node), NO_COST
    for place in range(node.n_ordered):
        candidate = node.order[place]
        least = min(least, bounds[candidate] + bounds[node.workspace.stride + candidate])
    return least


@share_settled.register(BitNode)
def _share_settled(node: BitNode, of_current: float) -> float:
    return (node.n_settled - 1 + of_current) / node.n_ordered
