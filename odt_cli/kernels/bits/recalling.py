"""What is known of a node's sides from elsewhere: from its siblings, and from the cache.

A side is met once for each order of the tests above it, so most are in the cache. All are looked up before any is
solved: their bounds may rule out others, and a look-up mostly waits for memory, which serves many as quickly as one.
"""

from odt_cli.kernels.bits.bit_node import BitNode, n_words, side_loss
from odt_cli.kernels.bits.candidates import is_open, list_open_candidates
from odt_cli.kernels.bits.siblings import has_siblings, inherit_bounds
from odt_cli.kernels.bits.similarity import raise_bound
from odt_cli.kernels.cache import prefetch_bucket, prefetch_entry, recall_bound
from odt_cli.kernels.levels import Level, key_of
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.node import cover_side, recall_sides

_SHORT_COVER = 64  # words


@recall_sides.register(BitNode)
def _recall_sides(node: BitNode, level: Level, depth: int, cut: int) -> None:
    node.side_depth = depth
    if has_siblings(node, level.choice):
        inherit_bounds(node, level.choice)
    # A key reads a bit for every row of the table, which at a small node of a tall one is dearer than to solve a side.
    work_a_side = node.n_candidates * node.n_candidates * (n_words(node) + 4) // 160
    if len(level.cover) <= max(_SHORT_COVER, work_a_side):
        _look_up_open_sides(node, level, cut)


@inline
def _look_up_open_sides(node: BitNode, level: Level, cut: int) -> None:
    cache, keys, child, choice = level.search.cache, node.workspace.keys, level.child, level.choice
    list_open_candidates(node, cut)
    n_sides = 2 * node.n_ordered
    for at in range(n_sides):
        candidate, side = node.order[at // 2], at % 2
        cover_side(node, candidate, side, level.cover, child.cover)
        key = key_of(child, min(node.side_depth, choice.leaves[side] - 1), choice.leaves[side])
        keys[2 * at], keys[2 * at + 1] = key
        prefetch_bucket(cache, key)
    for at in range(n_sides):
        prefetch_entry(cache, (keys[2 * at], keys[2 * at + 1]))
    for at in range(n_sides):
        candidate, side = node.order[at // 2], at % 2
        if is_open(node, candidate, cut):
            bound = recall_bound(cache, (keys[2 * at], keys[2 * at + 1]))
            raise_bound(node, choice, candidate, side, min(bound, side_loss(node, candidate, side)))
    node.rules.work += n_sides * (15 + len(level.cover) // 2)
