"""For `PROBES` root tests at once, one a lane: what the best leaf and the best stump keep on each side.

`marks[row]` has a bit for each lane in which the row is on side 0.
"""

from odt_cli.kernels.lists.list_node import PROBES, ListNode
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.vectors import Vector, convert, filler, loader, masker, maximum, store, where

_load, _full, _mask = loader(PROBES), filler(PROBES), masker(PROBES)

# Where `tallies` holds its vectors. Those of side 1 follow those of side 0.
WEIGHT_0, ROWS_0, LEAF_KEPT, STUMP_KEPT = 0, PROBES, 2 * PROBES, 4 * PROBES
_BY_CLASS = 6 * PROBES  # each class's weight on side 0; then, four vectors a class, the state of a sweep


@kernel
def score_leaves(node: ListNode) -> None:
    table, members, tallies = node.workspace, node.members, node.workspace.tallies
    clear(tallies[_BY_CLASS:], len(node.class_weight) * PROBES)
    rows_0 = weight_0 = kept_0 = kept_1 = _full(tallies, 0)
    for place in range(node.n_rows):
        row = members[place]
        at, on_side_0 = _BY_CLASS + table.label[row] * PROBES, _mask(table.marks[row])
        store(tallies, at, _load(tallies, at) + where(on_side_0, _full(tallies, table.weight[row]), 0))
        rows_0 += convert(on_side_0, tallies)
    for label in range(len(node.class_weight)):
        weight = _load(tallies, _BY_CLASS + label * PROBES)
        weight_0 += weight
        kept_0, kept_1 = maximum(kept_0, weight), maximum(kept_1, node.class_weight[label] - weight)
    store(tallies, WEIGHT_0, weight_0)
    store(tallies, ROWS_0, rows_0)
    for at in (LEAF_KEPT, STUMP_KEPT):
        store(tallies, at, kept_0)
        store(tallies, at + PROBES, kept_1)
    node.rules.work += 3 * node.n_rows


@kernel
def score_stumps(node: ListNode, feature: int) -> None:
    """One sweep up the feature, for any number of classes.

    A stump keeps the heaviest class below its threshold, `closed`, and some class c above it. For each c the best
    threshold is the one that maximises `closed - seen[c]`, its *lead*. As `closed` never falls, a lead need only be
    brought up to date just before `seen[c]` grows.
    """
    table, rows, tallies, least = node.workspace, node.rows, node.workspace.tallies, node.rules.min_support
    marks, weight, run_end, run_label = table.marks, table.weight, table.run_end, table.run_label
    n_classes = len(node.class_weight)
    state = tallies[_BY_CLASS + n_classes * PROBES :]
    clear(state, 4 * n_classes * PROBES)
    most_0 = most_1 = closed_0 = closed_1 = below_0 = zero = _full(tallies, 0)
    first = entry = node.start[feature]
    for run in range(table.run_start[feature], table.run_start[feature + 1]):
        end, label = run_end[run], run_label[run]
        run_weight, run_weight_0 = 0, zero
        while True:
            row = rows[entry]
            on_side_0 = _mask(marks[row])
            run_weight += weight[row]
            run_weight_0 = where(on_side_0, run_weight_0 + weight[row], run_weight_0)
            below_0 = where(on_side_0, below_0 + 1, below_0)
            entry += 1
            if entry == end:
                break
        at = 4 * PROBES * max(label, ~label)
        most_0 = maximum(most_0, _advance(state[at:], closed_0, run_weight_0))
        most_1 = maximum(most_1, _advance(state[at + 2 * PROBES :], closed_1, run_weight - run_weight_0))
        if label >= 0 and least == 1:
            closed_0, closed_1 = most_0, most_1
        elif label >= 0:
            rows_0, below_1 = _load(tallies, ROWS_0), end - first - below_0
            closed_0 = where((below_0 >= least) & (rows_0 - below_0 >= least), most_0, closed_0)
            closed_1 = where((below_1 >= least) & (node.n_rows - rows_0 - below_1 >= least), most_1, closed_1)
    kept_0, kept_1 = _load(tallies, STUMP_KEPT), _load(tallies, STUMP_KEPT + PROBES)
    for label in range(n_classes):
        at, weight_0 = 4 * PROBES * label, _load(tallies, _BY_CLASS + label * PROBES)
        kept_0 = maximum(kept_0, _lead(state[at:], closed_0) + weight_0)
        kept_1 = maximum(
            kept_1, _lead(state[at + 2 * PROBES :], closed_1) + node.class_weight[label] - weight_0
        )
    store(tallies, STUMP_KEPT, kept_0)
    store(tallies, STUMP_KEPT + PROBES, kept_1)
    node.rules.work += (
        10 * n_classes + entry - first + 3 * (table.run_start[feature + 1] - table.run_start[feature])
    )


@inline
def _lead(seen_and_lead: Span, closed: Vector) -> Vector:
    return maximum(_load(seen_and_lead, PROBES), closed - _load(seen_and_lead, 0))


@inline
def _advance(seen_and_lead: Span, closed: Vector, weight: Vector) -> Vector:
    """Add a run to its class, and return how much of the class has been seen."""
    seen = _load(seen_and_lead, 0) + weight
    store(seen_and_lead, PROBES, _lead(seen_and_lead, closed))
    store(seen_and_lead, 0, seen)
    return seen
