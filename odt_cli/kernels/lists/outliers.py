"""Ruling out thresholds where all that is left to fit is noise.

There every root test costs about the same, and the bound from neighbours is weak: it counts no error on the rows
between them. But nearly all errors are on *outliers*, the rows that the node's best stump gets wrong. Let an interval's
candidates all have the rows L on side 0 and R on side 1, and let O be the outliers between. Each row of O is missing
from one side of a candidate, so by similarity

    cost of both sides >= optimum(L + O) + optimum(R + O) - weight(O)

This holds for any O. It is tight when the best trees on both sides get the rows of O wrong.
"""

from odt_cli.kernels.impurity import LOSS
from odt_cli.kernels.lists.interface import score_probes, sift, start_sifting
from odt_cli.kernels.lists.intervals import push
from odt_cli.kernels.lists.list_node import ListNode, feature_of, sum_sides
from odt_cli.kernels.lists.probes import add_to_batch, mark_rows
from odt_cli.kernels.losses.error_count import ErrorCount
from odt_cli.kernels.losses.interface import loss_of_sums
from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.node import NO_CANDIDATE, purest_candidate

_LEAST_GAIN = (
    0.02  # of a second level, as a share of the cost; with more, the trees disagree about the outliers
)


@start_sifting.register(ErrorCount)
def _start_sifting(loss: ErrorCount, node: ListNode, cost: int) -> bool:
    """Flag the outliers. A minimum support would weaken the bound."""
    workspace, criterion = node.workspace, node.rules.criterion
    if node.rules.min_support > 1:
        return False
    usual, criterion.kind = criterion.kind, LOSS
    stump = purest_candidate(node, node, True)
    criterion.kind = usual
    if stump == NO_CANDIDATE:
        return False
    feature = feature_of(node, stump)
    sum_sides(node, feature, stump)
    stump_loss = loss_of_sums(loss, workspace.sums_0) + loss_of_sums(loss, workspace.sums_1)
    if stump_loss - cost > _LEAST_GAIN * cost:
        return False
    _flag_outliers(node, node.members[: node.n_rows], workspace.sums_1)
    _flag_outliers(node, node.rows[node.start[feature] : stump + 1], workspace.sums_0)
    return True


@inline
def _flag_outliers(node: ListNode, rows: Span, sums: Span) -> None:
    heaviest = 0
    for label in range(len(sums)):
        if sums[label] > sums[heaviest]:
            heaviest = label
    for place in range(len(rows)):
        node.workspace.flags[rows[place]] = node.workspace.kinds[rows[place]] != heaviest


@sift.register(ErrorCount)
def _sift(loss: ErrorCount, node: ListNode, stump_0: bool, stump_1: bool, cut: int) -> int:
    """Each interval takes two lanes. Side 0 of the first is L + O, and side 1 of the second is R + O."""
    batch, probes = node.workspace.batch, node.workspace.probes
    n_open = 0
    while n_open == 0 and not peek(node.rules.stop_flag, 0):
        n_taken = 0
        while 2 * n_taken < len(probes) and add_to_batch(node, cut, n_taken):
            n_taken += 1
        if n_taken == 0:
            break
        for lane in range(2 * n_taken):
            probes[lane].interval, probes[lane].candidate = lane // 2, batch[lane // 2].low
        mark_rows(node, 2 * n_taken)
        for place in range(n_taken):
            _mark_rows_between(node, place)
        score_probes(loss, node, 2 * n_taken, stump_0, stump_1, cut)
        for place in range(n_taken):
            interval, first, second = batch[place], probes[2 * place], probes[2 * place + 1]
            outliers = interval.up_to_high - second.influence
            if first.cost_0 + second.cost_1 - outliers < cut:
                push(node, interval)
                n_open += 1
    return n_open


@inline
def _mark_rows_between(node: ListNode, place: int) -> None:
    interval, marks, is_outlier = node.workspace.batch[place], node.workspace.marks, node.workspace.flags
    for entry in range(interval.low + 1, interval.high + 1):
        row = node.rows[entry]
        marks[row] |= 1 << (2 * place if is_outlier[row] else 2 * place + 1)
