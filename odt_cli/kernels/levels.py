"""The stack of an exact search: for each level a node, the set of its rows, and room for trees."""

from typing import Self

import numpy as np

from odt_cli.kernels.branches import new_branch
from odt_cli.kernels.cache import Cache, Key, salts
from odt_cli.kernels.incumbent import Incumbent
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.scalars import folded_product, lowest_bit
from odt_cli.kernels.machine.spans import Span, allocate, copy_of
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.node import Choice, Floors, Node, Opening, cover_side

_SALT_0, _SALT_1, _SALT_2, _SALT_3 = salts(4).tolist()
UNLIMITED = 0  # in a key, in place of a limit on depth or leaves
UNKNOWN = -1


class Search(Struct):
    """What the levels of one thread share."""

    cache: Cache
    incumbent: Incumbent
    salts: Span  # four random numbers, then two for each word of a cover
    floors: Floors
    depth: int  # the limits of the whole tree
    leaves: int
    is_threaded: bool
    is_helper: bool  # not the first thread
    progress: float  # of an aborted proof: about what share of it was done


class Level(Struct):
    """The subproblem in hand at one depth of the search."""

    child: Self
    parent: Self
    search: Search
    node: Node
    is_root: bool
    is_built: bool  # a node is only split off once the cache has missed
    candidate: int  # of the parent
    side: int
    cover: Span  # the set of its rows, one bit each
    leaf_loss: int
    floor: int  # `UNKNOWN` until `floor_of` is asked
    opening: Opening
    choice: Choice
    tree: Span  # the best so far
    first_tree: Span  # of the side that was solved first, while the other is
    bound: int  # of an aborted proof at the root


def new_levels(search: Search, nodes: list[Node], cover: np.ndarray, leaf_loss: int) -> list[Level]:
    levels: list[Level] = []
    for above, node in enumerate(nodes[: search.depth + 1]):
        leaves, side_loss, bound, relaxed, least_nearby = allocate(5 * 2, np.int64).reshape(5, 2)
        own_cover = copy_of(cover)
        level = Level(
            search=search,
            node=node,
            cover=own_cover,
            opening=Opening(cover=own_cover, floors=search.floors),
            choice=Choice(
                leaves=leaves, leaf_loss=side_loss, bound=bound, relaxed=relaxed, least_nearby=least_nearby
            ),
            tree=new_branch(search.depth - above, nodes[0].n_rows),
            first_tree=new_branch(search.depth - above, nodes[0].n_rows),
        )
        if levels:
            levels[-1].child, level.parent = level, levels[-1]
        levels.append(level)
    root = levels[0]
    root.is_root = root.is_built = True
    root.leaf_loss = leaf_loss
    return levels


@inline
def descend(level: Level, candidate: int, side: int, leaf_loss: int) -> None:
    """Make the next level one side of a candidate. Its node is left until it is needed."""
    child = level.child
    child.candidate, child.side, child.leaf_loss = candidate, side, leaf_loss
    child.is_built, child.floor = False, UNKNOWN
    cover_side(level.node, candidate, side, level.cover, child.cover)


@inline
def key_of(level: Level, depth: int, leaves: int) -> Key:
    """Two independent 64-bit hashes (NH, as in UMAC) of the rows and the limits. Covers have an even length."""
    cover, salt = level.cover, level.search.salts[4:]
    limits = depth + (level.node.rules.min_support << 8)
    low = folded_product(limits + _SALT_0, leaves + _SALT_1)
    high = folded_product(limits + _SALT_2, leaves + _SALT_3)
    for word in range(0, len(cover), 2):
        low += folded_product(cover[word] + salt[2 * word], cover[word + 1] + salt[2 * word + 1])
        high += folded_product(cover[word] + salt[2 * word + 2], cover[word + 1] + salt[2 * word + 3])
    return low, high


@inline
def floor_of(level: Level) -> int:
    """The equivalent points bound (GOSDT). Rows with equal features share a leaf, so for every tree on the rows S,

    loss >= floor(S) = the sum, over the sets of equal rows in S, of their loss as a leaf of their own
    """
    if level.floor == UNKNOWN:
        floors, floor = level.search.floors, 0
        for word in range(len(floors.rows)):
            rows = floors.rows[word] & level.cover[word]
            while rows:
                floor += floors.at_bit[64 * word + lowest_bit(rows)]
                rows &= rows - 1
        level.floor = floor
    return level.floor
