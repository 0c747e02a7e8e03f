"""Summed losses on packed bits.

Where rows are of few kinds, each kind is a group and popcounts give the sums. Otherwise `node.kinds` follows each row,
and its numbers are added one by one, under a mask of the candidates on whose side 1 it lies.
"""

from odt_cli.kernels.bits import sum_depth_two  # noqa: F401  (it registers its kernels)
from odt_cli.kernels.bits.bit_node import WORD, BitNode, is_legal, n_groups, rows_on_side_1, side_loss
from odt_cli.kernels.bits.interface import (
    candidate_impurity,
    count,
    follow_rows,
    keep_stump_losses,
    weigh_sides,
)
from odt_cli.kernels.bits.row_adding import pitch_of
from odt_cli.kernels.bits.sum_pairs import sum_singles
from odt_cli.kernels.impurity import LOSS
from odt_cli.kernels.losses.summed import SCREEN_BASE, Summed, greedy_impurity, screened_loss, side_losses
from odt_cli.kernels.machine.scalars import lowest_bit
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import LANES, convert, full, store


@count.register(Summed)
def _count(loss: Summed, node: BitNode) -> None:
    for block in range(0, node.n_candidates, LANES):
        ones = full(node.words, 0)
        for group in range(n_groups(node)):
            ones += rows_on_side_1(node, group, block)
        store(node.ones, block, ones)


@follow_rows.register(Summed)
def _follow_rows(loss: Summed, node: BitNode, staying: Span) -> None:
    kinds, child_kinds = node.kinds, node.child.kinds
    if not len(kinds):
        return
    for group in range(n_groups(node)):
        written = WORD * node.child.group_start[group]
        for word in range(node.group_start[group], node.group_start[group + 1]):
            rows = staying[word] & 0xFFFFFFFF
            while rows:
                child_kinds[written] = kinds[WORD * word + lowest_bit(rows)]
                written += 1
                rows &= rows - 1
    node.rules.work += node.child.n_rows


@weigh_sides.register(Summed)
def _weigh_sides(loss: Summed, node: BitNode) -> None:
    if node.is_weighed:
        return
    node.is_weighed = True
    stride, influence = node.workspace.stride, node.workspace.influence
    sum_singles(node, loss.exact, loss.exact_width, node.side_sums, stride)
    for block in range(0, node.n_candidates, LANES):
        on_1, total = full(influence, 0), 0
        for group in range(n_groups(node)):
            on_1 += convert(rows_on_side_1(node, group, block), influence) * influence[group]
            total += node.group_rows[group] * influence[group]
        store(node.side_influence, block, total - on_1)
        store(node.side_influence, stride + block, on_1)
        loss_1, loss_0 = side_losses(loss, node.side_sums[block:], stride, node.sums)
        store(node.side_loss, block, loss_0)
        store(node.side_loss, stride + block, loss_1)
        store(
            node.impurity,
            block,
            greedy_impurity(loss, node.side_sums[block:], stride, node.sums, loss_0 + loss_1),
        )
    node.rules.work += node.n_candidates * (1 + loss.n_sums)


@candidate_impurity.register_inline(Summed)
def _candidate_impurity(loss: Summed, node: BitNode, candidate: int) -> float:
    if node.rules.criterion.kind == LOSS:
        return float(side_loss(node, candidate, 0) + side_loss(node, candidate, 1))
    return float(node.impurity[candidate])


@keep_stump_losses.register(Summed)
def _keep_stump_losses(loss: Summed, node: BitNode) -> None:
    """From the screen, and so perhaps a little too low."""
    scratch, stride = node.workspace.depth_two, node.workspace.stride
    weigh_sides(loss, node)
    for candidate in range(node.n_candidates):
        base_1, is_known = node.side_sums[SCREEN_BASE * stride + candidate], is_legal(node, candidate)
        for side in range(2):
            at, base = side * pitch_of(node) + candidate, base_1 if side else node.sums[SCREEN_BASE] - base_1
            gain = max(scratch.stump_gain[at], scratch.later_gain[at])
            node.stump_loss[side * stride + candidate] = screened_loss(loss, base, gain) if is_known else 0
    node.rules.work += 4 * node.n_candidates
