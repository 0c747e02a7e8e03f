"""A node as one sorted list of its rows for each feature.

A list leaves out its last group of equal values, which no test puts on side 0; an indicator feature is then short.
Where errors are counted, rows are numbered by class. `members`, and the rows of each group, are then sorted by class.
A *candidate* is the last entry of a group: side 0 is the list up to it.
"""

from typing import Self

import numpy as np

from odt_cli.kernels.losses.interface import add_rows
from odt_cli.kernels.machine.compiling import inline, kernel, separate
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.node import Rules, candidate_of, cover_side, split, split_for_proof, test_of

PIECES = 4  # the most into which a feature is cut for threads to claim

# Candidates `low` to `high` of one feature, still to be searched. With I the influence on side 0 of one of them,
#     cost of side 0 >= max(least_0, intercept_0 + I)
#     cost of side 1 >= max(least_1, intercept_1 - I)
# `before_low` and `up_to_high` are the influence of the list's entries before `low`, and up to `high`.
# `cost_before` and `cost_after` are those of the probes on either side of it, or `NO_COST`. They only guide the search.
INTERVAL = np.dtype(
    [(name, "i8") for name in ("feature", "low", "high", "before_low", "up_to_high")]
    + [
        (name, "i8")
        for name in ("least_0", "intercept_0", "least_1", "intercept_1", "cost_before", "cost_after")
    ]
)

# A root test that the depth-2 solver tries, from one `interval` of its batch: the influence on its side 0, the cost of
# each side, whether that is with a stump, and whether the costs are exact rather than lower bounds.
PROBE = np.dtype(
    [(name, "i8") for name in ("candidate", "interval", "influence", "cost_0", "cost_1")]
    + [(name, "?") for name in ("splits_0", "splits_1", "is_exact")],
    align=True,
)


# A place at which a test could cut the only feature, with `n_rows` before it. `best` is the least cost of those rows,
# and `before` the same in the pass that this one extends. `through` is `before` plus the loss from here to the cut in
# hand, and `beaten_by` the first later cut that did as well.
CUT = np.dtype([(name, "i8") for name in ("test", "n_rows", "best", "before", "through", "beaten_by")])


class Segments(Struct):
    """Scratch for `segments.py`. It is empty where no node is likely to have only one feature left."""

    cuts: Span
    sums: Span  # by cut: of the rows before it
    live: Span  # the cuts at which the last segment may still start
    starts: Span  # by pass and cut: where the last segment before it starts


class ListWorkspace(Struct):
    """What the nodes of one thread share."""

    kinds: Span  # by row
    influence: Span  # by row; its type is that of every cost lane
    even_influence: int  # that of every row, or 0 if they differ
    first_test: Span  # by feature
    # Scratch.
    flags: Span  # by row: whether it goes to the child or, at depth 2, is an outlier
    marks: Span  # by row: a bit for each probe
    sums_0: Span  # of the two sides of a candidate
    sums_1: Span
    probes: Span  # as many as the loss scores at once
    batch: Span  # of intervals: one for each probe, and a spare
    segments: Segments
    depth_two: Struct  # the loss's own


class ListNode(Struct):
    child: Self
    rules: Rules
    workspace: ListWorkspace
    n_rows: int
    members: Span
    sums: Span
    influence: int  # of all its rows
    start: Span  # each feature's first entry, then the number of entries
    rows: Span  # by entry
    tests: Span  # by entry: the number of the test that ends its group
    # The search.
    intervals: Span  # a stack
    n_intervals: int
    in_hand: Span  # one interval
    probe_influence: int  # on side 0 of the candidate in hand
    has_probe: bool
    n_probed: int
    cut: int  # the last that was asked for; no candidate that has been passed over costs less
    share: int
    n_pieces: int
    is_shared: bool  # threads divide this node's depth-2 search


@inline
def last_at_most(ascending: Span, low: int, high: int, value: int) -> int:
    """The last index in [low, high) whose item is at most `value`, or `low - 1`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] <= value else (low, middle)
    return low - 1


@inline
def n_features(node: ListNode) -> int:
    return len(node.start) - 1


@inline
def feature_of(node: ListNode, candidate: int) -> int:
    return last_at_most(node.start, 0, len(node.start), candidate)


@inline
def ends_group(node: ListNode, feature: int, entry: int) -> bool:
    return entry + 1 == node.start[feature + 1] or node.tests[entry] != node.tests[entry + 1]


@inline
def influence_of(node: ListNode, begin: int, end: int) -> int:
    """Of the rows at a range of entries."""
    if node.workspace.even_influence:
        return node.workspace.even_influence * (end - begin)
    rows, influence = node.rows, node.workspace.influence
    total = 0
    for entry in range(begin, end):
        total += influence[rows[entry]]
    return total


@kernel
def sum_rows(node: ListNode, rows: Span, sums: Span) -> int:
    """Put the rows' sums into `sums`, and return their influence."""
    clear(sums, len(sums))
    return add_rows(node.rules.loss, sums, rows, node.workspace.kinds, node.workspace.influence)


@inline
def sum_sides(node: ListNode, feature: int, candidate: int) -> int:
    """Fill the workspace's `sums_0` and `sums_1`, and return the influence on side 0."""
    sums_0, sums_1 = node.workspace.sums_0, node.workspace.sums_1
    influence = sum_rows(node, node.rows[node.start[feature] : candidate + 1], sums_0)
    for at in range(len(sums_0)):
        sums_1[at] = node.sums[at] - sums_0[at]
    return influence


@test_of.register(ListNode)
def _test_of(node: ListNode, candidate: int) -> int:
    return node.tests[candidate]


@candidate_of.register(ListNode)
def _candidate_of(node: ListNode, test: int) -> int:
    feature = last_at_most(node.workspace.first_test, 0, len(node.start), test)
    return last_at_most(node.tests, node.start[feature], node.start[feature + 1], test)


@separate
def split_lists(node: ListNode, candidate: int, side: int, depth: int) -> None:
    child, stays = node.child, node.workspace.flags
    members, rows, tests, child_rows, child_tests = (
        node.members,
        node.rows,
        node.tests,
        child.rows,
        child.tests,
    )
    for place in range(node.n_rows):
        stays[members[place]] = side
    for entry in range(node.start[feature_of(node, candidate)], candidate + 1):
        stays[rows[entry]] = 1 - side
    # Every row is written, and those that do not stay are overwritten: a branch here could not be predicted.
    n_rows = 0
    for place in range(node.n_rows):
        child.members[n_rows] = members[place]
        n_rows += stays[members[place]]
    child.n_rows = n_rows
    child.influence = sum_rows(node, child.members[:n_rows], child.sums)
    if depth == 0:
        return
    written = 0
    for feature in range(n_features(node)):
        first = child.start[feature] = written
        for entry in range(node.start[feature], node.start[feature + 1]):
            row = child_rows[written] = rows[entry]
            child_tests[written] = tests[entry]
            written += stays[row]
        if written - first == n_rows:
            last = child_tests[written - 1]
            while written > first and child_tests[written - 1] == last:
                written -= 1
    child.start[n_features(node)] = written
    node.rules.work += node.start[n_features(node)] + 2 * node.n_rows


@split.register_inline(ListNode)
def _split(node: ListNode, candidate: int, side: int, depth: int) -> None:
    split_lists(node, candidate, side, depth)


@split_for_proof.register_inline(ListNode)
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
