"""DL8.5 and LDS-DL8.5: Algorithm 2 of Kiossou et al., which is Algorithm 1 when the limit never binds.

Everything here keeps the paper's order of visits, its trees and its count of calls.
"""

from typing import Self

from odt_cli.kernels.bits.bit_node import BitNode, side_loss
from odt_cli.kernels.bits.interface import weigh_sides
from odt_cli.kernels.bits.ordering import (
    keep_best_candidates,
    list_candidates,
    score_candidates,
    sort_candidates,
)
from odt_cli.kernels.bits.splitting import split_bits
from odt_cli.kernels.branches import copy_branch, join, set_leaf
from odt_cli.kernels.cache import Cache, Key, recall, remember
from odt_cli.kernels.incumbent import NO_COST, Incumbent, cost_to_beat, publish
from odt_cli.kernels.machine.compiling import entry, inline, kernel
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span, move
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.node import leaf_loss
from odt_cli.tree.flat import LEAF


class Run(Struct):
    cache: Cache
    incumbent: Incumbent
    item_keys: Span  # 128 random bits for each side of each test; an itemset's key is their sum
    stop_flag: Span
    sorts: bool
    depth: int
    calls: int
    budget: int


class Frame(Struct):
    """One level of the recursion."""

    child: Self
    parent: Self
    run: Run
    node: BitNode
    depth: int  # levels left
    tree: Span  # the result; empty if nothing beat the bound
    complete: bool  # nothing below was cut, by the limit or by a stop
    # The split in progress.
    candidate: int
    side: int
    first_tree: Span
    elsewhere: int  # what the rest of the whole tree would cost if the search stopped now


@entry
def restart(root: Frame, bound: int, limit: int) -> int:
    return search(root, (0, 0), leaf_loss(root.node), bound, limit)


@kernel
def search(frame: Frame, key: Key, leaf_error: int, bound: int, limit: int) -> int:
    """The least error below `bound` within `limit` discrepancies; `bound` or more if there is none."""
    run, node, child = frame.run, frame.node, frame.child
    error = _enter(frame, key, leaf_error, bound, limit)
    if error >= 0:
        return error
    error = NO_COST
    for rank in range(node.n_ordered):
        if rank > limit or _spent(run):
            frame.complete = False
            break
        candidate = frame.candidate = node.order[rank]
        leaf_0, leaf_1 = side_loss(node, candidate, 0), side_loss(node, candidate, 1)
        frame.side, child.elsewhere = 0, frame.elsewhere + leaf_1
        first = search(child, _item(run, key, candidate, 0), leaf_0, bound, limit - rank)
        frame.complete &= child.complete
        if first >= bound:
            continue
        copy_branch(frame.first_tree, child.tree)
        frame.side, child.elsewhere = 1, frame.elsewhere + first
        second = search(child, _item(run, key, candidate, 1), leaf_1, bound - first, limit - rank)
        frame.complete &= child.complete
        if first + second < bound:
            error = bound = first + second
            join(frame.tree, candidate, frame.first_tree, child.tree)
            _report(frame, error)
            if error == 0:
                frame.complete = True
                break
    if frame.complete:
        remember(run.cache, key, frame.depth, bound, frame.tree)
    return error


@inline
def _spent(run: Run) -> bool:
    return run.calls >= run.budget or peek(run.stop_flag, 0) != 0


@inline
def _item(run: Run, key: Key, candidate: int, side: int) -> Key:
    at = 4 * candidate + 2 * side
    return key[0] + run.item_keys[at], key[1] + run.item_keys[at + 1]


@inline
def _enter(frame: Frame, key: Key, leaf_error: int, bound: int, limit: int) -> int:
    """Count a call. Returns its result if it needs no loop; otherwise lists the candidates and returns -1."""
    run = frame.run
    run.calls += 1
    frame.complete = frame.depth == 0 or leaf_error == 0
    if frame.complete or _spent(run):
        set_leaf(frame.tree)
        return leaf_error
    frame.complete = True
    return _expand(frame, key, leaf_error, bound, limit)


@kernel
def _expand(frame: Frame, key: Key, leaf_error: int, bound: int, limit: int) -> int:
    run, node, parent = frame.run, frame.node, frame.parent
    known = recall(run.cache, key, frame.tree)
    if frame.tree[0] or known >= bound:
        return known
    is_root = frame.depth == run.depth
    if not is_root:
        split_bits(parent.node, parent.candidate, parent.side)
    list_candidates(node, parent.node, is_root)
    if node.n_ordered == 0:
        set_leaf(frame.tree)
        return leaf_error
    weigh_sides(node.rules.loss, node)
    if frame.depth == 1:
        return _prepare_last_level(frame, key, bound, limit)
    if run.sorts:
        score_candidates(node)
        sort_candidates(node)
    return -1


@inline
def _prepare_last_level(frame: Frame, key: Key, bound: int, limit: int) -> int:
    """Like `_enter`. No child inherits this order, so only the candidates within the limit matter."""
    run, node = frame.run, frame.node
    is_cut = node.n_ordered > limit + 1
    frame.complete = not is_cut
    if is_cut and run.sorts:
        score_candidates(node)
        keep_best_candidates(node, limit + 1)
    node.n_ordered = min(node.n_ordered, limit + 1)
    if _all_fail(run, node, bound):
        if frame.complete:
            remember(run.cache, key, 1, bound, frame.tree)
        return bound
    if run.sorts:
        if not is_cut:
            score_candidates(node)
        sort_candidates(node)
    return -1


@inline
def _all_fail(run: Run, node: BitNode, bound: int) -> bool:
    """If no pair of leaves beats the bound, their order is of no account: add up the calls and say so."""
    calls, n_better = run.calls + node.n_ordered, 0
    # Counting, where it could branch, lets LLVM vectorise this loop.
    for rank in range(node.n_ordered):
        first = side_loss(node, node.order[rank], 0)
        calls += first < bound
        n_better += first + side_loss(node, node.order[rank], 1) < bound
    if n_better or calls >= run.budget:
        return False
    run.calls = calls
    return True


@kernel
def _report(frame: Frame, error: int) -> None:
    """Publish the tree that a stop would return now, if it is the best yet. The root also publishes ties."""
    run = frame.run
    cost, branch = frame.elsewhere + error, run.incumbent.branch
    to_beat = cost_to_beat(run.incumbent)
    if cost > to_beat or (cost == to_beat and frame.depth < run.depth):
        return
    copy_branch(branch, frame.tree)
    while frame.depth < run.depth:
        frame = frame.parent
        before = frame.first_tree[0] if frame.side else 0
        move(branch[2 + before :], branch[1:], branch[0])
        move(branch[2:], frame.first_tree[1:], before)
        branch[1] = frame.candidate
        branch[0] += 1 + before
        if frame.side == 0:
            branch[0] += 1
            branch[branch[0]] = LEAF
    publish(run.incumbent, cost)
