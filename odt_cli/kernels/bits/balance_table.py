"""The depth-2 solver for two classes and no minimum support, where a table of all pairs of candidates has room.

The *balance* of some rows is the weight of class 0 less that of class 1. A node's table holds that of the rows on
side 1 of both of two candidates. It is laid out in strips of `LANES` candidates:

    balance(b, c) = table[(b - b % LANES) * stride + c * LANES + b % LANES]

The table is symmetric, so only half of it is counted. Lanes past `n_candidates` hold anything.

It is the node's `pairs`. But if the classes weigh the same and their sizes fit 16 bits, it is `short_pairs`, which
counts rows and has twice the lanes to a register.
"""

from odt_cli.kernels.bits import nibbles
from odt_cli.kernels.bits.bit_node import BitNode, bits_in_both, n_words
from odt_cli.kernels.bits.error_pairs import has_balance
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.counting import LOOKS_UP_COUNTS
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.shuffles import transpose
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import (
    LANES,
    TILE,
    Vector,
    convert,
    full,
    full_two,
    load,
    load_tile,
    load_two,
    maximum,
    minimum,
    part,
    store,
)


def table_size(stride: int) -> int:
    """With a spare strip, for a band that ends there, and then two for `_singles`."""
    return (stride + 3 * LANES) * stride


@inline
def _singles(table: Span, stride: int) -> Span:
    """For each candidate c, balance(c, c) in all lanes. A complement has its own in the strip after this."""
    return table[(stride + LANES) * stride :]


@inline
def has_table(node: BitNode) -> bool:
    return has_balance(node) and len(node.pairs) + len(node.short_pairs) > 0


@inline
def _count_by_words(node: BitNode, table: Span, first: int, end: int, weight: int, adds: bool) -> None:
    words, stride, n_candidates, middle = (
        node.words,
        node.workspace.stride,
        node.n_candidates,
        node.group_start[1],
    )
    for block in range(0, n_candidates, LANES):
        for few in range(block, n_candidates, TILE):
            class_0 = bits_in_both(words, stride, first, min(end, middle), few, block)
            class_1 = bits_in_both(words, stride, max(first, middle), end, few, block)
            balances, at = convert(class_0 - class_1, table) * weight, block * stride + few * LANES
            store(table, at, load_tile(table, at) + balances if adds else balances)


# Either puts into the table, or `adds` to it, the balances of a range of words with each row of that weight.
# It does so for the b of each *band* of candidates, and the c from the band's start.
if LOOKS_UP_COUNTS:
    _count_half, _BAND, _WORDS_AT_ONCE = nibbles.count_by_nibbles, nibbles.WIDTH, nibbles.WORDS_AT_ONCE
else:
    _count_half, _BAND, _WORDS_AT_ONCE = (
        _count_by_words,
        LANES,
        128,
    )  # those of two blocks stay in the nearest cache


@kernel
def count_balances(node: BitNode) -> None:
    """Of the rows in the node's words. It sets `has_pairs`, unless it is told to stop."""
    if len(node.short_pairs):
        _count(node, node.short_pairs, False)
    else:
        _count(node, node.pairs, True)
    node.rules.work += 20 + node.n_candidates * (node.n_candidates + LANES) * (n_words(node) + 1) // 160


@inline
def _count(node: BitNode, table: Span, weighs: bool) -> None:
    stride, middle, first = node.workspace.stride, node.group_start[1], 0
    while first < n_words(node):
        if peek(node.rules.stop_flag, 0):
            return
        end = min(first + _WORDS_AT_ONCE, middle if weighs and first < middle else n_words(node))
        weight = node.workspace.influence[0 if first < middle else 1] if weighs else 1
        _count_half(node, table, first, end, weight, first > 0)
        first = end
    singles = _singles(table, stride)
    for block in range(0, node.n_candidates, LANES):
        for earlier in range(0, block - block % _BAND, LANES):
            transpose(table, earlier * stride + block * LANES, block * stride + earlier * LANES)
        for lane in range(LANES):
            at = (block + lane) * LANES
            store(singles, at, full(singles, table[block * stride + at + lane]))
    node.has_pairs = True


@kernel
def score_by_table(node: BitNode) -> bool:
    """Fill `stump_correct` for every side. False if it was told to stop."""
    if not node.has_pairs:
        count_balances(node)
    if not node.has_pairs or (node.is_complement and not node.parent.has_pairs):
        return False
    if len(node.short_pairs):
        _score(node, node.short_pairs, node.parent.short_pairs, node.workspace.influence[0])
    else:
        _score(node, node.pairs, node.parent.pairs, 1)
    node.rules.work += 20 + node.n_candidates * (node.n_candidates + 2 * LANES) // 100
    return True


@inline
def _score(node: BitNode, table: Span, parents: Span, unit: int) -> None:
    """A side needs only the highest and the lowest balance that a second test cuts from it.

    A stump that gives class 0 to the rows T of a side, and class 1 to the rest, is right on the weight of the side's
    class 1 plus balance(T).
    """
    correct, stride, end = (
        node.workspace.depth_two.stump_correct,
        node.workspace.stride,
        node.n_candidates * LANES,
    )
    singles, is_complement = _singles(table, stride), node.is_complement
    if is_complement:
        siblings, singles = singles, singles[stride * LANES :]
        for at in range(0, end, 2 * LANES):
            store(singles, at, load_two(_singles(parents, stride), at) - load_two(siblings, at))
    for block in range(0, node.n_candidates, LANES):
        high_0 = low_0 = high_1 = low_1 = full_two(table, 0)
        at = 0
        while at < end:
            on_1 = load_two(table, block * stride + at)
            if is_complement:
                on_1 = load_two(parents, block * stride + at) - on_1
            on_0 = load_two(singles, at) - on_1
            high_0, low_0 = maximum(high_0, on_0), minimum(low_0, on_0)
            high_1, low_1 = maximum(high_1, on_1), minimum(low_1, on_1)
            at += 2 * LANES
        class_0, class_1 = load(node.side_sums, block), load(node.side_sums, stride + block)
        on_side_0 = _most_correct(
            node.sums[0] - class_0, node.sums[1] - class_1, high_0, low_0, unit, correct
        )
        store(correct, block, on_side_0)
        store(correct, stride + block, _most_correct(class_0, class_1, high_1, low_1, unit, correct))


@inline
def _most_correct(
    class_0: Vector, class_1: Vector, high: Vector, low: Vector, unit: int, like: Span
) -> Vector:
    """By the best stump on each of some sides, which have these weights of the classes."""
    highest = convert(maximum(part(high, 0), part(high, 1)), like)
    lowest = convert(minimum(part(low, 0), part(low, 1)), like)
    return maximum(class_1 + highest * unit, class_0 - lowest * unit)
