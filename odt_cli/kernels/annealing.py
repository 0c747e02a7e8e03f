"""Simulated annealing on a deep tree whose last levels are always solved exactly.

A sweep goes top-down. At each node it proposes another test, keeps the tests below where they still split,
regrows greedily where they do not, and accepts a loss of up to -T ln(u). Its nodes drop no candidate, so a
candidate's number is that of its test.
"""

import math

from odt_cli.kernels.bits.bit_node import BitNode, is_legal, side_loss
from odt_cli.kernels.bits.interface import candidate_impurity, weigh_sides
from odt_cli.kernels.bits.ordering import order_candidates
from odt_cli.kernels.bits.splitting import split_bits
from odt_cli.kernels.bits.twins import differing_rows
from odt_cli.kernels.branches import copy_branch, subtree_end
from odt_cli.kernels.incumbent import NO_COST, cost_to_beat, publish
from odt_cli.kernels.levels import Level, descend, floor_of
from odt_cli.kernels.machine.compiling import entry, inline, kernel
from odt_cli.kernels.machine.scalars import folded_product
from odt_cli.kernels.machine.spans import Span, move
from odt_cli.kernels.machine.structs import Struct
from odt_cli.kernels.node import ABORTED, NO_CANDIDATE, must_stop
from odt_cli.kernels.proof import prove
from odt_cli.tree.flat import LEAF

_REJECTED = NO_COST
_NOWHERE = 0  # in place of a position in the tree: there is nothing to copy
# Which old subtree each side of a new test starts from.
_SAME_SIDES, _SWAPPED_SIDES, _WHOLE_SUBTREE = 0, 1, 2
_PROPOSALS = 4  # at a node, in one sweep


class Chain(Struct):
    tree: Span  # a branch
    costs: Span  # beside `tree`: the cost of a subtree is the sum over its tokens
    cost: int
    trial: Span
    trial_costs: Span
    exact_depth: int
    hot: float
    cold: float
    temperature: float
    random: int


@entry
def anneal(root: Level, chain: Chain) -> None:
    """Cool from `hot` to `cold` over the work allowed, starting from the tests in `chain.tree`."""
    rules, depth = root.node.rules, root.search.depth
    start, floor = rules.work, floor_of(root)
    chain.trial[0] = 0
    cost = _regrow(root, chain, depth, 1, NO_CANDIDATE, _SAME_SIDES, root.leaf_loss)
    if cost == _REJECTED:
        return
    chain.cost = 0
    _accept(root, chain, 1, cost)
    while not must_stop(rules) and cost_to_beat(root.search.incumbent) > floor:
        chain.temperature = chain.hot * (chain.cold / chain.hot) ** (
            (rules.work - start) / (rules.work_limit - start)
        )
        rules.work += 100
        _sweep(root, chain, depth, 1)


@kernel
def _sweep(level: Level, chain: Chain, depth: int, position: int) -> None:
    node, tree = level.node, chain.tree
    if depth <= chain.exact_depth or level.leaf_loss == 0 or must_stop(node.rules):
        return
    _build(level)
    order_candidates(node, node, True)
    node.rules.work += node.n_candidates * 6
    for _ in range(_PROPOSALS if node.n_ordered else 0):
        cost = _cost_at(chain, position)
        candidate, source, sides = _propose(node, chain, position)
        if candidate >= 0 and candidate != tree[position] and is_legal(node, candidate):
            allowed = cost + int(-chain.temperature * math.log(_uniform(chain)))
            chain.trial[0] = 0
            trial_cost = _regrow(level, chain, depth, source, candidate, sides, allowed)
            if trial_cost != _REJECTED:
                _accept(level, chain, position, trial_cost - cost)
        if cost == 0:
            break
    candidate = tree[position]
    if candidate < 0 or depth <= chain.exact_depth + 1 or chain.costs[position] != node.rules.leaf_cost:
        return  # a subtree that was solved exactly has all its cost at its root
    for side in range(2):
        descend(level, candidate, side, side_loss(node, candidate, side))
        _sweep(level.child, chain, depth - 1, _child_at(tree, position, side))


@inline
def _propose(node: BitNode, chain: Chain, position: int) -> tuple[int, int, int]:
    """A test, the position whose tests go below it, and how."""
    tree, kind = chain.tree, _uniform(chain)
    if kind < 0.25 and tree[position] >= 0:  # lift a descendant's test
        below = _child_at(tree, position, _below(chain, 2))
        if tree[below] >= 0 and _uniform(chain) < 0.4:
            below = _child_at(tree, below, _below(chain, 2))
        return tree[below], position, _WHOLE_SUBTREE
    rank = int((node.n_ordered + 1) ** _uniform(chain)) - 1 if kind < 0.6 else _below(chain, node.n_ordered)
    candidate, manner = node.order[min(rank, node.n_ordered - 1)], _uniform(chain)
    if manner < 0.15 or tree[position] < 0:
        return candidate, _NOWHERE, _SAME_SIDES
    if manner < 0.5:
        return candidate, position, _WHOLE_SUBTREE
    opposed = 2 * differing_rows(node, candidate, tree[position]) > node.n_rows
    return candidate, position, _SWAPPED_SIDES if opposed else _SAME_SIDES


