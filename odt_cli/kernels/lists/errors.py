"""Counting errors on sorted lists. Rows may weigh anything, and every cost is exact."""

import math
from typing import Any

from odt_cli.kernels.impurity import impurity
from odt_cli.kernels.lists.error_stumps import find_runs, score_leaves, score_stumps
from odt_cli.kernels.lists.interface import (
    confirm_probe,
    is_heavy_enough,
    keep_heavy_enough,
    purest_threshold,
    score_probes,
    start_probing,
)
from odt_cli.kernels.lists.list_node import PROBES, ListNode, influence_of, n_features
from odt_cli.kernels.losses.error_count import ErrorCount
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.node import NO_CANDIDATE


@purest_threshold.register(ErrorCount)
def _purest_threshold(loss: ErrorCount, node: ListNode, feature: int) -> tuple[float, int]:
    runs, on_side_0 = node.workspace.depth_two, node.workspace.sums_0
    lowest, chosen = math.inf, NO_CANDIDATE
    clear(on_side_0, len(on_side_0))
    first = begin = node.start[feature]
    for run in range(find_runs(node, feature, 0)):
        end, label = runs.run_end[run], runs.run_label[run]
        on_side_0[max(label, ~label)] += influence_of(node, begin, end)
        begin = end
        if label >= 0 and min(end - first, node.n_rows - (end - first)) >= node.rules.min_support:
            score = impurity(node.rules.criterion, on_side_0, 1, node.sums)
            if score < lowest:
                lowest, chosen = score, end - 1
    return lowest, chosen


@keep_heavy_enough.register_inline(ErrorCount)
def _keep_heavy_enough(loss: ErrorCount, node: ListNode, interval: Any) -> None:
    """With a minimum weight, errors are searched as a summed loss."""


@is_heavy_enough.register_inline(ErrorCount)
def _is_heavy_enough(loss: ErrorCount, sums: Span) -> bool:
    return True


@start_probing.register(ErrorCount)
def _start_probing(loss: ErrorCount, node: ListNode) -> None:
    run_start = node.workspace.depth_two.run_start
    run_start[0] = 0
    for feature in range(n_features(node)):
        run_start[feature + 1] = find_runs(node, feature, run_start[feature])


@score_probes.register(ErrorCount)
def _score_probes(
    loss: ErrorCount, node: ListNode, n_probes: int, stump_0: bool, stump_1: bool, cut: int
) -> None:
    sweep, leaf_cost = node.workspace.depth_two, node.rules.leaf_cost
    score_leaves(node)
    for feature in range(n_features(node) if stump_0 or stump_1 else 0):
        if not peek(node.rules.stop_flag, 0):
            score_stumps(node, feature)
    for lane in range(n_probes):
        probe, weight = node.workspace.probes[lane], sweep.weight_0[lane]
        leaf_0, leaf_1 = sweep.leaf_correct[lane], sweep.leaf_correct[PROBES + lane]
        worth_0 = max(0, sweep.stump_correct[lane] - leaf_0 - leaf_cost) if stump_0 else 0
        worth_1 = max(0, sweep.stump_correct[PROBES + lane] - leaf_1 - leaf_cost) if stump_1 else 0
        probe.influence, probe.is_exact = weight, True
        probe.cost_0, probe.splits_0 = weight - leaf_0 - worth_0, worth_0 > 0
        probe.cost_1, probe.splits_1 = node.influence - weight - leaf_1 - worth_1, worth_1 > 0


@confirm_probe.register_inline(ErrorCount)
def _confirm_probe(loss: ErrorCount, node: ListNode, lane: int, stump_0: bool, stump_1: bool) -> None:
    """Every probe is exact already."""
