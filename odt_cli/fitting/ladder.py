"""Trees of rising size, each scored on held-out rows, until larger ones stop helping.

Each rung has about half the leaf cost of the one before. Where the cost is fixed, it is one level deeper.
"""

import math
import statistics
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.inner_folds import Observations
from odt_cli.fitting.learner import Learner
from odt_cli.fitting.regrouping import Run
from odt_cli.fitting.request import Request
from odt_cli.fitting.shrinking import can_shrink, shrunk
from odt_cli.losses.classes import Errors, ProbabilityLoss
from odt_cli.solvers.options import APPLIES_TO, Options
from odt_cli.solvers.result import Result
from odt_cli.tree.flat import Tree

ENOUGH_LEAVES = 256  # no rung follows one of so many
_FIRST_COST = 1 / 24  # of the loss of a single leaf
_COST_STEP = 2.0
_MOST_RUNGS = 20
_SPARE_LEVELS = 1  # beyond those of a full tree of twice the last rung's leaves
_FIRST_DEPTH, _DEEPEST = 4, 12
_PRIOR_ROWS = (0.5, 2.0, 5.0, 12.0)
# Twice the leaves must save this share of the loss of a single leaf or, if that is less, this share of their own.
_WORTH_OF_DOUBLING = 0.01
_RELATIVE_WORTH = 0.05


@dataclass(frozen=True, eq=False)
class Rung:
    options: Options
    result: Result  # on all the rows
    losses: np.ndarray  # held out, in each fold: the loss for a unit of weight
    error_rate: float | None  # held out, weighted as in training
    prior_rows: float  # the pull towards the parent that did best

    @property
    def leaves(self) -> int:
        return self.result.tree.n_leaves


