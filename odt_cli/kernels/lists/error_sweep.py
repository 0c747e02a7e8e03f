"""What the sweeps for errors share. They score `PROBES` root tests at once, one a lane.

`marks[row]` has a bit for each lane in which the row is on side 0. Within a block these bits are counted in lanes of
one byte, and the counts after every entry are kept. A sweep can then go from one boundary to the next with no loop
of its own, whose length the processor could not predict.
"""

from odt_cli.kernels.lists.list_node import ListNode
from odt_cli.kernels.lists.runs import BLOCK
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import prefetch
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import Vector, convert, filler, loader, masker, maximum, store, where

PROBES = 64
_CACHED_ROWS = 1 << 18  # the marks of more are worth fetching from memory ahead of their use
_AHEAD = 48  # entries
load, full, _mask = loader(PROBES), filler(PROBES), masker(PROBES)


class Tallies(Struct):
    """Lanes of one type. They hold rows if all rows weigh the same, and otherwise weights."""

    class_total: Span  # by class, of the whole node
    # By lane.
    weight_0: Span  # on side 0, like the next
    rows_0: Span
    leaf_correct: Span  # by side and lane, like the next
    stump_correct: Span
    class_weight_0: Span  # by class and lane
    # During a sweep.
    passed_weight: Span  # by entry of the block and lane, on side 0
    seen: Span  # by class, side and lane, like the next
    advantage: Span


class ErrorSweep(Struct):
    first_positive: int  # rows are numbered by class, and this is the first that is not of class 0
    blocks: Span  # of the type `RUNS`
    labels: Span  # of one block
    passed: Span  # bytes, by entry of the block and lane
    passed_total: Span  # by entry of the block: the weight on both sides
    narrow: Tallies  # for a node whose rows can be counted in 16 bits
    wide: Tallies


@inline
def count_marks(node: ListNode, rows: Span, size: int, keeps: bool) -> Vector:
    """Of the first `size` rows, at most a block's. If it `keeps` the running counts, they are in `passed`."""
    marks, passed = node.workspace.marks, node.workspace.depth_two.passed
    count, looks_ahead = full(passed, 0), len(marks) > _CACHED_ROWS and size + _AHEAD <= len(rows)
    for place in range(size):
        if looks_ahead:
            prefetch(marks, rows[place + _AHEAD])
        count = where(_mask(marks[rows[place]]), count + 1, count)
        if keeps:
            store(passed, place * PROBES, count)
    return count


@inline
def weigh_marks(node: ListNode, tallies: Tallies, rows: Span, size: int) -> Vector:
    """As `count_marks` for rows of unequal weights, keeping `passed_weight` and `passed_total`."""
    workspace, passed, passed_total = (
        node.workspace,
        tallies.passed_weight,
        node.workspace.depth_two.passed_total,
    )
    marks, influence = workspace.marks, workspace.influence
    weight_0, weight = full(passed, 0), 0
    for place in range(size):
        row = rows[place]
        weight_0 = where(_mask(marks[row]), weight_0 + influence[row], weight_0)
        weight += influence[row]
        store(passed, place * PROBES, weight_0)
        passed_total[place] = weight
    return weight_0


@kernel
def score_leaves(node: ListNode, tallies: Tallies) -> None:
    """The weight that the best leaf on each side classifies correctly."""
    members, by_class, row_weight = node.members, tallies.class_weight_0, node.workspace.even_influence
    clear(by_class, len(by_class))
    rows_0 = weight_0 = correct_0 = correct_1 = full(by_class, 0)
    begin = 0
    while begin < node.n_rows:
        label, size = node.workspace.kinds[members[begin]], min(BLOCK, node.n_rows - begin)
        while node.workspace.kinds[members[begin + size - 1]] != label:
            size -= 1
        weight = convert(count_marks(node, members[begin : begin + size], size, False), by_class)
        rows_0 += weight
        if not row_weight:
            weight = weigh_marks(node, tallies, members[begin:], size)
        store(by_class, label * PROBES, load(by_class, label * PROBES) + weight)
        begin += size
    for label in range(len(node.sums)):
        tallies.class_total[label] = node.sums[label] // max(1, row_weight)
        weight = load(by_class, label * PROBES)
        weight_0 += weight
        correct_0, correct_1 = (
            maximum(correct_0, weight),
            maximum(correct_1, tallies.class_total[label] - weight),
        )
    store(tallies.weight_0, 0, weight_0)
    store(tallies.rows_0, 0, rows_0)
    for correct in (tallies.leaf_correct, tallies.stump_correct):
        store(correct, 0, correct_0)
        store(correct, PROBES, correct_1)
    node.rules.work += node.n_rows


@inline
def offer_stumps(tallies: Tallies, correct_0: Vector, correct_1: Vector) -> None:
    correct = tallies.stump_correct
    store(correct, 0, maximum(load(correct, 0), correct_0))
    store(correct, PROBES, maximum(load(correct, PROBES), correct_1))
