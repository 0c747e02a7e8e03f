"""Optimal trees of depth 1 and 2 for counting errors, straight from the counts of pairs (MurTree's depth-2 solver)."""

from odt_cli.kernels.bits.bit_node import BitNode, are_allowed
from odt_cli.kernels.bits.error_pairs import leaf_correct, score_block, start_scoring
from odt_cli.kernels.bits.interface import solve_depth_two
from odt_cli.kernels.branches import STUMP, n_leaves, set_leaf, set_split
from odt_cli.kernels.losses.error_count import ErrorCount
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.scalars import lowest_bit, peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import LANES, Vector, largest, load, mask_bits, maximum, minimum, where
from odt_cli.kernels.node import ABORTED, leaf_loss
from odt_cli.tree.flat import LEAF


@solve_depth_two.register(ErrorCount)
def _solve_depth_two(
    loss: ErrorCount, node: BitNode, leaves: int, lower: int, upper: int, branch: Span
) -> int:
    """Always exact, whatever `upper`: that costs no more."""
    start_scoring(node)
    best = leaf_loss(node)
    set_leaf(branch)
    for block in range(0, node.n_candidates, LANES):
        if best <= lower:
            break
        if peek(node.rules.stop_flag, 0):
            return ABORTED
        if leaves > 2:
            score_block(node, block)
        best = _best_in_block(node, block, leaves, best, branch)
    return best


@inline
def _best_in_block(node: BitNode, block: int, leaves: int, best: int, branch: Span) -> int:
    """Put the block's best tree into `branch` if it costs less than `best`."""
    other, leaf_cost = node.workspace.stride + block, node.rules.leaf_cost
    total, correct, gain_0, gain_1 = _stump_gains(node, block)
    n_stumps = minimum(gain_0, 1) + minimum(gain_1, 1)
    correct += gain_0 + gain_1 if leaves > 3 else maximum(gain_0, gain_1)
    # The low bits prefer the smaller of equal trees.
    merit = where(are_allowed(node, block), (correct << 2) + 3 - minimum(n_stumps, leaves - 2), -1)
    most = largest(merit)
    cost = total - (most >> 2) + leaf_cost
    if most < 0 or cost > best or (cost == best and n_leaves(branch) <= 5 - (most & 3)):
        return best
    lane = lowest_bit(mask_bits(merit == most))
    worth_0 = _stump_worth(node, block + lane)
    worth_1 = _stump_worth(node, other + lane)
    splits_0 = worth_0 > 0 and (leaves > 3 or worth_0 >= worth_1)
    splits_1 = worth_1 > 0 and (leaves > 3 or not splits_0)
    set_split(branch, node.test[block + lane], STUMP if splits_0 else LEAF, STUMP if splits_1 else LEAF)
    return cost


@inline
def _stump_worth(node: BitNode, at: int) -> int:
    stump_loss = node.side_influence[at] - node.workspace.depth_two.stump_correct[at]
    return node.side_loss[at] - stump_loss - node.rules.leaf_cost


@inline
def _stump_gains(node: BitNode, block: int) -> tuple[int, Vector, Vector, Vector]:
    """The node's weight, what two leaves get right, and what a stump on each side would add, net of its cost."""
    other, stump_correct = node.workspace.stride + block, node.workspace.depth_two.stump_correct
    leaf_0, leaf_1 = leaf_correct(node, block), leaf_correct(node, other)
    gain_0 = maximum(load(stump_correct, block) - leaf_0 - node.rules.leaf_cost, 0)
    gain_1 = maximum(load(stump_correct, other) - leaf_1 - node.rules.leaf_cost, 0)
    return node.side_influence[block] + node.side_influence[other], leaf_0 + leaf_1, gain_0, gain_1
