"""The greedy test over every threshold."""

from odt_cli.kernels.impurity import LOSS
from odt_cli.kernels.lists.interface import purest_threshold
from odt_cli.kernels.lists.list_node import ListNode, n_features
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.node import NO_CANDIDATE, purest_candidate

_MANY_SUMS = 200_000  # rows times the sums of each


@purest_candidate.register(ListNode)
def _purest_candidate(node: ListNode, parent: ListNode, is_root: bool) -> int:
    if n_features(node) == 0:
        return NO_CANDIDATE
    lowest, chosen = purest_threshold(node.rules.loss, node, 0)
    # A stump that has been counted on must be the best; a greedy test need not be.
    may_stop = node.n_rows * len(node.sums) > _MANY_SUMS and node.rules.criterion.kind != LOSS
    for feature in range(1, n_features(node)):
        if may_stop and peek(node.rules.stop_flag, 0):
            break
        score, candidate = purest_threshold(node.rules.loss, node, feature)
        if candidate != NO_CANDIDATE and score < lowest:
            lowest, chosen = score, candidate
    return chosen
