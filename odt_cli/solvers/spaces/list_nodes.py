"""The memory of one thread's nodes of sorted lists."""

import numpy as np

from odt_cli.kernels.lists import (  # noqa: F401  (most are here to register their kernels)
    bisection,
    depth_two,
    error_sweep,
    errors,
    outliers,
    purest,
    segments,
    sum_screen,
    sums,
)
from odt_cli.kernels.lists.error_sweep import ErrorSweep, Tallies
from odt_cli.kernels.lists.list_node import (
    CUT,
    INTERVAL,
    PIECES,
    PROBE,
    ListNode,
    ListWorkspace,
    Segments,
)
from odt_cli.kernels.lists.runs import BLOCK, OVERREAD, RUNS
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
    rules: Rules, costs: Costs, row_order: np.ndarray, root: dict[str, np.ndarray], depth: int, tricks: Tricks
) -> list[ListNode]:
    """A node with the `root` spans, which it never changes, then a node for each level below it."""
    n_rows, n_entries, n_features, n_sums = (
        costs.n_rows,
        int(root["start"][-1]),
        len(root["start"]) - 1,
        len(root["sums"]),
    )
    n_probes = sum_screen.PROBES if isinstance(costs, SummedCosts) else error_sweep.PROBES
    kinds, influence = costs.kinds[row_order], costs.influence[row_order]
    workspace = ListWorkspace(
        kinds=kinds,
        influence=influence,
        even_influence=int(influence[0]) if influence.min() == influence.max() else 0,
        first_test=root["start"],
        marks=allocate(n_rows, np.dtype(f"uint{n_probes}")),
        flags=allocate(n_rows, np.uint8),
        sums_0=allocate(n_sums, np.int64),
        sums_1=allocate(n_sums, np.int64),
        probes=allocate(n_probes, PROBE),
        batch=allocate(n_probes + 1, INTERVAL),
        segments=_segments(
            n_rows + 2 if tricks.segments and depth > 3 and n_features <= _FEW_FEATURES else 0, n_sums
        ),
        depth_two=_sum_sweep(costs, n_features)
        if isinstance(costs, SummedCosts)
        else _error_sweep(costs, root),
    )
    nodes: list[ListNode] = []
    for above in range(depth + 1):
        room = n_entries + OVERREAD if above < depth else 0
        spans = root if above == 0 else {
            "members": allocate(n_rows + 1, np.int32),
            "sums": allocate(n_sums, np.int64),
            "start": allocate(n_features + 1, np.int64),
            "rows": allocate(room, np.int32),
            "tests": allocate(room, np.int32),
        }  # fmt: skip
        # Each round takes an interval for each probe at most, and returns twice as many, each about half as long.
        intervals = allocate(PIECES * n_features + 100 * n_probes, INTERVAL)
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
    n_classes = len(root["sums"])
    return ErrorSweep(
        first_positive=np.count_nonzero(costs.kinds == 0),
        blocks=allocate(len(root["rows"]) // BLOCK + len(root["start"]), RUNS),
        labels=allocate(OVERREAD, np.int32),
        passed=allocate(BLOCK * error_sweep.PROBES, np.int8),
        passed_total=allocate(BLOCK, np.int64),
        narrow=_tallies(n_classes, np.dtype(np.int16)),
        wide=_tallies(n_classes, costs.influence.dtype),
    )


def _tallies(n_classes: int, lanes: np.dtype) -> Tallies:
    vectors = {
        "weight_0": 1,
        "rows_0": 1,
        "leaf_correct": 2,
        "stump_correct": 2,
        "class_weight_0": n_classes,
        "passed_weight": BLOCK,
        "seen": 2 * n_classes,
        "advantage": 2 * n_classes,
    }
    spans = {name: allocate(count * error_sweep.PROBES, lanes) for name, count in vectors.items()}
    return Tallies(class_total=allocate(n_classes, np.int64), **spans)


def _sum_sweep(costs: SummedCosts, n_features: int) -> SumSweep:
    loss, n_probes = costs.loss, sum_screen.PROBES
    by_sum_and_lane, lanes, real = loss.coarse_width * n_probes, loss.coarse.dtype, loss.real.dtype
    n_stretches = most_stretches(costs.n_rows, n_features)
    sweep = SumSweep(
        total_0=allocate(by_sum_and_lane, lanes),
        total_1=allocate(by_sum_and_lane, lanes),
        seen_0=allocate(by_sum_and_lane, lanes),
        seen_1=allocate(by_sum_and_lane, lanes),
        screen_base_0=allocate(n_probes, np.int64),
        leaf_gain=allocate(2 * n_probes, real),
        stump_gain=allocate(2 * n_probes, real),
        found_gain=allocate(2 * n_probes, real),
        stretches=allocate(n_stretches, STRETCH),
        stretch_gain=allocate(n_stretches * 2 * n_probes, real),
        stretch_seen=allocate(n_stretches * 2 * by_sum_and_lane, lanes),
        feature_gain=allocate(n_features * 2 * n_probes, real),
        running=allocate(loss.exact_width, np.int64),
        waiting=allocate(loss.exact_width * LANES, np.int64),
        waiting_candidates=allocate(LANES, np.int64),
    )
    sweep.waiting[:] = 0
    return sweep
