"""Drop the columns that a subtree has no use for: too lopsided, or equal or opposite to an earlier one."""

from odt_cli.kernels.bits.view import View, count, is_candidate, n_words, rows_in_word
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import clear
from odt_cli.kernels.machine.vectors import LANES, full, lane_numbers, load, minimum, popcount, store, where

_ODD = 0x9E3779B1


@kernel
def drop_useless_columns(view: View) -> None:
    hashes, slots, kept, words = view.bits.hashes, view.bits.slots, view.bits.kept_columns, view.words
    _hash_columns(view)
    n_slots = LANES
    while n_slots < 4 * view.n_columns:
        n_slots *= 2
    clear(slots, n_slots)
    n_kept = 0
    for column in range(view.n_columns):
        if not is_candidate(view, column):
            continue
        slot = (hashes[column] * _ODD >> 24) & (n_slots - 1)
        while slots[slot] and not _are_twins(view, slots[slot] - 1, column):
            slot = (slot + 1) & (n_slots - 1)
        if not slots[slot]:
            slots[slot] = column + 1
            kept[n_kept] = column
            n_kept += 1
    view.rules.work += view.n_columns * (10 + n_words(view)) // 2
    if n_kept == view.n_columns:
        return
    for word in range(n_words(view)):
        row = words[word * view.bits.stride :]
        for column in range(n_kept):
            row[column] = row[kept[column]]
        if n_kept % LANES:
            last = n_kept - n_kept % LANES
            store(row, last, where(lane_numbers() < n_kept % LANES, load(row, last), 0))
    for column in range(n_kept):
        view.test[column] = view.test[kept[column]]
    view.n_columns = n_kept
    count(view)


@inline
def _hash_columns(view: View) -> None:
    """Linear in the words, so that a column and its opposite add up to the hash of all rows."""
    words, stride = view.words, view.bits.stride
    of_all_rows = 0
    for label in range(len(view.class_rows)):
        for word in range(view.class_start[label], view.class_start[label + 1]):
            of_all_rows = (of_all_rows + rows_in_word(view, label, word)) * _ODD & 0xFFFFFFFF
    for block in range(0, view.n_columns, LANES):
        mixed = full(words, 0)
        for word in range(n_words(view)):
            mixed = (mixed + load(words, word * stride + block)) * _ODD
        store(view.bits.hashes, block, minimum(mixed, of_all_rows - mixed))


@inline
def _are_twins(view: View, column: int, other: int) -> bool:
    if view.bits.hashes[column] != view.bits.hashes[other]:
        return False
    differing = differing_rows(view, column, other)
    return differing == 0 or differing == view.n_rows


@inline
def differing_rows(view: View, column: int, other: int) -> int:
    words, stride = view.words, view.bits.stride
    differing = 0
    for word in range(n_words(view)):
        differing += popcount((words[word * stride + column] ^ words[word * stride + other]) & 0xFFFFFFFF)
    return differing
