"""Trees inside kernels. A branch is an int32 span: its number of tokens, then the tokens in preorder.

A token is a test's number, `LEAF`, or `STUMP`, which stands for the best tree with at most one test.
A branch with no tokens means that no tree is known.
"""

import numpy as np

from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.spans import Span, allocate, move
from odt_cli.tree.flat import LEAF

STUMP = -2


def new_branch(depth: int, n_rows: int) -> np.ndarray:
    return allocate(min(2 << depth, 2 * n_rows) + 1, np.int32)


def tokens_of(branch: np.ndarray) -> np.ndarray:
    return branch[1 : 1 + branch[0]].copy()


@inline
def set_leaf(branch: Span) -> None:
    branch[0] = 1
    branch[1] = LEAF


@inline
def set_split(branch: Span, test: int, left: int, right: int) -> None:
    branch[0] = 3
    branch[1] = test
    branch[2] = left
    branch[3] = right


@inline
def copy_branch(target: Span, source: Span) -> None:
    move(target, source, source[0] + 1)


@inline
def join(branch: Span, test: int, left: Span, right: Span) -> None:
    branch[0] = 1 + left[0] + right[0]
    branch[1] = test
    move(branch[2:], left[1:], left[0])
    move(branch[2 + left[0] :], right[1:], right[0])


@inline
def subtree_end(branch: Span, position: int) -> int:
    """One past the last token of the subtree that starts at `position`."""
    unfinished = 1
    while unfinished:
        unfinished += 1 if branch[position] >= 0 else -1
        position += 1
    return position


@inline
def n_leaves(branch: Span) -> int:
    found = 0
    for position in range(1, branch[0] + 1):
        found += max(0, -branch[position])  # one for `LEAF`, two for `STUMP`
    return found