class Ladder:
    def __init__(
        self, observations: Observations, options: Options, request: Request, run: Run, repeats: int
    ) -> None:
        """`options` are those of every search, but for what the rungs set."""
        self.observations, self.options, self.request, self.run = observations, options, request, run
        self.problem = observations.encoded.problem()
        self.parts = [fold for repeat in range(repeats) for fold in observations.folds(options.seed + repeat)]
        self.rungs: list[Rung] = []
        self.is_complete = False
        at_root = np.zeros(self.problem.n_rows, np.intp)
        value = self.problem.loss.leaf_values(self.problem.targets, self.problem.weights, at_root, 1)
        self.leaf_loss = self.problem.loss.total(value[at_root], self.problem.targets, self.problem.weights)
        self.leaf_loss_a_row = self.leaf_loss / _weight(self.problem)
        self.whole: Learner | None = None
        self.learners: list[Learner] = []  # one for each fold

    @property
    def varies_cost(self) -> bool:
        return not self.options.leaf_cost and self.options.algo in APPLIES_TO["leaf_cost"]

    def climb(self, work: float) -> None:
        """`work` is for each rung. If `run` raises, the rungs so far remain."""
        options = self.options
        if options.algo == "auto":
            options = replace(options, work_limit=int(work / (len(self.parts) + 1)))
        self.whole = Learner(self.observations.encoded, self.run, options)
        self.learners = [Learner(training, self.run, options) for training, _ in self.parts]
        while step := self._next(options):
            result = self.whole.search(step)
            scores = [self._scores(*pair, step) for pair in zip(self.learners, self.parts, strict=True)]
            self.rungs.append(self._rung(step, result, scores))
        self.is_complete = True

    @property
    def best(self) -> Rung:
        if self.request.leaves:
            return next((rung for rung in self.rungs if rung.leaves >= self.request.leaves), self.rungs[-1])
        return self.best_held_out

    @property
    def best_held_out(self) -> Rung:
        """Whatever size was asked for."""
        return min(self.rungs, key=self._merit) if self.parts else self.rungs[-1]

    def _merit(self, rung: Rung) -> float:
        share = rung.losses.mean() / (self.leaf_loss_a_row or 1)
        return share + math.log2(rung.leaves) * min(_WORTH_OF_DOUBLING, _RELATIVE_WORTH * share + 1e-9)

    def _next(self, options: Options) -> Options | None:
        deepest = self.request.max_depth if self.request.max_depth is not None else _DEEPEST
        if not self.parts:
            deepest = min(deepest, Options.depth)
        if self.rungs and self._has_seen_enough():
            return None
        if not self.varies_cost:
            depth = len(self.rungs) + 1
            return replace(options, depth=min(depth, deepest)) if depth <= max(1, deepest) else None
        cost = self.leaf_loss * _FIRST_COST / _COST_STEP ** (len(self.rungs) - 1)
        if not self.rungs:
            # A single leaf comes first, for a target that nothing predicts.
            return replace(options, depth=0, leaf_cost=rounded(self.leaf_loss))
        if len(self.rungs) > 1 and cost < self._least_cost:
            return None
        last = self.rungs[-1]
        depth = max(_FIRST_DEPTH, last.options.depth, math.ceil(math.log2(2 * last.leaves)) + _SPARE_LEVELS)
        return replace(options, depth=min(depth, deepest), leaf_cost=rounded(cost))

    @property
    def _least_cost(self) -> float:
        """With classes, a leaf must be worth about a row."""
        if isinstance(self.problem.loss, Errors | ProbabilityLoss):
            return self.observations.weight_of_one * (0.3 if isinstance(self.problem.loss, Errors) else 0.6)
        return 0.0

    def _has_seen_enough(self) -> bool:
        last, best = self.rungs[-1], self.best_held_out
        fits_all = last.result.objective <= last.options.leaf_cost * last.leaves * (1 + 1e-9)
        if len(self.rungs) >= _MOST_RUNGS or (fits_all and not last.losses.any()):
            return True
        asked = self.request.leaves or 0
        if last.leaves >= (self.options.max_leaves or max(asked, ENOUGH_LEAVES)):
            return True
        if last.leaves < asked or not self.parts:
            return fits_all
        return len(self.rungs) - self.rungs.index(best) > 2 and (
            fits_all or last.leaves >= max(8, 2 * best.leaves)
        )

    def _scores(self, learner: Learner, part: tuple[Encoded, Encoded], options: Options) -> np.ndarray:
        """For each pull towards the parent: the held-out loss and error rate."""
        share = _weight(learner.problem) / _weight(self.problem)
        support = math.ceil(options.min_support * share)
        scaled = replace(options, leaf_cost=options.leaf_cost * math.sqrt(share), min_support=support)
        trees = [learner.search(scaled).tree]
        if can_shrink(self.problem):
            weights = [rows * self.observations.weight_of_one for rows in self._prior_rows]
            trees = shrunk(trees[0], learner.problem, weights)
        return held_out_scores(trees, learner.features_of(part[1]).problem())

    @property
    def _prior_rows(self) -> tuple[float, ...]:
        if not can_shrink(self.problem):
            return (0.0,)
        return _PRIOR_ROWS if self.problem.has_classes else (0.0, *_PRIOR_ROWS, 30.0)

    def _rung(self, options: Options, result: Result, scores: list[np.ndarray]) -> Rung:
        if not scores:
            return Rung(options, result, np.empty(0), None, self._prior_rows[0])
        losses, errors = np.array(scores).transpose(2, 1, 0)  # each is pulls x folds
        pull = int(losses.mean(axis=1).argmin())
        error_rate = float(errors[pull].mean()) if self.problem.has_classes else None
        return Rung(options, result, losses[pull], error_rate, self._prior_rows[pull])


def held_out_scores(trees: list[Tree], held_out: Problem) -> np.ndarray:
    """The loss and the error rate of each tree. They differ only in their leaves' values."""
    leaves, loss = trees[0].apply(held_out.values), held_out.loss
    scores = []
    for tree in trees:
        values = tree.value[leaves]
        # Only a class that the fold never met has an infinite log loss, and it has that in every tree.
        losses = np.nan_to_num(loss.row_losses(values, held_out.targets) * 1.0, posinf=0.0)
        wrong = loss.choice(values) != held_out.targets if held_out.has_classes else np.zeros(len(losses))
        scores.append(np.average([losses, wrong], axis=1, weights=held_out.weights))
    return np.array(scores)


def trial(
    depth: int, leaf_cost: float, leaves: int, losses: np.ndarray, error_rate: float | None
) -> dict[str, Any]:
    """One size in the record. `losses` are those of the folds."""
    return {
        "depth": depth,
        "leaf_cost": leaf_cost,
        "leaves": leaves,
        "error_rate": error_rate,
        "loss": float(losses.mean()),
        "spread": statistics.stdev(losses.tolist()) if len(losses) > 1 else None,
    }


def _weight(problem: Problem) -> float:
    return problem.n_rows if problem.weights is None else float(problem.weights.sum())


def rounded(cost: float) -> float:
    """To what a person would type."""
    return float(f"{cost:.2g}")
