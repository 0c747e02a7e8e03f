"""What the branch and bound asks of the two sides of a test, and in which order.

A test is ruled out once the bounds of its sides add up to the *cut*. Each side is visited in up to three stages, and
the first two raise its bound in ways that are cheaper than solving it, or do more for other tests.
"""

from odt_cli.kernels.budget import least_cost_of
from odt_cli.kernels.levels import Level, descend, floor_of
from odt_cli.kernels.machine.compiling import inline, kernel

RELAX, BOUND, SOLVE = 0, 1, 2  # the stages
SKIP = 0  # in place of an `upper`: no cost is below it
_SMALL_SUPPORT = 8  # dropping a support of over an eighth of the rows gives too weak a bound to pay


@inline
def is_ruled_out(level: Level, cut: int) -> bool:
    return level.choice.bound[0] + level.choice.bound[1] >= cut


@inline
def first_side(level: Level) -> int:
    """The side with fewer leaves, which is quicker to solve; or else the worse, which rules out more."""
    choice = level.choice
    if choice.leaves[0] != choice.leaves[1]:
        return 0 if choice.leaves[0] < choice.leaves[1] else 1
    return 1 if choice.leaf_loss[1] > choice.leaf_loss[0] else 0


@kernel
def visit_side(level: Level, stage: int, side: int, depth: int, cut: int, by_budget: bool) -> int:
    """Make that side the next level, and return the `upper` to search it below; or `SKIP`."""
    choice, rules = level.choice, level.node.rules
    if stage == RELAX:
        known = choice.least_nearby[side]
        upper = _upper_for_neighbours(level, side, cut, known) if _relaxes(level) else SKIP
    elif stage == BOUND and choice.has_neighbours and (by_budget or not _relaxes(level)):
        upper = _upper_for_neighbours(level, side, cut, choice.bound[side])
        if upper != SKIP and depth == 3 and rules.screens:
            return _visit_screen(level, side, upper)
    elif is_ruled_out(level, cut):
        upper = SKIP
    elif stage == BOUND and by_budget:
        return _visit_with_half(level, side, cut)
    elif stage == BOUND:
        return _visit_screen(level, side, choice.leaf_loss[side]) if depth == 3 and rules.screens else SKIP
    else:
        upper = cut - choice.bound[1 - side]
    if upper != SKIP:
        descend(level, choice.candidate, side, choice.leaf_loss[side])
    return upper


@inline
def _relaxes(level: Level) -> bool:
    """Without the minimum support a side is quicker to solve, and its bound holds for its neighbours too:

    optimum(S + more rows) >= relaxed optimum(S + more rows) >= relaxed optimum(S)
    """
    rules = level.node.rules
    has_small_support = 1 < rules.min_support <= level.node.n_rows // _SMALL_SUPPORT
    return level.choice.has_neighbours and rules.relaxation and has_small_support


@inline
def _upper_for_neighbours(level: Level, side: int, cut: int, known: int) -> int:
    """Far enough for one side to rule out, on its own, all the thresholds beyond it. Further would be wasted.

    Their sides hold this one, so (ConTree) such a threshold costs at least `bound[side] + least_nearby[1 - side]`.
    That makes a side worth its visit even when the test itself has been ruled out.
    """
    enough = cut - level.choice.least_nearby[1 - side]
    return enough if known < enough else SKIP


@inline
def _visit_with_half(level: Level, side: int, cut: int) -> int:
    """The easier side goes up to half of the budget, so that the other needs only the rest.

    The work of a bound grows exponentially with its tests, so two halves cost far less than one whole.
    """
    choice = level.choice
    if side == first_side(level):
        return SKIP
    descend(level, choice.candidate, side, choice.leaf_loss[side])
    half = min(floor_of(level.child) + (cut - floor_of(level)) // 2, cut - choice.bound[1 - side])
    return half if choice.bound[side] < half else SKIP


@inline
def _visit_screen(level: Level, side: int, enough: int) -> int:
    """Asked only to beat what is known of a side, the depth-2 solver stops at its screen, which goes up to `enough`."""
    choice = level.choice
    level.node.rules.screen_up_to = enough
    descend(level, choice.candidate, side, choice.leaf_loss[side])
    return max(choice.bound[side], least_cost_of(level.child, 1)) + 1
