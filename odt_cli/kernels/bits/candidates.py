"""Branch and bound over a node's candidates: their order, their bounds, and the children made for them."""

from odt_cli.kernels.bits.bit_node import BitNode, are_allowed, is_legal, n_groups, n_words, side_loss
from odt_cli.kernels.bits.interface import solve_depth_two, split_by_subtraction, weigh_sides
from odt_cli.kernels.bits.ordering import score_candidates, sort_candidates
from odt_cli.kernels.bits.side_bounds import bound_all_sides, solve_and_keep_stumps
from odt_cli.kernels.bits.splitting import split_bits
from odt_cli.kernels.bits.twins import drop_useless_candidates, is_worth_tidying
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.machine.compiling import entry, inline
from odt_cli.kernels.machine.scalars import exchange, lowest_bit
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import (
    LANES,
    Vector,
    convert,
    full,
    largest,
    load,
    mask_bits,
    maximum,
    popcount,
    store,
    where,
)
from odt_cli.kernels.node import (
    PRIVATE,
    Choice,
    Opening,
    bound_with_more_rows,
    cover_side,
    learn,
    least_bound,
    next_candidate,
    open_candidates,
    share_settled,
    solve_one_column,
    solve_shallow,
    split_for_proof,
)


@entry
def tidy_root(node: BitNode) -> None:
    drop_useless_candidates(node)


@split_for_proof.register(BitNode)
def _split_for_proof(node: BitNode, candidate: int, side: int, depth: int) -> None:
    child, loss = node.child, node.rules.loss
    if not (depth == 2 and node.records_pairs and split_by_subtraction(loss, node, candidate, side)):
        split_bits(node, candidate, side)
        if depth > 1 and is_worth_tidying(node, child.n_rows, depth):
            drop_useless_candidates(child)
    child.records_pairs = depth > 2 and len(child.pairs) > 0


@solve_shallow.register(BitNode)
def _solve_shallow(node: BitNode, leaves: int, lower: int, upper: int, branch: Span) -> int:
    if node.records_pairs and (leaves == 3 or (leaves == 4 and node.rules.leaf_cost > 0)):
        return solve_and_keep_stumps(node, leaves, upper, branch)  # the search will go on to its candidates
    return solve_depth_two(node.rules.loss, node, leaves, lower, upper, branch)


@cover_side.register(BitNode)
def _cover_side(node: BitNode, candidate: int, side: int, cover: Span, side_cover: Span) -> None:
    rows = node.workspace.root_columns[node.test[candidate] * len(cover) :]
    for word in range(len(cover)):
        side_cover[word] = cover[word] & (rows[word] ^ (side - 1))


@inline
def _bounds(node: BitNode) -> Span:
    return (
        node.workspace.shared_bound
        if node.share != PRIVATE and len(node.workspace.shared_bound)
        else node.own_bound
    )


@solve_one_column.register_inline(BitNode)
def _solve_one_column(node: BitNode, leaves: int, branch: Span) -> int:
    """A column has few thresholds here, and the cache is as good as a table of its segments."""
    branch[0] = 0
    return 0


@open_candidates.register(BitNode)
def _open_candidates(node: BitNode, opening: Opening, choice: Choice) -> None:
    node.share, node.n_settled, node.is_ordered = opening.share, 0, False
    weigh_sides(node.rules.loss, node)
    bound_all_sides(node, opening, choice)
    bounds = _bounds(node)
    for at in range(0, len(bounds) if node.share != PRIVATE else 0, LANES):
        if at % node.workspace.stride < node.n_candidates:
            # Threads may overwrite each other's bounds, but only ever with valid ones.
            store(bounds, at, maximum(load(bounds, at), load(node.own_bound, at)))


@inline
def _both_sides(node: BitNode, block: int) -> Vector:
    bounds = _bounds(node)
    return load(bounds, block) + load(bounds, node.workspace.stride + block)


@inline
def _order_open_candidates(node: BitNode, cut: int) -> None:
    """By impurity, those that their first bounds do not rule out. Under a tight budget they are few."""
    n_open = 0
    for block in range(0, node.n_candidates, LANES):
        lanes = mask_bits(are_allowed(node, block) & (_both_sides(node, block) < cut))
        while lanes:
            candidate = block + lowest_bit(lanes)
            lanes &= lanes - 1
            if is_legal(node, candidate):
                node.order[n_open] = candidate
                n_open += 1
    node.n_ordered, node.is_ordered = n_open, True
    score_candidates(node)
    sort_candidates(node)
    node.rules.work += n_open * (8 + n_open // 32)


@next_candidate.register(BitNode)
def _next_candidate(node: BitNode, cut: int, choice: Choice) -> bool:
    bounds, stride = _bounds(node), node.workspace.stride
    if not node.is_ordered:
        _order_open_candidates(node, cut)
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
    """The similarity bound (MurTree): for the solved side S and any side T of another candidate,

        optimum(T) >= optimum(S) - influence(S - T)

    If T may have more leaves than S, it gets nothing. With a minimum support it gets less unless T is a subset of S.
    Every row's influence is at least 1, so T is a subset exactly when the rows in both have all of T's influence.
    """
    bounds, words, influence, stride = (
        _bounds(node),
        node.words,
        node.workspace.influence,
        node.workspace.stride,
    )
    at = side * stride + choice.candidate
    if bound <= choice.bound[side]:
        return
    bounds[at] = choice.bound[side] = bound
    if not node.rules.similarity:
        return
    node.rules.work += n_words(node) * node.n_candidates // 40
    solved = node.side_influence[at]
    for_0 = bound if choice.leaves[0] <= choice.leaves[side] else 0
    for_1 = bound if choice.leaves[1] <= choice.leaves[side] else 0
    discount = bound - bound_with_more_rows(node.rules, bound, choice.leaves[side])
    for block in range(0, node.n_candidates, LANES):
        on_1 = full(influence, 0)
        for group in range(n_groups(node)):
            rows = full(words, 0)
            for word in range(node.group_start[group], node.group_start[group + 1]):
                rows += popcount(load(words, word * stride + block) & words[word * stride + choice.candidate])
            on_1 += convert(rows, influence) * influence[group]
        if side == 0:
            on_1 = load(node.side_influence, stride + block) - on_1
        on_0 = solved - on_1
        bound_0, bound_1 = for_0 - on_1, for_1 - on_0
        if discount:
            bound_0 = where(on_0 == load(node.side_influence, block), bound_0, bound_0 - discount)
            bound_1 = where(on_1 == load(node.side_influence, stride + block), bound_1, bound_1 - discount)
        store(bounds, block, maximum(load(bounds, block), bound_0))
        store(bounds, stride + block, maximum(load(bounds, stride + block), bound_1))


@least_bound.register(BitNode)
def _least_bound(node: BitNode) -> int:
    least = NO_COST
    for block in range(0, node.n_candidates, LANES):
        least = min(least, -largest(0 - _both_sides(node, block)))
    return least


@share_settled.register(BitNode)
def _share_settled(node: BitNode, of_current: float) -> float:
    return (node.n_settled - 1 + of_current) / node.n_ordered
