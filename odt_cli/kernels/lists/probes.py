"""A round of the depth-2 solver: a batch of intervals, a root test from them for each lane, and the rows' marks."""

from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.lists.intervals import (
    Interval,
    candidate_from,
    copy_interval,
    probes_needed,
    take_interval,
)
from odt_cli.kernels.lists.list_node import ListNode
from odt_cli.kernels.machine.compiling import inline, kernel

_MOST_LANES_WANTED = 6


@kernel
def add_to_batch(node: ListNode, cut: int, n_taken: int) -> bool:
    """Move an open interval, if there is one, into `batch`, which stays in ascending order. The spare keeps a copy."""
    batch = node.workspace.batch
    spare = batch[len(batch) - 1 :]
    if not take_interval(node, cut, spare):
        return False
    place = n_taken
    while place and batch[place - 1].low > spare[0].low:
        copy_interval(batch[place], batch[place - 1])
        place -= 1
    copy_interval(batch[place], spare[0])
    return True


@kernel
def choose_probes(node: ListNode, cut: int, most_intervals: int) -> int:
    """Fill `batch` with intervals, and `probes` with candidates from them, both in ascending order."""
    batch, probes = node.workspace.batch, node.workspace.probes
    n_lanes = len(probes)
    most_wanted = n_lanes // 4 if node.is_shared else n_lanes
    n_taken = n_wanted = 0
    while n_taken < most_intervals and n_wanted < most_wanted and add_to_batch(node, cut, n_taken):
        n_taken, n_wanted = n_taken + 1, n_wanted + _lanes_wanted(batch[n_lanes], cut)
    n_probes = 0
    for place in range(n_taken):
        interval, n_free = batch[place], n_lanes - n_probes
        wanted = _lanes_wanted(interval, cut)
        lanes = max(1, min(n_free * wanted // n_wanted, n_free - (n_taken - place - 1)))
        n_wanted -= wanted
        candidate = interval.low - 1
        for lane in range(1, lanes + 1):
            if candidate < interval.high:
                evenly = interval.low + (interval.high - interval.low + 1) * lane // (lanes + 1)
                candidate = candidate_from(node, interval, max(candidate + 1, evenly))
                probes[n_probes].candidate, probes[n_probes].interval = candidate, place
                n_probes += 1
    return n_probes


@inline
def _lanes_wanted(interval: Interval, cut: int) -> int:
    """Half of what it seems to need: the next round will know better."""
    if interval.cost_before == interval.cost_after == NO_COST:
        return 1
    return min(int(probes_needed(interval, cut) / 2) + 1, _MOST_LANES_WANTED)


@kernel
def mark_rows(node: ListNode, n_probes: int) -> None:
    """Give each row a bit for each probe on whose side 0 it lies. The probes of one feature share one pass."""
    rows, members, marks, probes = node.rows, node.members, node.workspace.marks, node.workspace.probes
    for place in range(node.n_rows):
        marks[members[place]] = 0
    lanes = 0
    for lane in range(n_probes - 1, -1, -1):
        lanes |= 1 << lane
        first = node.start[node.workspace.batch[probes[lane].interval].feature]
        begin = max(first, probes[lane - 1].candidate + 1) if lane else first
        for entry in range(begin, probes[lane].candidate + 1):
            marks[rows[entry]] |= lanes
        if begin == first:
            lanes = 0
