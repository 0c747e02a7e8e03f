"""The depth-2 solver's quickest case: two classes of one weight, no minimum support, and counts that fit 16 bits.

The *balance* of some rows is the number in class 0 less the number in class 1. A node's `balances` hold that of the
rows on side 1 of both of two candidates. They are laid out in strips of `LANES` candidates:

    balance(b, c) = balances[(b - b % LANES) * stride + c * LANES + b % LANES]

The table is symmetric, so only half of it is counted. Lanes past `n_candidates` hold anything.
"""

from odt_cli.kernels.bits.bit_node import BitNode, n_words, rows_in_both
from odt_cli.kernels.bits.nibbles import WIDTH, count_by_nibbles
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.shuffles import LOOKS_UP_COUNTS, transpose
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import (
    LANES,
    TILE,
    Vector,
    convert,
    full,
    full_two,
    load,
    load_two,
    maximum,
    minimum,
    part,
    store,
)


@inline
def _count_by_words(node: BitNode) -> None:
    balances, stride, words = node.balances, node.workspace.stride, node.words
    for block in range(0, node.n_candidates, LANES):
        for few in range(block, node.n_candidates, TILE):
            balance = rows_in_both(node, 0, few, block, words) - rows_in_both(node, 1, few, block, words)
            store(balances, block * stride + few * LANES, convert(balance, balances))


# Each counts balance(b, c) for the b in a band of this width, and every c from the band's start.
_count_half, _BAND = (count_by_nibbles, WIDTH) if LOOKS_UP_COUNTS else (_count_by_words, LANES)


@inline
def _singles(node: BitNode) -> Span:
    """A last strip, with balance(c, c) in all lanes. The one before it is spare, for a band that ends there."""
    return node.balances[(node.workspace.stride + LANES) * node.workspace.stride :]


@kernel
def count_balances(node: BitNode) -> None:
    """Of the rows in the node's words."""
    stride = node.workspace.stride
    _count_half(node)
    for block in range(_BAND, node.n_candidates, LANES):
        for earlier in range(0, block - block % _BAND, LANES):
            transpose(node.balances, earlier * stride + block * LANES, block * stride + earlier * LANES)
    balances, singles = node.balances, _singles(node)
    for block in range(0, node.n_candidates, LANES):
        for lane in range(LANES):
            at = (block + lane) * LANES
            store(singles, at, full(singles, balances[block * stride + at + lane]))
    node.has_pairs = True
    node.rules.work += 20 + node.n_candidates * (node.n_candidates + LANES) * (n_words(node) + 1) // 160


@kernel
def score_by_table(node: BitNode) -> None:
    """Fill `stump_correct`, for every side.

    A stump that gives class 0 to the rows T of a side, and class 1 to the rest, is right on all the side's rows of
    class 1 and balance(T) more. So a side needs only the highest and lowest balance that a second test cuts from it.
    """
    if not node.has_pairs:
        count_balances(node)
    scratch, stride, n_candidates = node.workspace.depth_two, node.workspace.stride, node.n_candidates
    counted, of_parent, singles = node.balances, node.parent.balances, _singles(node)
    if node.is_complement:
        for at in range(0, n_candidates * LANES, 2 * LANES):
            store(scratch.single_balances, at, load_two(_singles(node.parent), at) - load_two(singles, at))
        singles = scratch.single_balances
    for block in range(0, n_candidates, LANES):
        high_0 = low_0 = high_1 = low_1 = full_two(singles, 0)
        for at in range(0, n_candidates * LANES, 2 * LANES):
            on_1 = load_two(counted, block * stride + at)
            if node.is_complement:
                on_1 = load_two(of_parent, block * stride + at) - on_1
            on_0 = load_two(singles, at) - on_1
            high_0, low_0 = maximum(high_0, on_0), minimum(low_0, on_0)
            high_1, low_1 = maximum(high_1, on_1), minimum(low_1, on_1)
        class_0, class_1 = load(node.side_sums, block), load(node.side_sums, stride + block)
        correct_0 = _most_correct(node, node.sums[0] - class_0, node.sums[1] - class_1, high_0, low_0)
        store(scratch.stump_correct, block, correct_0)
        store(scratch.stump_correct, stride + block, _most_correct(node, class_0, class_1, high_1, low_1))
    node.rules.work += 20 + n_candidates * (n_candidates + 2 * LANES) // 100


@inline
def _most_correct(node: BitNode, class_0: Vector, class_1: Vector, high: Vector, low: Vector) -> Vector:
    """By the best stump on each of some sides, which have these weights of the classes."""
    influence: Span = node.workspace.influence
    highest = convert(maximum(part(high, 0), part(high, 1)), influence)
    lowest = convert(minimum(part(low, 0), part(low, 1)), influence)
    return maximum(class_1 + highest * influence[0], class_0 - lowest * influence[0])
