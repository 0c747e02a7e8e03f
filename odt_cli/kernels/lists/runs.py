"""Where a node's lists change class, and which of their thresholds a stump needs.

Each list is cut into *blocks* of `BLOCK` entries, and a block has a bit for each entry in a few words. The best
threshold for a stump never lies between two groups that are both purely of one class (Fayyad and Irani, 1992). All
other ends of groups are *boundaries*. With a minimum support, every end of a group is one.
"""

import numpy as np

from odt_cli.kernels.lists.list_node import ListNode
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.vectors import loader, mask_bits

BLOCK = 62  # a word also has a carry and its sign, into which a sum must never overflow
_WORD = 64
OVERREAD = _WORD + 1  # entries that may be read past the end of the last list
_ALL = (1 << BLOCK) - 1
_load = loader(_WORD)

# The entries after which the class changes or the list ends; the boundaries; the ends of groups of several classes;
# and, if there are two classes, the entries of class 1.
RUNS = np.dtype([(name, "i8") for name in ("changes", "boundaries", "mixed_ends", "positives")])


@inline
def first_block(node: ListNode, feature: int) -> int:
    return node.start[feature] // BLOCK + feature


@kernel
def find_runs(node: ListNode, feature: int) -> None:
    """Fill in the feature's blocks."""
    first, end, sweep = node.start[feature], node.start[feature + 1], node.workspace.depth_two
    blocks, n_blocks = sweep.blocks[first_block(node, feature) :], (end - first + BLOCK - 1) // BLOCK
    for number in range(n_blocks):
        begin, block = first + number * BLOCK, blocks[number]
        group_ends = mask_bits(_load(node.tests, begin) != _load(node.tests, begin + 1))
        if len(node.sums) == 2:
            block.positives = mask_bits(_load(node.rows, begin) >= sweep.first_positive)
            changes = block.positives ^ block.positives >> 1
        else:
            for place in range(min(BLOCK + 1, end - begin)):
                sweep.labels[place] = node.workspace.kinds[node.rows[begin + place]]
            changes = mask_bits(_load(sweep.labels, 0) != _load(sweep.labels, 1))
        last = 1 << (end - begin - 1) if number == n_blocks - 1 else 0
        inside = (last - 1) & _ALL
        block.changes, block.boundaries = changes & inside | last, group_ends & inside | last
    if node.rules.min_support == 1:
        _drop_pure_ends(blocks, n_blocks)
    node.rules.work += (end - first) // (8 if len(node.sums) == 2 else 2) + 20


@inline
def _drop_pure_ends(blocks: Span, n_blocks: int) -> None:
    """Of the ends of groups, keep those with a change of class at them, in their group, or in the next."""
    carry = 0
    for number in range(n_blocks):
        block = blocks[number]
        within = ~block.boundaries & _ALL
        # Adding a change inside a group to the group's run of ones carries into its end.
        carried = within + (block.changes & within) + carry
        carry = carried >> BLOCK & 1
        block.mixed_ends = carried & block.boundaries
    carry = 0
    for number in range(n_blocks - 1, -1, -1):
        block = blocks[number]
        within, from_next = ~block.boundaries & _ALL, carry << (BLOCK - 1)
        before_change = _spread_down((block.changes | from_next) & within, within)
        carry = before_change & 1
        block.boundaries &= block.changes | block.mixed_ends | before_change >> 1 | from_next


@inline
def _spread_down(bits: int, through: int) -> int:
    """Copy each bit to the lower ones, for as long as those are in `through`."""
    distance = 1
    while bits and distance < BLOCK:
        bits |= bits >> distance & through
        through &= through >> distance
        distance *= 2
    return bits
