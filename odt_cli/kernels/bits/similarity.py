"""The similarity bound (MurTree) among the sides of one node. For any two sets of rows S and T,

optimum(T) >= optimum(S) - influence(S - T)
"""

from odt_cli.kernels.bits.bit_node import BitNode, bounds_of, chosen_on_side_1, n_groups, n_words
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import LANES, convert, full, load, maximum, store, where
from odt_cli.kernels.node import Choice, bound_with_more_rows, learn


@learn.register_inline(BitNode)
def _learn(node: BitNode, choice: Choice, side: int, bound: int) -> None:
    choice.bound[side] = max(choice.bound[side], bound)
    raise_bound(node, choice, choice.candidate, side, bound)


@inline
def raise_bound(node: BitNode, choice: Choice, candidate: int, side: int, bound: int) -> None:
    """Of one side of any candidate, for the choice's division of the leaves."""
    bounds, at = bounds_of(node), side * node.workspace.stride + candidate
    if bound > bounds[at]:
        bounds[at] = bound
        if node.rules.similarity:
            _bound_similar_sides(node, choice, candidate, side, bound)


@kernel
def _bound_similar_sides(node: BitNode, choice: Choice, candidate: int, side: int, bound: int) -> None:
    """From the side S, every side T.

    If T may have more leaves than S, it gets nothing. With a minimum support it gets less unless T is a subset of S.
    Every row's influence is at least 1, so T is a subset exactly when the rows in both have all of T's influence.
    """
    find_overlap(node, candidate)
    bounds, overlap, influence, stride = (
        bounds_of(node),
        node.overlap,
        node.side_influence,
        node.workspace.stride,
    )
    solved = influence[side * stride + candidate]
    for_0 = bound if choice.leaves[0] <= choice.leaves[side] else 0
    for_1 = bound if choice.leaves[1] <= choice.leaves[side] else 0
    discount = bound - bound_with_more_rows(node.rules, bound, choice.leaves[side])
    for block in range(0, node.n_candidates, LANES):
        on_1 = load(overlap, block) if side else load(influence, stride + block) - load(overlap, block)
        on_0 = solved - on_1
        bound_0, bound_1 = for_0 - on_1, for_1 - on_0
        if discount:
            bound_0 = where(on_0 == load(influence, block), bound_0, bound_0 - discount)
            bound_1 = where(on_1 == load(influence, stride + block), bound_1, bound_1 - discount)
        store(bounds, block, maximum(load(bounds, block), bound_0))
        store(bounds, stride + block, maximum(load(bounds, stride + block), bound_1))


@inline
def find_overlap(node: BitNode, candidate: int) -> None:
    """Make sure that `overlap` is this candidate's."""
    if node.overlap_candidate != candidate:
        words, rows, stride = node.words, node.workspace.moves, node.workspace.stride
        for word in range(n_words(node)):
            rows[word] = words[word * stride + candidate]
        weigh_on_side_1(node, rows, node.overlap)
        node.overlap_candidate = candidate


@kernel
def weigh_on_side_1(node: BitNode, rows: Span, by_candidate: Span) -> None:
    """Of some rows, given as words, find the influence of those on each candidate's side 1."""
    influence = node.workspace.influence
    for block in range(0, node.n_candidates, LANES):
        weight = full(influence, 0)
        for group in range(n_groups(node)):
            weight += convert(chosen_on_side_1(node, group, block, rows, True), influence) * influence[group]
        store(by_candidate, block, weight)
    node.rules.work += 10 + n_words(node) * node.n_candidates // 40
