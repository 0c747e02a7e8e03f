"""Algorithm 1 of the paper: solve a model, split the clusters that its tree cuts, and solve again.

Fixed representatives find good trees and bound nothing. Free ones give the bound, but their trees are poor
until the boxes are small. So by default one loop of each kind runs, by turns, and they share the best tree.
"""

import time
from dataclasses import replace
from itertools import count

import numpy as np

from odt_cli.solvers.itoct.clusters import Clusters
from odt_cli.solvers.itoct.incumbent import Incumbent
from odt_cli.solvers.itoct.iteration import Iteration
from odt_cli.solvers.itoct.job import Job, Tell, most_clusters
from odt_cli.solvers.itoct.partition import central_rows, first_partition, scaled
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.support import worker


def iterate(job: Job, tell: Tell = worker.tell) -> Ending:
    problem, options = replace(job.problem, values=job.problem.values.astype(np.float64)), job.options
    best = Incumbent(replace(job, problem=problem), tell)
    best.offer(job.start)
    if best.is_optimal:
        return Ending(proved=True)
    of_row = first_partition(problem, str(options.partition), job.target, options.seed, job.guide)
    loops = [_Loop(representatives, of_row, best) for representatives in _kinds(options)]
    numbers = count(1)
    while not best.is_optimal:
        running = [loop for loop in loops if not (loop.has_converged or loop.is_too_large)]
        if not running:
            return Ending(budget_spent=any(loop.is_too_large for loop in loops))
        min(running, key=lambda loop: loop.seconds).step(next(numbers))
    return Ending(proved=True)


def _kinds(options: Options) -> list[str]:
    if options.partition == "none":
        return ["free"]  # the box of one row is that row, so the model is exact
    return ["fixed", "free"] if options.representatives == "both" else [str(options.representatives)]


class _Loop:
    """The iterations with one kind of representative, on a partition of their own that only gets finer."""

    def __init__(self, representatives: str, of_row: np.ndarray, best: Incumbent) -> None:
        self.representatives, self.of_row, self.best = representatives, of_row, best
        self.points = scaled(best.problem.values) if representatives == "fixed" else None
        self.tree = best.tree
        self.seconds = 0.0
        self.has_converged = False

    @property
    def is_too_large(self) -> bool:
        return bool(self.of_row.max() >= most_clusters(self.best.problem, self.best.options.depth))

    def step(self, number: int) -> None:
        started, problem = time.perf_counter(), self.best.problem
        if self.points is None:
            clusters = Clusters.free(problem, self.of_row)
        else:
            clusters = Clusters.fixed(problem, self.of_row, central_rows(self.points, self.of_row))
        iteration = Iteration(number, clusters, self.representatives, self.best)
        iteration.solve(min(self.best.tree, self.tree, key=clusters.loss))
        self.tree, self.of_row = iteration.tree, iteration.finer
        self.has_converged = not iteration.splits_some
        self.seconds += time.perf_counter() - started
