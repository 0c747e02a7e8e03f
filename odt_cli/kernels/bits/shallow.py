"""Optimal trees of depth 1 and 2, straight from the counts."""

from odt_cli.kernels.bits.bit_node import BitNode, are_allowed
from odt_cli.kernels.bits.pairs import score_block, start_scoring
from odt_cli.kernels.branches import STUMP, n_leaves, set_leaf, set_split
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.scalars import lowest_bit, peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import LANES, Vector, largest, load, mask_bits, maximum, minimum, where
from odt_cli.kernels.node import ABORTED, leaf_loss, solve_shallow
from odt_cli.tree.flat import LEAF


@solve_shallow.register(BitNode)
def _solve_shallow(node: BitNode, leaves: int, lower: int, upper: int, branch: Span) -> int:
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
    total, kept, gain_0, gain_1 = _stump_gains(node, block)
    n_stumps = minimum(gain_0, 1) + minimum(gain_1, 1)
    kept += gain_0 + gain_1 if leaves > 3 else maximum(gain_0, gain_1)
    # The low bits prefer the smaller of equal trees.
    merit = where(are_allowed(node, block), (kept << 2) + 3 - minimum(n_stumps, leaves - 2), -1)
    most = largest(merit)
    cost = total - (most >> 2) + leaf_cost
    if most < 0 or cost > best or (cost == best and n_leaves(branch) <= 5 - (most & 3)):
        return best
    lane = lowest_bit(mask_bits(merit == most))
    worth_0 = node.workspace.stump_kept[block + lane] - node.leaf_kept[block + lane] - leaf_cost
    worth_1 = node.workspace.stump_kept[other + lane] - node.leaf_kept[other + lane] - leaf_cost
    splits_0 = worth_0 > 0 and (leaves > 3 or worth_0 >= worth_1)
    splits_1 = worth_1 > 0 and (leaves > 3 or not splits_0)
    set_split(branch, node.test[block + lane], STUMP if splits_0 else LEAF, STUMP if splits_1 else LEAF)
    return cost


@inline
def _stump_gains(node: BitNode, block: int) -> tuple[int, Vector, Vector, Vector]:
    """The node's weight, what two leaves keep of it, and what a stump on each side would add, net of its cost."""
    other, stump_kept = node.workspace.stride + block, node.workspace.stump_kept
    leaf_0, leaf_1 = load(node.leaf_kept, block), load(node.leaf_kept, other)
    gain_0 = maximum(load(stump_kept, block) - leaf_0 - node.rules.leaf_cost, 0)
    gain_1 = maximum(load(stump_kept, other) - leaf_1 - node.rules.leaf_cost, 0)
    return node.side_weight[block] + node.side_weight[other], leaf_0 + leaf_1, gain_0, gain_1
