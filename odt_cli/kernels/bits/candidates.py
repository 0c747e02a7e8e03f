"""Branch and bound over a node's candidates: their order, their bounds, and the children made for them."""

from odt_cli.kernels.bits.bit_node import BitNode, are_allowed, bounds_of, is_legal, side_loss
from odt_cli.kernels.bits.interface import solve_depth_two, split_by_subtraction, weigh_sides
from odt_cli.kernels.bits.ordering import score_candidates, sort_candidates
from odt_cli.kernels.bits.siblings import bequeath_bounds, has_siblings
from odt_cli.kernels.bits.side_bounds import bound_all_sides, solve_and_keep_stumps
from odt_cli.kernels.bits.splitting import split_bits
from odt_cli.kernels.bits.twins import drop_useless_candidates, is_worth_tidying
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.machine.compiling import entry, inline, kernel
from odt_cli.kernels.machine.scalars import exchange, lowest_bit
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import (
    LANES,
    Vector,
    largest,
    load,
    mask_bits,
    maximum,
    store,
)
from odt_cli.kernels.node import (
    PRIVATE,
    Choice,
    Opening,
    cover_side,
    least_bound,
    next_candidate,
    open_candidates,
    share_settled,
    solve_one_column,
    solve_shallow,
    split_for_proof,
)

_PATIENCE = 2  # tests in a row, in the order of impurity, that give no better tree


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
            child.slot_in_parent = side * node.workspace.stride + candidate
    child.records_pairs = depth > 2 and len(child.pairs) + len(child.short_pairs) > 0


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


@solve_one_column.register_inline(BitNode)
def _solve_one_column(node: BitNode, leaves: int, branch: Span) -> int:
    """A column has few thresholds here, and the cache is as good as a table of its segments."""
    branch[0] = 0
    return 0


@open_candidates.register(BitNode)
def _open_candidates(node: BitNode, opening: Opening, choice: Choice) -> None:
    node.share, node.n_settled, node.is_ordered = opening.share, 0, False
    node.side_depth, node.last_cut = 0, NO_COST
    weigh_sides(node.rules.loss, node)
    bound_all_sides(node, opening, choice)
    bounds = bounds_of(node)
    for at in range(0, len(bounds) if node.share != PRIVATE else 0, LANES):
        if at % node.workspace.stride < node.n_candidates:
            # Threads may overwrite each other's bounds, but only ever with valid ones.
            store(bounds, at, maximum(load(bounds, at), load(node.own_bound, at)))


@inline
def _both_sides(node: BitNode, block: int) -> Vector:
    bounds = bounds_of(node)
    return load(bounds, block) + load(bounds, node.workspace.stride + block)


@inline
def is_open(node: BitNode, candidate: int, cut: int) -> bool:
    bounds = bounds_of(node)
    return bounds[candidate] + bounds[node.workspace.stride + candidate] < cut


@kernel
def list_open_candidates(node: BitNode, cut: int) -> None:
    """Fill `order` with those that their bounds do not rule out. Under a tight budget they are few."""
    n_open = 0
    for block in range(0, node.n_candidates, LANES):
        lanes = mask_bits(are_allowed(node, block) & (_both_sides(node, block) < cut))
        while lanes:
            candidate = block + lowest_bit(lanes)
            lanes &= lanes - 1
            if is_legal(node, candidate):
                node.order[n_open] = candidate
                n_open += 1
    node.n_ordered = n_open


@inline
def _order_open_candidates(node: BitNode, cut: int) -> None:
    """By impurity."""
    list_open_candidates(node, cut)
    score_candidates(node)
    sort_candidates(node)
    node.is_ordered = True
    node.rules.work += node.n_ordered * (8 + node.n_ordered // 32)


@inline
def _order_rest_by_evenness(node: BitNode) -> None:
    """The purest tests have stopped giving better trees, so what is left is likely to be a refutation.

    That is quickest from the even splits: their sides are cheaper than the large side of a lopsided test, and bound it.
    """
    for place in range(node.n_ordered):
        ones = node.ones[node.order[place]]
        node.score[place] = abs(node.n_rows - 2 * ones) if place >= node.n_settled else -1
    sort_candidates(node)
    node.rules.work += node.n_ordered * (2 + node.n_ordered // 32)


@next_candidate.register(BitNode)
def _next_candidate(node: BitNode, cut: int, choice: Choice) -> bool:
    bounds, stride = bounds_of(node), node.workspace.stride
    if not node.is_ordered:
        _order_open_candidates(node, cut)
    if cut < node.last_cut:
        node.last_cut, node.n_fruitless = cut, 0
    if node.n_fruitless == _PATIENCE and node.side_depth:
        _order_rest_by_evenness(node)
    while node.n_settled < node.n_ordered:
        candidate = node.order[node.n_settled]
        node.n_settled += 1
        if not is_open(node, candidate, cut):
            continue
        if node.share != PRIVATE and exchange(node.rules.claims, node.share * stride + candidate, 1):
            continue
        choice.candidate, choice.test = candidate, node.test[candidate]
        for side in range(2):
            choice.leaf_loss[side] = side_loss(node, candidate, side)
            choice.bound[side] = bounds[side * stride + candidate]
        node.n_fruitless += 1
        return True
    if has_siblings(node, choice):
        bequeath_bounds(node)
    return False


@least_bound.register(BitNode)
def _least_bound(node: BitNode) -> int:
    least = NO_COST
    for block in range(0, node.n_candidates, LANES):
        least = min(least, -largest(0 - _both_sides(node, block)))
    return least


@share_settled.register(BitNode)
def _share_settled(node: BitNode, of_current: float) -> float:
    return (node.n_settled - 1 + of_current) / node.n_ordered
