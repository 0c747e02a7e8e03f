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
from odt_cli.kernels.node import Choice, Node, cover_side

_SALT_0, _SALT_1, _SALT_2, _SALT_3 = salts(4).tolist()


class Search(Struct):
    cache: Cache
    incumbent: Incumbent
    salts: Span  # four random numbers, then two for each word of a cover
    floor_rows: Span  # a cover of the rows that have a part in the floor; empty until they are known
    floor_at_bit: Span  # that part, for the row at each bit of a cover
    depth: int  # of the whole tree
    is_threaded: bool
    is_helper: bool  # not the first thread
    slack: int
    progress: float  # of an aborted proof: about what share of it was done


class Level(Struct):
    child: Self
    parent: Self
    search: Search
    node: Node
    is_root: bool
    is_built: bool  # a node is only split off once the cache has missed
    candidate: int  # of the parent
    side: int
    cover: Span
    leaf_loss: int
    choice: Choice
    tree: Span
    first_tree: Span
    bound: int  # of an aborted proof at the root


def new_levels(search: Search, nodes: list[Node], cover: np.ndarray, leaf_loss: int) -> list[Level]:
    levels: list[Level] = []
    for above, node in enumerate(nodes[: search.depth + 1]):
        sides = allocate(8, np.int64)
        level = Level(
            search=search,
            node=node,
            cover=copy_of(cover),
            choice=Choice(leaves=sides[:2], leaf_loss=sides[2:4], bound=sides[4:6], relaxed=sides[6:]),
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
    child = level.child
    child.candidate, child.side, child.leaf_loss, child.is_built = candidate, side, leaf_loss, False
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
    floor_rows, weight = level.search.floor_rows, level.search.floor_at_bit
    floor = 0
    for word in range(len(floor_rows)):
        rows = floor_rows[word] & level.cover[word]
        while rows:
            floor += weight[64 * word + lowest_bit(rows)]
            rows &= rows - 1
    return floor
