"""Every loss against an exhaustive search, and what the bounds assume of it."""

import csv
import os
from dataclasses import fields, replace

import numpy as np
import pytest
from exhaustive import optimum
from hypothesis import given, settings
from problems import random_problem, with_loss
from sklearn.tree import DecisionTreeRegressor
from test_exact import SEEDS, auto_case, check, short_turns  # noqa: F401

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import Brier, CostMatrix
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError
from odt_cli.solvers import auto
from odt_cli.solvers.costs import LeafTerms
from odt_cli.solvers.costs.summed import summed_costs
from odt_cli.solvers.equal_rows import equal_rows
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.solvers.tricks import Tricks
from odt_cli.support.errors import InputError

LOSSES = ["squared", "brier", "log", "cost", "policy", "errors"]
KINDS = ["binary", "numeric", "tied", "wide"]


def loss_case(seed, loss, kind, **given):
    problem, options = auto_case(seed, kind, **given)
    random = np.random.default_rng(seed)
    share = random.choice([0.05, 0.2]) if loss == "errors" or seed % 4 == 0 else 0.0
    depth = min(options.depth, 2) if kind == "wide" else options.depth
    return with_loss(random, problem, loss), replace(options, depth=depth, min_leaf_share=share)


@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=60)
@given(seed=SEEDS)
def test_each_loss_with_every_option(loss, seed):
    check(*loss_case(seed, loss, KINDS[seed // 4 % 4]))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("trick", [field.name for field in fields(Tricks)])
@pytest.mark.usefixtures("short_turns")
def test_each_loss_without_each_trick(monkeypatch, loss, trick):
    monkeypatch.setattr(auto, "TRICKS", replace(Tricks(), **{trick: False}))
    first = sum(map(ord, loss + trick))
    for seed in range(first, first + 3):
        check(*loss_case(seed, loss, KINDS[seed % 3], threads=1 + seed % 2))


@pytest.mark.parametrize("loss", LOSSES[:-1])
@settings(max_examples=8)
@given(seed=SEEDS)
def test_the_two_layouts_agree_past_exhaustive_sizes(monkeypatch, loss, seed):
    """Long enough for stretches that are skipped, and wide enough for several vectors of candidates."""
    random = np.random.default_rng(seed)
    values = random.integers(0, 20, (int(random.integers(300, 700)), int(random.integers(2, 7)))).astype(
        float
    )
    labels = np.digitize(values[:, 0] * values[:, 1] + random.normal(0, 40, len(values)), [60, 150])
    weights = random.lognormal(size=len(labels)) if seed % 2 else None
    problem = with_loss(random, Problem.from_arrays(values, labels, weights), loss)
    options = Options(
        depth=3, min_support=int(random.choice([1, 1, 9])), leaf_cost=float(random.choice([0, 2]))
    )
    results = []
    for tricks in (Tricks(), Tricks(bits=False), Tricks(bits=False, screen_first=False, similarity=False)):
        monkeypatch.setattr(auto, "TRICKS", tricks)
        results.append(solve(problem, options))
    assert {result.status for result in results} == {"optimal"}
    assert [result.objective for result in results[1:]] == pytest.approx(
        [results[0].objective] * 2, rel=1e-10
    )


@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=25)
@given(seed=SEEDS)
def test_a_row_raises_the_optimum_by_no_more_than_its_influence(loss, seed):
    random = np.random.default_rng(seed)
    problem = with_loss(random, random_problem(random, "numeric", random.choice(["none", "real"])), loss)
    costs = summed_costs(problem, LeafTerms(min_support=2))  # with a support, equal rows stay apart
    depth, row = seed % 3, seed % problem.n_rows
    if problem.n_rows > 1:
        alone = optimum(problem.take(np.array([row])), 0)
        rise = optimum(problem, depth) - optimum(
            problem.take(np.delete(np.arange(problem.n_rows), row)), depth
        )
        assert -1e-9 <= rise - alone <= costs.influence[row] * costs.unit + 1e-9


@pytest.mark.parametrize("kind", ["binary", "numeric"])
@pytest.mark.parametrize("awkward", ["tiny", "far", "outlier", "outliers", "nearly equal"])
@settings(max_examples=12)
@given(seed=SEEDS)
def test_squared_error_is_optimal_at_any_scale(kind, awkward, seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random, kind)
    targets = problem.targets + random.normal(size=problem.n_rows)
    if awkward == "tiny":
        targets *= 1e-6
    elif awkward == "far":
        targets += 1e9
    elif awkward == "nearly equal":
        targets = problem.targets + 1e-9 * targets
    else:
        targets[random.integers(problem.n_rows, size=len(awkward) - 6)] = random.choice([1e4, -1e9, 1e15])
    problem = replace(problem, targets=targets, loss=SquaredError())
    result = solve(problem, Options(depth=3))
    assert result.status == "optimal"
    assert result.objective == pytest.approx(optimum(problem, 3), rel=1e-6, abs=0)


@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=20)
@given(seed=SEEDS)
def test_a_huge_weight_never_makes_a_claim_false(loss, seed):
    random = np.random.default_rng(seed)
    problem = with_loss(random, random_problem(random, KINDS[seed % 2], "whole"), loss)
    problem.weights[seed % problem.n_rows] = random.choice([1e12, 1e18, 1e20])
    result, least = solve(problem, Options(depth=2)), optimum(problem, 2)
    assert result.lower_bound <= least * (1 + 1e-6)
    if problem.loss.family == "linear":
        assert result.status == "optimal"
    if result.status == "optimal":
        assert result.objective == pytest.approx(least, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("algo", ["auto", "cart", "dl85"])
@pytest.mark.parametrize("weights", [[1e20, 1, 1, 9], [1e-300, 1e10, 1e-300, 1e10], [1e-300] * 4])
def test_weights_of_any_size(algo, weights):
    problem = Problem.from_arrays(np.array([[0.0], [1], [2], [3]]), np.array([0, 1, 0, 1]), np.array(weights))
    try:
        result = solve(problem, Options(algo=algo, depth=1))
    except InputError:
        assert algo == "dl85"  # it takes only class weights
        return
    assert result.lower_bound <= optimum(problem, 1)
    assert result.status == "optimal" or algo != "auto"
    assert result.status != "optimal" or result.objective == optimum(problem, 1)


@pytest.mark.parametrize("value", [0.0, 0.1, 1e9 + 0.1])
def test_a_constant_target_gives_one_leaf(value):
    problem = Problem(np.random.default_rng(0).random((50, 3)), np.full(50, value), SquaredError())
    result = solve(problem, Options(depth=4))
    assert (result.status, result.objective, result.tree.value.tolist()) == ("optimal", 0, [value])


def test_a_perfect_fit_is_proved_at_any_depth():
    values = np.random.default_rng(0).random((2000, 6))
    targets = np.where(values[:, 0] > 0.3, 0.1, 0.7) + np.where(values[:, 1] > 0.6, 1 / 3, 0)
    result = solve(Problem(values, targets, SquaredError()), Options(depth=10))
    assert (result.status, result.objective, result.tree.n_leaves) == ("optimal", 0, 4)


@settings(max_examples=10)
@given(seed=SEEDS)
def test_cart_regresses_as_scikit_learn_does(seed):
    random = np.random.default_rng(seed)
    values, weights = random.random((300, 4)).astype(np.float32), random.lognormal(size=300)
    targets = values[:, 0] + random.normal(0, 0.3, 300)
    theirs = (
        DecisionTreeRegressor(max_depth=3, min_samples_leaf=5).fit(values, targets, weights).predict(values)
    )
    ours = solve(Problem(values, targets, SquaredError(), weights), Options(algo="cart", min_support=5))
    assert ours.tree.predict(values) == pytest.approx(theirs)


@pytest.mark.parametrize("loss", LOSSES[:-1])
def test_a_deep_search_that_is_cut_short_improves_on_cart(loss):
    random = np.random.default_rng(1)
    values = random.normal(size=(600, 5))
    labels = np.digitize(values[:, 0] * values[:, 1] + random.normal(0, 0.3, 600), [-0.3, 0.3])
    problem = with_loss(random, Problem.from_arrays(values, labels), loss)
    if loss == "cost":
        problem = replace(problem, loss=CostMatrix((0, 1, 2), ((0, 1, 4), (2, 0, 1), (3, 2, 0))))
    elif loss == "policy":
        problem = replace(
            problem, targets=np.eye(3)[labels] + random.normal(size=(600, 3)), loss=Regret((0, 1, 2))
        )
    result = solve(problem, Options(depth=5, work_limit=150_000_000))
    assert result.status == "budget"
    assert result.lower_bound < result.objective < solve(problem, Options(algo="cart", depth=5)).objective


@given(seed=SEEDS)
def test_equal_rows_are_found(seed):
    random = np.random.default_rng(seed)
    values = random.choice(
        [-0.0, 0.0, 1.0, 2.5][: 3 + seed % 2], (random.integers(1, 60), random.integers(1, 5))
    )
    values = values.astype([np.uint8, np.float32, np.int64, np.float64][seed // 2 % 4])
    sets, examples = equal_rows(values)
    assert (values[examples][sets] == values).all()
    assert len(examples) == len({tuple(row) for row in values.tolist()})


# The published tree of these is not the best: ours are recounted like all others, and lose a little less.
BEATEN = {
    ("regression/enb-heat-bits.txt", "5"): 850.998076,
    ("regression/wine-white.txt", "3"): 2725.684456,
    ("regression/qsar.txt", "4"): 4.197516627,
}


def test_known_optima(shared):
    with (shared / "reference" / "losses.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["loss"] in ("squared", "row costs")]
    for row in rows:
        if float(row["seconds"]) > 3 and not os.environ.get("ODT_SLOW_TESTS"):
            continue
        table = np.loadtxt(shared / row["file"])
        expected = BEATEN.get((row["file"], row["depth"]), float(row["optimum"]))
        if row["loss"] == "row costs":
            problem = Problem(table[:, 9:], -table[:, 1:9], Regret(tuple(range(8))))
            expected -= table[:, 1:9].min(axis=1).sum()
        elif row["file"].startswith("cp4im") and row["depth"] == "4":
            problem, expected = (
                Problem(table[:, 1:], table[:, 0].astype(np.int32), Brier((0, 1))),
                2 * expected,
            )
        else:
            problem = Problem(table[:, 1:], table[:, 0], SquaredError())
        result = solve(problem, Options(depth=int(row["depth"]), timeout=600))
        assert (result.status, result.objective) == ("optimal", pytest.approx(expected, rel=1e-8)), row
