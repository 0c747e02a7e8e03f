"""The sums of a summed loss over the rows on side 1 of a candidate (*singles*), and of two candidates (*pairs*).

Pairs are summed a *strip* at a time: `TILE` candidates, each against the later ones. In a table of pairs, sum s of
candidates i and j is at `(i * width + s) * pitch + j`.
"""

from odt_cli.kernels.bits.bit_node import (
    WORD,
    BitNode,
    n_groups,
    n_words,
    rows_in_both,
    rows_on_side_1,
)
from odt_cli.kernels.bits.row_adding import add_selected, mask_rows, pitch_of, select_rows
from odt_cli.kernels.losses.summed import Summed
from odt_cli.kernels.machine.compiling import inline, kernel, separate
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import (
    LANES,
    TILE,
    convert,
    full,
    full_tile,
    load,
    load_tile,
    part,
    popcount,
    store,
)


class SumScratch(Struct):
    # For rows that are added one by one.
    row_masks: Span  # by bit and by vector of candidates: those on whose side 1 that row lies
    all_rows: Span  # by pair of words: the bits that stand for rows
    selected: Span  # and those of the rows to add
    in_previous: Span  # by candidate: the rows on side 1 of both it and the candidate before it
    # For kinds that are counted: the kinds that have a part in each coarse sum, and their numbers.
    term_start: Span
    term_kind: Span
    term_number: Span
    kind_counts: Span  # a tile for each kind
    # For the screen.
    strip: Span  # stands in for a table of pairs that would be too large
    own_singles: Span  # of the node in hand, even if it is a complement; like the next
    own_sums: Span
    leaf_gain: Span  # by side and candidate, like the next two
    stump_gain: Span  # of the best stump whose test comes earlier
    later_gain: Span  # and of the best whose test comes later
    tree_gain: Span  # by candidate


@separate
def sum_singles(node: BitNode, numbers: Span, width: int, singles: Span, pitch: int) -> None:
    """From `numbers`, which has `width` for each kind. It leaves the rows ready for `sum_strip`."""
    if len(node.kinds):
        mask_rows(node)
        add_selected(node, numbers, width, 0, singles, pitch, singles, 0)
        node.rules.work += node.n_rows * pitch_of(node) * (width + 1) // 100
        return
    for at in range(width):
        clear(singles[at * pitch :], pitch_of(node) - LANES)
    for kind in range(n_groups(node)):
        for block in range(0, node.n_candidates if node.group_rows[kind] else 0, LANES):
            rows = convert(rows_on_side_1(node, kind, block), singles)
            for at in range(width):
                if numbers[kind * width + at]:
                    lanes = at * pitch + block
                    store(singles, lanes, load(singles, lanes) + rows * numbers[kind * width + at])
    node.rules.work += node.n_candidates * (n_words(node) + width * n_groups(node)) // 32


@kernel
def start_pairs(loss: Summed, node: BitNode) -> None:
    """Fill `singles` and `screen_sums`."""
    width, sums = loss.coarse_width, node.screen_sums
    sum_singles(node, loss.coarse, width, node.singles, pitch_of(node))
    for at in range(width):
        total = 0
        for group in range(n_groups(node)):
            if len(node.kinds):
                kinds = node.kinds[WORD * node.group_start[group] :]
                for row in range(node.group_rows[group]):
                    total += loss.coarse[kinds[row] * width + at]
            else:
                total += node.group_rows[group] * loss.coarse[group * width + at]
        sums[at] = total
    _find_nested(node)


@kernel
def start_pairs_of_child(loss: Summed, node: BitNode, candidate: int, side: int) -> None:
    """`start_pairs` for the child that is this side. The node's pairs with the candidate are the child's singles."""
    child, width, pitch, first = node.child, loss.coarse_width, pitch_of(node), candidate - candidate % LANES
    for at in range(width):
        own, singles = child.singles[at * pitch :], node.singles[at * pitch :]
        for other in range(first):
            own[other] = node.pairs[(other * width + at) * pitch + candidate]
        for block in range(first, node.n_candidates, LANES):
            store(own, block, load(node.pairs, (candidate * width + at) * pitch + block))
        for block in range(0, 0 if side else node.n_candidates, LANES):
            store(own, block, load(singles, block) - load(own, block))
        child.screen_sums[at] = singles[candidate] if side else node.screen_sums[at] - singles[candidate]
    if len(child.kinds):
        mask_rows(child)
    _find_nested(child)


@kernel
def _find_nested(node: BitNode) -> None:
    scratch, words, stride = node.workspace.depth_two, node.words, node.workspace.stride
    for block in range(0, node.n_candidates if len(node.kinds) else 0, LANES):
        both = full(words, 0)
        for word in range(n_words(node)):
            both += popcount(load(words, word * stride + block) & load(words, word * stride + block + 1))
        store(scratch.in_previous, block + 1, both)


@kernel
def sum_strip(loss: Summed, node: BitNode, few: int, strip: Span, previous: Span) -> None:
    """The pairs of `TILE` candidates from `few`. `previous` starts at those of the candidate before them."""
    if not len(node.kinds):
        _count_strip(loss, node, few, strip)
        return
    size = loss.coarse_width * pitch_of(node)
    for candidate in range(few, min(few + TILE, node.n_candidates)):
        own = strip[(candidate - few) * size :]
        _sum_pairs_of(loss, node, candidate, own, previous)
        previous = own


@inline
def _count_strip(loss: Summed, node: BitNode, few: int, strip: Span) -> None:
    scratch, pitch, width = node.workspace.depth_two, pitch_of(node), loss.coarse_width
    counts, term_start, term_kind = scratch.kind_counts, scratch.term_start, scratch.term_kind
    for block in range(few - few % LANES, node.n_candidates, LANES):
        for kind in range(n_groups(node)):
            store(counts, kind * TILE * LANES, rows_in_both(node, kind, few, block, strip))
        for at in range(width):
            sums, term = full_tile(strip, 0), term_start[at]
            while term < term_start[at + 1]:
                sums += load_tile(counts, term_kind[term] * TILE * LANES) * scratch.term_number[term]
                term += 1
            store(strip, at * pitch + block, part(sums, 0))
            store(strip, (width + at) * pitch + block, part(sums, 1))
            store(strip, (2 * width + at) * pitch + block, part(sums, 2))
            store(strip, (3 * width + at) * pitch + block, part(sums, 3))
    node.rules.work += (node.n_candidates - few + LANES) * (n_words(node) + 3 * len(term_kind)) // 20


@inline
def _sum_pairs_of(loss: Summed, node: BitNode, candidate: int, own: Span, previous: Span) -> None:
    """Start from the nearest known set of rows: none, all, or those of the last candidate if the two are nested.

    The thresholds of one feature are nested, so between them they add each row once.
    """
    ones = node.ones[candidate]
    n_added, start, sign = min(ones, node.n_rows - ones), node.singles, 0 if 2 * ones <= node.n_rows else -1
    before = node.ones[candidate - 1] if candidate else 0
    is_nested = candidate > 0 and node.workspace.depth_two.in_previous[candidate] == min(ones, before)
    if is_nested and abs(ones - before) < n_added:
        n_added, start, sign = abs(ones - before), previous, 1 if ones > before else -1
        select_rows(node, candidate, 1, True)
    else:
        select_rows(node, candidate, 0 if sign else 1, False)
    first = candidate - candidate % LANES
    add_selected(node, loss.coarse, loss.coarse_width, first, own, pitch_of(node), start, sign)
    node.rules.work += (
        (10 + n_added) * (node.n_candidates - first + 3 * LANES) * (loss.coarse_width + 1) // 100
    )
