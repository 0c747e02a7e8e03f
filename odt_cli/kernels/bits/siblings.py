"""Bounds that a node inherits from its *siblings*: the other children of its parent that have been searched.

A child that has been through its candidates leaves the bounds on all their sides with its parent. Write X & A for the
side A of the child X. A later child Y gets two things from that:

    optimum(Y & X) = optimum(X & Y)                                     the same rows, by the tests in the other order
    optimum(Y & A) >= optimum(X & A) - influence((X - Y) & A)           similarity, for every A at once

The second is taken from the few siblings X with the least influence outside Y. It carries over the bounds that X only
inferred, which no cache holds.

A *slot* is side * stride + candidate, as in every span that goes by side and candidate.
"""

from odt_cli.kernels.bits.bit_node import BitNode, n_words
from odt_cli.kernels.bits.similarity import find_overlap, raise_bound, weigh_on_side_1
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.vectors import LANES, load, maximum, store
from odt_cli.kernels.node import NO_CANDIDATE, Choice

_NEAREST = 3  # siblings; more of them add next to nothing


@inline
def has_siblings(node: BitNode, choice: Choice) -> bool:
    """Whether the node takes part. With a limit on leaves or on their size, bounds do not pass on whole."""
    rules, most_leaves = node.rules, 1 << node.side_depth
    return (
        node.slot_in_parent != NO_CANDIDATE
        and len(node.parent.child_bounds) > 0
        and node.side_depth > 0
        and min(choice.leaves[0], choice.leaves[1]) == most_leaves
        and rules.similarity
        and rules.small_leaf_influence == 0
    )


@kernel
def bequeath_bounds(node: BitNode) -> None:
    """The parent keeps those of one depth, the deepest so far: its search goes from shallow to deep."""
    parent, stride = node.parent, node.workspace.stride
    if node.side_depth < parent.kept_depth:
        return
    if node.side_depth > parent.kept_depth:
        parent.kept_depth, parent.n_kept = node.side_depth, 0
    place = 0
    while place < parent.n_kept and parent.kept_slot[place] != node.slot_in_parent:
        place += 1
    parent.kept_slot[place], parent.n_kept = node.slot_in_parent, max(parent.n_kept, place + 1)
    kept, bounds, side_loss, in_parent = (
        _kept_bounds(parent, place),
        node.own_bound,
        node.side_loss,
        node.in_parent,
    )
    clear(kept, 2 * stride)
    for candidate in range(node.n_candidates):
        for start in (0, stride):
            # Above a leaf's loss it is no bound, but the mark of a candidate that is not needed.
            bound = bounds[start + candidate]
            kept[start + in_parent[candidate]] = bound if bound <= side_loss[start + candidate] else 0
    node.rules.work += 20 + node.n_candidates


@kernel
def inherit_bounds(node: BitNode, choice: Choice) -> None:
    parent, stride = node.parent, node.workspace.stride
    if node.side_depth != parent.kept_depth:
        return
    inherited, bounds, in_parent = node.workspace.inherited, node.own_bound, node.in_parent
    _bound_by_nearest(parent, node.slot_in_parent, inherited)
    own_candidate = node.workspace.slots  # by the parent's candidate, and 1 too high
    clear(own_candidate, parent.n_candidates)
    for candidate in range(node.n_candidates):
        own_candidate[in_parent[candidate]] = candidate + 1
        for start in (0, stride):
            bounds[start + candidate] = max(
                bounds[start + candidate], inherited[start + in_parent[candidate]]
            )
    for place in range(parent.n_kept):
        side, in_parent_as = _side_and_candidate(parent.kept_slot[place], stride)
        if own_candidate[in_parent_as]:
            bound = _kept_bounds(parent, place)[node.slot_in_parent]
            raise_bound(node, choice, own_candidate[in_parent_as] - 1, side, bound)
    node.rules.work += 40 + 2 * node.n_candidates + 4 * parent.n_kept


@inline
def _bound_by_nearest(parent: BitNode, slot: int, inherited: Span) -> None:
    """For the child in that slot, fill `inherited`, by side and by the parent's candidate."""
    workspace, stride = parent.workspace, parent.workspace.stride
    side, candidate = _side_and_candidate(slot, stride)
    outside, on_1, rows = workspace.keys, inherited[2 * stride :], workspace.moves
    find_overlap(parent, candidate)
    for place in range(parent.n_kept):
        outside[place] = _influence_outside(parent, parent.kept_slot[place], side, candidate)
    clear(inherited, 2 * stride)
    for _ in range(min(_NEAREST, parent.n_kept)):
        nearest = _place_of_least(outside, parent.n_kept)
        its_side, its_candidate = _side_and_candidate(parent.kept_slot[nearest], stride)
        for word in range(n_words(parent)):
            words = parent.words[word * stride :]
            rows[word] = (words[its_candidate] ^ (its_side - 1)) & (words[candidate] ^ -side)
        weigh_on_side_1(parent, rows, on_1)
        kept = _kept_bounds(parent, nearest)
        for block in range(0, parent.n_candidates, LANES):
            bound_0 = load(kept, block) - (outside[nearest] - load(on_1, block))
            bound_1 = load(kept, stride + block) - load(on_1, block)
            store(inherited, block, maximum(load(inherited, block), bound_0))
            store(inherited, stride + block, maximum(load(inherited, stride + block), bound_1))
        outside[nearest] = NO_COST


@inline
def _influence_outside(node: BitNode, slot: int, side: int, candidate: int) -> int:
    """Of the rows in a slot that are not on this side of the candidate, whose `overlap` the node has."""
    stride, influence = node.workspace.stride, node.side_influence
    its_side, its_candidate = _side_and_candidate(slot, stride)
    in_both = node.overlap[its_candidate]
    on_1 = in_both if its_side else influence[stride + candidate] - in_both
    return influence[slot] - on_1 if side else on_1


@inline
def _place_of_least(numbers: Span, count: int) -> int:
    place, least = 0, numbers[0]
    for other in range(1, count):
        if numbers[other] < least:
            place, least = other, numbers[other]
    return place


@inline
def _side_and_candidate(slot: int, stride: int) -> tuple[int, int]:
    return (1, slot - stride) if slot >= stride else (0, slot)


@inline
def _kept_bounds(parent: BitNode, place: int) -> Span:
    """By side and by the parent's candidate; 0 where the child had dropped it."""
    return parent.child_bounds[2 * parent.workspace.stride * place :]