@kernel
def _regrow(
    level: Level, chain: Chain, depth: int, source: int, candidate: int, sides: int, allowed: int
) -> int:
    """Append a subtree for the level to the trial. Returns its cost, or `_REJECTED` if that is over `allowed`."""
    node, tree, trial = level.node, chain.tree, chain.trial
    start, leaf_cost = trial[0], node.rules.leaf_cost
    if depth <= chain.exact_depth or level.leaf_loss <= leaf_cost:
        return _append_optimum(level, chain, min(depth, chain.exact_depth), allowed)
    # With a cost on leaves most branches end above the last levels, so a small subtree is solved wherever it is.
    if leaf_cost and candidate == NO_CANDIDATE and source != _NOWHERE and _is_small(tree, source):
        return _append_optimum(level, chain, 2, allowed)
    _build(level)
    if candidate == NO_CANDIDATE:
        source = _first_live(node, tree, source)
        candidate = tree[source] if source != _NOWHERE else _greediest(node)
    cost = leaf_cost if candidate != NO_CANDIDATE else _REJECTED
    # A test that is free may stay while it gains nothing, as a later proposal below it might.
    limit = min(allowed, level.leaf_loss - 1 if leaf_cost else level.leaf_loss)
    trial[0] += 1
    trial[start + 1], chain.trial_costs[start + 1] = candidate, leaf_cost
    for side in range(2):
        if cost > limit:
            break
        descend(level, candidate, side, side_loss(node, candidate, side))
        below = (
            source if source == _NOWHERE or sides == _WHOLE_SUBTREE else _child_at(tree, source, side ^ sides)
        )
        cost += _regrow(level.child, chain, depth - 1, below, NO_CANDIDATE, _SAME_SIDES, limit - cost)
    if cost <= limit:
        return cost
    trial[0] = start
    return _REJECTED if must_stop(node.rules) else _append_optimum(level, chain, 0, allowed)


@inline
def _is_small(tree: Span, position: int) -> bool:
    """Whether the subtree has at most two levels of tests."""
    if tree[position] < 0:
        return True
    for side in range(2):
        child = _child_at(tree, position, side)
        if tree[child] >= 0 and (tree[child + 1] != LEAF or tree[child + 2] != LEAF):
            return False
    return True


@inline
def _append_optimum(level: Level, chain: Chain, depth: int, allowed: int) -> int:
    cost = prove(level, depth, 1 << depth, 0, allowed + 1)
    if cost == ABORTED or cost > allowed:
        return _REJECTED
    for token in range(1, level.tree[0] + 1):
        chain.trial[0] += 1
        chain.trial[chain.trial[0]] = level.tree[token]
        chain.trial_costs[chain.trial[0]] = cost if token == 1 else 0
    return cost


@kernel
def _accept(level: Level, chain: Chain, position: int, change: int) -> None:
    """Put the trial in place of the subtree at `position`."""
    tree, size = chain.tree, chain.trial[0]
    end = subtree_end(tree, position)
    after = tree[0] + 1 - end
    move(tree[position + size :], tree[end:], after)
    move(tree[position:], chain.trial[1:], size)
    move(chain.costs[position + size :], chain.costs[end:], after)
    move(chain.costs[position:], chain.trial_costs[1:], size)
    tree[0] = position - 1 + size + after
    chain.cost += change
    incumbent = level.search.incumbent
    if chain.cost < cost_to_beat(incumbent):
        copy_branch(incumbent.branch, tree)
        publish(incumbent, chain.cost)


@inline
def _build(level: Level) -> None:
    if not level.is_built:
        split_bits(level.parent.node, level.candidate, level.side)
        level.is_built = True
    weigh_sides(level.node.rules.loss, level.node)


@inline
def _first_live(node: BitNode, tree: Span, position: int) -> int:
    """Follow the node's rows down from `position` to the first test that splits them."""
    while position != _NOWHERE and tree[position] > LEAF:
        if is_legal(node, tree[position]):
            return position
        position = _child_at(tree, position, 1 if 2 * node.ones[tree[position]] > node.n_rows else 0)
    return _NOWHERE


@kernel
def _greediest(node: BitNode) -> int:
    chosen, lowest = NO_CANDIDATE, math.inf
    for candidate in range(node.n_candidates):
        if is_legal(node, candidate):
            score = candidate_impurity(node.rules.loss, node, candidate)
            if score < lowest:
                chosen, lowest = candidate, score
    node.rules.work += node.n_candidates * 3
    return chosen


@inline
def _child_at(tree: Span, position: int, side: int) -> int:
    return subtree_end(tree, position + 1) if side else position + 1


@inline
def _cost_at(chain: Chain, position: int) -> int:
    cost = 0
    for token in range(position, subtree_end(chain.tree, position)):
        cost += chain.costs[token]
    return cost


@inline
def _uniform(chain: Chain) -> float:
    """In (0, 1], by Wang Yi's wyrand."""
    chain.random += 0x2D358DCCAA6C78A5
    return ((folded_product(chain.random, chain.random ^ 0x0BB84B93962EACC9) & (1 << 53) - 1) + 1) / (1 << 53)


@inline
def _below(chain: Chain, limit: int) -> int:
    return min(limit - 1, int(_uniform(chain) * limit))
