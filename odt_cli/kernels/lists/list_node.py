"""A node as one sorted list of its rows for each feature.

A list leaves out its last group of equal values, which no test puts on side 0; an indicator feature is then short.
Within a group, rows are sorted by class. A *candidate* is the last entry of a group: side 0 is the list up to it.
"""

from typing import Self

import numpy as np

from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span, allocate, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.node import Rules, candidate_of, cover_side, split, split_for_proof, test_of

PROBES = 32  # root tests that the depth-2 kernel scores at once
PIECES = 4  # into which a feature is cut for threads to claim

# Columns `low` to `high` of one feature, still to be searched. With W the weight on side 0 of one of them,
# side 0 costs at least max(floor_0, reach_0 + W), and side 1 at least max(floor_1, reach_1 - W).
INTERVAL = np.dtype(
    [(name, "i8") for name in ("feature", "low", "high", "before_low", "up_to_high")]
    + [(name, "i8") for name in ("floor_0", "reach_0", "floor_1", "reach_1")]
)


class ListWorkspace(Struct):
    """What the nodes of one thread share."""

    label: Span  # by row
    weight: Span  # by row; its type is that of every cost lane
    first_test: Span  # by feature
    marks: Span  # by row; scratch, like the rest
    class_sums: Span
    run_start: Span
    run_end: Span
    run_label: Span
    tallies: Span
    probes: Span
    batch: Span


class ListNode(Struct):
    child: Self
    rules: Rules
    workspace: ListWorkspace
    n_rows: int
    members: Span
    class_weight: Span
    start: Span  # each feature's first entry, then the number of entries
    rows: Span  # by entry
    tests: Span  # by entry: the number of the test that ends its group
    # The search.
    intervals: Span  # a stack
    n_intervals: int
    in_hand: Span  # one interval
    probe_weight: int
    has_probe: bool
    share: int
    is_shared: bool  # threads divide this node's depth-2 search
    least: int


def new_list_nodes(
    rules: Rules, root: dict[str, np.ndarray], label: np.ndarray, weight: np.ndarray, depth: int
) -> list[ListNode]:
    """A node with the `root` spans, which it never changes, then a node for each level below it."""
    n_rows, n_entries, n_features = len(label), len(root["rows"]), len(root["start"]) - 1
    n_classes = len(root["class_weight"])
    table = ListWorkspace(
        label=label,
        weight=weight,
        first_test=root["start"],
        marks=allocate(n_rows, np.uint32),
        class_sums=allocate(n_classes, np.int64),
        run_start=allocate(n_features + 1, np.int64),
        run_end=allocate(n_entries + 1, np.int32),
        run_label=allocate(n_entries + 1, np.int32),
        tallies=allocate((6 * n_classes + 8) * PROBES, weight.dtype),
        probes=allocate(2 * PROBES, np.int64),
        batch=allocate(PROBES + 1, INTERVAL),
    )
    nodes: list[ListNode] = []
    for above in range(depth + 1):
        room = n_entries + 1 if above < depth else 0
        spans = root if above == 0 else {
            "members": allocate(n_rows + 1, np.int32),
            "class_weight": allocate(n_classes, np.int64),
            "start": allocate(n_features + 1, np.int64),
            "rows": allocate(room, np.int32),
            "tests": allocate(room, np.int32),
        }  # fmt: skip
        # Each round takes at most `PROBES` intervals and returns twice as many, each about half as long.
        intervals = allocate(PIECES * n_features + 100 * PROBES, INTERVAL)
        node = ListNode(
            rules=rules,
            workspace=table,
            n_rows=n_rows,
            intervals=intervals[1:],
            in_hand=intervals[:1],
            **spans,
        )
        if nodes:
            nodes[-1].child = node
        nodes.append(node)
    return nodes


@inline
def _last_at_most(ascending: Span, low: int, high: int, value: int) -> int:
    """The last index in [low, high) whose item is at most `value`, or `low - 1`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] <= value else (low, middle)
    return low - 1


@inline
def feature_of(node: ListNode, candidate: int) -> int:
    return _last_at_most(node.start, 0, len(node.start), candidate)


@inline
def ends_group(node: ListNode, feature: int, entry: int) -> bool:
    return entry + 1 == node.start[feature + 1] or node.tests[entry] != node.tests[entry + 1]


@inline
def total_weight(node: ListNode) -> int:
    total = 0
    for label in range(len(node.class_weight)):
        total += node.class_weight[label]
    return total


@test_of.register(ListNode)
def _test_of(node: ListNode, candidate: int) -> int:
    return node.tests[candidate]


@candidate_of.register(ListNode)
def _candidate_of(node: ListNode, test: int) -> int:
    feature = _last_at_most(node.workspace.first_test, 0, len(node.start), test)
    return _last_at_most(node.tests, node.start[feature], node.start[feature + 1], test)


@split.register(ListNode)
def split_lists(node: ListNode, candidate: int, side: int, depth: int) -> None:
    child, table, stays = node.child, node.workspace, node.workspace.marks
    members, rows, tests, kept_rows, kept_tests = node.members, node.rows, node.tests, child.rows, child.tests
    for place in range(node.n_rows):
        stays[members[place]] = side
    for entry in range(node.start[feature_of(node, candidate)], candidate + 1):
        stays[rows[entry]] = 1 - side
    n_rows = 0
    for place in range(node.n_rows):
        child.members[n_rows] = members[place]
        n_rows += stays[members[place]]
    child.n_rows = n_rows
    clear(child.class_weight, len(child.class_weight))
    for place in range(n_rows):
        child.class_weight[table.label[child.members[place]]] += table.weight[child.members[place]]
    if depth == 0:
        return
    kept = 0
    for feature in range(len(node.start) - 1):
        first = child.start[feature] = kept
        for entry in range(node.start[feature], node.start[feature + 1]):
            row = kept_rows[kept] = rows[entry]
            kept_tests[kept] = tests[entry]
            kept += stays[row]
        if kept - first == n_rows:
            last = kept_tests[kept - 1]
            while kept > first and kept_tests[kept - 1] == last:
                kept -= 1
    child.start[len(node.start) - 1] = kept
    node.rules.work += node.start[len(node.start) - 1] + 2 * node.n_rows


@split_for_proof.register(ListNode)
def _split_for_proof(node: ListNode, candidate: int, side: int, depth: int) -> None:
    split_lists(node, candidate, side, depth)


@cover_side.register(ListNode)
def _cover_side(node: ListNode, candidate: int, side: int, cover: Span, side_cover: Span) -> None:
    rows = node.rows
    for word in range(len(cover)):
        side_cover[word] = cover[word] if side else 0
    for entry in range(node.start[feature_of(node, candidate)], candidate + 1):
        side_cover[rows[entry] >> 6] ^= 1 << (rows[entry] & 63)
    node.rules.work += node.n_rows


@kernel
def find_runs(node: ListNode, feature: int, n_runs: int) -> int:
    """Append the feature's runs of one class, and return the new number of runs.

    A run's label is complemented when it ends inside a group. Without a minimum support a run may span groups:
    the best threshold for a stump never lies between two groups that are both purely of one class.
    """
    rows, tests, label, table = node.rows, node.tests, node.workspace.label, node.workspace
    run_end, run_label, may_span = table.run_end, table.run_label, node.rules.min_support == 1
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
        n_runs -= is_pure & (current == pure)
        run_end[n_runs], run_label[n_runs] = entry, current
        n_runs += 1
        pure = current if is_pure else -1
    node.rules.work += 2 * (end - node.start[feature])
    return n_runs
