"""Counting errors on sorted lists. Rows may weigh anything, and every cost is exact."""

import math
from typing import Any

from odt_cli.kernels.impurity import impurity
from odt_cli.kernels.lists.error_stumps import score_stumps
from odt_cli.kernels.lists.error_sweep import PROBES, Tallies, score_leaves
from odt_cli.kernels.lists.interface import (
    confirm_probe,
    is_heavy_enough,
    keep_heavy_enough,
    purest_threshold,
    score_probes,
    start_probing,
)
from odt_cli.kernels.lists.list_node import ListNode, influence_of, n_features
from odt_cli.kernels.lists.runs import BLOCK, find_runs, first_block
from odt_cli.kernels.lists.two_class_stumps import (
    has_two_even_classes,
    invert_negative_marks,
    score_two_class_stumps,
)
from odt_cli.kernels.losses.error_count import ErrorCount
from odt_cli.kernels.machine.compiling import kernel
from odt_cli.kernels.machine.scalars import lowest_bit, peek
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.node import NO_CANDIDATE

_NARROW_ROWS = 1 << 15


@purest_threshold.register(ErrorCount)
def _purest_threshold(loss: ErrorCount, node: ListNode, feature: int) -> tuple[float, int]:
    workspace, on_side_0 = node.workspace, node.workspace.sums_0
    lowest, chosen = math.inf, NO_CANDIDATE
    clear(on_side_0, len(on_side_0))
    find_runs(node, feature)
    first = begin = node.start[feature]
    for number in range((node.start[feature + 1] - first + BLOCK - 1) // BLOCK):
        block = workspace.depth_two.blocks[first_block(node, feature) + number]
        run_ends = block.changes | block.boundaries
        while run_ends:
            place = lowest_bit(run_ends)
            run_ends &= run_ends - 1
            end = first + number * BLOCK + place + 1
            label = block.positives >> place & 1 if len(on_side_0) == 2 else workspace.kinds[node.rows[begin]]
            on_side_0[label] += influence_of(node, begin, end)
            begin = end
            is_legal = min(end - first, node.n_rows - (end - first)) >= node.rules.min_support
            if block.boundaries >> place & 1 and is_legal:
                score = impurity(node.rules.criterion, on_side_0, 1, node.sums)
                if score < lowest:
                    lowest, chosen = score, end - 1
    node.rules.work += 2 * (node.start[feature + 1] - first)
    return lowest, chosen


@keep_heavy_enough.register_inline(ErrorCount)
def _keep_heavy_enough(loss: ErrorCount, node: ListNode, interval: Any) -> None:
    """With a minimum weight, errors are searched as a summed loss."""


@is_heavy_enough.register_inline(ErrorCount)
def _is_heavy_enough(loss: ErrorCount, sums: Span) -> bool:
    return True


@start_probing.register(ErrorCount)
def _start_probing(loss: ErrorCount, node: ListNode) -> None:
    for feature in range(n_features(node)):
        find_runs(node, feature)


@score_probes.register(ErrorCount)
def _score_probes(
    loss: ErrorCount, node: ListNode, n_probes: int, stump_0: bool, stump_1: bool, cut: int
) -> None:
    if node.workspace.even_influence and node.n_rows < _NARROW_ROWS:
        _score_in(node.workspace.depth_two.narrow, node, n_probes, stump_0, stump_1)
    else:
        _score_in(node.workspace.depth_two.wide, node, n_probes, stump_0, stump_1)


@kernel
def _score_in(tallies: Tallies, node: ListNode, n_probes: int, stump_0: bool, stump_1: bool) -> None:
    score_leaves(node, tallies)
    if has_two_even_classes(node):
        invert_negative_marks(node)
    for feature in range(n_features(node) if stump_0 or stump_1 else 0):
        if peek(node.rules.stop_flag, 0):
            return
        if has_two_even_classes(node):
            score_two_class_stumps(node, tallies, feature)
        else:
            score_stumps(node, tallies, feature)
    scale, leaf_cost = max(1, node.workspace.even_influence), node.rules.leaf_cost
    for lane in range(n_probes):
        probe, weight = node.workspace.probes[lane], scale * tallies.weight_0[lane]
        leaf_0, leaf_1 = scale * tallies.leaf_correct[lane], scale * tallies.leaf_correct[PROBES + lane]
        worth_0 = max(0, scale * tallies.stump_correct[lane] - leaf_0 - leaf_cost) if stump_0 else 0
        worth_1 = max(0, scale * tallies.stump_correct[PROBES + lane] - leaf_1 - leaf_cost) if stump_1 else 0
        probe.influence, probe.is_exact = weight, True
        probe.cost_0, probe.splits_0 = weight - leaf_0 - worth_0, worth_0 > 0
        probe.cost_1, probe.splits_1 = node.influence - weight - leaf_1 - worth_1, worth_1 > 0


@confirm_probe.register_inline(ErrorCount)
def _confirm_probe(loss: ErrorCount, node: ListNode, lane: int, stump_0: bool, stump_1: bool) -> None:
    """Every probe is exact already."""
