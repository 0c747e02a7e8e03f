"""A node in which only one feature still varies: its best tree is the best division of that feature into segments.

Any k segments are the leaves of a balanced tree of depth log2(k), rounded up. With c the leaf cost, and the places at
which a test could cut numbered in order, this is optimal partitioning:

    best(i) = min over j < i of  best(j) + loss(rows between cuts j and i) + c

A cut j with `best(j) + loss(j, i) >= best(i)` is never again better than i, since dividing a leaf never raises its
loss; so it is dropped, as in the PELT method for change points. A limit on leaves takes one pass for each segment.
"""

import numpy as np

from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.lists.interface import is_heavy_enough
from odt_cli.kernels.lists.list_node import ListNode, ends_group, n_features
from odt_cli.kernels.losses.interface import add_row, loss_of_sums
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span, clear, move
from odt_cli.kernels.node import ABORTED, must_stop, solve_one_column
from odt_cli.tree.flat import LEAF

_NEVER = np.iinfo(np.int64).max


@solve_one_column.register(ListNode)
def _solve_one_column(node: ListNode, leaves: int, branch: Span) -> int:
    branch[0] = 0
    feature, scratch = _only_feature(node), node.workspace.segments
    if feature < 0 or not len(scratch.cuts):
        return 0
    last = _list_cuts(node, feature)
    if not _divide(node, last, False, scratch.starts):
        return ABORTED
    n_segments = _count_segments(scratch.starts, last)
    step = 0  # from one segment's `starts` to the next's
    if n_segments > leaves:
        n_segments, step = leaves, last + 1
        if leaves * step > len(scratch.starts):
            return 0
        for cut in range(last + 1):
            scratch.cuts[cut].best = NO_COST
        for segment in range(leaves):
            if not _divide(node, last, True, scratch.starts[segment * step :]):
                return ABORTED
    # Going back from the last cut, a pass that gained nothing has a segment that starts where it ends.
    chosen, n_chosen, cut = scratch.live, 0, last
    for segment in range(n_segments - 1, -1, -1):
        start = scratch.starts[segment * step + cut]
        if 0 < start < cut:
            chosen[n_chosen] = scratch.cuts[start].test
            n_chosen += 1
        cut = start
    _write_balanced(branch, chosen, n_chosen)
    return scratch.cuts[last].best - node.rules.leaf_cost


@inline
def _only_feature(node: ListNode) -> int:
    """The one feature with any candidates, or -1."""
    for feature in range(n_features(node)):
        if node.start[feature + 1] > 0:
            return feature if node.start[feature + 1] == node.start[n_features(node)] else -1
    return -1


@inline
def _list_cuts(node: ListNode, feature: int) -> int:
    """Cut 0 lies before all rows, and the one whose number is returned after them all.

    With no minimum on leaves, a cut between two groups whose rows are all of one kind is left out: the loss is
    concave in where it lies among such rows, so it does as well at one end of them.
    """
    scratch, width, rows, kinds = node.workspace.segments, len(node.sums), node.rows, node.workspace.kinds
    cuts, sums, end = scratch.cuts, scratch.sums, node.start[feature + 1]
    clear(sums, 2 * width)
    cuts[0].n_rows, n_cuts = 0, 1
    may_skip, group_start = node.rules.small_leaf_influence == 0, 0
    for entry in range(end):
        add_row(
            node.rules.loss, sums[n_cuts * width :], kinds[rows[entry]], node.workspace.influence[rows[entry]]
        )
        if not ends_group(node, feature, entry):
            continue
        kind, is_needed = kinds[rows[entry]], True
        if may_skip and entry + 1 < end:
            is_needed = not (
                _is_all_of(node, feature, group_start, kind) and _is_all_of(node, feature, entry + 1, kind)
            )
        group_start = entry + 1
        if is_needed:
            cuts[n_cuts].test, cuts[n_cuts].n_rows = node.tests[entry], entry + 1
            move(sums[(n_cuts + 1) * width :], sums[n_cuts * width :], width)
            n_cuts += 1
    move(sums[n_cuts * width :], node.sums, width)
    cuts[n_cuts].n_rows = node.n_rows
    node.rules.work += end * (4 + width)
    return n_cuts


