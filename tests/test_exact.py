"""Every exact solver against an exhaustive search, on seeded random problems."""

from dataclasses import fields, replace

import numpy as np
import pytest
from exhaustive import optimum
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import random_problem

from odt_cli.datasets.problem import Problem
from odt_cli.solvers import auto
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.solvers.tricks import Tricks

SEEDS = st.integers(0, 10**6)


def check(problem, options):
    result = solve(problem, options)
    expected = optimum(
        problem,
        options.depth,
        options.min_support,
        options.leaf_cost,
        options.max_leaves,
        options.min_leaf_share,
    )
    assert result.status == "optimal"
    assert result.objective == pytest.approx(expected, rel=1e-9, abs=0)
    assert result.lower_bound == result.objective
    assert result.tree.depth <= options.depth
    assert result.tree.n_leaves <= (options.max_leaves or 1 << options.depth)
    rows_in_leaves = np.unique(result.tree.apply(problem.values), return_counts=True)[1]
    assert len(rows_in_leaves) == result.tree.n_leaves
    assert result.tree.n_leaves == 1 or rows_in_leaves.min() >= options.min_support
    return result


def random_options(random, deepest, **given):
    return Options(
        depth=int(random.integers(0, deepest + 1)) if random.random() < 0.3 else deepest,
        min_support=int(random.choice([1, 1, 1, 2, 3, 7])),
        leaf_cost=float(random.choice([0, 0, 0, 0.5, 1, 2.3])),
        max_leaves=int(random.integers(1, 10)) if random.random() < 0.3 else None,
        memory=int(random.choice([1, 2000, 1 << 24])),
        seed=int(random.integers(100)),
        **given,
    )


def auto_case(seed, kind, **given):
    random = np.random.default_rng(seed)
    problem = random_problem(random, kind, weights=random.choice(["none", "none", "class", "whole", "real"]))
    return problem, random_options(random, {"binary": 5, "wide": 3, "numeric": 3, "tied": 4}[kind], **given)


@pytest.fixture
def short_turns(monkeypatch):
    """Small problems would be proved before any interruption, annealing or floor."""
    monkeypatch.setattr(auto.turns, "_FIRST_TURN", 300)


@pytest.mark.parametrize("kind", ["binary", "wide", "numeric", "tied"])
@settings(max_examples=60)
@given(seed=SEEDS)
def test_auto(kind, seed):
    check(*auto_case(seed, kind))


@pytest.mark.parametrize("kind", ["binary", "numeric"])
@settings(max_examples=100)
@given(seed=SEEDS)
def test_auto_with_a_limit_on_leaves(kind, seed):
    problem, options = auto_case(seed, kind)
    check(problem, replace(options, depth=3 + (kind == "binary"), max_leaves=3 + seed % 5))


def test_threads_look_for_a_shallower_tree_even_if_the_greedy_one_needs_no_proof(monkeypatch):
    monkeypatch.setattr(auto, "TRICKS", Tricks(bits=False))
    values = np.random.default_rng(0).random((40, 2))
    problem = Problem.from_arrays(values, (values > 0.5).all(axis=1))
    assert check(problem, Options(depth=2, threads=2)).error == 0


def curved(random, n_rows, n_features):
    values = random.normal(size=(n_rows, n_features))
    labels = np.digitize(values[:, 0] * values[:, 1] + random.normal(0, 0.5, n_rows), [-0.3, 0.6])
    return Problem.from_arrays(
        values, labels, random.lognormal(size=n_rows) if random.random() < 0.5 else None
    )


@settings(max_examples=50)
@given(seed=SEEDS)
def test_sorted_lists_with_a_small_minimum_support(short_turns, monkeypatch, seed):
    monkeypatch.setattr(auto, "TRICKS", Tricks(bits=False))
    random = np.random.default_rng(seed)
    options = random_options(random, 3, threads=1 + seed % 2)
    check(curved(random, 32, 2), replace(options, depth=3, min_support=2 + seed % 3))


@settings(max_examples=25)
@given(seed=SEEDS)
def test_bounds_from_neighbours_change_no_optimum_past_exhaustive_sizes(monkeypatch, seed):
    random = np.random.default_rng(seed)
    depth = 3 + (seed % 3 == 0)
    problem = curved(random, int(random.integers(60, 200)), 3) if depth == 3 else curved(random, 70, 2)
    options = replace(
        random_options(random, 3), depth=depth, min_support=int(random.integers(2, 9)), memory=None
    )
    objectives = []
    for tricks in (Tricks(bits=False), Tricks(bits=False, similarity=False, relaxation=False)):
        monkeypatch.setattr(auto, "TRICKS", tricks)
        result = solve(problem, options)
        assert result.status == "optimal"
        objectives.append(result.objective)
    assert objectives[0] == pytest.approx(objectives[1], rel=1e-9)


def test_a_bound_does_not_pass_to_a_side_with_more_leaves():
    values = [
        [0.6, 0.5, 0.4, -1.1, -0.2, 0, -1.2, 0.4, 1.2, -0.3],
        [0.9, -0.2, 0.2, 1.3, 0.2, 0.8, 0.1, -1.9, 0, 2.3],
    ]
    values.append([-1.6, -1.2, -0.1, -0.2, -1.6, -0.4, 0.7, -1.5, -0.2, 0.2])
    labels = np.array([0, 0, 0, 1, 0, 1, 0, 1, 0, 1])
    problem = Problem.from_arrays(np.array(values).T, labels, 1 + 2.1 * labels)
    assert check(problem, Options(depth=3, min_support=2, max_leaves=5)).error == 0


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("bits", [True, False])
@settings(max_examples=40)
@given(seed=SEEDS)
def test_auto_in_short_turns(short_turns, monkeypatch, threads, bits, seed):
    monkeypatch.setattr(auto, "TRICKS", Tricks(bits=bits))
    check(*auto_case(seed, ["binary", "numeric", "tied"][seed % 3], threads=threads))


@pytest.mark.parametrize("trick", [field.name for field in fields(Tricks)])
@settings(max_examples=20)
@given(seed=SEEDS)
def test_auto_without_each_trick(short_turns, monkeypatch, trick, seed):
    monkeypatch.setattr(auto, "TRICKS", replace(Tricks(), **{trick: False}))
    check(*auto_case(seed, ["binary", "numeric", "tied", "wide"][seed % 4]))


@pytest.mark.parametrize(
    "variant",
    [
        {"algo": "dl85"},
        {"algo": "dl85", "heuristic": "none"},
        {"algo": "lds", "schedule": "inc"},
        {"algo": "lds", "schedule": "exp"},
        {"algo": "lds", "schedule": "luby"},
    ],
    ids=lambda variant: "-".join(variant.values()),
)
@settings(max_examples=40)
@given(seed=SEEDS)
def test_the_papers_searches(variant, seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random, ["binary", "tied"][seed % 2], weights=random.choice(["none", "class"]))
    options = random_options(random, 3 + (seed % 2 == 0))
    check(problem, replace(options, leaf_cost=0.0, max_leaves=None, **variant))
