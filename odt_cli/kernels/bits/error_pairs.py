"""For 16 root tests at a time, the weight that the best stump on each side classifies correctly.

Both kernels count, for pairs of candidates, the rows on side 1 of both. By classes, a node above depth 2 records these
counts, and the larger of two children then gets its own by subtracting the smaller child's. Two classes are mostly
left to balance_table.py.
"""

from odt_cli.kernels.bits.bit_node import BitNode, n_groups, n_words, rows_in_both
from odt_cli.kernels.bits.interface import weigh_sides
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import (
    LANES,
    TILE,
    Vector,
    convert,
    full,
    full_tile,
    largest,
    load,
    load_repeated,
    load_spread,
    load_tile,
    maximum,
    minimum,
    part,
    store,
    where,
)


class ErrorScratch(Struct):
    stump_correct: Span  # by side and candidate
    balance: Span  # by candidate: of side 1
    merits: Span  # by candidate: of the best tree with it at the root
    nibbles: Span  # see nibbles.py, like the next two
    table_starts: Span
    tables: Span


@inline
def leaf_correct(node: BitNode, at: int) -> Vector:
    """For a vector of sides, the weight that a leaf classifies correctly."""
    return load(node.side_influence, at) - load(node.side_loss, at)


@kernel
def start_scoring(node: BitNode) -> None:
    """Until its block is scored, a side's best stump is a leaf."""
    scratch, stride = node.workspace.depth_two, node.workspace.stride
    weigh_sides(node.rules.loss, node)
    for block in range(0, node.n_candidates, LANES):
        store(scratch.stump_correct, block, leaf_correct(node, block))
        store(scratch.stump_correct, stride + block, leaf_correct(node, stride + block))
        if has_balance(node):
            store(scratch.balance, block, load(node.side_sums, block) - load(node.side_sums, stride + block))


@kernel
def score_block(node: BitNode, block: int) -> None:
    if has_balance(node):
        _score_by_balance(node, block)
    else:
        _score_by_classes(node, block)
    node.rules.work += 20 + node.n_candidates * (n_words(node) + 2 * n_groups(node)) // 5
    node.has_pairs = node.records_pairs and block + LANES >= node.n_candidates


@inline
def has_balance(node: BitNode) -> bool:
    return n_groups(node) == 2 and node.rules.min_support == 1


@inline
def _own_counts(node: BitNode, counted: Vector, at: int) -> Vector:
    if node.is_complement:
        return load_tile(node.parent.pairs, at) - counted
    if node.records_pairs:
        store(node.pairs, at, counted)
    return counted


@inline
def _highest(tile: Vector) -> Vector:
    return maximum(maximum(part(tile, 0), part(tile, 1)), maximum(part(tile, 2), part(tile, 3)))


@inline
def _lowest(tile: Vector) -> Vector:
    return minimum(minimum(part(tile, 0), part(tile, 1)), minimum(part(tile, 2), part(tile, 3)))


@inline
def _score_by_balance(node: BitNode, block: int) -> None:
    """Two classes and no minimum support, with too many candidates for a table.

    The balance of some rows is the weight of class 0 less that of class 1. A stump does best by giving one class
    the subset whose balance is the most extreme, so a running minimum and maximum are all that a side needs.
    """
    scratch, stride = node.workspace.depth_two, node.workspace.stride
    balance, weight_0, weight_1 = scratch.balance, node.workspace.influence[0], node.workspace.influence[1]
    high_0 = low_0 = high_1 = low_1 = zero = full(balance, 0)
    for few in range(0, node.n_candidates, TILE):
        on_1 = (
            rows_in_both(node, 0, few, block, node.side_sums) * weight_0
            - rows_in_both(node, 1, few, block, node.side_sums) * weight_1
        )
        on_0 = load_spread(balance, few) - on_1
        high_0, low_0 = maximum(high_0, _highest(on_0)), minimum(low_0, _lowest(on_0))
        high_1, low_1 = maximum(high_1, _highest(on_1)), minimum(low_1, _lowest(on_1))
    side_1 = load(balance, block)
    side_0 = node.sums[0] - node.sums[1] - side_1
    gain_0 = maximum(high_0 - maximum(side_0, zero), minimum(side_0, zero) - low_0)
    gain_1 = maximum(high_1 - maximum(side_1, zero), minimum(side_1, zero) - low_1)
    store(scratch.stump_correct, block, leaf_correct(node, block) + gain_0)
    store(scratch.stump_correct, stride + block, leaf_correct(node, stride + block) + gain_1)


@inline
def _score_by_classes(node: BitNode, block: int) -> None:
    """Any classes and support. Each pair is met once and serves both its candidates, so blocks must come in order."""
    correct, stride = node.workspace.depth_two.stump_correct, node.workspace.stride
    for few in range(block, min(block + LANES, node.n_candidates), TILE):
        few_0 = few_1 = full_tile(correct, 0)
        for other in range(block, node.n_candidates, LANES):
            neither, only_few, only_other, both = _leaves_of_pairs(node, few, other)
            few_0, few_1 = maximum(few_0, neither + only_other), maximum(few_1, only_few + both)
            store(correct, other, maximum(load(correct, other), _highest(neither + only_few)))
            store(
                correct, stride + other, maximum(load(correct, stride + other), _highest(only_other + both))
            )
        _raise_each(node, few, few_0)
        _raise_each(node, stride + few, few_1)


@inline
def _raise_each(node: BitNode, at: int, tile: Vector) -> None:
    correct = node.workspace.depth_two.stump_correct[at:]
    correct[0], correct[1] = max(correct[0], largest(part(tile, 0))), max(correct[1], largest(part(tile, 1)))
    correct[2], correct[3] = max(correct[2], largest(part(tile, 2))), max(correct[3], largest(part(tile, 3)))


@inline
def _leaves_of_pairs(node: BitNode, few: int, other: int) -> tuple[Vector, Vector, Vector, Vector]:
    """What a leaf classifies correctly in each of the four cells of each pair.

    A cell with too few rows gets nothing right. A stump with such a cell then scores no more than a leaf in its place.
    """
    weight, stride, n_classes = node.side_sums, node.workspace.stride, n_groups(node)
    neither = only_few = only_other = both = rows = full_tile(weight, 0)
    start = (few * stride + other * TILE) * n_classes
    for label in range(n_classes):
        if node.sums[label] == 0 and not node.records_pairs:
            continue
        counted = _own_counts(
            node, rows_in_both(node, label, few, other, node.side_sums), start + label * TILE * LANES
        )
        rows += counted
        in_both = counted * node.workspace.influence[label]
        in_few = load_spread(weight, label * stride + few)
        in_other_alone = load_repeated(weight, label * stride + other) - in_both
        both, only_other = maximum(both, in_both), maximum(only_other, in_other_alone)
        only_few = maximum(only_few, in_few - in_both)
        neither = maximum(neither, node.sums[label] - in_few - in_other_alone)
    least = node.rules.min_support
    if least == 1:
        return neither, only_few, only_other, both
    rows_in_few = convert(load_spread(node.ones, few), weight)
    rows_in_other_alone = convert(load_repeated(node.ones, other), weight) - rows
    return (
        where(node.n_rows - rows_in_few - rows_in_other_alone >= least, neither, 0),
        where(rows_in_few - rows >= least, only_few, 0),
        where(rows_in_other_alone >= least, only_other, 0),
        where(rows >= least, both, 0),
    )
