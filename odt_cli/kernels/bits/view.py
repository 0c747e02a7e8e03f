"""A view holds only its node's rows, packed densely into 32-bit words and grouped by class.

Words are stored word-major, so the same word of 16 neighbouring columns is one vector.
Columns past `n_columns`, up to the next multiple of `LANES`, are all zero.
"""

from typing import Self

import numpy as np

from odt_cli.kernels.machine.compiling import entry, inline, kernel
from odt_cli.kernels.machine.spans import Span, allocate, copy_of, move
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import LANES, Vector, convert, full, load, maximum, popcount, store
from odt_cli.kernels.node import Rules, column_of, split, test_of

WORD = 32
_STAGES = 5  # of a compression: log2(WORD)
_LARGEST_PAIRS = 1 << 21  # beyond this a pair table is slower to read than to count again


class Bits(Struct):
    """What the views of one thread share."""

    stride: int
    row_weight: Span  # by class; its type is that of every cost lane
    root_columns: Span  # each test's rows at the root, as int64 words
    shared_bound: Span  # stands in for the root's `own_bound`, common to all threads; may be empty
    moves: Span  # scratch, like the rest
    hashes: Span
    slots: Span
    kept_columns: Span
    stump_kept: Span
    balance: Span


class View(Struct):
    child: Self
    parent: Self
    rules: Rules
    bits: Bits
    n_rows: int
    n_columns: int
    words: Span
    class_start: Span  # each class's first word, then the number of words
    class_rows: Span
    class_weight: Span
    test: Span  # by column
    ones: Span  # by column: rows on side 1
    weight: Span  # by class and column: weight on side 1
    # By side and column, once `weigh_sides` has run.
    side_weight: Span
    leaf_kept: Span  # the weight that a leaf classifies rightly
    # The greedy order.
    score: Span
    order: Span
    n_ordered: int
    # Depth 2.
    pairs: Span
    records_pairs: bool
    has_pairs: bool
    is_complement: bool  # `words` hold the sibling's rows; pair counts are the parent's less theirs
    # Branch and bound.
    own_bound: Span  # by side and column
    share: int
    n_settled: int


