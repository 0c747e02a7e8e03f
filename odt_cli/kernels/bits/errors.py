"""Counting errors on packed bits: a class is a group, so every sum is a popcount times the class's weight."""

from odt_cli.kernels.bits import error_depth_two  # noqa: F401  (it registers its kernel)
from odt_cli.kernels.bits.balance_table import count_balances, has_table
from odt_cli.kernels.bits.bit_node import BitNode, n_groups, rows_on_side_1
from odt_cli.kernels.bits.error_pairs import score_block, start_scoring
from odt_cli.kernels.bits.interface import (
    candidate_impurity,
    count,
    follow_rows,
    keep_stump_losses,
    split_by_subtraction,
    weigh_sides,
)
from odt_cli.kernels.bits.splitting import hand_down_sums, split_bits
from odt_cli.kernels.bits.twins import is_worth_tidying
from odt_cli.kernels.impurity import impurity
from odt_cli.kernels.losses.error_count import ErrorCount
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import LANES, convert, full, load, maximum, store


@count.register(ErrorCount)
def _count(loss: ErrorCount, node: BitNode) -> None:
    weights, stride = node.side_sums, node.workspace.stride
    for block in range(0, node.n_candidates, LANES):
        ones = full(node.words, 0)
        for label in range(n_groups(node)):
            rows = rows_on_side_1(node, label, block)
            ones += rows
            store(weights, label * stride + block, convert(rows, weights) * node.workspace.influence[label])
        store(node.ones, block, ones)


@follow_rows.register_inline(ErrorCount)
def _follow_rows(loss: ErrorCount, node: BitNode, staying: Span) -> None:
    """A row's group says all that there is to know of it."""


@weigh_sides.register(ErrorCount)
def _weigh_sides(loss: ErrorCount, node: BitNode) -> None:
    weights, stride = node.side_sums, node.workspace.stride
    for block in range(0, node.n_candidates, LANES):
        total_0 = total_1 = heaviest_0 = heaviest_1 = full(weights, 0)
        for label in range(n_groups(node)):
            on_1 = load(weights, label * stride + block)
            on_0 = node.sums[label] - on_1
            total_0, total_1 = total_0 + on_0, total_1 + on_1
            heaviest_0, heaviest_1 = maximum(heaviest_0, on_0), maximum(heaviest_1, on_1)
        store(node.side_influence, block, total_0)
        store(node.side_influence, stride + block, total_1)
        store(node.side_loss, block, total_0 - heaviest_0)
        store(node.side_loss, stride + block, total_1 - heaviest_1)


@candidate_impurity.register_inline(ErrorCount)
def _candidate_impurity(loss: ErrorCount, node: BitNode, candidate: int) -> float:
    return impurity(node.rules.criterion, node.side_sums[candidate:], node.workspace.stride, node.sums)


@split_by_subtraction.register(ErrorCount)
def _split_by_subtraction(loss: ErrorCount, node: BitNode, candidate: int, side: int) -> bool:
    """The larger side takes its sibling's words, and its own counts are the node's less those."""
    if has_table(node):
        return _split_with_table(node, candidate, side)
    rows = node.ones[candidate] if side else node.n_rows - node.ones[candidate]
    if 2 * rows <= node.n_rows + 16 * n_groups(node):
        return False
    if not node.has_pairs:
        start_scoring(node)
        for block in range(0, node.n_candidates, LANES):
            score_block(node, block)
    split_bits(node, candidate, 1 - side)
    _turn_to_sibling(node, candidate, side)
    return True


@inline
def _split_with_table(node: BitNode, candidate: int, side: int) -> bool:
    """The smaller side's table is counted once, and serves both sides."""
    smaller = 1 if 2 * node.ones[candidate] < node.n_rows else 0
    if node.counted_candidate != candidate:
        if side == smaller and is_worth_tidying(
            node, min(node.ones[candidate], node.n_rows - node.ones[candidate]), 2
        ):
            return False
        split_bits(node, candidate, smaller)
        node.counted_candidate = candidate
    if side != smaller and not node.has_pairs:
        count_balances(node)
    if node.child.is_complement != (side != smaller):
        _turn_to_sibling(node, candidate, side)
    return True


@kernel
def _turn_to_sibling(node: BitNode, candidate: int, side: int) -> None:
    """The child stands for the candidate's other side. Make it stand for this one, leaving its words as they are."""
    child, stride = node.child, node.workspace.stride
    hand_down_sums(node, candidate, side)
    child.is_complement = not child.is_complement
    for label in range(n_groups(node)):
        for at in range(label * stride, label * stride + node.n_candidates, LANES):
            store(child.side_sums, at, load(node.side_sums, at) - load(child.side_sums, at))
    for block in range(0, node.n_candidates, LANES):
        store(child.ones, block, load(node.ones, block) - load(child.ones, block))


@keep_stump_losses.register(ErrorCount)
def _keep_stump_losses(loss: ErrorCount, node: BitNode) -> None:
    stump_correct = node.workspace.depth_two.stump_correct
    for side in range(2):
        for block in range(0, node.n_candidates, LANES):
            at = side * node.workspace.stride + block
            store(node.stump_loss, at, load(node.side_influence, at) - load(stump_correct, at))
