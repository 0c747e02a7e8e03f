"""The search under a cost or a limit on leaves, at depths that do not bind, against an exhaustive search."""

from dataclasses import replace

import numpy as np
import pytest
from exhaustive import optimum
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import noise, with_loss

from odt_cli.datasets.problem import Problem
from odt_cli.solvers import auto
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.solvers.tricks import Tricks

SEEDS = st.integers(0, 10**6)
KINDS = ["binary", "numeric", "column"]
NEW_TRICKS = ["budget", "deepening", "side_bounds", "light_sides", "segments"]


def small_problem(random, kind, n_rows=None):
    """Few enough sets of rows for an exhaustive search at any depth; many rows are equal but for their label."""
    if kind == "binary":
        values = (random.random((n_rows or random.integers(20, 140), 5)) < random.uniform(0.2, 0.8, 5)) * 1.0
    elif kind == "numeric":
        values = random.integers(0, 6, (n_rows or random.integers(15, 50), 2)) * 1.0
    else:
        values = random.integers(0, 24, (n_rows or random.integers(15, 70), 1)) * 1.0
    n_classes = int(random.choice([2, 2, 3]))
    cell = np.unique(values, axis=0, return_inverse=True)[1]
    labels = random.integers(n_classes, size=len(values))
    labels = np.where(random.random(len(values)) < random.choice([0, 0.3]), labels, labels[cell])
    weights = [
        None,
        None,
        random.choice([0.5, 1, np.pi], n_classes)[labels],
        random.lognormal(size=len(labels)),
    ]
    return Problem.from_arrays(values, labels, weights[random.integers(4)])


def small_case(seed, kind, loss="errors"):
    random = np.random.default_rng(seed)
    problem = with_loss(random, small_problem(random, kind), loss)
    is_limited = random.random() < 0.3
    share_of_bare_leaf = random.choice([0 if is_limited else 0.01, 0.02, 0.04, 0.08, 0.2])
    return problem, Options(
        depth=int(random.choice([4, 5, 20, 20])),
        leaf_cost=round(share_of_bare_leaf * optimum(problem, 0), 2),
        max_leaves=int(random.integers(4, 8)) if is_limited else None,
        min_support=int(random.choice([1, 1, 2, 3])),
        min_leaf_share=float(random.choice([0, 0, 0, 0.06])) if loss != "errors" else 0.0,
        memory=int(random.choice([20_000, 1 << 22])),
        threads=int(random.choice([1, 1, 2])),
        seed=seed,
    )


def check(problem, options):
    """`solve` itself checks that the tree is within every limit."""
    result = solve(problem, options)
    limits = (options.min_support, options.leaf_cost, options.max_leaves, options.min_leaf_share)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(optimum(problem, options.depth, *limits), rel=1e-7)


@pytest.fixture
def tricks(monkeypatch):
    """Sets the tricks. Turns are short, so that proofs are interrupted, and annealing never supplies the optimum."""
    monkeypatch.setattr(auto.turns, "_FIRST_TURN", 2000)
    return lambda **switches: monkeypatch.setattr(auto, "TRICKS", Tricks(**{"annealing": False, **switches}))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bits", [True, False])
@settings(max_examples=25)
@given(seed=SEEDS)
def test_errors(tricks, kind, bits, seed):
    tricks(bits=bits, annealing=seed % 4 == 0)
    check(*small_case(seed, kind))


@pytest.mark.parametrize("loss", ["cost", "brier", "log", "squared", "policy"])
@pytest.mark.parametrize("bits", [True, False])
@settings(max_examples=12)
@given(seed=SEEDS)
def test_every_loss(tricks, loss, bits, seed):
    tricks(bits=bits, annealing=seed % 4 == 0)
    check(*small_case(seed, KINDS[seed % 3], loss))


@pytest.mark.parametrize("trick", [*NEW_TRICKS, "similarity", "floor", "relaxation"])
@settings(max_examples=12)
@given(seed=SEEDS)
def test_without_each_trick(tricks, trick, seed):
    tricks(bits=seed % 2 == 0, **{trick: False})
    check(*small_case(seed, KINDS[seed % 3]))


@settings(max_examples=20)
@given(seed=SEEDS)
def test_the_budget_changes_no_optimum_past_exhaustive_sizes(tricks, seed):
    random = np.random.default_rng(seed)
    is_binary = seed % 2 == 0
    values = random.random((150, 12) if is_binary else (60, 2))
    labels = (values[:, 0] > 0.5) ^ (values[:, 1] > 0.3) ^ (random.random(len(values)) < 0.15)
    problem = Problem.from_arrays((values < 0.5).astype(np.uint8) if is_binary else values, labels)
    options = Options(
        depth=6 if is_binary else 4, leaf_cost=random.choice([1, 1.5, 2.5]), min_support=1 + seed % 3
    )
    objectives = []
    for is_on in (True, False):
        tricks(**dict.fromkeys(NEW_TRICKS, is_on))
        result = solve(problem, options)
        assert result.status == "optimal"
        objectives.append(result.objective)
    assert objectives[0] == objectives[1]


@settings(max_examples=20)
@given(seed=SEEDS)
def test_a_bound_holds_wherever_the_work_ends(tricks, seed):
    tricks(bits=seed % 2 == 0)
    problem, options = small_case(seed, KINDS[seed % 3])
    best = optimum(problem, options.depth, options.min_support, options.leaf_cost, options.max_leaves)
    for work in (3000, 20_000, 100_000):
        assert solve(problem, replace(options, work_limit=work)).lower_bound <= best * (1 + 1e-9)


def test_the_bound_rises_with_the_work():
    problem, options = noise(400, 30), Options(depth=20, leaf_cost=4)
    bounds = [solve(problem, replace(options, work_limit=work)).lower_bound for work in (10**5, 10**8)]
    assert 4 * options.leaf_cost <= bounds[0] < bounds[1]


@pytest.mark.parametrize("binary", [True, False])
def test_a_work_limit_gives_one_tree_whatever_the_time_limit(binary):
    problem, options = noise(300, 12, binary=binary), Options(depth=8, leaf_cost=1, work_limit=20_000_000)
    first, second = (solve(problem, replace(options, timeout=timeout)) for timeout in (100, np.inf))
    assert first.status == second.status == "budget"
    assert first.tree.to_dict(problem.classes) == second.tree.to_dict(problem.classes)
    assert first.work == second.work >= options.work_limit


@pytest.mark.parametrize("limits", [{"leaf_cost": 10}, {"max_leaves": 7}])
def test_one_long_column_is_proved_with_little_work(limits):
    random = np.random.default_rng(0)
    values = random.random((3000, 1))
    labels = (np.sin(20 * values[:, 0]) > 0) ^ (random.random(3000) < 0.15)
    result = solve(Problem.from_arrays(values, labels), Options(depth=20, work_limit=10**8, **limits))
    assert (result.status, result.tree.n_leaves) == ("optimal", 7)
