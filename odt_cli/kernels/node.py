"""What a search may ask of a node, whether its rows are packed in bits or sorted by value.

A node has the fields `child` (the node that `split` overwrites), `rules`, `n_rows` and `sums`.
A *candidate* is a node's own handle on a test; side 0 of a test is the left branch.
"""

from typing import Any

from odt_cli.kernels.impurity import Criterion
from odt_cli.kernels.losses.interface import loss_of_sums
from odt_cli.kernels.machine.compiling import Generic, inline
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct

Node = Any
NO_CANDIDATE = -1
PRIVATE = -1
ABORTED = -1  # in place of a cost: stopped, or out of work


class Rules(Struct):
    """What the nodes of one thread share. Costs are whole numbers: the loss, plus `leaf_cost` for each leaf but one."""

    loss: Struct  # see losses/interface.py
    min_support: int
    leaf_cost: int
    small_leaf_influence: (
        int  # the most that the rows of a leaf short of the minimum support or weight can have
    )
    screens: bool  # at depth 2 a close lower bound is much cheaper than the optimum
    screen_up_to: int  # a higher bound than this is of no use to the screen's caller
    screen_tolerance: int  # how far below the optimum it may stay, to save time
    criterion: Criterion
    stop_flag: Span
    claims: Span  # common to all threads: which of the root's candidates one of them has taken
    work: int  # about a nanosecond each, but the same in every run
    work_limit: int
    # Tricks, which change no optimum.
    similarity: bool
    subtraction: bool
    deduplication: bool
    shallower_first: bool
    relaxation: bool
    budget: bool
    side_bounds: bool
    light_sides: bool
    outliers: bool


class Floors(Struct):
    """The loss that no tree can avoid, by the bits of a cover. Both spans are empty until it is known."""

    rows: Span  # a cover of the rows that carry a part of it
    at_bit: Span  # that part


class Opening(Struct):
    """What is known of a node when the search starts on its candidates."""

    cover: Span  # the set of its rows
    floors: Floors
    undivided: int  # no subtree that a side may have costs less on all the node's rows
    undivided_at_depth_2: int  # nor one of depth 2; 0 if that is not known
    share: int  # where threads divide the candidates, it numbers the division of leaves; else `PRIVATE`


class Choice(Struct):
    """The candidate in hand, and what is known of its two sides."""

    candidate: int
    test: int
    has_neighbours: bool  # open candidates whose sides hold one of its sides and more
    # Each of these has an item for side 0 and one for side 1.
    leaves: Span  # the most that the side's subtree may have
    leaf_loss: Span  # of the side as one leaf
    bound: Span  # no legal subtree of the side costs less
    relaxed: Span  # a bound that holds without the minimum support, and so for any superset of the rows
    least_nearby: Span  # a bound that holds for the same side of all its neighbours


@inline
def must_stop(rules: Rules) -> bool:
    return rules.work > rules.work_limit or peek(rules.stop_flag, 0) != 0


@inline
def bound_with_more_rows(rules: Rules, bound: int, leaves: int) -> int:
    """What remains of a lower bound when rows are added: all of it, unless they make small leaves legal.

    Without them each such leaf can be dropped, which saves its cost and adds at most its rows' influence. A tree
    that costs less than the bound cannot pay for many of them.
    """
    each = rules.small_leaf_influence - rules.leaf_cost
    if each <= 0:
        return bound
    return max(0, bound - each * min(leaves - 1, bound // rules.small_leaf_influence + 1))


@inline
def leaf_loss(node: Node) -> int:
    return loss_of_sums(node.rules.loss, node.sums)


@Generic
def split(node: Node, candidate: int, side: int, depth: int) -> None:
    """Make `node.child` one side of the candidate, for a subtree of that depth."""


@Generic
def purest_candidate(node: Node, parent: Node, is_root: bool) -> int:
    """The greedy choice among the candidates that leave enough rows on both sides, or `NO_CANDIDATE`."""


@Generic
def test_of(node: Node, candidate: int) -> int:
    """The number of a candidate's test, which is the same at every node."""


@Generic
def candidate_of(node: Node, test: int) -> int:
    """The inverse of `test_of`, at a node made by `split` and for a test that splits it."""


@Generic
def split_for_proof(node: Node, candidate: int, side: int, depth: int) -> None:
    """Like `split`, for a child that will only be solved exactly, to that depth."""


@Generic
def solve_shallow(node: Node, leaves: int, lower: int, upper: int, branch: Span) -> int:
    """The best tree of depth 2 with 2 to 4 leaves at most, as `prove` returns it."""


@Generic
def solve_one_column(node: Node, leaves: int, branch: Span) -> int:
    """If only one feature varies, perhaps the optimum and a tree of the least depth, or `ABORTED`; else no tree."""


@Generic
def open_candidates(node: Node, opening: Opening, choice: Choice) -> None:
    """Start going through the node's tests, for the division of leaves that is in `choice`."""


@Generic
def recall_sides(node: Node, level: Any, depth: int, cut: int) -> None:
    """Just after that, perhaps learn what the cache holds on the sides of the level's tests, at this depth."""


@Generic
def next_candidate(node: Node, cut: int, choice: Choice) -> bool:
    """Fill `choice` with a test whose sides might cost less than `cut` together, if one is left."""


@Generic
def learn(node: Node, choice: Choice, side: int, bound: int) -> None:
    """Take a lower bound on one side of the choice, and draw from it what follows for other tests."""


@Generic
def cover_side(node: Node, candidate: int, side: int, cover: Span, side_cover: Span) -> None:
    """From the set of the node's rows, one bit each, the set of the rows on one side."""


@Generic
def share_settled(node: Node, of_current: float) -> float:
    """About what share of the candidates is behind the search, given that of the one in hand."""


@Generic
def least_bound(node: Node) -> int:
    """A lower bound on the two sides together, over all candidates."""
