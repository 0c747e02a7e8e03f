"""A node holds only its node's rows, packed densely into 32-bit words and grouped by class.

Words are stored word-major, so the same word of 16 neighbouring candidates is one vector.
Columns past `n_candidates`, up to the next multiple of `LANES`, are all zero.
"""

from typing import Self

import numpy as np

from odt_cli.kernels.machine.compiling import entry, inline, kernel
from odt_cli.kernels.machine.spans import Span, allocate, copy_of, move
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import LANES, Vector, convert, full, load, maximum, popcount, store
from odt_cli.kernels.node import Rules, candidate_of, split, test_of

WORD = 32
_STAGES = 5  # of a compression: log2(WORD)
_LARGEST_PAIRS = 1 << 21  # beyond this a pair table is slower to read than to count again


class BitWorkspace(Struct):
    """What the nodes of one thread share."""

    stride: int
    row_weight: Span  # by class; its type is that of every cost lane
    root_candidates: Span  # each test's rows at the root, as int64 words
    shared_bound: Span  # stands in for the root's `own_bound`, common to all threads; may be empty
    moves: Span  # scratch, like the rest
    hashes: Span
    slots: Span
    kept_candidates: Span
    stump_kept: Span
    balance: Span


class BitNode(Struct):
    child: Self
    parent: Self
    rules: Rules
    workspace: BitWorkspace
    n_rows: int
    n_candidates: int
    words: Span
    class_start: Span  # each class's first word, then the number of words
    class_rows: Span
    class_weight: Span
    test: Span  # by candidate
    ones: Span  # by candidate: rows on side 1
    weight: Span  # by class and candidate: weight on side 1
    # By side and candidate, once `weigh_sides` has run.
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
    own_bound: Span  # by side and candidate
    share: int
    n_settled: int


