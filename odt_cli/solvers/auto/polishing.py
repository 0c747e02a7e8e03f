"""Local improvements of a tree on all the rows and over every threshold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from odt_cli.solvers.auto.best import Best
from odt_cli.solvers.auto.crew import Crew
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.finishing import labelled_with_cost
from odt_cli.solvers.layout import lay_out
from odt_cli.solvers.options import Options
from odt_cli.solvers.space import Space
from odt_cli.tree.flat import LEAF, Tree

_OPTIONS = Options(memory=1 << 24)
_WORK_A_VALUE = 30  # of sorting, in numpy
_WORK_A_STEP = 300_000  # of Python


class Polisher:
    def __init__(self, space: Space) -> None:
        self.space, self.costs = space, space.costs
        self.work = 0
        self._solved: dict[tuple[int, int], Tree] = {}

    def with_best_thresholds(self, tree: Tree) -> Tree:
        """Move each threshold to where the two subtrees below it, as they are, do best."""
        values, labels = self.costs.problem.values, self.costs.problem.labels
        tree = replace(labelled_with_cost(tree, self.costs)[0], threshold=tree.threshold.copy())
        for node, rows, below in self._walk(tree, self.space.depth, lambda below: False):
            left, right = (
                tree.label[tree.descend(values, rows, np.full(len(rows), child), below - 1)] == labels[rows]
                for child in (node + 1, tree.right[node])
            )
            self.work += _WORK_A_VALUE * len(rows) * below + _WORK_A_STEP // 3
            caring, column = rows[left != right], values[:, tree.feature[node]]
            if len(caring):
                distinct, rank = np.unique(column[caring], return_inverse=True)
                gain = np.cumsum(
                    np.bincount(rank, np.where(left[left != right], 1.0, -1.0) * self.costs.row[caring])
                )
                now = np.searchsorted(distinct, tree.threshold[node], "right")
                if gain.max() > (gain[now - 1] if now else 0):
                    tree.threshold[node] = distinct[gain.argmax()]
        return tree

    def with_optimal_bottom(self, tree: Tree, depth: int, work: int) -> Tree:
        """Solve the subtrees of the last `depth` levels exactly, spending at most about `work` on each."""
        found = [
            (node, self._optimum(tree.subtree(node), rows, min(below, depth), work))
            for node, rows, below in self._walk(
                tree, self.space.depth, lambda below: below <= depth, bottom=True
            )
        ]
        for node, subtree in reversed(found):
            tree = tree.grafted(node, subtree)
        return tree

    def _walk(
        self, tree: Tree, depth: int, is_bottom, bottom: bool = False
    ) -> Iterator[tuple[int, np.ndarray, int]]:
        """In preorder, the inner nodes or else the bottom ones, each with its rows and the depth left."""
        values = self.costs.problem.values
        pending = [(0, np.arange(len(values)), depth)]
        while pending and not self.space.stop_flag[0]:
            node, rows, below = pending.pop()
            ends = tree.feature[node] == LEAF or is_bottom(below)
            if ends == bottom and len(rows):
                yield node, rows, below
            if not ends:
                goes_left = values[:, tree.feature[node]][rows] <= tree.threshold[node]
                pending += [
                    (tree.right[node], rows[~goes_left], below - 1),
                    (node + 1, rows[goes_left], below - 1),
                ]

    def _optimum(self, subtree: Tree, rows: np.ndarray, depth: int, work: int) -> Tree:
        labels = self.costs.problem.labels[rows]
        key = (hash(rows.tobytes()), depth)  # a collision would cost a worse tree, never a wrong claim
        if depth == 0 or labels.min() == labels.max() or key in self._solved:
            return self._solved.get(key, subtree)
        costs: Costs = self.costs.take(rows)
        best = Best(costs, None, None)
        best.offer(subtree)
        if best.cost[0] > 0:
            space = lay_out(costs, depth, self.space.stop_flag, replace(self.space.tricks, bits=False))
            crew = Crew(space, best, _OPTIONS, 1 << depth)
            proved = crew.prove(work)
            best.settle()
            self.work += (
                space.nodes[0].rules.work + _WORK_A_VALUE * costs.problem.values.size + 5 * _WORK_A_STEP
            )
            if proved:
                self._solved[key] = best.tree
        return best.tree
