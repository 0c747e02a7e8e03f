"""What a node may ask of its loss, which is `node.rules.loss`.

Every row has a few whole numbers, which depend only on its *kind*. A node's `sums` are their totals over its rows, and
the loss of a leaf is a function of the sums. Apart from them a row has an *influence*, which the bounds rely on:

    optimum(S) <= optimum(S + row) <= optimum(S) + influence(row)

A loss also answers what each layout asks of it, in `bits/interface.py` and `lists/interface.py`.
"""

from typing import Any

from odt_cli.kernels.machine.compiling import Generic, entry
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct

KernelLoss = Any  # an `ErrorCount` or a `Summed`


@Generic
def loss_of_sums(loss: KernelLoss, sums: Span) -> int:
    """The loss of one leaf, in units of cost."""


@Generic
def add_row(loss: KernelLoss, sums: Span, kind: int, influence: int) -> None:
    """Add one row's numbers to `sums`."""


@Generic
def add_rows(loss: KernelLoss, sums: Span, rows: Span, kinds: Span, influence: Span) -> int:
    """Add many rows' numbers to `sums`, and return their influence. `kinds` and `influence` are by row."""


class Leaves(Struct):
    sums: Span  # of one leaf after another
    losses: Span


@entry
def evaluate_leaves(loss: KernelLoss, leaves: Leaves) -> None:
    """For Python, so that it prices a tree with the very arithmetic of the search."""
    width = len(leaves.sums) // max(1, len(leaves.losses))
    for leaf in range(len(leaves.losses)):
        leaves.losses[leaf] = loss_of_sums(loss, leaves.sums[leaf * width : (leaf + 1) * width])
