"""Optimal trees of depth 1 and 2 over every threshold: bisect all features together, `PROBES` candidates a round."""

from odt_cli.kernels.branches import STUMP, n_leaves, set_leaf, set_split
from odt_cli.kernels.lists.intervals import (
    candidate_from,
    copy_interval,
    divide,
    open_intervals,
    push,
    take_interval,
)
from odt_cli.kernels.lists.list_node import PROBES, ListNode, find_runs, total_weight
from odt_cli.kernels.lists.stumps import LEAF_KEPT, STUMP_KEPT, WEIGHT_0, score_leaves, score_stumps
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.node import ABORTED, PRIVATE, bound_with_more_rows, leaf_loss, solve_shallow
from odt_cli.tree.flat import LEAF


@solve_shallow.register(ListNode)
def _solve_shallow(node: ListNode, leaves: int, lower: int, upper: int, branch: Span) -> int:
    table = node.workspace
    table.run_start[0] = 0
    for feature in range(len(node.start) - 1 if leaves > 2 else 0):
        table.run_start[feature + 1] = find_runs(node, feature, table.run_start[feature])
    best, branch[0] = upper, 0
    if leaf_loss(node) < upper:
        best = leaf_loss(node)
        set_leaf(branch)
    # Three leaves can lie in two ways, and neighbours bound each other well only within one of them.
    for left in range(max(1, leaves - 2), min(leaves - 1, 2) + 1):
        open_intervals(node, 0, 0 if node.is_shared else PRIVATE)
        while best > lower:
            n_probes = _choose_probes(node, best - node.rules.leaf_cost)
            if n_probes == 0:
                break
            if not _score_probes(node, n_probes, leaves > 2):
                return ABORTED
            best = _read_probes(node, n_probes, left == 2, leaves - left == 2, best, branch)
    return best


@inline
def _score_probes(node: ListNode, n_probes: int, with_stumps: bool) -> bool:
    """False if stopped."""
    _mark_rows(node, n_probes)
    score_leaves(node)
    for feature in range(len(node.start) - 1 if with_stumps else 0):
        if not peek(node.rules.stop_flag, 0):
            score_stumps(node, feature)
    return not peek(node.rules.stop_flag, 0)


@kernel
def _choose_probes(node: ListNode, cut: int) -> int:
    """Fill `batch` with intervals, and `probes` with candidates in ascending order, then the interval of each."""
    batch, probes = node.workspace.batch, node.workspace.probes
    n_taken, most = 0, PROBES // 4 if node.is_shared else PROBES
    while n_taken < most and take_interval(node, cut, batch[PROBES:]):
        place = n_taken
        while place and batch[place - 1].low > batch[PROBES].low:
            copy_interval(batch[place], batch[place - 1])
            place -= 1
        copy_interval(batch[place], batch[PROBES])
        n_taken += 1
    n_probes = 0
    for place in range(n_taken):
        interval, lanes = batch[place], (PROBES - n_probes) // (n_taken - place)
        candidate = interval.low - 1
        for lane in range(1, lanes + 1):
            if candidate < interval.high:
                evenly = interval.low + (interval.high - interval.low + 1) * lane // (lanes + 1)
                candidate = candidate_from(node, interval, max(candidate + 1, evenly))
                probes[n_probes], probes[PROBES + n_probes] = candidate, place
                n_probes += 1
    return n_probes


@inline
def _mark_rows(node: ListNode, n_probes: int) -> None:
    table, rows, members = node.workspace, node.rows, node.members
    marks, probes = table.marks, table.probes
    for place in range(node.n_rows):
        marks[members[place]] = 0
    lanes = 0
    for lane in range(n_probes - 1, -1, -1):
        lanes |= 1 << lane
        first = node.start[table.batch[probes[PROBES + lane]].feature]
        begin = max(first, probes[lane - 1] + 1) if lane else first
        for entry in range(begin, probes[lane] + 1):
            marks[rows[entry]] |= lanes
        if begin == first:
            lanes = 0


@inline
def _read_probes(node: ListNode, n_probes: int, stump_0: bool, stump_1: bool, best: int, branch: Span) -> int:
    """Keep the best tree of the round, and return what is left of its intervals to the stack."""
    tallies, probes, leaf_cost, total = (
        node.workspace.tallies,
        node.workspace.probes,
        node.rules.leaf_cost,
        total_weight(node),
    )
    for lane in range(n_probes):
        weight = tallies[WEIGHT_0 + lane]
        kept_0, kept_1 = tallies[LEAF_KEPT + lane], tallies[LEAF_KEPT + PROBES + lane]
        gain_0 = stump_0 * max(0, tallies[STUMP_KEPT + lane] - kept_0 - leaf_cost)
        gain_1 = stump_1 * max(0, tallies[STUMP_KEPT + PROBES + lane] - kept_1 - leaf_cost)
        cost_0, cost_1 = weight - kept_0 - gain_0, total - weight - kept_1 - gain_1
        cost = cost_0 + cost_1 + leaf_cost
        if cost < best or (cost == best and 2 + (gain_0 > 0) + (gain_1 > 0) < n_leaves(branch)):
            best = cost
            set_split(branch, node.tests[probes[lane]], STUMP if gain_0 else LEAF, STUMP if gain_1 else LEAF)
        held = node.workspace.batch[probes[PROBES + lane] :]
        floors = bound_with_more_rows(node.rules, cost_0, 2), bound_with_more_rows(node.rules, cost_1, 2)
        divide(node, held, probes[lane], weight, (cost_0, cost_1), floors)
        if lane + 1 == n_probes or probes[PROBES + lane + 1] != probes[PROBES + lane]:
            push(node, held[0])
    return best
