"""The least loss under a rule: first by tilting the loss (Lagrangian relaxation), then exactly, by fronts."""

from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.constrained.effort import Effort, Halted, Solved
from odt_cli.solvers.constrained.front_search import Family, FrontSearch
from odt_cli.solvers.constrained.fronts import Limits
from odt_cli.solvers.constrained.ledger import Ledger, Scored, Tilt
from odt_cli.solvers.constrained.relabelling import relabelled
from odt_cli.solvers.constrained.tidying import tidied
from odt_cli.solvers.constrained.two_levels import Tests, bytes_needed
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.watch import Watch
from odt_cli.support.memory import available_memory
from odt_cli.tree.flat import Tree

_STEPS_WITHOUT_PROOF = 4  # in a round
_CLOSE_ENOUGH = 0.05  # of the gap: no other multiplier could raise the bound by more
_FIRST_SLICE = 10_000_000
_FIRST_STEP = 16  # the first target is the bound plus the gap divided by this


class UnderRule:
    def __init__(self, problem: Problem, options: Options, watch: Watch) -> None:
        assert problem.rule is not None
        self._problem, self._options, self._watch = problem, options, watch
        self._effort = Effort(options, watch)
        choice = problem.rule.leaf_value(problem.loss, problem.targets, problem.weights)
        leaf = replace(Tree.leaf(), value=np.array([choice]))
        watch.offer(self._objective(leaf), lambda: leaf)
        self._ledger = ledger = Ledger(problem, options)
        self._tests = cache(lambda: Tests(ledger.values, self._effort))
        self._best = ledger.scored(leaf)  # of the trees that obey the rule
        self._seen = [self._best]  # whether they obey it or not
        self._least_loss = 0  # of any tree that obeys it
        self._free: Solved | None = None
        self._start = problem.start

    @property
    def _gap(self) -> int:
        return self._best.loss - self._least_loss

    def search(self) -> Ending:
        ending = Ending()
        try:
            for work in self._effort.slices(_FIRST_SLICE):
                if self._round(work):
                    break
        except Halted:
            ending = self._effort.halted()
        if self._gap <= 0:
            ending = Ending(proved=self._ledger.is_precise_for(self._watch.objective))
        return replace(ending, work=self._effort.meter.work, details=self._details())

    def _round(self, work: int) -> bool:
        """Searches of that much work each. True if nothing more can be done."""
        work_left = self._effort.horizon - self._effort.meter.work
        # A tilted tree is at its best only once it has been repaired, so there must be time left for that.
        short = min(work, max(work_left // 4, self._effort.horizon // 16))
        if self._free is None or not self._free.is_complete:
            is_binding = self._free is None or self._hull_edge() is not None
            self._solve_free(short if is_binding else work)
        assert self._free is not None
        if self._gap <= 0:
            return True
        if self._hull_edge() is None and not self._free.is_complete:
            return False
        fronts, least, is_complete = self._solve_tilted(short)
        if self._gap <= 0:
            return True
        self._effort.spend()
        has_memory = bytes_needed(self._ledger) < available_memory() // 2
        for levels in range(min(3 if has_memory else 1, self._options.depth)):
            for tree in dict.fromkeys([*self._trees_around_the_limit(), self._best.tree]):
                with self._effort.at_most(short // 2):
                    self._improve(fronts, fronts.trees_like(tree, levels))
                self._effort.spend()
        if is_complete and has_memory:
            self._improve(fronts, fronts.all_trees(least), is_exhaustive=True)
        return is_complete

    def _solve_free(self, work: int) -> None:
        best = min(self._seen, key=lambda seen: seen.loss).tree
        problem = replace(self._problem, rule=None, start=best if self._free else self._problem.start)
        self._free = self._effort.solve(problem, self._options, work)
        scored = self._take_up(self._free.tree)
        self._watch.raise_bound(min(self._free.bound, self._watch.objective))
        if self._free.is_proved:
            self._least_loss = max(self._least_loss, scored.loss)

    def _solve_tilted(self, work: int) -> tuple[FrontSearch, int, bool]:
        """Seek the multiplier with the highest bound, by cutting planes.

        Returns the search for the last one, its least tilted cost, and whether that is all there is to know of it.
        """
        for step in count(1):
            multiplier = self._multiplier()
            tilt = Tilt(self._ledger, multiplier)
            start = min(self._seen, key=lambda seen: seen.loss + multiplier * seen.sum)
            problem, options = tilt.for_auto(slice(None), self._options)
            # The caller's start may have tests that only matter under the rule, and that the free tree has lost.
            guide, self._start = self._start or start.tree, None
            solved = self._effort.solve(replace(problem, start=guide), options, work)
            found, least = self._take_up(solved.tree), tilt.least_from_auto(solved.bound)
            self._raise_bound(tilt.least_loss(least))
            gain = start.loss - found.loss + multiplier * (start.sum - found.sum)
            is_settled = gain <= _CLOSE_ENOUGH * self._gap or self._gap <= 0
            if is_settled or (not solved.is_complete and step >= _STEPS_WITHOUT_PROOF):
                break
        return (
            FrontSearch(self._ledger, tilt, self._options, self._effort, self._tests),
            least,
            solved.is_complete,
        )

    def _hull_edge(self) -> tuple[Scored, Scored] | None:
        """Of the trees seen, the two whose mixture would meet the rule's limit with the least loss.

        The first is past the limit and the second is not. None if the tree with the least loss obeys the rule.
        """
        ledger = self._ledger
        lowest = min(self._seen, key=lambda seen: (seen.loss, not ledger.obeys(seen.sum)))
        if ledger.obeys(lowest.sum):
            return None
        sign, end = (1, ledger.high) if lowest.sum > ledger.high else (-1, ledger.low)
        past = [seen for seen in self._seen if sign * (seen.sum - end) > 0]
        within = [seen for seen in self._seen if sign * (seen.sum - end) <= 0]

        def loss_at_limit(edge: tuple[Scored, Scored]) -> tuple[float, float]:
            outer, inner = edge
            slope = (inner.loss - outer.loss) / abs(outer.sum - inner.sum)
            return inner.loss - slope * abs(
                end - inner.sum
            ), -slope  # the steepest, if `inner` is at the limit

        return min(((outer, inner) for outer in past for inner in within), key=loss_at_limit)

    def _multiplier(self) -> float:
        """The one that gives both trees of that edge the same tilted cost."""
        if edge := self._hull_edge():
            outer, inner = edge
            return (inner.loss - outer.loss) / (outer.sum - inner.sum)
        return 0.0

    def _trees_around_the_limit(self) -> list[Tree]:
        return [seen.tree for seen in self._hull_edge() or () if seen.tree.n_leaves > 1]

    def _improve(self, fronts: FrontSearch, family: Family, is_exhaustive: bool = False) -> None:
        """Find the family's best tree, if it beats the best so far.

        Fronts grow fast with the loss that is allowed, so the target for the loss starts near the bound and rises.
        """
        tilt, ledger = fronts.tilt, self._ledger
        least = max(self._least_loss, tilt.least_loss(family.least))
        step = max(1, (self._best.loss - least) // _FIRST_STEP)
        target = least + step - 1
        while least < self._best.loss:
            target = min(target, self._best.loss - 1)
            limits = Limits(ledger.low, ledger.high, target, tilt.most_tilted(target))
            for front in fronts.growing_fronts(family, limits):
                if len(front.points) and front.points["loss"].min() < self._best.loss:
                    position = int(front.points["loss"].argmin())
                    self._consider(tidied(front.sketch(position), int(front.points["sum"][position]), ledger))
                    limits.most_loss = self._best.loss - 1
                    limits.most_tilted = tilt.most_tilted(limits.most_loss)
            least = target + 1
            if is_exhaustive and not fronts.buffers.has_overflowed:
                self._raise_bound(least)
            target, step = target + step, 2 * step

    def _take_up(self, tree: Tree) -> Scored:
        """Consider a tree from `auto` as it is, and with other labels. Quick enough to do even after a stop."""
        scored = self._ledger.scored(tree)
        self._consider(scored)
        if self._ledger.n_choices > 1 and (repaired := relabelled(tree, self._ledger)):
            self._consider(repaired)
        return scored

    def _consider(self, scored: Scored) -> None:
        self._seen.append(scored)
        is_better = (scored.loss, scored.tree.n_leaves) < (self._best.loss, self._best.tree.n_leaves)
        if is_better and self._ledger.obeys(scored.sum):
            self._best = scored
            self._watch.offer(self._objective(scored.tree), lambda: scored.tree)

    def _raise_bound(self, loss: int) -> None:
        self._least_loss = max(self._least_loss, min(loss, self._best.loss))
        self._watch.raise_bound(self._ledger.least_objective(self._least_loss))

    def _objective(self, tree: Tree) -> float:
        problem = self._problem
        loss = problem.loss.total(tree.predict(problem.values), problem.targets, problem.weights)
        return loss + self._options.leaf_cost * tree.n_leaves

    def _details(self) -> dict[str, Any]:
        """The best tree without the rule, which tells what the rule costs."""
        if self._free is None:
            return {}
        status = "optimal" if self._free.is_proved else "heuristic"
        lowest = min(self._seen, key=lambda seen: seen.loss)
        return {"free_objective": self._objective(lowest.tree), "free_status": status}
