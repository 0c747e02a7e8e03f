"""Raising a proof's budget in steps, so that its lower bound rises as it runs.

Each *pass* looks for a tree below a target. If there is none, the target is a lower bound. The work of a pass grows
exponentially with the tests that its target affords, so the steps are chosen to make each pass cost several times the
one before; all the earlier passes then add only a fraction to the last.
"""

import math

from odt_cli.kernels.budget import TESTS_A_LEVEL

_FIRST_TESTS = 3  # the depth-2 solver alone shows whether a tree costs less than the floor and three tests
_GROWTH_A_PASS = 8
_TRIFLE = 20_000  # of work; less than a call from Python takes


class Deepening:
    def __init__(self, leaf_cost: int, depth: int, leaves: int) -> None:
        self.leaf_cost = leaf_cost
        # Past this, the limits and not the budget would guide a pass, which might as well be the last.
        self._most_tests = min(TESTS_A_LEVEL * depth, leaves) if leaf_cost and depth > 3 else 0
        self._step = _FIRST_TESTS  # in tests
        self._growth_a_test = 1.0  # of the work, between the last two passes
        self._last_work = _TRIFLE

    def target(self, floor: int, bound: int, best: int) -> int:
        """What the next pass looks below, given the bound so far and the cost of the best tree."""
        if not self._most_tests:
            return best
        tests = (bound - floor) // self.leaf_cost + self._step
        target = floor + tests * self.leaf_cost
        is_nearly_last = best - target <= self._step * self.leaf_cost / 2
        return best if tests > self._most_tests or is_nearly_last else target

    def note_pass(self, work: int) -> None:
        """A pass has ended after that much work."""
        work = max(work, _TRIFLE)
        self._growth_a_test = max(work / self._last_work, 1.01) ** (1 / self._step)
        self._last_work = work
        self._step = max(1, min(round(math.log(_GROWTH_A_PASS, self._growth_a_test)), self._step + 1))

    def share_of_proof(self, target: int, best: int) -> float:
        """About what share of the whole proof a pass below `target` is.

        The growth slows as the cache fills and better trees turn up, so only half of the tests still to come count.
        """
        if target >= best:
            return 1.0
        return math.exp(-math.log(self._growth_a_test) * (best - target) / self.leaf_cost / 2)
