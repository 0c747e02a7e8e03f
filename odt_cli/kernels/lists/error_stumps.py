"""For `PROBES` root tests at once, one a lane: the weight that the best leaf and stump on each side classify correctly.

`marks[row]` has a bit for each lane in which the row is on side 0.
"""

from odt_cli.kernels.lists.list_node import PROBES, ListNode
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import Vector, convert, filler, loader, masker, maximum, store, where

_load, _full, _mask = loader(PROBES), filler(PROBES), masker(PROBES)


class ErrorSweep(Struct):
    run_start: Span  # each feature's first run, then the number of runs
    run_end: Span
    run_label: Span
    # By lane.
    weight_0: Span  # on side 0, like the next
    rows_0: Span
    leaf_correct: Span  # by side and lane, like the next
    stump_correct: Span
    class_weight_0: Span  # by class and lane
    # By class, side and lane, during a sweep.
    seen: Span
    advantage: Span


@kernel
def find_runs(node: ListNode, feature: int, n_runs: int) -> int:
    """Append the feature's runs of one class, and return the new number of runs.

    A run's label is complemented when it ends inside a group. Without a minimum support a run may span groups:
    the best threshold for a stump never lies between two groups that are both purely of one class.
    """
    rows, tests, label, sweep = node.rows, node.tests, node.workspace.kinds, node.workspace.depth_two
    run_end, run_label, may_span = sweep.run_end, sweep.run_label, node.rules.min_support == 1
    entry, end = node.start[feature], node.start[feature + 1]
    pure = -1  # the class of the last group, if it has only one and may be continued
    while entry < end:
        current, is_pure = label[rows[entry]], may_span
        entry += 1
        while entry < end and tests[entry] == tests[entry - 1]:
            if label[rows[entry]] != current:
                run_end[n_runs], run_label[n_runs] = entry, ~current
                n_runs += 1
                current, is_pure = label[rows[entry]], False
            entry += 1
        n_runs -= is_pure & (current == pure)  # continue the last run; a branch here could not be predicted
        run_end[n_runs], run_label[n_runs] = entry, current
        n_runs += 1
        pure = current if is_pure else -1
    node.rules.work += 2 * (end - node.start[feature])
    return n_runs


@kernel
def score_leaves(node: ListNode) -> None:
    workspace, members, sweep = node.workspace, node.members, node.workspace.depth_two
    by_class = sweep.class_weight_0
    clear(by_class, len(by_class))
    rows_0 = weight_0 = correct_0 = correct_1 = _full(by_class, 0)
    for place in range(node.n_rows):
        row = members[place]
        at, on_side_0 = workspace.kinds[row] * PROBES, _mask(workspace.marks[row])
        store(
            by_class, at, _load(by_class, at) + where(on_side_0, _full(by_class, workspace.influence[row]), 0)
        )
        rows_0 += convert(on_side_0, by_class)
    for label in range(len(node.sums)):
        weight = _load(by_class, label * PROBES)
        weight_0 += weight
        correct_0, correct_1 = maximum(correct_0, weight), maximum(correct_1, node.sums[label] - weight)
    store(sweep.weight_0, 0, weight_0)
    store(sweep.rows_0, 0, rows_0)
    for correct in (sweep.leaf_correct, sweep.stump_correct):
        store(correct, 0, correct_0)
        store(correct, PROBES, correct_1)
    node.rules.work += 3 * node.n_rows


@kernel
def score_stumps(node: ListNode, feature: int) -> None:
    """One sweep up the feature, for any number of classes.

    Let seen(c, t) be the weight of class c up to threshold t, and below(t) = max over c of seen(c, t). A stump that
    predicts c above t gets below(t) + total(c) - seen(c, t) right. So each class needs only its best *advantage*:

        advantage(c) = max over t of below(t) - seen(c, t)

    As below(t) never falls, a class's advantage need only be brought up to date just before its seen(c, t) grows.
    """
    sweep, rows, least = node.workspace.depth_two, node.rows, node.rules.min_support
    marks, weight, run_end, run_label = (
        node.workspace.marks,
        node.workspace.influence,
        sweep.run_end,
        sweep.run_label,
    )
    seen, advantage, n_classes = sweep.seen, sweep.advantage, len(node.sums)
    clear(seen, len(seen))
    clear(advantage, len(advantage))
    # `heaviest` follows every run, and `below` takes it over wherever a threshold is legal.
    heaviest_0 = heaviest_1 = below_0 = below_1 = passed_0 = zero = _full(seen, 0)
    first = entry = node.start[feature]
    for run in range(sweep.run_start[feature], sweep.run_start[feature + 1]):
        end, label = run_end[run], run_label[run]
        run_weight, run_weight_0 = 0, zero
        while True:
            row = rows[entry]
            on_side_0 = _mask(marks[row])
            run_weight += weight[row]
            run_weight_0 = where(on_side_0, run_weight_0 + weight[row], run_weight_0)
            passed_0 = where(on_side_0, passed_0 + 1, passed_0)
            entry += 1
            if entry == end:
                break
        at = 2 * PROBES * max(label, ~label)
        heaviest_0 = maximum(heaviest_0, _advance(seen, advantage, at, below_0, run_weight_0))
        heaviest_1 = maximum(
            heaviest_1, _advance(seen, advantage, at + PROBES, below_1, run_weight - run_weight_0)
        )
        if label >= 0 and least == 1:
            below_0, below_1 = heaviest_0, heaviest_1
        elif label >= 0:
            rows_0, passed_1 = _load(sweep.rows_0, 0), end - first - passed_0
            below_0 = where((passed_0 >= least) & (rows_0 - passed_0 >= least), heaviest_0, below_0)
            below_1 = where(
                (passed_1 >= least) & (node.n_rows - rows_0 - passed_1 >= least), heaviest_1, below_1
            )
    correct_0, correct_1 = _load(sweep.stump_correct, 0), _load(sweep.stump_correct, PROBES)
    for label in range(n_classes):
        at, total_0 = 2 * PROBES * label, _load(sweep.class_weight_0, label * PROBES)
        total_1 = node.sums[label] - total_0
        correct_0 = maximum(correct_0, _advantage(seen, advantage, at, below_0) + total_0)
        correct_1 = maximum(correct_1, _advantage(seen, advantage, at + PROBES, below_1) + total_1)
    store(sweep.stump_correct, 0, correct_0)
    store(sweep.stump_correct, PROBES, correct_1)
    n_runs = sweep.run_start[feature + 1] - sweep.run_start[feature]
    node.rules.work += 10 * n_classes + entry - first + 3 * n_runs


@inline
def _advantage(seen: Span, advantage: Span, at: int, below: Vector) -> Vector:
    return maximum(_load(advantage, at), below - _load(seen, at))


@inline
def _advance(seen: Span, advantage: Span, at: int, below: Vector, weight: Vector) -> Vector:
    """Add a run to its class, and return how much of the class has been seen."""
    now_seen = _load(seen, at) + weight
    store(advantage, at, _advantage(seen, advantage, at, below))
    store(seen, at, now_seen)
    return now_seen
