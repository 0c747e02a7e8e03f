"""A node that holds only its own rows, packed densely into 32-bit words: one column of bits for each candidate.

Rows lie in *groups*, each starting on a word of its own. The rows of a group are given one influence, so that a
popcount can weigh them; when errors are counted, the groups are the classes.

Words are stored word-major, so the same word of 16 neighbouring candidates is one vector.
Columns past `n_candidates`, up to the next multiple of `LANES`, are all zero.
"""

from typing import Self

from odt_cli.kernels.losses.summed import TOO_LIGHT
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.counting import COUNTS_WORDS, TALLY_LIMIT, tally, total_of
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import (
    LANES,
    Vector,
    convert,
    full,
    full_tile,
    load,
    load_repeated,
    load_spread,
)
from odt_cli.kernels.node import PRIVATE, Rules, candidate_of, test_of

WORD = 32


class BitWorkspace(Struct):
    """What the nodes of one thread share."""

    stride: int  # from one word of a column to its next, and from one side's or sum's lanes to the next
    influence: Span  # of a row, by group; its type is that of every cost lane
    root_columns: Span  # each test's rows at the root, as int64 words
    root_words: Span
    shared_bound: Span  # stands in for the root's `own_bound`, common to all threads; may be empty
    # Scratch.
    moves: Span  # the plan of a split
    hashes: Span  # for dropping twins, like the next
    slots: Span
    ranks: Span  # for sorting candidates, like the next two
    unsorted: Span
    by_rank: Span
    floor_by_test: Span
    inherited: Span  # see siblings.py
    keys: Span  # of the sides that are being looked up in the cache
    spare_branch: Span  # for a tree that is not wanted
    depth_two: Struct  # the loss's own


class BitNode(Struct):
    child: Self
    parent: Self
    rules: Rules
    workspace: BitWorkspace
    n_rows: int
    n_candidates: int
    words: Span
    group_start: Span  # each group's first word, then the number of words
    group_rows: Span
    kinds: Span  # of the row at each bit; empty if a row's group is its kind
    sums: Span
    test: Span  # by candidate
    ones: Span  # by candidate: rows on side 1
    # Once the sides have been weighed.
    is_weighed: bool
    side_sums: Span  # by sum and candidate: on side 1
    side_influence: Span  # by side and candidate, like the next
    side_loss: Span
    # The greedy order.
    impurity: Span  # by candidate, for a summed loss
    score: Span
    order: Span
    n_ordered: int
    # Depth 2.
    pairs: Span  # sums over the rows on side 1 of both of two candidates; empty if there are too many
    short_pairs: Span  # stands in for them where 16 bits are enough, and is empty otherwise
    singles: Span  # the screen's sums on side 1 of each candidate
    screen_sums: Span  # and over all rows
    records_pairs: bool  # its children of depth 2 may be made by subtraction
    has_pairs: bool
    is_complement: bool  # `words` hold the sibling's rows; pair sums are the parent's less theirs
    counted_candidate: int  # whose smaller side the child holds with its pair sums, or `NO_CANDIDATE`
    counted_side: int
    # Branch and bound.
    own_bound: Span  # by side and candidate, like the next two
    side_floor: Span
    stump_loss: Span  # no tree of one test at most loses less
    has_stump_losses: bool
    overlap: Span  # by candidate: the influence of the rows on side 1 of both it and the next field's
    overlap_candidate: int  # or `NO_CANDIDATE`
    is_ordered: bool  # `order` holds the candidates that are still open
    share: int
    n_settled: int
    last_cut: int
    n_fruitless: int  # candidates that have been tried since the cut last fell
    side_depth: int  # the limit on the sides; 0 where a budget matters more
    # See siblings.py.
    slot_in_parent: int  # or `NO_CANDIDATE`, if the next is not filled
    in_parent: Span  # by candidate: the parent's for the same test
    child_bounds: Span  # the bounds that children have left; empty if there is no room or use for them
    kept_slot: Span  # of each such child
    n_kept: int
    kept_depth: int  # their `side_depth`