@inline
def _is_all_of(node: ListNode, feature: int, entry: int, kind: int) -> bool:
    """Whether the group that starts at the entry has only rows of that kind."""
    while node.workspace.kinds[node.rows[entry]] == kind:
        if ends_group(node, feature, entry):
            return True
        entry += 1
    return False


@kernel
def _divide(node: ListNode, last: int, adds_one: bool, starts: Span) -> bool:
    """Fill in each cut's `best`, and in `starts` where its last segment starts. False if aborted.

    With `adds_one`, a division is one of the previous pass, and at most one segment more.
    """
    scratch, rules = node.workspace.segments, node.rules
    cuts, live = scratch.cuts, scratch.live
    cuts[0].before, cuts[0].beaten_by, starts[0] = 0, _NEVER, 0
    live[0], n_live = 0, 1
    for end in range(1, last + 1):
        if must_stop(rules):
            return False
        cut = cuts[end]
        best, starts[end] = cut.best if adds_one else NO_COST, end
        cut.before = best
        for place in range(n_live):
            start = cuts[live[place]]
            start.through = NO_COST
            if _is_legal(node, live[place], end):
                start.through = start.before + loss_of_sums(rules.loss, node.workspace.sums_0)
                if start.through + rules.leaf_cost < best:
                    best, starts[end] = start.through + rules.leaf_cost, live[place]
        rules.work += 5 + n_live * (2 + len(node.sums))
        cut.best, cut.beaten_by = best, _NEVER
        if not adds_one:
            cut.before = best
        n_live = _drop_beaten(node, n_live, end)
        if cut.before < NO_COST:
            live[n_live] = end
            n_live += 1
    return True


@inline
def _drop_beaten(node: ListNode, n_live: int, end: int) -> int:
    """A beaten cut stays until the segment from the cut that beat it is large enough to be a leaf."""
    cuts, live, n_kept = node.workspace.segments.cuts, node.workspace.segments.live, 0
    for place in range(n_live):
        start = cuts[live[place]]
        if start.beaten_by != _NEVER and _is_legal(node, start.beaten_by, end):
            continue
        if start.beaten_by == _NEVER and cuts[end].before <= start.through < NO_COST:
            start.beaten_by = end
        live[n_kept] = live[place]
        n_kept += 1
    return n_kept


@inline
def _is_legal(node: ListNode, start: int, end: int) -> bool:
    """Whether the rows between two cuts may be a leaf. Their sums are left in the workspace's `sums_0`."""
    scratch, between, width = node.workspace.segments, node.workspace.sums_0, len(node.sums)
    at = 0
    while at < width:  # LLVM would vectorise a `for`, which costs more than it saves on so few
        between[at] = scratch.sums[end * width + at] - scratch.sums[start * width + at]
        at += 1
    n_rows = scratch.cuts[end].n_rows - scratch.cuts[start].n_rows
    return n_rows >= node.rules.min_support and is_heavy_enough(node.rules.loss, between)


@inline
def _count_segments(starts: Span, cut: int) -> int:
    n_segments = 0
    while cut > 0 and starts[cut] < cut:
        cut, n_segments = starts[cut], n_segments + 1
    return n_segments


@kernel
def _write_balanced(branch: Span, tests: Span, n_tests: int) -> None:
    """Append a tree of the least depth with these tests, which are in descending order."""
    middle = n_tests // 2
    branch[0] += 1
    branch[branch[0]] = tests[middle] if n_tests else LEAF
    if n_tests:
        _write_balanced(branch, tests[middle + 1 :], n_tests - middle - 1)
        _write_balanced(branch, tests, middle)
