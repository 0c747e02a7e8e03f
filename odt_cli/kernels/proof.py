"""Cached branch and bound: the exact search of `auto`, on either kind of node and for any loss.

The cost of a tree is its loss plus c = `leaf_cost` for each test. For the rows S, within limits on depth and leaves,

    optimum(S) = min(leaf_loss(S),  min over tests of  c + optimum(side 0) + optimum(side 1))

docs/auto.md has the bounds with their reasons, and a worked example.

A rounded loss may put a bound a few units above a true cost. So the cost that goes with a tree is always added up from
its leaves, never taken from a bound, and a bound that reaches the loss of a leaf yields that leaf.
"""

from odt_cli.kernels.branches import copy_branch, join, n_leaves, set_leaf
from odt_cli.kernels.budget import affordable_tests, is_guided_by_budget, least_cost_of
from odt_cli.kernels.cache import recall, remember
from odt_cli.kernels.incumbent import cost_to_beat, publish
from odt_cli.kernels.levels import UNLIMITED, Level, key_of
from odt_cli.kernels.machine.compiling import entry, inline, kernel, separate
from odt_cli.kernels.node import (
    ABORTED,
    PRIVATE,
    learn,
    least_bound,
    must_stop,
    next_candidate,
    open_candidates,
    recall_sides,
    share_settled,
    solve_one_column,
    solve_shallow,
    split_for_proof,
)
from odt_cli.kernels.sides import RELAX, SKIP, SOLVE, first_side, is_ruled_out, visit_side

_WORK_A_LOOKUP = 200
_MUST_BRANCH = -2  # in place of a cost
_SHALLOWER_EFFORT = 0.05  # about what one level less costs


@entry
def prove_root(root: Level, depth: int, leaves: int, lower: int, upper: int) -> int:
    """As `prove`, publishing each better tree. With threads, the least of all their results is what has been proved."""
    incumbent = root.search.incumbent
    root.bound, root.search.progress = 0, 0.0
    cost = prove(root, depth, leaves, lower, upper)
    if cost == ABORTED or cost >= upper or not root.tree[0]:
        return cost
    copy_branch(incumbent.branch, root.tree)
    publish(incumbent, cost)
    # The tree may have failed to reach Python, from where an exception cannot come back through a kernel.
    return cost if cost_to_beat(incumbent) <= cost else ABORTED


@separate
def prove(level: Level, depth: int, leaves: int, lower: int, upper: int) -> int:
    """The optimum, with its tree in `level.tree`; or no tree and a lower bound of at least `upper`; or `ABORTED`.

    `lower` is a lower bound that the caller knows.
    """
    rules = level.node.rules
    depth = min(depth, leaves - 1)
    leaves = min(leaves, 1 << depth)
    lower, upper = max(lower, least_cost_of(level, 1)), min(upper, level.leaf_loss)
    if depth == 0 or lower >= level.leaf_loss:
        set_leaf(level.tree)
        return level.leaf_loss

    # A limit that no tree below `upper` can reach is lifted, so that one entry in the cache serves every such limit.
    tests = affordable_tests(level, upper)
    lifts_leaves, lifts_depth = depth > 2 and tests < leaves, depth > 2 and tests < depth
    if lifts_leaves:
        leaves = 1 << depth
    key = key_of(level, UNLIMITED, UNLIMITED) if lifts_depth else key_of(level, depth, leaves)
    rules.work += _WORK_A_LOOKUP + len(level.cover)
    cost = recall(level.search.cache, key, level.tree)
    if not level.tree[0]:
        cost = max(cost, lower)

    if not level.tree[0] and cost < upper:
        is_whole = _is_whole(level, depth)
        if lifts_depth and tests <= 2:
            depth, leaves = tests, 1 << tests
        lower = cost
        cost = _solve_directly(level, depth, leaves, lower, upper)
        if cost == _MUST_BRANCH:
            cost = _branch_and_bound(level, depth, leaves, lower, upper)
        if cost == ABORTED:
            return ABORTED
        if lifts_depth and cost > least_cost_of(level, depth + 1):  # a deeper tree might cost that little
            cost, level.tree[0] = least_cost_of(level, depth + 1), 0
        if not is_whole:
            remember(level.search.cache, key, depth, cost, level.tree)

    if cost >= level.leaf_loss:
        set_leaf(level.tree)
        return level.leaf_loss
    if lifts_leaves and cost >= upper:
        level.tree[0] = 0  # it may break the limits that were lifted
    return cost


@inline
def _is_whole(level: Level, depth: int) -> bool:
    """The whole problem is shared out among threads, so no one of them knows enough to cache it."""
    return level.is_root and depth == level.search.depth


@kernel
def _solve_directly(level: Level, depth: int, leaves: int, lower: int, upper: int) -> int:
    """Make the level's node. Then as `prove` if it needs no branching, and otherwise `_MUST_BRANCH`."""
    if must_stop(level.node.rules):
        return ABORTED
    if not level.is_built:
        split_for_proof(level.parent.node, level.candidate, level.side, depth)
        level.is_built = True
    if depth <= 2:
        return solve_shallow(level.node, leaves, lower, upper, level.tree)
    if depth > 3:
        cost = solve_one_column(level.node, leaves, level.tree)
        if cost == ABORTED:
            level.search.progress = 0.5  # it is unknown, but nothing else would end sooner
            return ABORTED
        if level.tree[0]:
            _offer(level, cost)
            return cost
    return _MUST_BRANCH