def stride_for(n_candidates: int) -> int:
    """An odd number of cache lines, so that a column's words do not compete for cache sets."""
    return (-(-n_candidates // LANES) | 1) * LANES


@inline
def n_groups(node: BitNode) -> int:
    return len(node.group_rows)


@inline
def n_words(node: BitNode) -> int:
    return node.group_start[n_groups(node)]


@inline
def rows_in_word(node: BitNode, group: int, word: int) -> int:
    """The bits of one of a group's words that stand for rows."""
    return (1 << min(WORD, node.group_rows[group] - WORD * (word - node.group_start[group]))) - 1


@inline
def _end_of_tally(word: int, end: int) -> int:
    return end if COUNTS_WORDS else min(end, word + TALLY_LIMIT)


# The loops over words are `while` loops: LLVM would unroll a `for`, which costs more than it saves on a few words.


@inline
def rows_on_side_1(node: BitNode, group: int, block: int) -> Vector:
    """Within one group, for `LANES` candidates from `block`."""
    return chosen_on_side_1(node, group, block, node.words[:0], False)


@inline
def chosen_on_side_1(node: BitNode, group: int, block: int, chosen: Span, chooses: bool) -> Vector:
    """The same, perhaps of only the rows that are in `chosen`, which is laid out like one candidate's words."""
    words, stride = node.words, node.workspace.stride
    rows, word, end = full(words, 0), node.group_start[group], node.group_start[group + 1]
    while word < end:
        tallies, last = full(words, 0), _end_of_tally(word, end)
        while word < last:
            tallies += tally(load(words, word * stride + block) & (chosen[word] if chooses else -1))
            word += 1
        rows += total_of(tallies)
    return rows


@inline
def rows_in_both(node: BitNode, group: int, few: int, block: int, like: Span) -> Vector:
    """A tile of `like`'s type: `TILE` candidates from `few` against `LANES` from `block`, within one group."""
    first, end = node.group_start[group], node.group_start[group + 1]
    return convert(bits_in_both(node.words, node.workspace.stride, first, end, few, block), like)


@inline
def bits_in_both(words: Span, stride: int, word: int, end: int, few: int, block: int) -> Vector:
    """The same for any range of words."""
    both = full_tile(words, 0)
    while word < end:
        tallies, last = full_tile(words, 0), _end_of_tally(word, end)
        while word < last:
            tallies += tally(
                load_repeated(words, word * stride + block) & load_spread(words, word * stride + few)
            )
            word += 1
        both += total_of(tallies)
    return both


@inline
def is_allowed(node: BitNode, candidate: int) -> bool:
    """Whether both sides have enough rows."""
    return min(node.ones[candidate], node.n_rows - node.ones[candidate]) >= node.rules.min_support


@inline
def are_allowed(node: BitNode, block: int) -> Vector:
    ones = load(node.ones, block)
    return (ones >= node.rules.min_support) & (node.n_rows - ones >= node.rules.min_support)


@inline
def is_legal(node: BitNode, candidate: int) -> bool:
    """Whether both sides have enough rows and enough weight. The sides have been weighed."""
    return is_allowed(node, candidate) and node.side_loss[candidate] < TOO_LIGHT


@inline
def side_loss(node: BitNode, candidate: int, side: int) -> int:
    return node.side_loss[side * node.workspace.stride + candidate]


@inline
def bounds_of(node: BitNode) -> Span:
    """By side and candidate: no subtree costs less."""
    is_shared = node.share != PRIVATE and len(node.workspace.shared_bound)
    return node.workspace.shared_bound if is_shared else node.own_bound


@test_of.register(BitNode)
def _test_of(node: BitNode, candidate: int) -> int:
    return node.test[candidate]


@candidate_of.register(BitNode)
def _candidate_of(node: BitNode, test: int) -> int:
    return test
