"""Rules and F1: their arithmetic, their fronts, what a search that is cut short returns, and known optima."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from test_rules_exact import fronts_alone, random_case  # noqa: F401

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.fronts.front import ONE_SIDED, POINT, Front, merge_fronts
from odt_cli.kernels.fronts.meter import Meter
from odt_cli.losses import rules
from odt_cli.losses.classes import Brier, Errors
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret
from odt_cli.solvers.constrained import fronts
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.support.errors import InputError

LOSS = Errors(("no", "yes"))


def noisy_problem(goal, n_rows=400, n_features=12):
    rng = np.random.default_rng(3)
    values = rng.integers(0, 2, (n_rows, n_features)).astype(np.uint8)
    targets = (values[:, :5].sum(axis=1) + rng.normal(size=n_rows) > 3).astype(np.int32)
    if goal == "f1":
        return Problem(values, targets, F1(LOSS.choices, 1))
    if goal == "recall":
        return Problem(values, targets, LOSS, rule=rules.min_recall(LOSS, 1, 0.95, targets))
    rule = rules.max_gap(LOSS, 1, 0.01, targets, in_first_group=values[:, 0] == 1)
    return Problem(values, targets, LOSS, rule=rule)


@pytest.mark.parametrize("weight", [None, 1.0, 0.1, 7e15])
@pytest.mark.parametrize(
    ("limit", "n_rows", "needed"), [(0.07, 100, 7), (0.95, 20, 19), (2 / 3, 9, 6), (1, 7, 7)]
)
def test_a_rule_holds_at_its_limit_and_not_one_row_short(limit, n_rows, needed, weight):
    targets = np.ones(n_rows, np.int32)
    rule = rules.min_recall(LOSS, 1, limit, targets, weight and np.full(n_rows, weight))
    second = rule.second_sum()
    for found in (needed, needed - 1):
        choices = (np.arange(n_rows) < found).astype(int)
        assert rule.holds(choices) == (found == needed)
        assert (second.low <= second.amounts[:found].sum() <= second.high) == (found == needed)


def test_opportunity_counts_only_the_truly_positive():
    targets, first = np.array([1, 1, 0, 0, 1, 1, 0, 0]), np.arange(8) < 4
    choices = np.array([1, 0, 1, 1, 1, 0, 0, 0])
    parity, opportunity = (
        rules.max_gap(LOSS, 1, 0.1, targets, in_first_group=first, fairness=kind) for kind in rules.FAIRNESS
    )
    assert (parity.measure(choices), opportunity.measure(choices)) == (0.5, 0)
    assert parity.take(np.arange(4)).measure(choices[:4]) is None


def test_refusals_name_their_cause():
    targets = np.zeros(4, np.int32)
    with pytest.raises(InputError, match="min-recall must be a share from 0 to 1"):
        rules.min_recall(LOSS, 1, 95, targets)
    with pytest.raises(InputError, match="max-share cannot be combined with the loss brier"):
        rules.max_share(Brier(LOSS.choices), 1, 0.5, targets)
    with pytest.raises(InputError, match="a policy has only rewards"):
        rules.min_recall(Regret(LOSS.choices), 1, 0.5, np.zeros((4, 2)))
    with pytest.raises(InputError, match="no rows of the class yes"):
        rules.check_rows(rules.min_recall(LOSS, 1, 0.5, targets), LOSS)
    alone = Errors(("no",))
    with pytest.raises(InputError, match=r"no tree can keep .* the nearest is 100%"):
        rules.check_rows(rules.max_share(alone, 0, 0.5, targets), alone)


def test_leaf_values_of_f1_are_the_best_labelling():
    loss = F1((0, 1, 2), 1)
    for seed in range(30):
        rng = np.random.default_rng(seed)
        targets, leaves, weights = rng.integers(0, 3, 12), rng.integers(0, 4, 12), rng.random(12)
        labellings = itertools.product(range(3), repeat=4)
        best = min(loss.total(np.array(labels)[leaves], targets, weights) for labels in labellings)
        values = loss.leaf_values(targets, weights, leaves, 4)
        assert loss.total(values[leaves], targets, weights) == pytest.approx(best)


@pytest.mark.parametrize("width", [ONE_SIDED, 0, 1, 4, 15])
def test_a_merged_front_keeps_the_least_loss_in_every_window(width):
    rng, meter = np.random.default_rng(0), Meter(stop_flag=np.zeros(1, np.int64), work_limit=1 << 60)

    def front(sums, losses):
        points = np.zeros(len(sums), POINT)
        points["sum"], points["loss"] = sums, losses
        return Front(meter=meter, points=points, size=len(sums))

    for _ in range(20):
        merged = Front(meter=meter, points=np.zeros(99, POINT), width=width, low=0, high=99, most_loss=99)
        pairs = []
        for _ in range(3):
            sides = [(np.sort(rng.choice(30, 5, False)), rng.integers(0, 9, 5)) for _ in range(2)]
            if width == ONE_SIDED:
                sides = [(sums, np.sort(losses)[::-1]) for sums, losses in sides]
            merge_fronts(merged, *(front(*side) for side in sides), 0)
            left, right = (list(zip(*side, strict=True)) for side in sides)
            pairs += [(a + c, b + d) for a, b in left for c, d in right]
        kept = merged.points[["sum", "loss"]][: merged.size].tolist()
        assert width in (0, 1) or len(kept) < len({total for total, _ in pairs})
        for high in range(80):
            low = 0 if width == ONE_SIDED else high - width
            least_kept, least = (
                min((loss for total, loss in points if low <= total <= high), default=math.inf)
                for points in (kept, pairs)
            )
            assert least_kept == least


@pytest.mark.parametrize("goal", ["f1", "recall", "parity"])
def test_any_work_limit_gives_a_valid_bound_and_the_same_tree_again(goal):
    problem = noisy_problem(goal)
    proved = solve(problem, Options(depth=4))
    assert proved.status == "optimal"
    statuses = set()
    for work in (0, 10**5, 10**6, 10**7, 10**8):
        once, again = (solve(problem, Options(depth=4, work_limit=work)) for _ in range(2))
        assert once.lower_bound <= proved.objective <= once.objective
        assert once.tree.to_dict(LOSS.choices) == again.tree.to_dict(LOSS.choices)
        assert once.tree.n_leaves > 1
        statuses.add(once.status)
    assert "budget" in statuses and statuses <= {"budget", "optimal"}


@pytest.mark.parametrize("goal", ["f1", "parity"])
def test_the_clock_and_ctrl_c_end_a_search_that_has_no_end(goal):
    problem = noisy_problem(goal, 3000, 60)
    assert solve(problem, Options(depth=8, timeout=0.2)).status == "timeout"

    def press_ctrl_c(watch):
        if len(watch.trace) > 1:
            raise KeyboardInterrupt

    result = solve(problem, Options(depth=8, timeout=20), press_ctrl_c)
    assert result.status == "interrupted" and result.tree.n_leaves > 1


def test_the_record_has_the_optimum_without_the_rule():
    problem = noisy_problem("recall")
    result, free = (solve(one, Options(depth=2)) for one in (problem, replace(problem, rule=None)))
    assert result.details == {"free_objective": free.objective, "free_status": "optimal"}
    assert result.objective > free.objective


@pytest.mark.usefixtures("fronts_alone")
def test_a_front_that_overflows_proves_nothing(monkeypatch):
    monkeypatch.setattr(fronts, "_MOST_POINTS", 2)
    statuses = set()
    for seed in range(40):
        problem, options, optimum = random_case(seed)
        result = solve(problem, options)
        assert result.lower_bound <= optimum * (1 + 1e-9)
        statuses.add(result.status)
    assert statuses == {"optimal", "heuristic"}


@pytest.mark.parametrize(
    ("name", "depth", "optimum"),
    [
        ("vote", 3, 0.02264150943),
        ("vote", 4, 0.009380863039),
        ("kr-vs-kp", 3, 0.05789473684),
        ("kr-vs-kp", 4, 0.04376899696),
        ("diabetes", 3, 0.1517939282),
        ("diabetes", 4, 0.1312559018),
        ("german-credit", 3, 0.1561712846),
        ("yeast", 3, 0.3894389439),
        ("yeast", 4, 0.3554421769),
    ],
)
def test_f1_equals_pystreed(shared, name, depth, optimum):
    table = np.loadtxt(shared / "cp4im" / f"{name}.txt", np.uint8)
    result = solve(Problem(table[:, 1:], table[:, 0].astype(np.int32), F1((0, 1), 1)), Options(depth=depth))
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-9))


@pytest.mark.parametrize(
    ("name", "optima"),
    [("adult", {2: 10681, 3: 9579}), ("communities", {2: 115, 3: 111}), ("german-credit", {2: 277})],
)
def test_parity_equals_pystreed(shared, name, optima):
    table = np.loadtxt(shared / "fairness" / f"{name}.txt", np.uint8)
    targets = table[:, 0].astype(np.int32)
    rule = rules.max_gap(LOSS, 1, 0.01, targets, in_first_group=table[:, 1] == 1)
    for depth, optimum in optima.items():
        result = solve(Problem(table[:, 2:], targets, LOSS, rule=rule), Options(depth=depth))
        assert (result.status, result.error) == ("optimal", optimum)
