"""Algorithm 1 of the paper."""

import math
import time
from dataclasses import replace

import numpy as np

from odt_cli.solvers.floor import floor
from odt_cli.solvers.itoct.clusters import Clusters
from odt_cli.solvers.itoct.highs import minimise
from odt_cli.solvers.itoct.job import Job, Tell, most_clusters
from odt_cli.solvers.itoct.model import Model
from odt_cli.solvers.itoct.partition import central_rows, first_partition, scaled
from odt_cli.solvers.itoct.precision import Precision
from odt_cli.solvers.itoct.splitting import split
from odt_cli.solvers.itoct.thresholds import finished, moved, settled, true_loss
from odt_cli.solvers.result import Ending
from odt_cli.tree.flat import Tree

# While there are clusters to split, a solve may go so long without a better tree: seconds, or a share of
# the time spent so far. The share lets long runs finish their solves, which is what raises the bound.
PATIENCE = 0.25
PATIENCE_SHARE = 0.1


def iterate(job: Job, tell: Tell) -> Ending:
    problem, options = replace(job.problem, values=job.problem.values.astype(np.float64)), job.options
    best = _Best(replace(job, problem=problem), tell)
    if best.is_optimal:
        return Ending(proved=True)
    of_row = first_partition(problem, str(options.partition), job.target, options.seed, job.guide)
    points = None if best.is_exact else scaled(problem.values)
    tree, number = job.start, 0
    while of_row.max() < most_clusters(problem, options.depth):
        number += 1
        if points is None:
            clusters = Clusters.free(problem, of_row)
        else:
            clusters = Clusters.fixed(problem, of_row, central_rows(points, of_row))
        iteration = _Iteration(number, clusters, best)
        iteration.solve(min(best.tree, tree, key=clusters.loss))
        if best.is_optimal or not iteration.splits_some:
            return Ending(proved=best.is_optimal)
        tree, of_row = iteration.tree, iteration.finer
    return Ending(budget_spent=True)


class _Best:
    """The best tree and the best bound for the rows themselves."""

    def __init__(self, job: Job, tell: Tell) -> None:
        self.problem, self.options, self.tell = job.problem, job.options, tell
        self.is_exact = job.options.representatives != "fixed" or job.options.partition == "none"
        self.precision = Precision.of(job.problem.weights)
        self.tree, self.loss = job.start, true_loss(job.problem, job.start)
        self.bound, self.started = 0.0, time.perf_counter()
        self.raise_bound(floor(job.problem))

    @property
    def is_optimal(self) -> bool:
        return self.precision.meets(self.loss, self.bound)

    def offer(self, tree: Tree) -> float:
        loss = true_loss(self.problem, tree)
        if loss < self.loss:
            self.tree, self.loss = tree, loss
            self.tell("tree", (loss, tree))
        return loss

    def raise_bound(self, bound: float) -> None:
        if bound > self.bound:
            self.bound = bound
            self.tell("bound", bound)


class _Iteration:
    """One solve. It keeps the model's best tree, and the partition that this tree would leave."""

    def __init__(self, number: int, clusters: Clusters, best: _Best) -> None:
        self.number, self.clusters, self.best = number, clusters, best
        self.model = Model(clusters, best.options.depth)
        self.tree, self.finer = best.tree, clusters.of_row
        self.model_loss = self.loss = math.inf
        self.model_bound = 0.0
        self.improved_at = 0.0

    @property
    def splits_some(self) -> bool:
        return self.finer.max() >= len(self.clusters)

    @property
    def is_done(self) -> bool:
        """The model is solved, or its tree already looks as good as any tree can be on the rows."""
        bound = max(self.model_bound, self.best.bound)
        return self.best.is_optimal or self.best.precision.meets(self.model_loss, bound)

    def solve(self, start: Tree) -> None:
        best = self.best
        self._consider(start)
        if self.is_done:
            return
        routes = self.clusters.routes(self.tree, self.tree.apply(best.problem.values))
        bound = minimise(
            self.model,
            self.model.solution(self.tree, routes),
            best.precision,
            best.options.seed,
            lambda solution: self._consider(self.model.tree(solution)),
            self._should_stop,
        )
        self._note_bound(bound)
        self._report()

    def _consider(self, tree: Tree) -> None:
        problem = self.best.problem
        tree = moved(problem, self.clusters, tree)
        losses = self.clusters.loss(tree), self.best.offer(finished(problem, settled(problem, tree)))
        if losses < (self.model_loss, self.loss):
            self.tree, (self.model_loss, self.loss) = tree, losses
            self.finer = split(problem, self.clusters, tree, str(self.best.options.split_rule))
            self.improved_at = time.perf_counter()
            self._report()

    def _should_stop(self, bound: float) -> bool:
        self._note_bound(bound)
        patience = max(PATIENCE, PATIENCE_SHARE * (self.improved_at - self.best.started))
        stalled = time.perf_counter() - self.improved_at > patience
        return self.is_done or (stalled and self.splits_some)

    def _note_bound(self, solver_bound: float) -> None:
        bound = self.best.precision.proven(solver_bound)
        if bound > self.model_bound:
            self.model_bound = bound
            if self.best.is_exact:
                self.best.raise_bound(bound)
            self._report()

    def _report(self) -> None:
        figures: dict[str, float] = {
            "iteration": self.number,
            "clusters": len(self.clusters),
            "variables": self.model.matrix.shape[1],
            "binaries": self.model.n_binaries,
            "constraints": self.model.matrix.shape[0],
            "solved": self.best.precision.meets(self.model_loss, self.model_bound),
        }
        losses = {
            "model_error": self.model_loss,
            "bound": self.best.bound,
            "error": self.loss,
            "best_error": self.best.loss,
        }
        figures |= {name: int(loss) if float(loss).is_integer() else loss for name, loss in losses.items()}
        self.best.tell("iteration", figures)
