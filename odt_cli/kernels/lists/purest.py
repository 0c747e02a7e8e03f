"""The greedy test over every threshold."""

import math

from odt_cli.kernels.impurity import ERROR, impurity
from odt_cli.kernels.lists.list_node import ListNode, find_runs
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import clear
from odt_cli.kernels.node import NO_CANDIDATE, purest_candidate

_MANY_ROWS = 100_000


@purest_candidate.register(ListNode)
def _purest_candidate(node: ListNode, parent: ListNode, is_root: bool) -> int:
    table, rows, on_side_0 = node.workspace, node.rows, node.workspace.class_sums
    chosen, lowest = NO_CANDIDATE, math.inf
    # A stump that has been counted on must be the best; a greedy test need not be.
    is_slow = node.n_rows > _MANY_ROWS and node.rules.criterion.kind != ERROR
    for feature in range(len(node.start) - 1):
        if is_slow and peek(node.rules.stop_flag, 0):
            break
        clear(on_side_0, len(on_side_0))
        first = begin = node.start[feature]
        for run in range(find_runs(node, feature, 0)):
            end, label = table.run_end[run], table.run_label[run]
            weight = 0
            for entry in range(begin, end):
                weight += table.weight[rows[entry]]
            on_side_0[max(label, ~label)] += weight
            begin = end
            if label >= 0 and min(end - first, node.n_rows - (end - first)) >= node.rules.min_support:
                score = impurity(node.rules.criterion, on_side_0, 1, node.class_weight)
                if score < lowest:
                    chosen, lowest = end - 1, score
    return chosen
