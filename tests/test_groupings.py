"""Tests of many categories against many: exact where that is claimed, and never worse than single values."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import record, written

from odt_cli import OptimalTreeClassifier
from odt_cli.datasets.problem import Problem
from odt_cli.fitting import groupings, orders, regrouping
from odt_cli.fitting.chance import Guard
from odt_cli.losses.classes import Brier, CostMatrix, Errors, LogLoss
from odt_cli.losses.parts import best_division_is_a_cut
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.tables.columns import Column, Feature


def category(codes):
    return Column(Feature("c", "category", categories=tuple(map(str, range(codes.max() + 1)))), codes)


def subsets_of(size):
    return [some for count in range(1, size) for some in itertools.combinations(range(size), count)]


def loss_of(problem, goes_left):
    sides = goes_left.astype(np.intp)
    values = problem.loss.leaf_values(problem.targets, problem.weights, sides, 2)
    return problem.loss.total(values[sides], problem.targets, problem.weights)


@pytest.mark.parametrize("size", range(1, 9))
def test_chains_hold_every_division_once(size):
    lefts = [ranks <= limit for ranks in groupings.every_subset(size) for limit in range(ranks.max())]
    divisions = {tuple(left ^ left[0]) for left in lefts}
    assert len(lefts) == len(divisions) == 2 ** (size - 1) - 1


@pytest.mark.parametrize("seed", range(36))
def test_the_best_cut_is_the_best_grouping(seed):
    rng = np.random.default_rng(seed)
    three = (0, 1, 2)
    loss, targets = [
        (Errors(three), rng.integers(0, 3, 50)),
        (CostMatrix(three, tuple(map(tuple, rng.random((3, 3))))), rng.integers(0, 3, 50)),
        (Brier((0, 1)), rng.integers(0, 2, 50)),
        (LogLoss((0, 1)), rng.integers(0, 2, 50)),
        (SquaredError(), 1e9 + rng.normal(size=50)),
        (Regret(three), rng.normal(size=(50, 3)) + 1e6 * rng.normal(size=(50, 1))),
    ][seed % 6]
    codes = rng.integers(0, 7, 50)
    problem = Problem(codes[:, None], targets, loss, rng.random(50) + 0.1 if seed % 4 else None)
    tally = orders.Outcomes.of(problem, np.arange(50)).by(category(codes))
    found = min(
        loss_of(problem, ranks[codes] <= limit)
        for ranks in orders.orders(tally)
        for limit in range(ranks.max())
    )
    assert best_division_is_a_cut(loss)
    assert found == pytest.approx(min(loss_of(problem, np.isin(codes, some)) for some in subsets_of(7)))
    assert not best_division_is_a_cut(Brier(three))


@pytest.mark.parametrize("seed", range(12))
def test_claims_name_the_columns_that_they_do_not_cover(seed, monkeypatch, odt, tmp_path):
    rng = np.random.default_rng(seed)
    codes, bits, labels = rng.integers(0, 8, 60), rng.integers(0, 2, (60, 2)), rng.integers(0, 3, 60)
    frame = pd.DataFrame({"c": [f"k{code}" for code in codes], "a": bits[:, 0], "b": bits[:, 1], "y": labels})
    options = Options(depth=1 + seed % 2, min_support=12 if seed % 3 else 1)

    def optimum(subsets):
        tests = np.column_stack([bits, *(np.isin(codes, some) for some in subsets)]).astype(np.uint8)
        return solve(Problem.from_arrays(tests, labels), options).error

    words = ("fit", written(tmp_path, frame), "--depth", options.depth, "--min-support", options.min_support)
    listed = record(odt(*words, "--json"))
    assert (listed["status"], listed["error"]) == ("optimal", optimum(subsets_of(8)))
    assert not listed.get("uncovered")

    monkeypatch.setattr(regrouping, "LISTED", 6)
    ordered = record(odt(*words, "--json"))
    assert listed["error"] <= ordered["error"] <= optimum([(code,) for code in range(8)])
    if replace(options, min_support=1, depth=1) == options:
        assert (ordered["error"], ordered.get("uncovered")) == (listed["error"], None)
    else:
        assert ordered["uncovered"] == ["c"]
        assert "only some groupings of the categories of c" in odt(*words).stdout


def test_nothing_is_proved_where_single_values_go_untested(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"c": pd.Categorical(rng.integers(0, 24, 200))})
    monkeypatch.setattr(groupings, "MOST_SINGLES", 10)
    with pytest.warns(UserWarning, match="too many categories in c .* nothing is proved"):
        clf = OptimalTreeClassifier(2).fit(frame, rng.integers(0, 2, 200))
    assert (clf.lower_bound_, clf.status_) == (0, "heuristic")
    with pytest.warns(UserWarning, match="too many categories in c to try each alone$"):
        OptimalTreeClassifier(2, algorithm="cart").fit(frame, rng.integers(0, 2, 200))


def test_rounds_find_groupings_that_only_matter_below_the_root():
    rng = np.random.default_rng(0)
    town, product = rng.integers(0, 40, (2, 2000))
    labels = rng.integers(0, 2, 40)[town] ^ rng.integers(0, 2, 40)[product]
    frame = pd.DataFrame({"town": town, "product": product}).astype("category")
    clf = OptimalTreeClassifier(2).fit(frame, labels)
    assert (clf.train_error_, clf.status_) == (0, "optimal")


def test_towns_have_no_error_at_depth_one(odt, shared):
    found = record(odt("fit", shared / "cases" / "towns.csv", "--depth", 1, "--json"))
    assert (found["error"], found["status"]) == (0, "optimal")


@pytest.mark.parametrize("share", [0.5, 0.05])
def test_chance_explains_noise_but_not_signal(share):
    rng = np.random.default_rng(0)

    def admitted(codes, labels):
        problem = Problem.from_arrays(codes[:, None], labels)
        return Guard(orders.Outcomes.of(problem, np.arange(len(codes)))).groupings(category(codes))

    assert not any(admitted(rng.integers(0, 200, 2000), rng.random(2000) < share) for _ in range(50))
    codes = rng.integers(0, 200, 4000)
    assert admitted(codes, rng.random(4000) < share + 0.4 * (codes % 2))


def test_deeper_trees_do_not_group_rare_values_by_their_labels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"c": pd.Categorical(np.arange(120) // 2)})
    labels = rng.integers(0, 2, 60).repeat(2)
    assert OptimalTreeClassifier(1).fit(frame, labels).train_error_ == 0
    assert OptimalTreeClassifier(2).fit(frame, labels).train_error_ > 30
