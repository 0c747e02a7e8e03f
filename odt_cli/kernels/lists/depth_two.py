"""Optimal trees of depth 1 and 2 over every threshold: bisect all features together, a vector of candidates a round."""

from typing import Any

from odt_cli.kernels.branches import STUMP, n_leaves, set_leaf, set_split
from odt_cli.kernels.lists.interface import confirm_probe, score_probes, sift, start_probing, start_sifting
from odt_cli.kernels.lists.intervals import divide, open_intervals, push
from odt_cli.kernels.lists.list_node import ListNode
from odt_cli.kernels.lists.probes import choose_probes, mark_rows
from odt_cli.kernels.machine.compiling import inline, kernel
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.node import ABORTED, PRIVATE, bound_with_more_rows, leaf_loss, solve_shallow
from odt_cli.tree.flat import LEAF

Probe = Any  # a record of the type `PROBE`
_TOLERANCE = 0.25  # of a row's mean loss: how far below the optimum a bound may be
# Rounds. A node that takes more has many thresholds that nearly tie, as when all that is left to fit is noise.
_PATIENCE = 8


@solve_shallow.register(ListNode)
def _solve_shallow(node: ListNode, leaves: int, lower: int, upper: int, branch: Span) -> int:
    if leaves > 2:
        start_probing(node.rules.loss, node)
    if node.rules.screens and upper == lower + 1 and not node.is_shared:
        # Any bound above `lower` would do, so the caller is after the best that the screen alone can give.
        bound = _bisect(node, leaves, lower, max(upper, node.rules.screen_up_to), branch, True)
        if bound == ABORTED or bound >= upper or branch[0]:
            return bound
    return _bisect(node, leaves, lower, upper, branch, False)


@kernel
def _bisect(node: ListNode, leaves: int, lower: int, upper: int, branch: Span, is_screen: bool) -> int:
    """The least cost below `upper`, with its tree. A screen may instead give a lower bound on that cost, and no tree.

    `branch` costs `best`, or is empty. Every candidate that has been passed over costs at least `aim`.
    """
    rules, best = node.rules, min(upper, leaf_loss(node))
    branch[0] = 0
    if best < upper:
        set_leaf(branch)
    aim, n_rounds, sifts = best, 0, False
    # Three leaves can lie in two ways, and neighbours bound each other well only within one of them.
    for left in range(max(1, leaves - 2), min(leaves - 1, 2) + 1):
        stump_0, stump_1 = left == 2, leaves - left == 2
        open_intervals(node, 0, 0 if node.is_shared else PRIVATE)
        while aim > lower:
            cut = aim - rules.leaf_cost
            n_intervals = (
                sift(rules.loss, node, stump_0, stump_1, cut) if sifts else len(node.workspace.probes)
            )
            n_probes = choose_probes(node, cut, n_intervals)
            if n_probes:
                mark_rows(node, n_probes)
                score_probes(rules.loss, node, n_probes, stump_0, stump_1, cut)
            if peek(rules.stop_flag, 0):
                return ABORTED
            if n_probes == 0:
                break
            probe = node.workspace.probes[_cheapest_probe(node, n_probes)]
            if probe.is_exact or not is_screen:
                best = _keep_best_probe(node, n_probes, stump_0, stump_1, best, branch)
                aim = min(aim, best)
            else:
                # Aiming a little lower than any probe rules out the thresholds that nearly tie.
                loss = probe.cost_0 + probe.cost_1
                aim = min(aim, loss + rules.leaf_cost - int(loss * _TOLERANCE / node.n_rows))
            n_rounds += 1
            if n_rounds == _PATIENCE:
                aim = max(lower, aim - rules.screen_tolerance) if is_screen else aim
                sifts = rules.outliers and start_sifting(rules.loss, node, aim)
            _divide_at_probes(node, n_probes)
    if aim < best:
        branch[0] = 0
    return aim


@inline
def _keep_best_probe(
    node: ListNode, n_probes: int, stump_0: bool, stump_1: bool, best: int, branch: Span
) -> int:
    """Confirm the cheapest probe until it is exact or cannot win. Of equal trees the smaller is kept."""
    probes = node.workspace.probes
    while True:
        cheapest = _cheapest_probe(node, n_probes)
        probe = probes[cheapest]
        cost = probe.cost_0 + probe.cost_1 + node.rules.leaf_cost
        if probe.is_exact:
            break
        if cost >= best:
            return best
        confirm_probe(node.rules.loss, node, cheapest, stump_0, stump_1)
    if (cost, _loss_and_leaves(probe)[1]) >= (best, n_leaves(branch)):
        return best
    set_split(
        branch,
        node.tests[probe.candidate],
        STUMP if probe.splits_0 else LEAF,
        STUMP if probe.splits_1 else LEAF,
    )
    return cost


@inline
def _cheapest_probe(node: ListNode, n_probes: int) -> int:
    probes, cheapest = node.workspace.probes, 0
    for lane in range(1, n_probes):
        if _loss_and_leaves(probes[lane]) < _loss_and_leaves(probes[cheapest]):
            cheapest = lane
    return cheapest


@inline
def _loss_and_leaves(probe: Probe) -> tuple[int, int]:
    """One that is not exact comes after any exact one of the same cost."""
    leaves = (2 if probe.splits_0 else 1) + (2 if probe.splits_1 else 1)
    return probe.cost_0 + probe.cost_1, leaves if probe.is_exact else 5


@inline
def _divide_at_probes(node: ListNode, n_probes: int) -> None:
    """Return what is left of the round's intervals to the stack."""
    probes, rules = node.workspace.probes, node.rules
    for lane in range(n_probes):
        probe = probes[lane]
        held = node.workspace.batch[probe.interval :]
        supersets = bound_with_more_rows(rules, probe.cost_0, 2), bound_with_more_rows(rules, probe.cost_1, 2)
        divide(node, held, probe.candidate, probe.influence, (probe.cost_0, probe.cost_1), supersets)
        if lane + 1 == n_probes or probes[lane + 1].interval != probe.interval:
            push(node, held[0])
