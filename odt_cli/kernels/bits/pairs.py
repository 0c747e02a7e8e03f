"""For 16 root tests at a time, the weight that the best stump on each side classifies rightly.

Both kernels count, for pairs of candidates, the rows on side 1 of both. A node above depth 2 records these counts,
and the larger of two children then gets its own by subtracting the smaller child's.
"""

from odt_cli.kernels.bits.bit_node import BitNode, n_words, weigh_sides
from odt_cli.kernels.machine.compiling import inline, kernel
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
    popcount,
    store,
    where,
)


@kernel
def start_scoring(node: BitNode) -> None:
    """Until its block is scored, a side's best stump is a leaf."""
    bits, stride = node.workspace, node.workspace.stride
    weigh_sides(node)
    for block in range(0, node.n_candidates, LANES):
        store(bits.stump_kept, block, load(node.leaf_kept, block))
        store(bits.stump_kept, stride + block, load(node.leaf_kept, stride + block))
        if _has_balance(node):
            store(bits.balance, block, load(node.weight, block) - load(node.weight, stride + block))


@kernel
def score_block(node: BitNode, block: int) -> None:
    if _has_balance(node):
        _score_by_balance(node, block)
    else:
        _score_by_classes(node, block)
    node.rules.work += 20 + node.n_candidates * (n_words(node) + 2 * len(node.class_rows)) // 5
    node.has_pairs = node.records_pairs and block + LANES >= node.n_candidates


@inline
def _has_balance(node: BitNode) -> bool:
    return len(node.class_rows) == 2 and node.rules.min_support == 1


@inline
def _rows_in_both(node: BitNode, label: int, few: int, block: int) -> Vector:
    """A tile: `TILE` candidates from `few` against `LANES` candidates from `block`, within one class."""
    words, stride = node.words, node.workspace.stride
    both = full_tile(words, 0)
    at, end = node.class_start[label] * stride, node.class_start[label + 1] * stride
    while at < end:  # LLVM would unroll a `for`, which costs more than it saves on a few words
        both += popcount(load_repeated(words, at + block) & load_spread(words, at + few))
        at += stride
    return convert(both, node.weight)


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
    """Two classes and no minimum support.

    The balance of some rows is the weight of class 0 less that of class 1. A stump does best by giving one class
    the subset whose balance is the most extreme, so a running minimum and maximum are all that a side needs.
    """
    bits, stride = node.workspace, node.workspace.stride
    balance, weight_0, weight_1 = bits.balance, bits.row_weight[0], bits.row_weight[1]
    high_0 = low_0 = high_1 = low_1 = zero = full(balance, 0)
    for few in range(0, node.n_candidates, TILE):
        in_both = (
            _rows_in_both(node, 0, few, block) * weight_0 - _rows_in_both(node, 1, few, block) * weight_1
        )
        on_1 = _own_counts(node, in_both, block * stride + few * LANES)
        on_0 = load_spread(balance, few) - on_1
        high_0, low_0 = maximum(high_0, _highest(on_0)), minimum(low_0, _lowest(on_0))
        high_1, low_1 = maximum(high_1, _highest(on_1)), minimum(low_1, _lowest(on_1))
    side_1 = load(balance, block)
    side_0 = node.class_weight[0] - node.class_weight[1] - side_1
    gain_0 = maximum(high_0 - maximum(side_0, zero), minimum(side_0, zero) - low_0)
    gain_1 = maximum(high_1 - maximum(side_1, zero), minimum(side_1, zero) - low_1)
    store(bits.stump_kept, block, load(node.leaf_kept, block) + gain_0)
    store(bits.stump_kept, stride + block, load(node.leaf_kept, stride + block) + gain_1)


@inline
def _score_by_classes(node: BitNode, block: int) -> None:
    """Any classes and support. Each pair is met once and serves both its candidates, so blocks must come in order."""
    kept, stride = node.workspace.stump_kept, node.workspace.stride
    for few in range(block, min(block + LANES, node.n_candidates), TILE):
        few_0 = few_1 = full_tile(kept, 0)
        for other in range(block, node.n_candidates, LANES):
            neither, only_few, only_other, both = _leaves_of_pairs(node, few, other)
            few_0, few_1 = maximum(few_0, neither + only_other), maximum(few_1, only_few + both)
            store(kept, other, maximum(load(kept, other), _highest(neither + only_few)))
            store(kept, stride + other, maximum(load(kept, stride + other), _highest(only_other + both)))
        _raise_each(node, few, few_0)
        _raise_each(node, stride + few, few_1)


@inline
def _raise_each(node: BitNode, at: int, tile: Vector) -> None:
    kept = node.workspace.stump_kept[at:]
    kept[0], kept[1] = max(kept[0], largest(part(tile, 0))), max(kept[1], largest(part(tile, 1)))
    kept[2], kept[3] = max(kept[2], largest(part(tile, 2))), max(kept[3], largest(part(tile, 3)))


@inline
def _leaves_of_pairs(node: BitNode, few: int, other: int) -> tuple[Vector, Vector, Vector, Vector]:
    """What a leaf keeps in each of the four cells of each pair.

    A cell with too few rows keeps nothing. A stump with such a cell then scores no more than a leaf in its place.
    """
    weight, stride, n_classes = node.weight, node.workspace.stride, len(node.class_rows)
    neither = only_few = only_other = both = rows = full_tile(weight, 0)
    start = (few * stride + other * TILE) * n_classes
    for label in range(n_classes):
        if node.class_weight[label] == 0 and not node.records_pairs:
            continue
        counted = _own_counts(node, _rows_in_both(node, label, few, other), start + label * TILE * LANES)
        rows += counted
        in_both = counted * node.workspace.row_weight[label]
        in_few = load_spread(weight, label * stride + few)
        in_other_alone = load_repeated(weight, label * stride + other) - in_both
        both, only_other = maximum(both, in_both), maximum(only_other, in_other_alone)
        only_few = maximum(only_few, in_few - in_both)
        neither = maximum(neither, node.class_weight[label] - in_few - in_other_alone)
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
