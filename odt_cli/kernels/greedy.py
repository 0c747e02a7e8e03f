"""Top-down growth: CART with Gini impurity, the paper's C4.5 with entropy, and the stumps that a branch leaves open."""

from odt_cli.kernels.branches import STUMP
from odt_cli.kernels.machine.compiling import entry, kernel
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.node import NO_CANDIDATE, Node, candidate_of, leaf_loss, purest_candidate, split, test_of
from odt_cli.tree.flat import LEAF


class Growth(Struct):
    branch: Span
    plan: Span  # tokens to follow; with none, the whole tree is greedy
    n_followed: int
    depth: int
    can_stop: bool
    leaf_cost: int  # if not 0, subtrees that are not worth it are pruned


@entry
def grow(root: Node, growth: Growth) -> int:
    """Returns the tree's loss."""
    growth.branch[0] = 0
    return _grow(root, root, growth.depth, len(growth.plan) > 0, growth)


@kernel
def _grow(node: Node, parent: Node, depth: int, is_planned: bool, growth: Growth) -> int:
    candidate, is_first = NO_CANDIDATE, is_planned or depth == growth.depth
    if is_planned:
        token = growth.plan[growth.n_followed]
        growth.n_followed += 1
        if token >= 0:
            candidate = candidate_of(node, token)
        else:
            is_planned, depth = False, 1 if token == STUMP else 0
    if (
        not is_planned
        and depth > 0
        and leaf_loss(node) > growth.leaf_cost
        and not (growth.can_stop and peek(node.rules.stop_flag, 0))
    ):
        candidate = purest_candidate(node, parent, is_first)
    branch = growth.branch
    branch[0] += 1
    branch[branch[0]] = LEAF if candidate == NO_CANDIDATE else test_of(node, candidate)
    if candidate == NO_CANDIDATE:
        return leaf_loss(node)
    position, cost = branch[0], growth.leaf_cost
    for side in range(2):
        split(node, candidate, side, depth - 1)
        cost += _grow(node.child, node, depth - 1, is_planned, growth)
    if growth.leaf_cost and cost >= leaf_loss(node):
        branch[0], branch[position] = position, LEAF
        return leaf_loss(node)
    return cost
