"""Cached branch and bound: the exact search of `auto`, on either kind of node."""

from odt_cli.kernels.branches import copy_branch, join, set_leaf
from odt_cli.kernels.cache import recall, remember
from odt_cli.kernels.incumbent import cost_to_beat, publish
from odt_cli.kernels.levels import Level, descend, floor_of, key_of
from odt_cli.kernels.machine.compiling import entry, inline, kernel, step
from odt_cli.kernels.node import (
    ABORTED,
    PRIVATE,
    learn,
    least_bound,
    must_stop,
    next_candidate,
    open_candidates,
    share_settled,
    solve_shallow,
    split_for_proof,
)

_WORK_A_LOOKUP = 200
_LOOSE = 8  # dropping a support of over an eighth of the rows gives too weak a bound to pay
_SHALLOWER_EFFORT = 0.05  # about what one level less costs


@entry
def prove_root(root: Level, depth: int, leaves: int, lower: int, upper: int) -> bool:
    """Publish the best tree below `upper`, and better trees on the way. True if this thread's part is complete."""
    incumbent = root.search.incumbent
    root.bound, root.search.progress = 0, 0.0
    cost = prove(root, depth, leaves, lower, upper)
    if cost != ABORTED and root.tree[0] and cost < upper:
        copy_branch(incumbent.branch, root.tree)
        publish(incumbent, cost)
    # Not complete if the best tree failed to reach Python, where an exception cannot come back through a kernel.
    return cost != ABORTED and cost_to_beat(incumbent) <= cost


@kernel
def prove(level: Level, depth: int, leaves: int, lower: int, upper: int) -> int:
    """The optimum, with its tree in `level.tree`; or no tree and a lower bound of at least `upper`; or `ABORTED`.

    `lower` is a lower bound that the caller knows.
    """
    search, rules = level.search, level.node.rules
    depth = min(depth, leaves - 1)
    leaves = min(leaves, 1 << depth)
    lower = max(lower, floor_of(level) + rules.leaf_cost)
    upper = min(upper, level.leaf_loss + 1)
    if depth == 0 or level.leaf_loss <= lower:
        set_leaf(level.tree)
        return level.leaf_loss
    rules.work += _WORK_A_LOOKUP + len(level.cover)
    key = key_of(level, depth, leaves)
    known = recall(search.cache, key, level.tree)
    if level.tree[0]:
        return known
    lower = max(lower, known)
    if lower >= upper:
        return lower
    if must_stop(rules):
        return ABORTED
    if not level.is_built:
        split_for_proof(level.parent.node, level.candidate, level.side, depth)
        level.is_built = True
    if depth <= 2:
        cost = solve_shallow(level.node, leaves, lower, upper, level.tree)
    else:
        cost = _branch_and_bound(level, depth, leaves, lower, upper)
    if cost != ABORTED and not _is_whole(level, depth):
        remember(search.cache, key, depth, cost, level.tree)
    return cost


@inline
def _is_whole(level: Level, depth: int) -> bool:
    """The whole problem is shared out among threads, so no one of them knows enough to cache it."""
    return level.is_root and depth == level.search.depth


@step
def _branch_and_bound(level: Level, depth: int, leaves: int, lower: int, upper: int) -> int:
    search, node = level.search, level.node
    is_whole, leaf_cost, most_a_side = _is_whole(level, depth), node.rules.leaf_cost, 1 << (depth - 1)
    # A shallower tree is a start, wins ties, and bounds the larger side of every lopsided test.
    goes_shallower = node.rules.shallower_first and not (is_whole and search.is_helper)
    best = prove(level, (depth - 1) * goes_shallower, leaves, lower, upper + search.slack)
    if best == ABORTED:
        search.progress *= _SHALLOWER_EFFORT
        return ABORTED
    if level.tree[0]:
        _found(level, best)
    shallower, least, cutoff = best * goes_shallower, best, upper
    fewest_left = max(1, leaves - most_a_side)
    for left in range(fewest_left, min(leaves - 1, most_a_side) + 1):
        if best <= lower:
            break
        level.choice.leaves[0], level.choice.leaves[1] = left, leaves - left
        open_candidates(node, shallower, left - fewest_left if is_whole and search.is_threaded else PRIVATE)
        while min(best, cutoff) > lower and next_candidate(node, min(best, cutoff) - leaf_cost, level.choice):
            cost = _try_choice(level, depth, min(best, cutoff))
            if cost == ABORTED:
                if is_whole and leaves == 2 * most_a_side:
                    level.bound = min(least, least_bound(node) + leaf_cost)
                return ABORTED
            if cost < min(best, cutoff):
                best = cost
                _found(level, best)
            if is_whole:
                cutoff = cost_to_beat(search.incumbent)
        least = min(least, least_bound(node) + leaf_cost)
    if best < cutoff or (level.tree[0] and best <= least):
        return best
    level.tree[0] = 0
    return max(cutoff, least)