def stride_for(n_columns: int) -> int:
    """An odd number of cache lines, so that a column's words do not compete for cache sets."""
    return (-(-n_columns // LANES) | 1) * LANES


def new_views(
    rules: Rules, class_rows: np.ndarray, row_weight: np.ndarray, n_columns: int, depth: int
) -> list[View]:
    """An empty root, then a view for each level below it."""
    stride, n_classes, costs = stride_for(n_columns), len(class_rows), row_weight.dtype
    class_start = np.concatenate([[0], np.cumsum(-(-class_rows // WORD))])
    n_words = int(class_start[-1]) + 2  # a compression writes one word ahead
    n_pairs = stride * stride * (1 if n_classes == 2 and rules.min_support == 1 else n_classes)
    bits = Bits(
        stride=stride,
        row_weight=row_weight,
        root_columns=np.empty(0, np.int64),
        shared_bound=np.empty(0, costs),
        moves=allocate((n_words + LANES) * (_STAGES + 1), np.int32),
        hashes=allocate(stride, np.int32),
        slots=allocate(8 * stride, np.int32),
        kept_columns=allocate(2 * stride, np.int32),
        stump_kept=allocate(2 * stride, costs),
        balance=allocate(stride, costs),
    )
    views: list[View] = []
    for _ in range(depth + 1):
        counts, sums = allocate(3 * stride, np.int32), allocate((6 + n_classes) * stride, costs)
        view = View(
            rules=rules,
            bits=bits,
            words=allocate(n_words * stride, np.int32),
            class_start=copy_of(class_start),
            class_rows=copy_of(class_rows),
            class_weight=copy_of(class_rows * row_weight),
            test=counts[:stride],
            ones=counts[stride : 2 * stride],
            order=counts[2 * stride : 3 * stride],
            side_weight=sums[: 2 * stride],
            leaf_kept=sums[2 * stride : 4 * stride],
            own_bound=sums[4 * stride : 6 * stride],
            weight=sums[6 * stride :],
            score=allocate(stride, np.float64),
            pairs=allocate(n_pairs if n_pairs <= _LARGEST_PAIRS and rules.subtraction else 0, costs),
        )
        if views:
            views[-1].child, view.parent = view, views[-1]
        views.append(view)
    views[0].n_rows, views[0].n_columns = int(class_rows.sum()), n_columns
    views[0].test[:] = np.arange(stride)
    views[0].words[:] = 0
    return views


class Block(Struct):
    """Rows of 0/1 bytes to pack into a root."""

    cells: Span
    width: int
    first_column: int  # a multiple of `LANES`
    rows_by_class: Span


@entry
def pack(view: View, block: Block) -> None:
    cells, words, width = block.cells, view.words, block.width
    rows = block.rows_by_class
    for label in range(len(view.class_rows)):
        for place in range(view.class_rows[label]):
            source, bit = rows[place] * width, place % WORD
            target = (view.class_start[label] + place // WORD) * view.bits.stride + block.first_column
            for column in range(0, width - LANES + 1, LANES):
                packed = load(words, target + column) | convert(load(cells, source + column), words) << bit
                store(words, target + column, packed)
            for column in range(width - width % LANES, width):
                words[target + column] |= cells[source + column] << bit
        rows = rows[view.class_rows[label] :]
    if block.first_column + width == view.n_columns:
        count(view)


@inline
def n_words(view: View) -> int:
    return view.class_start[len(view.class_rows)]


@inline
def rows_in_word(view: View, label: int, word: int) -> int:
    """The bits of one of a class's words that stand for rows."""
    return (1 << min(WORD, view.class_rows[label] - WORD * (word - view.class_start[label]))) - 1


@inline
def is_candidate(view: View, column: int) -> bool:
    return min(view.ones[column], view.n_rows - view.ones[column]) >= view.rules.min_support


@inline
def are_candidates(view: View, block: int) -> Vector:
    ones = load(view.ones, block)
    return (ones >= view.rules.min_support) & (view.n_rows - ones >= view.rules.min_support)


@inline
def side_loss(view: View, column: int, side: int) -> int:
    at = side * view.bits.stride + column
    return view.side_weight[at] - view.leaf_kept[at]


@test_of.register(View)
def _test_of(view: View, column: int) -> int:
    return view.test[column]


@column_of.register(View)
def _column_of(view: View, test: int) -> int:
    return test


@split.register(View)
def _split(view: View, column: int, side: int, depth: int) -> None:
    if depth > 0:
        split_view(view, column, side)
        return
    for label in range(len(view.class_rows)):
        on_1 = view.weight[label * view.bits.stride + column]
        view.child.class_weight[label] = on_1 if side else view.class_weight[label] - on_1


@kernel
def split_view(view: View, column: int, side: int) -> None:
    child, stride = view.child, view.bits.stride
    source, target, moves, n_columns = view.words, child.words, view.bits.moves, view.n_columns
    spacing = _plan_compression(view, column, side)
    written = child.n_rows = 0
    for label in range(len(view.class_rows)):
        child.class_start[label] = written
        rows = filled = 0
        for block in range(0, n_columns, LANES):
            store(target, written * stride + block, full(target, 0))
        for word in range(view.class_start[label], view.class_start[label + 1]):
            taken = popcount(moves[word] & 0xFFFFFFFF)
            if taken == 0:
                continue
            by_1, by_2, by_4 = moves[spacing + word], moves[2 * spacing + word], moves[3 * spacing + word]
            by_8, by_16 = moves[4 * spacing + word], moves[5 * spacing + word]
            for block in range(0, n_columns, LANES):
                bits = _shifted(_shifted(load(source, word * stride + block), by_1, 1), by_2, 2)
                bits = _shifted(_shifted(_shifted(bits, by_4, 4), by_8, 8), by_16, 16) & (1 << taken) - 1
                at = written * stride + block
                store(target, at, load(target, at) | bits << filled)
                store(target, at + stride, bits >> 1 >> WORD - 1 - filled)
            rows += taken
            written += (filled + taken) // WORD
            filled = rows % WORD
        written += filled > 0
        child.class_rows[label] = rows
        child.class_weight[label] = rows * view.bits.row_weight[label]
        child.n_rows += rows
    child.class_start[len(view.class_rows)] = written
    child.n_columns = n_columns
    move(child.test, view.test, n_columns)
    view.rules.work += 40 + n_words(view) * (n_columns + 2 * LANES) // 12
    count(child)


@inline
def _shifted(bits: Vector, arrivals: int, distance: int) -> Vector:
    return bits ^ ((bits ^ bits >> distance) & arrivals)


@inline
def _plan_compression(view: View, column: int, side: int) -> int:
    """For each word, the rows that stay, then the places at which a bit arrives in each stage.

    This is the parallel-suffix compress of Warren's "Hacker's Delight". The plan is the same for all columns.
    """
    moves, words, stride = view.bits.moves, view.words, view.bits.stride
    spacing = len(moves) // (_STAGES + 1)
    for label in range(len(view.class_rows)):
        for word in range(view.class_start[label], view.class_start[label + 1]):
            moves[word] = (words[word * stride + column] ^ (side - 1)) & rows_in_word(view, label, word)
    for word in range(0, n_words(view), LANES):
        staying = load(moves, word)
        gaps = (staying ^ -1) << 1
        for stage in range(_STAGES):
            odd = gaps ^ gaps << 1
            odd ^= odd << 2
            odd ^= odd << 4
            odd ^= odd << 8
            odd ^= odd << 16
            moving = odd & staying
            arrivals = moving >> (1 << stage)
            staying = staying ^ moving | arrivals
            gaps &= odd ^ -1
            store(moves, (stage + 1) * spacing + word, arrivals)
    return spacing


@kernel
def count(view: View) -> None:
    words, weight, stride = view.words, view.weight, view.bits.stride
    view.has_pairs = view.is_complement = view.records_pairs = False
    for block in range(0, view.n_columns, LANES):
        ones = full(words, 0)
        for label in range(len(view.class_rows)):
            in_class = full(words, 0)
            for word in range(view.class_start[label], view.class_start[label + 1]):
                in_class += popcount(load(words, word * stride + block))
            ones += in_class
            store(weight, label * stride + block, convert(in_class, weight) * view.bits.row_weight[label])
        store(view.ones, block, ones)


@kernel
def weigh_sides(view: View) -> None:
    weight, stride = view.weight, view.bits.stride
    for block in range(0, view.n_columns, LANES):
        total_0 = total_1 = kept_0 = kept_1 = full(weight, 0)
        for label in range(len(view.class_rows)):
            on_1 = load(weight, label * stride + block)
            on_0 = view.class_weight[label] - on_1
            total_0, total_1 = total_0 + on_0, total_1 + on_1
            kept_0, kept_1 = maximum(kept_0, on_0), maximum(kept_1, on_1)
        store(view.side_weight, block, total_0)
        store(view.side_weight, stride + block, total_1)
        store(view.leaf_kept, block, kept_0)
        store(view.leaf_kept, stride + block, kept_1)
