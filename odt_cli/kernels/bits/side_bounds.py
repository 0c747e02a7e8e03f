"""The bounds that the sides of a node's candidates start from, for all candidates at once.

With c the leaf cost, a subtree on the side S is a leaf, a stump, or has at least two tests:

    optimum(S) >= min(leaf_loss(S),  stump_loss(S) + c,  floor(S) + 2c)

The depth-2 solver finds the loss of the best stump on every side anyway. If it has also shown that no tree of depth 2
on all the node's rows costs less than v, then by the similarity bound, with O the other side,

    optimum(S) >= min(v - influence(O),  floor(S) + 3c)
"""

from odt_cli.kernels.bits.bit_node import WORD, BitNode, are_allowed
from odt_cli.kernels.bits.interface import keep_stump_losses, solve_depth_two
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import lowest_bit
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.vectors import LANES, Vector, convert, load, maximum, minimum, store, where
from odt_cli.kernels.node import ABORTED, Choice, Opening


@kernel
def solve_and_keep_stumps(node: BitNode, leaves: int, upper: int, branch: Span) -> int:
    """As `solve_shallow`, for 3 or 4 leaves. It goes through all pairs of tests, and fills `stump_loss`."""
    cost = solve_depth_two(node.rules.loss, node, leaves, -1, upper, branch)
    if cost != ABORTED:
        keep_stump_losses(node.rules.loss, node)
        node.has_stump_losses = True
    return cost


@kernel
def bound_all_sides(node: BitNode, opening: Opening, choice: Choice) -> None:
    """Fill `own_bound`. The sides have been weighed."""
    rules, stride = node.rules, node.workspace.stride
    by_size = rules.side_bounds and (rules.leaf_cost > 0 or min(choice.leaves[0], choice.leaves[1]) <= 2)
    if by_size and not node.has_stump_losses:
        solve_and_keep_stumps(node, 4, 0, node.workspace.spare_branch)
    by_size = by_size and node.has_stump_losses  # it may have been stopped
    if by_size:
        _find_side_floors(node, opening)
    for block in range(0, node.n_candidates, LANES):
        for side in range(2):
            here, there = side * stride + block, (1 - side) * stride + block
            influence, other_influence = load(node.side_influence, here), load(node.side_influence, there)
            bound = minimum(load(node.side_loss, here), rules.leaf_cost)
            if by_size:
                bound = _bound_by_size(node, opening, here, choice.leaves[side], other_influence)
            if rules.similarity:
                bound = maximum(bound, opening.undivided - other_influence)
            is_needed = are_allowed(node, block)
            if rules.light_sides:
                is_needed = is_needed & (bound + rules.leaf_cost < influence)
            # No leaf loses more than its rows' influence, so this bound rules a candidate out whatever the cut.
            store(node.own_bound, here, where(is_needed, bound, influence + other_influence))
    rules.work += 20 + node.n_candidates


@inline
def _bound_by_size(node: BitNode, opening: Opening, at: int, leaves: int, other_influence: Vector) -> Vector:
    leaf_cost, bound = node.rules.leaf_cost, load(node.side_loss, at)
    if leaves > 1:
        bound = minimum(bound, load(node.stump_loss, at) + leaf_cost)
    if leaves > 2:
        floor = load(node.side_floor, at)
        bound = minimum(bound, floor + 2 * leaf_cost)
        if node.rules.similarity:
            bound = maximum(
                bound, minimum(opening.undivided_at_depth_2 - other_influence, floor + 3 * leaf_cost)
            )
    return bound


@inline
def _find_side_floors(node: BitNode, opening: Opening) -> None:
    """The floor is kept by the bits of a cover, so it is added up over the root's words and for the root's tests."""
    floors, stride, by_test = opening.floors, node.workspace.stride, node.workspace.floor_by_test
    total = 0
    clear(by_test, stride)
    for word in range(len(floors.rows) if node.rules.leaf_cost else 0):
        rows = floors.rows[word] & opening.cover[word]
        while rows:
            bit = 64 * word + lowest_bit(rows)
            rows &= rows - 1
            floor, words = floors.at_bit[bit], node.workspace.root_words[bit // WORD * stride :]
            total += floor
            for block in range(0, stride, LANES):
                is_on_side_1 = convert(load(words, block) >> bit % WORD & 1, by_test)
                store(by_test, block, load(by_test, block) + is_on_side_1 * floor)
            node.rules.work += 1 + stride // LANES
    clear(node.side_floor, 2 * stride)
    for candidate in range(node.n_candidates if total else 0):
        on_1 = by_test[node.test[candidate]]
        node.side_floor[candidate], node.side_floor[stride + candidate] = total - on_1, on_1
