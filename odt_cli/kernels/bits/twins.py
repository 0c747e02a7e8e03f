"""Drop the candidates that a subtree has no use for: too lopsided, or equal or opposite to an earlier one."""

from odt_cli.kernels.bits.bit_node import BitNode, is_allowed, n_groups, n_words, rows_in_word
from odt_cli.kernels.bits.splitting import recount
from odt_cli.kernels.machine.compiling import inline, separate
from odt_cli.kernels.machine.spans import clear
from odt_cli.kernels.machine.vectors import LANES, full, lane_numbers, load, minimum, popcount, store, where

_ODD = 0x9E3779B1


@inline
def is_worth_tidying(node: BitNode, n_rows: int, depth: int) -> bool:
    """Whether to drop the useless candidates of a child. At depth 2 it pays only if few rows leave many of them."""
    return node.rules.deduplication and (depth > 2 or n_rows < node.n_candidates - 3 * LANES)


@separate
def drop_useless_candidates(node: BitNode) -> None:
    hashes, slots, survivors, words = (
        node.workspace.hashes,
        node.workspace.slots,
        node.in_parent,
        node.words,
    )
    _hash_candidates(node)
    n_slots = LANES
    while n_slots < 4 * node.n_candidates:
        n_slots *= 2
    clear(slots, n_slots)
    n_survivors = 0
    for candidate in range(node.n_candidates):
        if not is_allowed(node, candidate):
            continue
        slot = (hashes[candidate] * _ODD >> 24) & (n_slots - 1)
        while slots[slot] and not _are_twins(node, slots[slot] - 1, candidate):
            slot = (slot + 1) & (n_slots - 1)
        if not slots[slot]:
            slots[slot] = candidate + 1
            survivors[n_survivors] = candidate
            n_survivors += 1
    node.rules.work += node.n_candidates * (10 + n_words(node)) // 2
    if n_survivors == node.n_candidates:
        return
    for word in range(n_words(node)):
        row = words[word * node.workspace.stride :]
        for candidate in range(n_survivors):
            row[candidate] = row[survivors[candidate]]
        if n_survivors % LANES:
            last = n_survivors - n_survivors % LANES
            store(row, last, where(lane_numbers() < n_survivors % LANES, load(row, last), 0))
    for candidate in range(n_survivors):
        node.test[candidate] = node.test[survivors[candidate]]
    node.n_candidates = n_survivors
    recount(node)


@inline
def _hash_candidates(node: BitNode) -> None:
    """Linear in the words, so that a candidate and its opposite add up to the hash of all rows."""
    words, stride = node.words, node.workspace.stride
    of_all_rows = 0
    for group in range(n_groups(node)):
        for word in range(node.group_start[group], node.group_start[group + 1]):
            of_all_rows = (of_all_rows + rows_in_word(node, group, word)) * _ODD & 0xFFFFFFFF
    for block in range(0, node.n_candidates, LANES):
        mixed = full(words, 0)
        for word in range(n_words(node)):
            mixed = (mixed + load(words, word * stride + block)) * _ODD
        store(node.workspace.hashes, block, minimum(mixed, of_all_rows - mixed))


@inline
def _are_twins(node: BitNode, candidate: int, other: int) -> bool:
    if node.workspace.hashes[candidate] != node.workspace.hashes[other]:
        return False
    differing = differing_rows(node, candidate, other)
    return differing == 0 or differing == node.n_rows


@inline
def differing_rows(node: BitNode, candidate: int, other: int) -> int:
    words, stride = node.words, node.workspace.stride
    differing = 0
    for word in range(n_words(node)):
        differing += popcount((words[word * stride + candidate] ^ words[word * stride + other]) & 0xFFFFFFFF)
    return differing
