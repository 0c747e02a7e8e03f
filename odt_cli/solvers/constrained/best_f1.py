"""The best F1, by searches with weighted classes (Dinkelbach's method for a ratio).

With P the weight of the positive rows and D = 2 TP + FP + FN, a tree's F1 is above t exactly when its *gain*

    2 TP - t D  =  2 P (1 - t) - ((2 - t) FN + t FP)

is above 0. So the tree with the least (2 - t) FN + t FP either beats t, or proves that none does.

If a leaf costs c, the F1 that a tree needs depends on its size. For trees of `fewest` leaves or more, let t be what
`fewest` leaves need. A tree above t has D >= 2 P / (2 - t), so each further leaf takes at least c 2 P / (2 - t)
from its gain. That is a cost on leaves, and where it is too low to settle a range of sizes, the range is cut in two.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import CostMatrix
from odt_cli.losses.f1 import F1
from odt_cli.solvers.check import PRECISION
from odt_cli.solvers.constrained.effort import Effort, Halted, Solved
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.watch import Watch
from odt_cli.tree.flat import Tree

_LARGEST_DENOMINATOR = 1 << 31
_FIRST_SLICE = 50_000_000
_STEPS_WITHOUT_PROOF = 2  # in a round


@dataclass(eq=False)
class Sizes:
    """A range of numbers of leaves among which there may be a better tree."""

    fewest: int
    most: int
    bound: float = 0.0  # on the objective of its trees


class BestF1:
    def __init__(self, problem: Problem, options: Options, watch: Watch) -> None:
        assert isinstance(problem.loss, F1)
        self._problem, self._loss, self._options, self._watch = problem, problem.loss, options, watch
        self._effort = Effort(options, watch)
        self._leaf_cost = Fraction(options.leaf_cost)
        self._is_positive = problem.targets == self._loss.positive
        self._positives = self._weight(self._is_positive)
        self._open = [Sizes(1, min(options.max_leaves or problem.n_rows, 1 << options.depth))]
        self._unproved: list[Sizes] = []  # searched to the end, but with too much rounding for a proof
        self._tree, self._objective = Tree.leaf(), 2 + self._leaf_cost
        self._offer(replace(Tree.leaf(), value=np.array([int(self._positives > 0)])))

    def search(self) -> Ending:
        try:
            for work in self._effort.slices(_FIRST_SLICE):
                pending = list(self._open)
                while pending:
                    pending += self._narrow(pending.pop(), work)
                    self._effort.spend()
                if not self._open:
                    break
        except Halted:
            if self._open:
                return self._effort.halted()
        return Ending(proved=not self._unproved, work=self._effort.meter.work)

    def _narrow(self, sizes: Sizes, work: int) -> list[Sizes]:
        """Search a range until it is settled, or is cut into the parts that are returned, or needs more work."""
        steps_without_proof = 0
        while (needed := 1 - self._objective + self._leaf_cost * sizes.fewest) < 1:
            least_denominator = 2 * self._positives / (2 - needed)
            leaf_cost = self._leaf_cost * least_denominator if sizes.fewest < sizes.most else Fraction(0)
            solved, least_cost = self._solve(needed, leaf_cost, sizes, work)
            tree = solved.tree
            most_gain = 2 * self._positives * (1 - needed) + leaf_cost * sizes.fewest - least_cost
            sizes.bound = max(
                sizes.bound, float(self._objective - max(most_gain, Fraction(0)) / least_denominator)
            )
            is_better = self._offer(tree)
            bounds = [part.bound for part in self._open + self._unproved]
            self._watch.raise_bound(min(float(self._objective), *bounds))
            if not solved.is_complete:
                steps_without_proof += 1
                if not is_better or steps_without_proof == _STEPS_WITHOUT_PROOF:
                    return []
            elif not is_better:
                if not solved.is_proved:
                    self._unproved.append(sizes)
                    break
                found, denominator = self._ratio(tree.predict(self._problem.values))
                if found - needed * denominator <= leaf_cost * (tree.n_leaves - sizes.fewest):
                    break
                return self._cut(sizes, max(tree.n_leaves, sizes.fewest + 1))
        self._open.remove(sizes)
        return []

    def _cut(self, sizes: Sizes, at: int) -> list[Sizes]:
        parts = [replace(sizes, fewest=at), replace(sizes, most=at - 1)]
        self._open.remove(sizes)
        self._open += parts
        return parts

    def _solve(
        self, needed: Fraction, leaf_cost: Fraction, sizes: Sizes, work: int
    ) -> tuple[Solved, Fraction]:
        """A tree whose values are 1 for positive, and a bound on (2 - t) FN + t FP plus the leaves' cost."""
        scale = needed.denominator if needed.denominator < _LARGEST_DENOMINATOR else 1  # whole, and so exact
        costs = ((0.0, float(needed * scale)), (float((2 - needed) * scale), 0.0))
        problem = replace(
            self._problem,
            targets=self._is_positive.astype(np.int32),
            loss=CostMatrix((False, True), costs),
            start=self._tree if self._tree.n_leaves > 1 else self._problem.start,
        )
        is_limited = sizes.most < min(problem.n_rows, 1 << self._options.depth)
        options = replace(
            self._options, leaf_cost=float(leaf_cost * scale), max_leaves=sizes.most if is_limited else None
        )
        solved = self._effort.solve(problem, options, work)
        return solved, Fraction(solved.bound * (1 - 2 * PRECISION)) / scale

    def _offer(self, tree: Tree) -> bool:
        """Keep the tree, whose values are 1 for positive, if it is the best so far."""
        problem, leaves = self._problem, tree.apply(self._problem.values)
        found, denominator = self._ratio(tree.value[leaves])
        objective = (1 - found / denominator if denominator else 0) + self._leaf_cost * tree.n_leaves
        if objective >= self._objective:
            return False
        self._tree, self._objective = tree, objective

        def labelled() -> Tree:
            means = self._loss.means(problem.targets, problem.weights, leaves, tree.n_nodes)
            negatives = self._loss.negative_values(means)
            return replace(tree, value=np.where(tree.value, self._loss.positive, negatives))

        self._watch.offer(float(objective), labelled)
        return True

    def _ratio(self, predicted: np.ndarray) -> tuple[Fraction, Fraction]:
        """2 TP and D."""
        is_called = predicted == 1
        found = 2 * self._weight(is_called & self._is_positive)
        return found, found + self._weight(is_called != self._is_positive)

    def _weight(self, rows: np.ndarray) -> Fraction:
        weights = self._problem.weights
        return Fraction(int(rows.sum()) if weights is None else float(weights[rows].sum()))