@inline
def _branch_and_bound(level: Level, depth: int, leaves: int, lower: int, upper: int) -> int:
    """Try every test that might beat the best tree so far, for every division of the leaves between its sides.

    Throughout, `level.tree` is the best tree that has been found and costs `best`; with no tree, best >= upper. And

        every tree that has been passed over costs at least max(to_beat, least),

    where `to_beat` is what a tree must get below to matter, and `least` is the lowest bound of the finished divisions.
    At the end all trees have been passed over, so `best` is the optimum if it is no more than that.
    """
    search, node, opening = level.search, level.node, level.opening
    is_whole, leaf_cost = _is_whole(level, depth), node.rules.leaf_cost
    by_budget = is_guided_by_budget(level, depth, leaves, upper)
    tighter_depth, tighter_leaves, tighter_upper = _tighter_limits(level, depth, leaves, upper, by_budget)
    best = least = prove(level, tighter_depth, tighter_leaves, lower, tighter_upper)
    if best == ABORTED:
        search.progress *= _SHALLOWER_EFFORT
        return ABORTED
    if level.tree[0]:
        _offer(level, best)
    _note_undivided(level, lower, tighter_depth, best, by_budget)
    if by_budget:
        lower = opening.undivided
    to_beat = min(best, upper)
    fewest_left, most_left = max(1, leaves - (1 << (depth - 1))), min(leaves - 1, 1 << (depth - 1))
    for left in range(fewest_left, most_left + 1):
        if to_beat <= lower:
            break
        level.choice.leaves[0], level.choice.leaves[1] = left, leaves - left
        opening.share = left - fewest_left if is_whole and search.is_threaded else PRIVATE
        open_candidates(node, opening, level.choice)
        if not by_budget:
            recall_sides(node, level, depth - 1, to_beat - leaf_cost)
        while to_beat > lower and next_candidate(node, to_beat - leaf_cost, level.choice):
            cost = _try_choice(level, depth, to_beat, by_budget)
            if cost == ABORTED:
                if is_whole and fewest_left == most_left:
                    level.bound = min(least, least_bound(node) + leaf_cost)
                return ABORTED
            if cost < to_beat:
                best = to_beat = cost
                _offer(level, best)
            if is_whole:
                to_beat = min(to_beat, cost_to_beat(search.incumbent))  # other threads find trees too
        least = min(least, least_bound(node) + leaf_cost)
    if level.tree[0] and best <= max(to_beat, least):
        return best
    level.tree[0] = 0
    return max(to_beat, least)


@inline
def _tighter_limits(
    level: Level, depth: int, leaves: int, upper: int, by_budget: bool
) -> tuple[int, int, int]:
    """The depth, leaves and `upper` with which the same rows are solved first.

    Such a tree is a first one to beat, and wins ties. Its cost also bounds the larger side of every lopsided test.
    """
    search = level.search
    if by_budget:
        return 2, leaves, upper
    if not level.node.rules.shallower_first or (_is_whole(level, depth) and search.is_helper):
        return 0, leaves, upper
    if leaves == depth + 1:  # then only the leaves bind, and a side has one fewer
        leaves -= 1
    return depth - 1, leaves, upper


@inline
def _note_undivided(level: Level, lower: int, tighter_depth: int, cost: int, by_budget: bool) -> None:
    """What the cost within tighter limits says of a side's subtree, if it were given all the rows."""
    opening = level.opening
    if by_budget:  # every tree with up to two tests is of depth 2
        opening.undivided, opening.undivided_at_depth_2 = max(lower, min(cost, least_cost_of(level, 3))), cost
    else:
        opening.undivided, opening.undivided_at_depth_2 = cost if tighter_depth else 0, 0


@inline
def _try_choice(level: Level, depth: int, to_beat: int, by_budget: bool) -> int:
    """The cost of the choice's best tree, which is then in `level.tree`, if it is below `to_beat`; else `to_beat`."""
    rules, choice = level.node.rules, level.choice
    cut, first, total = to_beat - rules.leaf_cost, first_side(level), rules.leaf_cost
    support, small_leaf_influence = rules.min_support, rules.small_leaf_influence
    for stage in range(RELAX, SOLVE + 1):
        for turn in range(2):
            side = first ^ turn
            upper, lower = visit_side(level, stage, side, depth, cut, by_budget), choice.bound[side]
            if upper == SKIP:
                continue
            if stage == RELAX:
                lower, rules.min_support, rules.small_leaf_influence = 0, 1, 0
            cost = prove(level.child, depth - 1, choice.leaves[side], lower, upper)
            rules.min_support, rules.small_leaf_influence = support, small_leaf_influence
            _take_answer(level, stage, turn, cut, cost)
            if cost == ABORTED:
                return ABORTED
            if stage == SOLVE:
                total += cost
        if is_ruled_out(level, cut):
            return to_beat
    _join_sides(level)
    return total


@inline
def _take_answer(level: Level, stage: int, turn: int, cut: int, cost: int) -> None:
    """Learn from what `prove` has returned for the next level."""
    search, child = level.search, level.child
    if cost == ABORTED:
        search.progress = share_settled(level.node, (turn + search.progress) / 2 if stage == SOLVE else 0.0)
        return
    learn(level.node, level.choice, child.side, cost)
    if stage == RELAX:
        level.choice.relaxed[child.side] = cost
    elif stage == SOLVE and turn == 0 and not is_ruled_out(level, cut):
        copy_branch(level.first_tree, child.tree)


@inline
def _join_sides(level: Level) -> None:
    first, last = level.first_tree, level.child.tree
    left, right = (first, last) if level.child.side == 1 else (last, first)
    join(level.tree, level.choice.test, left, right)


@inline
def _offer(level: Level, cost: int) -> None:
    """Publish the root's tree if it is the best so far. Where the limit on leaves was lifted, it may have too many."""
    incumbent = level.search.incumbent
    if level.is_root and cost < cost_to_beat(incumbent) and n_leaves(level.tree) <= level.search.leaves:
        copy_branch(incumbent.branch, level.tree)
        publish(incumbent, cost)
