"""What the cache knows of a node's sides, asked for all of them before any is solved.

A side is met once for each order of the tests above it, so most are in the cache. Their bounds may rule out others that
are not. And a look-up mostly waits for memory, which serves many requests as quickly as one.
"""

from odt_cli.kernels.bits.bit_node import BitNode, side_loss
from odt_cli.kernels.bits.candidates import is_open, list_open_candidates
from odt_cli.kernels.bits.siblings import has_siblings, inherit_bounds
from odt_cli.kernels.bits.similarity import raise_bound
from odt_cli.kernels.cache import prefetch_bucket, prefetch_entry, recall_bound
from odt_cli.kernels.levels import Level, key_of
from odt_cli.kernels.node import cover_side, recall_sides


@recall_sides.register(BitNode)
def _recall_sides(node: BitNode, level: Level, depth: int, cut: int) -> None:
    cache, keys, child, choice = level.search.cache, node.workspace.keys, level.child, level.choice
    node.side_depth = depth
    if has_siblings(node, choice):
        inherit_bounds(node, choice)
    list_open_candidates(node, cut)
    n_sides = 2 * node.n_ordered
    for at in range(n_sides):
        side = at & 1
        cover_side(node, node.order[at >> 1], side, level.cover, child.cover)
        key = key_of(child, min(depth, choice.leaves[side] - 1), choice.leaves[side])
        keys[2 * at], keys[2 * at + 1] = key
        prefetch_bucket(cache, key)
    for at in range(n_sides):
        prefetch_entry(cache, (keys[2 * at], keys[2 * at + 1]))
    for at in range(n_sides):
        candidate, side = node.order[at >> 1], at & 1
        if is_open(node, candidate, cut):
            bound = recall_bound(cache, (keys[2 * at], keys[2 * at + 1]))
            raise_bound(node, choice, candidate, side, min(bound, side_loss(node, candidate, side)))
    node.rules.work += n_sides * (15 + len(level.cover) // 2)