def stride_for(n_candidates: int) -> int:
    """An odd number of cache lines, so that a candidate's words do not compete for cache sets."""
    return (-(-n_candidates // LANES) | 1) * LANES


def new_bit_nodes(
    rules: Rules, class_rows: np.ndarray, row_weight: np.ndarray, n_candidates: int, depth: int
) -> list[BitNode]:
    """An empty root, then a node for each level below it."""
    stride, n_classes, costs = stride_for(n_candidates), len(class_rows), row_weight.dtype
    class_start = np.concatenate([[0], np.cumsum(-(-class_rows // WORD))])
    n_words = int(class_start[-1]) + 2  # a compression writes one word ahead
    n_pairs = stride * stride * (1 if n_classes == 2 and rules.min_support == 1 else n_classes)
    bits = BitWorkspace(
        stride=stride,
        row_weight=row_weight,
        root_candidates=np.empty(0, np.int64),
        shared_bound=np.empty(0, costs),
        moves=allocate((n_words + LANES) * (_STAGES + 1), np.int32),
        hashes=allocate(stride, np.int32),
        slots=allocate(8 * stride, np.int32),
        kept_candidates=allocate(2 * stride, np.int32),
        stump_kept=allocate(2 * stride, costs),
        balance=allocate(stride, costs),
    )
    nodes: list[BitNode] = []
    for _ in range(depth + 1):
        counts, sums = allocate(3 * stride, np.int32), allocate((6 + n_classes) * stride, costs)
        node = BitNode(
            rules=rules,
            workspace=bits,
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
        if nodes:
            nodes[-1].child, node.parent = node, nodes[-1]
        nodes.append(node)
    nodes[0].n_rows, nodes[0].n_candidates = int(class_rows.sum()), n_candidates
    nodes[0].test[:] = np.arange(stride)
    nodes[0].words[:] = 0
    return nodes


class Block(Struct):
    """Rows of 0/1 bytes to pack into a root."""

    cells: Span
    width: int
    first_candidate: int  # a multiple of `LANES`
    rows_by_class: Span


@entry
def pack(node: BitNode, block: Block) -> None:
    cells, words, width = block.cells, node.words, block.width
    rows = block.rows_by_class
    for label in range(len(node.class_rows)):
        for place in range(node.class_rows[label]):
            source, bit = rows[place] * width, place % WORD
            target = (node.class_start[label] + place // WORD) * node.workspace.stride + block.first_candidate
            for candidate in range(0, width - LANES + 1, LANES):
                packed = (
                    load(words, target + candidate) | convert(load(cells, source + candidate), words) << bit
                )
                store(words, target + candidate, packed)
            for candidate in range(width - width % LANES, width):
                words[target + candidate] |= cells[source + candidate] << bit
        rows = rows[node.class_rows[label] :]
    if block.first_candidate + width == node.n_candidates:
        count(node)


@inline
def n_words(node: BitNode) -> int:
    return node.class_start[len(node.class_rows)]


@inline
def rows_in_word(node: BitNode, label: int, word: int) -> int:
    """The bits of one of a class's words that stand for rows."""
    return (1 << min(WORD, node.class_rows[label] - WORD * (word - node.class_start[label]))) - 1


@inline
def is_allowed(node: BitNode, candidate: int) -> bool:
    return min(node.ones[candidate], node.n_rows - node.ones[candidate]) >= node.rules.min_support


@inline
def are_allowed(node: BitNode, block: int) -> Vector:
    ones = load(node.ones, block)
    return (ones >= node.rules.min_support) & (node.n_rows - ones >= node.rules.min_support)


@inline
def side_loss(node: BitNode, candidate: int, side: int) -> int:
    at = side * node.workspace.stride + candidate
    return node.side_weight[at] - node.leaf_kept[at]


@test_of.register(BitNode)
def _test_of(node: BitNode, candidate: int) -> int:
    return node.test[candidate]


@candidate_of.register(BitNode)
def _candidate_of(node: BitNode, test: int) -> int:
    return test


@split.register(BitNode)
def _split(node: BitNode, candidate: int, side: int, depth: int) -> None:
    if depth > 0:
        split_bits(node, candidate, side)
        return
    for label in range(len(node.class_rows)):
        on_1 = node.weight[label * node.workspace.stride + candidate]
        node.child.class_weight[label] = on_1 if side else node.class_weight[label] - on_1


@kernel
def split_bits(node: BitNode, candidate: int, side: int) -> None:
    child, stride = node.child, node.workspace.stride
    source, target, moves, n_candidates = node.words, child.words, node.workspace.moves, node.n_candidates
    spacing = _plan_compression(node, candidate, side)
    written = child.n_rows = 0
    for label in range(len(node.class_rows)):
        child.class_start[label] = written
        rows = filled = 0
        for block in range(0, n_candidates, LANES):
            store(target, written * stride + block, full(target, 0))
        for word in range(node.class_start[label], node.class_start[label + 1]):
            taken = popcount(moves[word] & 0xFFFFFFFF)
            if taken == 0:
                continue
            by_1, by_2, by_4 = moves[spacing + word], moves[2 * spacing + word], moves[3 * spacing + word]
            by_8, by_16 = moves[4 * spacing + word], moves[5 * spacing + word]
            for block in range(0, n_candidates, LANES):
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
        child.class_weight[label] = rows * node.workspace.row_weight[label]
        child.n_rows += rows
    child.class_start[len(node.class_rows)] = written
    child.n_candidates = n_candidates
    move(child.test, node.test, n_candidates)
    node.rules.work += 40 + n_words(node) * (n_candidates + 2 * LANES) // 12
    count(child)


@inline
def _shifted(bits: Vector, arrivals: int, distance: int) -> Vector:
    return bits ^ ((bits ^ bits >> distance) & arrivals)


@inline
def _plan_compression(node: BitNode, candidate: int, side: int) -> int:
    """For each word, the rows that stay, then the places at which a bit arrives in each stage.

    This is the parallel-suffix compress of Warren's "Hacker's Delight". The plan is the same for all candidates.
    """
    moves, words, stride = node.workspace.moves, node.words, node.workspace.stride
    spacing = len(moves) // (_STAGES + 1)
    for label in range(len(node.class_rows)):
        for word in range(node.class_start[label], node.class_start[label + 1]):
            moves[word] = (words[word * stride + candidate] ^ (side - 1)) & rows_in_word(node, label, word)
    for word in range(0, n_words(node), LANES):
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
def count(node: BitNode) -> None:
    words, weight, stride = node.words, node.weight, node.workspace.stride
    node.has_pairs = node.is_complement = node.records_pairs = False
    for block in range(0, node.n_candidates, LANES):
        ones = full(words, 0)
        for label in range(len(node.class_rows)):
            in_class = full(words, 0)
            for word in range(node.class_start[label], node.class_start[label + 1]):
                in_class += popcount(load(words, word * stride + block))
            ones += in_class
            store(
                weight, label * stride + block, convert(in_class, weight) * node.workspace.row_weight[label]
            )
        store(node.ones, block, ones)


@kernel
def weigh_sides(node: BitNode) -> None:
    weight, stride = node.weight, node.workspace.stride
    for block in range(0, node.n_candidates, LANES):
        total_0 = total_1 = kept_0 = kept_1 = full(weight, 0)
        for label in range(len(node.class_rows)):
            on_1 = load(weight, label * stride + block)
            on_0 = node.class_weight[label] - on_1
            total_0, total_1 = total_0 + on_0, total_1 + on_1
            kept_0, kept_1 = maximum(kept_0, on_0), maximum(kept_1, on_1)
        store(node.side_weight, block, total_0)
        store(node.side_weight, stride + block, total_1)
        store(node.leaf_kept, block, kept_0)
        store(node.leaf_kept, stride + block, kept_1)