@step
def _try_choice(level: Level, depth: int, to_beat: int) -> int:
    """Solve both sides of the choice, the worse first, and put them into `level.tree` if they cost less."""
    search, node, child, choice = level.search, level.node, level.child, level.choice
    cut = to_beat - node.rules.leaf_cost
    first = int(choice.leaf_loss[1] > choice.leaf_loss[0])
    if (
        choice.has_neighbours
        and node.rules.relaxation
        and 1 < node.rules.min_support <= node.n_rows // _LOOSE
    ):
        if _relax_sides(level, depth, first, cut) == ABORTED:
            search.progress = share_settled(node, 0.0)
            return ABORTED
        if choice.bound[0] + choice.bound[1] >= cut:
            return to_beat
    if depth == 3 and node.rules.screens:
        if _screen_sides(level, depth, first, cut) == ABORTED:
            search.progress = share_settled(node, 0.0)
            return ABORTED
        if choice.bound[0] + choice.bound[1] >= cut:
            return to_beat
    for turn in range(2):
        side = first ^ turn
        descend(level, choice.candidate, side, choice.leaf_loss[side])
        # Slack buys a stronger bound than this test needs, which rules out similar tests.
        allowed = cut - choice.bound[1 - side] + search.slack
        cost = prove(child, depth - 1, choice.leaves[side], choice.bound[side], allowed)
        if cost == ABORTED:
            search.progress = share_settled(node, (turn + search.progress) / 2)
            return ABORTED
        learn(node, choice, side, cost)
        if choice.bound[0] + choice.bound[1] >= cut:
            return to_beat
        if turn == 0:
            copy_branch(level.first_tree, child.tree)
    left, right = (child.tree, level.first_tree) if first else (level.first_tree, child.tree)
    join(level.tree, choice.test, left, right)
    return choice.bound[0] + choice.bound[1] + node.rules.leaf_cost


@step
def _screen_sides(level: Level, depth: int, first: int, cut: int) -> int:
    """Bound two sides of depth 2. Asked only to beat what is known, the depth-2 solver stops at its screen."""
    choice, cost = level.choice, 0
    for turn in range(2):
        side = first ^ turn
        descend(level, choice.candidate, side, choice.leaf_loss[side])
        known = max(choice.bound[side], floor_of(level.child) + level.node.rules.leaf_cost)
        cost = prove(level.child, depth - 1, choice.leaves[side], choice.bound[side], known + 1)
        if cost == ABORTED:
            break
        learn(level.node, choice, side, cost)
        if choice.bound[0] + choice.bound[1] >= cut:
            break
    return cost


@step
def _relax_sides(level: Level, depth: int, first: int, cut: int) -> int:
    """Bound the sides by their optima without the minimum support: quicker to find, and good for neighbours too."""
    choice, rules = level.choice, level.node.rules
    support, small_leaf_influence, cost = rules.min_support, rules.small_leaf_influence, 0
    for turn in range(2):
        side = first ^ turn
        descend(level, choice.candidate, side, choice.leaf_loss[side])
        rules.min_support, rules.small_leaf_influence = 1, 0
        cost = prove(
            level.child, depth - 1, choice.leaves[side], choice.relaxed[side], choice.leaf_loss[side] + 1
        )
        rules.min_support, rules.small_leaf_influence = support, small_leaf_influence
        if cost == ABORTED:
            break
        choice.relaxed[side] = cost
        learn(level.node, choice, side, cost)
        if choice.bound[0] + choice.bound[1] >= cut:
            break
    return cost


@inline
def _found(level: Level, cost: int) -> None:
    incumbent = level.search.incumbent
    if level.is_root and cost < cost_to_beat(incumbent):
        copy_branch(incumbent.branch, level.tree)
        publish(incumbent, cost)
