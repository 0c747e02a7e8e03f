"""Top-down growth: CART with Gini impurity, the paper's C4.5 with entropy."""

from odt_cli.kernels.machine.compiling import entry, kernel
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.node import NO_COLUMN, Node, leaf_loss, purest_column, split, test_of
from odt_cli.tree.flat import LEAF


class Growth(Struct):
    branch: Span
    depth: int
    can_stop: bool


@entry
def grow(root: Node, growth: Growth) -> int:
    """Returns the weight that the tree misclassifies."""
    growth.branch[0] = 0
    return _grow(root, root, growth.depth, growth)


@kernel
def _grow(node: Node, parent: Node, depth: int, growth: Growth) -> int:
    column = NO_COLUMN
    if depth > 0 and leaf_loss(node) > 0 and not (growth.can_stop and peek(node.rules.stop_flag, 0)):
        column = purest_column(node, parent, depth == growth.depth)
    branch = growth.branch
    branch[0] += 1
    branch[branch[0]] = LEAF if column == NO_COLUMN else test_of(node, column)
    if column == NO_COLUMN:
        return leaf_loss(node)
    loss = 0
    for side in range(2):
        split(node, column, side, depth - 1)
        loss += _grow(node.child, node, depth - 1, growth)
    return loss
