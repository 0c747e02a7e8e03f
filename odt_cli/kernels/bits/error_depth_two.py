"""Optimal trees of depth 1 and 2 for counting errors, straight from the counts of pairs (MurTree's depth-2 solver)."""

from odt_cli.kernels.bits.balance_table import has_table, score_by_table
from odt_cli.kernels.bits.bit_node import BitNode, are_allowed
from odt_cli.kernels.bits.error_pairs import leaf_correct, score_block, start_scoring
from odt_cli.kernels.bits.interface import solve_depth_two, weigh_sides
from odt_cli.kernels.branches import STUMP, set_leaf, set_split
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.losses.error_count import ErrorCount
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.scalars import lowest_bit, peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import (
    LANES,
    Vector,
    full,
    largest,
    load,
    mask_bits,
    maximum,
    minimum,
    store,
    where,
)
from odt_cli.kernels.node import ABORTED, leaf_loss
from odt_cli.tree.flat import LEAF


@solve_depth_two.register(ErrorCount)
def _solve_depth_two(
    loss: ErrorCount, node: BitNode, leaves: int, lower: int, upper: int, branch: Span
) -> int:
    """Always exact, whatever `upper`: that costs no more."""
    set_leaf(branch)
    by_table = leaves > 2 and has_table(node)
    if by_table:
        weigh_sides(loss, node)
        if not score_by_table(node):
            return ABORTED
    else:
        start_scoring(node)
    merits = node.workspace.depth_two.merits
    highest = full(merits, -1)
    for block in range(0, node.n_candidates, LANES):
        if leaves > 2 and not by_table:
            if _cost_of_merit(node, largest(highest)) <= lower:
                break
            if peek(node.rules.stop_flag, 0):
                return ABORTED
            score_block(node, block)
        store(merits, block, _merits(node, block, leaves))
        highest = maximum(highest, load(merits, block))
    most = largest(highest)
    if _cost_of_merit(node, most) >= leaf_loss(node):
        return leaf_loss(node)
    block = 0
    while not mask_bits(load(merits, block) == most):
        block += LANES
    _set_tree(node, block + lowest_bit(mask_bits(load(merits, block) == most)), leaves, branch)
    return _cost_of_merit(node, most)


@inline
def _merits(node: BitNode, block: int, leaves: int) -> Vector:
    """For the best tree below each candidate, the weight that it gets right net of its stumps' cost; or else -1.

    Two more low bits prefer the smaller of equal trees.
    """
    other, stump_correct = node.workspace.stride + block, node.workspace.depth_two.stump_correct
    leaf_0, leaf_1 = leaf_correct(node, block), leaf_correct(node, other)
    gain_0 = maximum(load(stump_correct, block) - leaf_0 - node.rules.leaf_cost, 0)
    gain_1 = maximum(load(stump_correct, other) - leaf_1 - node.rules.leaf_cost, 0)
    n_stumps = minimum(minimum(gain_0, 1) + minimum(gain_1, 1), leaves - 2)
    correct = leaf_0 + leaf_1 + (gain_0 + gain_1 if leaves > 3 else maximum(gain_0, gain_1))
    return where(are_allowed(node, block), (correct << 2) + 3 - n_stumps, -1)


@inline
def _cost_of_merit(node: BitNode, merit: int) -> int:
    if merit < 0:
        return NO_COST
    weight = node.side_influence[0] + node.side_influence[node.workspace.stride]
    return weight - (merit >> 2) + node.rules.leaf_cost


@inline
def _set_tree(node: BitNode, candidate: int, leaves: int, branch: Span) -> None:
    worth_0 = _stump_worth(node, candidate)
    worth_1 = _stump_worth(node, node.workspace.stride + candidate)
    splits_0 = worth_0 > 0 and (leaves > 3 or worth_0 >= worth_1)
    splits_1 = worth_1 > 0 and (leaves > 3 or not splits_0)
    set_split(branch, node.test[candidate], STUMP if splits_0 else LEAF, STUMP if splits_1 else LEAF)


@inline
def _stump_worth(node: BitNode, at: int) -> int:
    stump_loss = node.side_influence[at] - node.workspace.depth_two.stump_correct[at]
    return node.side_loss[at] - stump_loss - node.rules.leaf_cost
