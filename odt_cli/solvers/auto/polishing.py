"""Local improvements of a tree on all the rows and over every threshold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from odt_cli.solvers.auto.best_tree import BestTree
from odt_cli.solvers.auto.prover import Prover
from odt_cli.solvers.finishing import labelled_with_cost
from odt_cli.solvers.options import Options
from odt_cli.solvers.spaces.list_space import ListSpace
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.threshold_move import best_threshold, extra_loss_of_left
from odt_cli.tree.flat import LEAF, Tree

_OPTIONS = Options(memory=1 << 24)
_MOST_VALUES = 1 << 22  # in a subproblem, which is a copy
_WORK_A_VALUE = 20  # that numpy sorts or routes
_WORK_A_NODE = 100_000  # of Python


class Polisher:
    def __init__(self, space: Space) -> None:
        self.space, self.costs = space, space.costs
        self.work = 0
        self._solved: dict[tuple[int, int], Tree] = {}

    def with_best_thresholds(self, tree: Tree) -> Tree:
        """Move each threshold to where the two subtrees below it, as they are, do best."""
        problem = self.costs.problem
        tree = replace(labelled_with_cost(tree, self.costs)[0], threshold=tree.threshold.copy())
        for node, rows, below in self._walk(tree, 0):
            if tree.feature[node] != LEAF:
                extra = extra_loss_of_left(tree, node, problem, rows)
                column = problem.values[:, tree.feature[node]][rows]
                tree.threshold[node] = best_threshold(column, extra, tree.threshold[node])
                self.work += _WORK_A_VALUE * len(rows) * below + _WORK_A_NODE
        return tree

    def with_optimal_bottom(self, tree: Tree, depth: int, work: int) -> Tree:
        """Solve the subtrees of the last `depth` levels exactly, spending at most about `work` on each."""
        solved = [
            (node, self._optimum(tree.subtree(node), rows, depth, work))
            for node, rows, below in self._walk(tree, depth)
            if below == depth or tree.feature[node] == LEAF
        ]
        for node, subtree in reversed(solved):
            tree = tree.grafted(node, subtree)
        return tree

    def _walk(self, tree: Tree, least_below: int) -> Iterator[tuple[int, np.ndarray, int]]:
        """The nodes with at least that many levels below them, in preorder, with their rows and those levels."""
        values = self.costs.problem.values
        pending = [(0, np.arange(len(values)), self.space.depth)]
        while pending and not self.space.stop_flag[0]:
            node, rows, below = pending.pop()
            if len(rows):
                yield node, rows, below
            if tree.feature[node] != LEAF and below > least_below:
                left = values[:, tree.feature[node]][rows] <= tree.threshold[node]
                pending += [(tree.right[node], rows[~left], below - 1), (node + 1, rows[left], below - 1)]

    def _optimum(self, subtree: Tree, rows: np.ndarray, depth: int, work: int) -> Tree:
        targets = self.costs.problem.targets[rows]
        key = (hash(rows.tobytes()), depth)  # a collision would cost a worse tree, never a wrong claim
        is_too_large = len(rows) * self.costs.problem.n_features > _MOST_VALUES
        if is_too_large or (targets == targets[0]).all() or key in self._solved:
            return self._solved.get(key, subtree)
        costs = self.costs.take(rows)
        best = BestTree(costs, None, None)
        best.offer(subtree)
        if best.cost[0] > 0:
            space = ListSpace(costs, depth, self.space.stop_flag, self.space.tricks)
            proved = Prover(space, best, _OPTIONS, 1 << depth).prove(work)
            best.settle()
            self.work += (
                space.nodes[0].rules.work + _WORK_A_VALUE * costs.problem.values.size + 10 * _WORK_A_NODE
            )
            if proved:
                self._solved[key] = best.tree
        return best.tree
