"""The search under a rule skips thresholds by their neighbours. It must skip none that is within its limit."""

import numpy as np
import pytest

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import Errors
from odt_cli.losses.rules import max_gap
from odt_cli.solvers.constrained import two_levels
from odt_cli.solvers.constrained.effort import Effort
from odt_cli.solvers.constrained.front_search import FrontSearch
from odt_cli.solvers.constrained.ledger import Ledger, Tilt
from odt_cli.solvers.options import Options
from odt_cli.solvers.watch import Watch

ROWS = np.arange(90, dtype=np.int32)


def front_search(values, min_support):
    rng, loss = np.random.default_rng(1), Errors((0, 1))
    targets = (np.sin(7 * values[:, 0]) + values[:, 1] + rng.normal(0, 0.3, len(ROWS)) > 0.5).astype(np.int32)
    rule = max_gap(loss, 1, 0.01, targets, in_first_group=ROWS < 40)
    options = Options(min_support=min_support)
    ledger, effort = Ledger(Problem(values, targets, loss, rule=rule), options), Effort(options, Watch(60))
    tests = two_levels.Tests(values, effort)
    return FrontSearch(ledger, Tilt(ledger, 0.05), options, effort, lambda: tests)


@pytest.mark.parametrize("min_support", [1, 6])
@pytest.mark.parametrize("seed", range(4))
def test_bisection_opens_just_the_thresholds_that_trying_all_would(seed, min_support, monkeypatch):
    values = np.random.default_rng(seed).random((len(ROWS), 2))
    bisecting = front_search(values, min_support)
    monkeypatch.setattr(two_levels, "_MOST_FLAGS_A_COLUMN", len(ROWS))  # the kernel tries every flag
    trying_all = front_search(values, min_support)
    costs = {}
    for threshold in np.sort(values[:, 0])[min_support - 1 : -min_support]:
        sides = bisecting._sides(ROWS, (0, threshold))
        costs[threshold] = sum(trying_all._least(side, 2, 4, is_relaxed=True) for side in sides)
        assert bisecting._least(sides[0], 2, 4, False) == trying_all._least(sides[0], 2, 4, False)
    for limit in sorted(costs.values())[:40:8]:
        opened = {
            threshold: cost for cost, threshold in bisecting._open_thresholds(ROWS, 0, 2, (4, 4), limit)
        }
        assert opened == {threshold: cost for threshold, cost in costs.items() if cost <= limit}
