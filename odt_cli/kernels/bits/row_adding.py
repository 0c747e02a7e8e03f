"""Adding up the numbers of rows one by one, for all candidates at once.

A row's numbers go into the lanes of the candidates on whose side 1 it lies. So the node's words are transposed into a
mask for each row, and a sum is one masked addition a row for each vector of candidates.
"""

from typing import Any

from odt_cli.kernels.bits.bit_node import WORD, BitNode, n_groups, n_words, rows_in_word
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import lowest_bit
from odt_cli.kernels.machine.spans import Span, clear
from odt_cli.kernels.machine.vectors import LANES, filler, load, loader, mask_bits, mask_loader, store, where

_LONG_WORD = 2 * WORD  # a loop over set bits ends unpredictably, so the longer the word, the fewer such ends


@inline
def pitch_of(node: BitNode) -> int:
    """From one sum's lanes to the next's: whole vectors, and one to spare, since rows are added to two at a time."""
    return (-(-node.n_candidates // LANES) + 1) * LANES


@inline
def _n_long_words(node: BitNode) -> int:
    return -(-n_words(node) // 2)


@kernel
def mask_rows(node: BitNode) -> None:
    """Prepare the node's rows, and select them all."""
    scratch, words, stride = node.workspace.depth_two, node.words, node.workspace.stride
    masks, step = scratch.row_masks, pitch_of(node) // LANES
    clear(scratch.all_rows, _n_long_words(node))
    for group in range(n_groups(node)):
        for word in range(node.group_start[group], node.group_start[group + 1]):
            scratch.all_rows[word // 2] |= rows_in_word(node, group, word) << WORD * (word % 2)
    for word in range(n_words(node)):
        for block in range(0, node.n_candidates, LANES):
            lanes, at = load(words, word * stride + block), WORD * word * step + block // LANES
            for bit in range(WORD):
                masks[at + bit * step] = mask_bits(lanes & (1 << bit) != 0)
    for pair in range(_n_long_words(node)):
        scratch.selected[pair] = scratch.all_rows[pair]
    node.rules.work += n_words(node) * pitch_of(node)


@inline
def select_rows(node: BitNode, candidate: int, side: int, against_previous: bool) -> None:
    """Select the rows on one side of the candidate, or those on which it differs from the candidate before it."""
    scratch, words, stride = node.workspace.depth_two, node.words, node.workspace.stride
    for pair in range(_n_long_words(node)):
        at = 2 * pair * stride + candidate
        low, high = words[at], words[at + stride]
        if against_previous:
            low, high = low ^ words[at - 1], high ^ words[at + stride - 1]
        rows = low & 0xFFFFFFFF | high << WORD
        scratch.selected[pair] = (rows if side else ~rows) & scratch.all_rows[pair]


def _adder(lanes: int, is_double: bool) -> Any:
    """A kernel that keeps one or two sums of that many candidates in registers while it adds the selected rows."""
    load_lanes, full_lanes, load_mask = loader(lanes), filler(lanes), mask_loader(lanes)

    @inline
    def add(
        node: BitNode, numbers: Span, width: int, block: int, sums: Span, pitch: int, start: Span, sign: int
    ) -> None:
        selected, step = node.workspace.depth_two.selected, pitch_of(node) // LANES
        kinds, masks = node.kinds, node.workspace.depth_two.row_masks[block // LANES :]
        first = second = full_lanes(sums, 0)
        pair, n_pairs = 0, _n_long_words(node)
        while pair < n_pairs:
            rows = selected[pair]
            while rows:
                row = _LONG_WORD * pair + lowest_bit(rows)
                on_side_1, at = load_mask(masks, row * step), kinds[row] * width
                first = where(on_side_1, first + numbers[at], first)
                if is_double:
                    second = where(on_side_1, second + numbers[at + 1], second)
                rows &= rows - 1
            pair += 1
        store(sums, block, load_lanes(start, block) + first * sign if sign else first)
        if is_double:
            store(sums, pitch + block, load_lanes(start, pitch + block) + second * sign if sign else second)

    return add


_add_two_wide, _add_two_narrow = _adder(4 * LANES, True), _adder(2 * LANES, True)
_add_one_wide, _add_one_narrow = _adder(4 * LANES, False), _adder(2 * LANES, False)


@inline
def add_selected(
    node: BitNode, numbers: Span, width: int, first: int, sums: Span, pitch: int, start: Span, sign: int
) -> None:
    """sums = start + sign * (the selected rows' numbers), for the candidates from `first`. Sign 0 ignores `start`.

    `numbers` has `width` for each kind. Up to one vector past the last candidate's is overwritten.
    """
    for at in range(0, width, 2):
        own, into, onto, block = numbers[at:], sums[at * pitch :], start[at * pitch :], first
        while block < node.n_candidates:
            is_wide = node.n_candidates - block > 2 * LANES
            if at + 1 < width and is_wide:
                _add_two_wide(node, own, width, block, into, pitch, onto, sign)
            elif at + 1 < width:
                _add_two_narrow(node, own, width, block, into, pitch, onto, sign)
            elif is_wide:
                _add_one_wide(node, own, width, block, into, pitch, onto, sign)
            else:
                _add_one_narrow(node, own, width, block, into, pitch, onto, sign)
            block += 4 * LANES
