"""The best tree and the best bound for the rows themselves, which every iteration shares."""

import time

from odt_cli.solvers.itoct.job import Job, Tell
from odt_cli.solvers.itoct.precision import Precision
from odt_cli.solvers.itoct.refitting import finished, refitted, true_loss
from odt_cli.tree.flat import Tree


class Incumbent:
    """Invariant: bound <= the optimum <= loss. Each improvement is told to the parent process."""

    def __init__(self, job: Job, tell: Tell) -> None:
        self.problem, self.options, self.tell = job.problem, job.options, tell
        self.precision = Precision.of(job.problem.weights)
        self.tree, self.loss = job.start, true_loss(job.problem, job.start)
        self.bound, self.started = job.bound, time.perf_counter()

    @property
    def is_optimal(self) -> bool:
        return self.precision.meets(self.loss, self.bound)

    def offer(self, tree: Tree) -> float:
        """The loss of the tree that users would get from this one."""
        if self.options.loop != "paper":
            tree = refitted(self.problem, tree, self.options.depth)
        tree = finished(self.problem, tree)
        loss = true_loss(self.problem, tree)
        if loss < self.loss:
            self.tree, self.loss = tree, loss
            self.tell(("tree", (loss, tree)))
        return loss

    def raise_bound(self, bound: float) -> None:
        if bound > self.bound:
            self.bound = bound
            self.tell(("bound", bound))
