"""Filling a node: the root from rows of bytes, and a child by compressing its parent's words."""

from odt_cli.kernels.bits.bit_node import WORD, BitNode, n_groups, n_words, rows_in_word
from odt_cli.kernels.bits.interface import count, follow_rows, weigh_sides
from odt_cli.kernels.machine.compiling import entry, inline, separate
from odt_cli.kernels.machine.spans import Span, move
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.machine.vectors import LANES, Vector, convert, full, load, popcount, store
from odt_cli.kernels.node import NO_CANDIDATE, split

STAGES = 5  # of a compression: log2(WORD)


class Block(Struct):
    """Rows of 0/1 bytes to pack into a root."""

    cells: Span
    width: int
    first_candidate: int  # a multiple of `LANES`
    rows_by_group: Span


@entry
def pack(node: BitNode, block: Block) -> None:
    cells, words, width = block.cells, node.words, block.width
    rows = block.rows_by_group
    for group in range(n_groups(node)):
        for place in range(node.group_rows[group]):
            source, bit = rows[place] * width, place % WORD
            target = (node.group_start[group] + place // WORD) * node.workspace.stride + block.first_candidate
            for at in range(0, width - LANES + 1, LANES):
                packed = load(words, target + at) | convert(load(cells, source + at), words) << bit
                store(words, target + at, packed)
            for at in range(width - width % LANES, width):
                words[target + at] |= cells[source + at] << bit
        rows = rows[node.group_rows[group] :]
    if block.first_candidate + width == node.n_candidates:
        recount(node)


@inline
def recount(node: BitNode) -> None:
    """The node's words have changed, so nothing that was derived from them holds."""
    node.is_weighed = node.has_stump_losses = False
    node.has_pairs = node.is_complement = node.records_pairs = False
    node.counted_candidate = node.overlap_candidate = node.slot_in_parent = NO_CANDIDATE
    node.n_kept = node.kept_depth = 0
    count(node.rules.loss, node)


@split.register(BitNode)
def _split(node: BitNode, candidate: int, side: int, depth: int) -> None:
    weigh_sides(node.rules.loss, node)
    if depth > 0:
        split_bits(node, candidate, side)
    else:
        node.counted_candidate = NO_CANDIDATE
        hand_down_sums(node, candidate, side)


@inline
def hand_down_sums(node: BitNode, candidate: int, side: int) -> None:
    """Give the child the rows' count and sums of one side. The node's sides have been weighed."""
    child = node.child
    child.n_rows = node.ones[candidate] if side else node.n_rows - node.ones[candidate]
    for at in range(len(node.sums)):
        on_1 = node.side_sums[at * node.workspace.stride + candidate]
        child.sums[at] = on_1 if side else node.sums[at] - on_1


@separate
def split_bits(node: BitNode, candidate: int, side: int) -> None:
    """The node's sides have been weighed."""
    child, stride = node.child, node.workspace.stride
    source, target, moves, n_candidates = node.words, child.words, node.workspace.moves, node.n_candidates
    spacing = _plan_compression(node, candidate, side)
    written = 0
    for group in range(n_groups(node)):
        child.group_start[group] = written
        rows = filled = 0
        for block in range(0, n_candidates, LANES):
            store(target, written * stride + block, full(target, 0))
        for word in range(node.group_start[group], node.group_start[group + 1]):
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
        if filled:
            written += 1
        child.group_rows[group] = rows
    child.group_start[n_groups(node)] = written
    child.n_candidates = n_candidates
    move(child.test, node.test, n_candidates)
    node.rules.work += 40 + n_words(node) * (n_candidates + 2 * LANES) // 12
    node.counted_candidate = NO_CANDIDATE
    hand_down_sums(node, candidate, side)
    follow_rows(node.rules.loss, node, moves)
    recount(child)


@inline
def _shifted(bits: Vector, arrivals: int, distance: int) -> Vector:
    return bits ^ ((bits ^ bits >> distance) & arrivals)


@inline
def _plan_compression(node: BitNode, candidate: int, side: int) -> int:
    """For each word, the rows that stay, then the places at which a bit arrives in each stage.

    This is the parallel-suffix compress of Warren's "Hacker's Delight". The plan is the same for all columns.
    """
    moves, words, stride = node.workspace.moves, node.words, node.workspace.stride
    spacing = len(moves) // (STAGES + 1)
    for group in range(n_groups(node)):
        for word in range(node.group_start[group], node.group_start[group + 1]):
            moves[word] = (words[word * stride + candidate] ^ (side - 1)) & rows_in_word(node, group, word)
    for word in range(0, n_words(node), LANES):
        staying = load(moves, word)
        gaps = (staying ^ -1) << 1
        for stage in range(STAGES):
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
