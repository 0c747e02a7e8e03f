"""One limit on work and one stop flag for a search that is made of many smaller ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.fronts.meter import Meter
from odt_cli.solvers import auto
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.watch import Stopped, Watch
from odt_cli.tree.flat import Tree

UNLIMITED = 1 << 61
_WORK_A_SECOND = 1e9
_WORK_A_SEARCH = 2_000_000  # to set one up
_GROWTH = 4


class Halted(Exception):
    """The search was told to stop, or has spent the work that it may."""


@dataclass(frozen=True)
class Solved:
    """What `auto` made of a problem without a rule."""

    tree: Tree
    bound: float  # on the objective, to the precision of `auto`
    is_proved: bool
    is_complete: bool  # more work would add nothing, with a proof or without


class Effort:
    def __init__(self, options: Options, watch: Watch) -> None:
        self._watch = watch
        self._limit = UNLIMITED if options.work_limit is None else min(options.work_limit, UNLIMITED)
        self.meter = Meter(stop_flag=watch.stop_flag, work_limit=self._limit)
        # The work that the whole run can expect. It follows from the options alone, so that runs are repeatable.
        self.horizon = self._limit
        if options.work_limit is None:
            self.horizon = int(min(options.timeout * _WORK_A_SECOND, UNLIMITED))

    def spend(self, work: int = 0) -> None:
        """Count work done in Python, and raise Halted if the search must not go on."""
        self.meter.work += work
        if self._watch.stopped or self.meter.work > self.meter.work_limit:
            raise Halted

    @contextmanager
    def at_most(self, work: int) -> Iterator[None]:
        """Leave the block quietly once it has spent that much."""
        self.meter.work_limit = min(self.meter.work + work, self._limit)
        try:
            yield
        except Halted:
            if self._watch.stopped:
                raise
        finally:
            self.meter.work_limit = self._limit

    def slices(self, first: int) -> Iterator[int]:
        """The work for each search of a round. It grows fast, because a search that is cut short starts anew."""
        work = max(1, min(first, self.horizon // 20))
        while True:
            yield work
            self.spend()
            work = min(work * _GROWTH, UNLIMITED)

    def solve(self, problem: Problem, options: Options, work: int) -> Solved:
        """Run `auto` for at most that much work. If it is stopped on the way, its best tree still comes back."""
        if self._watch.stopped:
            raise Halted
        watch = Watch(self._watch.timeout)
        watch.stop_flag = self._watch.stop_flag
        work = max(0, min(work, self.meter.work_limit - self.meter.work))
        try:
            ending = auto.search(problem, replace(options, work_limit=work), watch)
        except Stopped:
            raise Halted from None
        if watch.best is None:
            raise Halted
        self.meter.work += ending.work + _WORK_A_SEARCH + problem.values.size
        is_complete = ending.proved or not (ending.budget_spent or watch.stopped)
        bound = watch.objective if ending.proved else watch.lower_bound
        return Solved(watch.best.build(), bound, ending.proved, is_complete)

    def halted(self) -> Ending:
        return Ending(budget_spent=not self._watch.stopped, work=self.meter.work)
