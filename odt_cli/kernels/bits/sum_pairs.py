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
    rows_in_word,
    rows_on_side_1,
)
from odt_cli.kernels.losses.summed import Summed
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import (
    LANES,
    TILE,
    Vector,
    convert,
    full,
    full_tile,
    load,
    load_tile,
    loader,
    mask_bits,
    masker,
    part,
    popcount,
    store,
    where,
)

_as_mask, _load_byte = masker(LANES), loader(8)


class SumScratch(Struct):
    # For rows that are added one by one.
    row_masks: Span  # by block of candidates and by bit: the candidates on whose side 1 that row lies
    all_rows: Span  # by word: the bits that stand for rows
    listed: Span  # the bits of the rows to add
    bits_of_byte: Span  # for each byte, the positions of its set bits
    in_previous: Span  # by candidate: the rows on side 1 of both it and the candidate before it
    zeros: Span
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


@inline
def pitch_of(node: BitNode) -> int:
    """Whole vectors."""
    return -(-node.n_candidates // LANES) * LANES


@kernel
def sum_singles(node: BitNode, numbers: Span, width: int, singles: Span, pitch: int) -> None:
    """From `numbers`, which has `width` for each kind. It leaves the rows ready for `sum_strip`."""
    if len(node.kinds):
        _mask_rows(node)
        n_listed = _list_rows(node, node.words, 0, node.workspace.depth_two.all_rows, 1)
        _add_rows(node, n_listed, numbers, width, 0, singles, pitch, singles, 0)
        return
    for at in range(width):
        clear(singles[at * pitch :], pitch_of(node))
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
    scratch, width, sums = node.workspace.depth_two, loss.coarse_width, node.screen_sums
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
    words, stride = node.words, node.workspace.stride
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
    scratch, words, stride = node.workspace.depth_two, node.words, node.workspace.stride
    ones = node.ones[candidate]
    fewest, start, sign, known_rows, step = ones, previous, 0, scratch.all_rows, 0
    if node.n_rows - ones < fewest:
        fewest, start, sign, step = node.n_rows - ones, node.singles, -1, 1
    if candidate:
        before = node.ones[candidate - 1]
        if scratch.in_previous[candidate] == min(ones, before) and abs(ones - before) < fewest:
            start, sign, known_rows, step = (
                previous,
                1 if ones > before else -1,
                words[candidate - 1 :],
                stride,
            )
    if step == 0:
        known_rows = scratch.zeros
    n_listed = _list_rows(node, words[candidate:], stride, known_rows, step)
    first = candidate - candidate % LANES
    _add_rows(node, n_listed, loss.coarse, loss.coarse_width, first, own, pitch_of(node), start, sign)


@inline
def _mask_rows(node: BitNode) -> None:
    """Transpose the words, so that one load gives a row's bits for a vector of candidates."""
    scratch, words, stride = node.workspace.depth_two, node.words, node.workspace.stride
    for group in range(n_groups(node)):
        for word in range(node.group_start[group], node.group_start[group + 1]):
            scratch.all_rows[word] = rows_in_word(node, group, word)
    n_bits = WORD * n_words(node)
    for block in range(0, node.n_candidates, LANES):
        masks = scratch.row_masks[block // LANES * n_bits :]
        for word in range(n_words(node)):
            lanes = load(words, word * stride + block)
            for bit in range(WORD):
                masks[WORD * word + bit] = mask_bits(lanes & (1 << bit) != 0)
    node.rules.work += n_bits * pitch_of(node) // 40


@inline
def _list_rows(node: BitNode, rows: Span, rows_step: int, others: Span, others_step: int) -> int:
    """List the bits in which two sets of rows differ; a step of 0 stands for no rows. Returns how many there are."""
    listed, bits_of_byte, n_listed = node.workspace.depth_two.listed, node.workspace.depth_two.bits_of_byte, 0
    for word in range(n_words(node)):
        differing = others[word * others_step]
        if rows_step:
            differing ^= rows[word * rows_step]
        # A byte at a time from a table: a loop over set bits would end at a moment that cannot be predicted.
        for shift in range(0, WORD, 8):
            byte = differing >> shift & 0xFF
            store(listed, n_listed, _load_byte(bits_of_byte, 8 * byte) + (WORD * word + shift))
            n_listed += popcount(byte)
    return n_listed


@inline
def _add_rows(
    node: BitNode,
    n_listed: int,
    numbers: Span,
    width: int,
    first: int,
    sums: Span,
    pitch: int,
    start: Span,
    sign: int,
) -> None:
    """sums = start + sign * (the listed rows' numbers), for the candidates from `first`. Sign 0 ignores `start`.

    Two sums of two vectors of candidates are added up at a time. `numbers` and the masks have room for a
    second one that is not there.
    """
    scratch, kinds, n_bits = node.workspace.depth_two, node.kinds, WORD * n_words(node)
    listed = scratch.listed
    for block in range(first, node.n_candidates, 2 * LANES):
        near_masks = scratch.row_masks[block // LANES * n_bits :]
        far_masks, has_far = near_masks[n_bits:], block + LANES < node.n_candidates
        for at in range(0, width, 2):
            near_0 = near_1 = far_0 = far_1 = full(sums, 0)
            place = 0
            while place < n_listed:
                row = listed[place]
                near, far = _as_mask(near_masks[row]), _as_mask(far_masks[row])
                number_0, number_1 = numbers[kinds[row] * width + at], numbers[kinds[row] * width + at + 1]
                near_0, near_1 = (
                    where(near, near_0 + number_0, near_0),
                    where(near, near_1 + number_1, near_1),
                )
                far_0, far_1 = where(far, far_0 + number_0, far_0), where(far, far_1 + number_1, far_1)
                place += 1
            _put(sums, at * pitch + block, start, sign, near_0, far_0, has_far)
            if at + 1 < width:
                _put(sums, (at + 1) * pitch + block, start, sign, near_1, far_1, has_far)
    node.rules.work += (8 + n_listed) * (node.n_candidates - first + 2 * LANES) * (width + 1) // 80


@inline
def _put(sums: Span, at: int, start: Span, sign: int, near: Vector, far: Vector, has_far: bool) -> None:
    store(sums, at, load(start, at) + near * sign if sign else near)
    if has_far:
        store(sums, at + LANES, load(start, at + LANES) + far * sign if sign else far)
