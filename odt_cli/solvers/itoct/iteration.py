"""One solve of one model."""

import math
import time

from odt_cli.solvers.itoct.clusters import Clusters
from odt_cli.solvers.itoct.highs import minimise
from odt_cli.solvers.itoct.incumbent import Incumbent
from odt_cli.solvers.itoct.milp import Milp
from odt_cli.solvers.itoct.refitting import moved
from odt_cli.solvers.itoct.splitting import split
from odt_cli.tree.flat import Tree

# While there are clusters to split, a solve may go so long without a better tree: seconds, or a share of
# the time spent so far. The share lets long runs finish their solves, which is what raises the bound.
PATIENCE = 0.25
PATIENCE_SHARE = 0.1


class Iteration:
    """It keeps the model's best tree, and the partition that this tree would leave."""

    def __init__(self, number: int, clusters: Clusters, representatives: str, best: Incumbent) -> None:
        self.number, self.clusters, self.representatives, self.best = number, clusters, representatives, best
        self.follows_paper = best.options.loop == "paper"
        self.model = Milp(clusters, best.options.depth)
        self.tree, self.finer = best.tree, clusters.of_row
        self.model_loss = self.loss = math.inf
        self.model_bound = 0.0
        self.improved_at = 0.0

    @property
    def splits_some(self) -> bool:
        return self.finer.max() >= len(self.clusters)

    @property
    def is_solved(self) -> bool:
        return self.best.precision.meets(self.model_loss, self.model_bound)

    @property
    def is_done(self) -> bool:
        if self.best.is_optimal or self.is_solved:
            return True
        # A tree that is charged no more than the bound is misjudged, so splitting teaches more than solving.
        return not self.follows_paper and self.best.precision.meets(self.model_loss, self.best.bound)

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
        if not self.follows_paper:
            tree = moved(problem, self.clusters, tree)
        losses = self.clusters.loss(tree), self.best.offer(tree)
        if losses < (self.model_loss, self.loss):
            self.tree, (self.model_loss, self.loss) = tree, losses
            self.finer = split(problem, self.clusters, tree, str(self.best.options.split_rule))
            self.improved_at = time.perf_counter()
            self._report()

    def _should_stop(self, bound: float) -> bool:
        self._note_bound(bound)
        if self.is_done:
            return True
        patience = max(PATIENCE, PATIENCE_SHARE * (self.improved_at - self.best.started))
        stalled = time.perf_counter() - self.improved_at > patience
        return stalled and self.splits_some and not self.follows_paper

    def _note_bound(self, solver_bound: float) -> None:
        bound = self.best.precision.proven(solver_bound)
        if bound > self.model_bound:
            self.model_bound = bound
            if self.representatives == "free":  # a model of fixed ones bounds nothing but itself
                self.best.raise_bound(bound)
            self._report()

    def _report(self) -> None:
        figures: dict[str, float | str] = {
            "iteration": self.number,
            "representatives": self.representatives,
            "clusters": len(self.clusters),
            "variables": self.model.matrix.shape[1],
            "binaries": self.model.n_binaries,
            "constraints": self.model.matrix.shape[0],
            "solved": self.is_solved,
        }
        losses = {
            "model_error": self.model_loss,
            "bound": self.best.bound,
            "error": self.loss,
            "best_error": self.best.loss,
        }
        figures |= {name: int(loss) if float(loss).is_integer() else loss for name, loss in losses.items()}
        self.best.tell(("iteration", figures))
