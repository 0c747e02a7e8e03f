"""The memory of one thread's nodes of sorted lists."""

import numpy as np

from odt_cli.kernels.lists import depth_two, errors, purest, segments, sums  # noqa: F401  (they register their kernels)
from odt_cli.kernels.lists.error_stumps import ErrorSweep
from odt_cli.kernels.lists.list_node import (
    CUT,
    INTERVAL,
    PIECES,
    PROBE,
    PROBES,
    ListNode,
    ListWorkspace,
    Segments,
)
from odt_cli.kernels.lists.sum_screen import STRETCH, SumSweep, most_stretches
from odt_cli.kernels.machine.spans import allocate
from odt_cli.kernels.machine.vectors import LANES
from odt_cli.kernels.node import Rules
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.costs.summed import SummedCosts
from odt_cli.solvers.tricks import Tricks

_FEW_FEATURES = 8  # with more, hardly a node has only one that varies
_MOST_SEGMENT_CELLS = 1 << 25
_MOST_PASSES = 256


def new_list_nodes(
    rules: Rules, costs: Costs, root: dict[str, np.ndarray], depth: int, tricks: Tricks
) -> list[ListNode]:
    """A node with the `root` spans, which it never changes, then a node for each level below it."""
    n_rows, n_entries, n_features, n_sums = (
        costs.n_rows,
        len(root["rows"]),
        len(root["start"]) - 1,
        len(root["sums"]),
    )
    workspace = ListWorkspace(
        kinds=costs.kinds,
        influence=costs.influence,
        first_test=root["start"],
        marks=allocate(n_rows, np.uint32),
        sums_0=allocate(n_sums, np.int64),
        sums_1=allocate(n_sums, np.int64),
        probes=allocate(PROBES, PROBE),
        batch=allocate(PROBES + 1, INTERVAL),
        segments=_segments(
            n_rows + 2 if tricks.segments and depth > 3 and n_features <= _FEW_FEATURES else 0, n_sums
        ),
        depth_two=_sum_sweep(costs, n_features)
        if isinstance(costs, SummedCosts)
        else _error_sweep(costs, root),
    )
    nodes: list[ListNode] = []
    for above in range(depth + 1):
        room = n_entries + 1 if above < depth else 0
        spans = root if above == 0 else {
            "members": allocate(n_rows + 1, np.int32),
            "sums": allocate(n_sums, np.int64),
            "start": allocate(n_features + 1, np.int64),
            "rows": allocate(room, np.int32),
            "tests": allocate(room, np.int32),
        }  # fmt: skip
        # Each round takes at most `PROBES` intervals and returns twice as many, each about half as long.
        intervals = allocate(PIECES * n_features + 100 * PROBES, INTERVAL)
        node = ListNode(
            rules=rules,
            workspace=workspace,
            n_rows=n_rows,
            intervals=intervals[1:],
            in_hand=intervals[:1],
            **spans,
        )
        if nodes:
            nodes[-1].child = node
        nodes.append(node)
    nodes[0].influence = int(costs.influence.sum())
    return nodes


def _segments(n_cuts: int, n_sums: int) -> Segments:
    if n_cuts * n_sums > _MOST_SEGMENT_CELLS:
        n_cuts = 0
    return Segments(
        cuts=allocate(n_cuts, CUT),
        sums=allocate(n_cuts * n_sums, np.int64),
        live=allocate(n_cuts, np.int32),
        starts=allocate(min(n_cuts * _MOST_PASSES, _MOST_SEGMENT_CELLS), np.int32),
    )


def _error_sweep(costs: Costs, root: dict[str, np.ndarray]) -> ErrorSweep:
    n_classes, lanes = len(root["sums"]), costs.influence.dtype
    return ErrorSweep(
        run_start=allocate(len(root["start"]), np.int64),
        run_end=allocate(len(root["rows"]) + 1, np.int32),
        run_label=allocate(len(root["rows"]) + 1, np.int32),
        weight_0=allocate(PROBES, lanes),
        rows_0=allocate(PROBES, lanes),
        leaf_correct=allocate(2 * PROBES, lanes),
        stump_correct=allocate(2 * PROBES, lanes),
        class_weight_0=allocate(n_classes * PROBES, lanes),
        seen=allocate(n_classes * 2 * PROBES, lanes),
        advantage=allocate(n_classes * 2 * PROBES, lanes),
    )


def _sum_sweep(costs: SummedCosts, n_features: int) -> SumSweep:
    loss = costs.loss
    by_sum_and_lane, lanes, real = loss.coarse_width * PROBES, loss.coarse.dtype, loss.real.dtype
    n_stretches = most_stretches(costs.n_rows, n_features)
    sweep = SumSweep(
        total_0=allocate(by_sum_and_lane, lanes),
        total_1=allocate(by_sum_and_lane, lanes),
        seen_0=allocate(by_sum_and_lane, lanes),
        seen_1=allocate(by_sum_and_lane, lanes),
        screen_base_0=allocate(PROBES, np.int64),
        leaf_gain=allocate(2 * PROBES, real),
        stump_gain=allocate(2 * PROBES, real),
        found_gain=allocate(2 * PROBES, real),
        stretches=allocate(n_stretches, STRETCH),
        stretch_gain=allocate(n_stretches * 2 * PROBES, real),
        stretch_seen=allocate(n_stretches * 2 * by_sum_and_lane, lanes),
        feature_gain=allocate(n_features * 2 * PROBES, real),
        running=allocate(loss.exact_width, np.int64),
        waiting=allocate(loss.exact_width * LANES, np.int64),
        waiting_candidates=allocate(LANES, np.int64),
    )
    sweep.waiting[:] = 0
    return sweep
