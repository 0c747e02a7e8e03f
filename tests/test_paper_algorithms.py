"""CART, C4.5, DL8.5 and LDS against plain Python and against the published figures."""

import csv
import itertools

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import noise, random_problem
from sklearn.tree import DecisionTreeClassifier

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.named import load
from odt_cli.solvers.lds import limits, luby
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.support.errors import InputError
from odt_cli.support.resources import DATA

SEEDS = st.integers(0, 10**6)


def published(name):
    with (DATA / name).open() as file:
        return list(csv.DictReader(file))


@settings(max_examples=80)
@given(seed=SEEDS)
def test_searches_make_the_same_calls_as_plain_python(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random, "wide" if seed % 4 == 0 else "binary")
    depth, support = int(random.integers(1, 3 if seed % 4 == 0 else 5)), int(random.choice([1, 1, 4]))
    budget, sorts = int(random.choice([0, 7, 60, 400, 10**9])), seed % 3 > 0
    common = {"depth": depth, "min_support": support, "recursion_budget": budget}
    common["heuristic"] = "gain" if sorts else "none"
    for options, schedule in (
        (Options(algo="dl85", **common), [10**6]),
        (Options(algo="lds", max_discrepancy=3, **common), range(4)),
        (Options(algo="lds", schedule="exp", max_discrepancy=5, **common), [0, 1, 2, 4, 5]),
    ):
        result, expected = (
            solve(problem, options),
            naive.Search(problem, depth, support, sorts, budget).restarts(schedule),
        )
        assert (result.error, result.calls) == (expected.error, expected.calls)


@pytest.mark.parametrize(("algo", "criterion"), [("c45", "entropy"), ("cart", "gini")])
@settings(max_examples=40)
@given(seed=SEEDS)
def test_greedy_trees_equal_plain_python(algo, criterion, seed):
    problem, support = random_problem(np.random.default_rng(seed), "wide"), 1 + seed % 3
    depth = (
        4 if algo == "c45" else 1
    )  # Gini ties are settled by rounding, so only the first choice is comparable
    expected = naive.greedy_error(problem.values, problem.targets, depth, support, criterion)
    assert solve(problem, Options(algo=algo, depth=depth, min_support=support)).error == expected


def test_hundreds_of_candidates_are_ordered_like_a_few():
    problem = noise(40, 700)
    result = solve(problem, Options(algo="lds", depth=2, max_discrepancy=6))
    expected = naive.Search(problem, 2, 1).restarts(range(7))
    assert (result.error, result.calls) == (expected.error, expected.calls)


@pytest.mark.parametrize(("algo", "criterion"), [("c45", "entropy"), ("cart", "gini")])
@pytest.mark.parametrize("weighted", [False, True])
def test_greedy_trees_on_numbers_equal_scikit_learns(algo, criterion, weighted):
    random = np.random.default_rng(1)
    values = random.normal(size=(3000, 4)).astype(np.float32)
    labels = (values[:, 0] + values[:, 1] ** 2 + random.normal(size=3000) > 1) + (values[:, 2] > 1)
    weights = random.lognormal(size=3000) if weighted else None
    theirs = DecisionTreeClassifier(criterion=criterion, max_depth=3, min_samples_leaf=5).fit(
        values, labels, weights
    )
    ours = solve(Problem.from_arrays(values, labels, weights), Options(algo=algo, depth=3, min_support=5))
    assert ours.error == (theirs.predict(values) != labels).sum()


def test_table_2s_c45_column(shared):
    rows = [row for row in published("paper_table2.csv") if row["time_limit"] == "30"]
    found = [
        solve(load(str(shared / "cp4im" / f"{row['dataset']}.txt")), Options("c45", 9)).error for row in rows
    ]
    assert len(rows) == 23
    assert found == [int(row["c45"]) for row in rows]


def test_table_3(shared):
    rows, different = published("paper_table3.csv"), []
    for name, group in itertools.groupby(rows, lambda row: row["dataset"]):
        problem = load(str(shared / "cp4im" / f"{name}.txt"))
        for row in group:
            lds = solve(problem, Options("lds", 3, max_discrepancy=int(row["discrepancy"])))
            assert (lds.calls, lds.error) == (int(row["recursion_budget"]), int(row["lds"]))
            dl85 = solve(problem, Options("dl85", 3, recursion_budget=lds.calls))
            assert dl85.status == "budget"
            if dl85.error != int(row["dl85"]):
                different.append((name, row["discrepancy"], dl85.error))
    assert len(rows) == 40
    assert different == [("mushroom", "4", 24)]  # we leave the loop at error 0, as the pseudocode does


def test_schedules_end_at_the_last_limit():
    assert list(limits("inc", 3)) == [0, 1, 2, 3]
    assert list(limits("exp", 11)) == [0, 1, 2, 4, 8, 11]
    assert list(limits("luby", 14)) == [0, 1, 2, 4, 5, 6, 8, 12, 13, 14]
    assert list(limits(None, 9)) == [9]
    assert [luby(position) for position in range(1, 16)] == [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]


def test_a_search_on_some_thresholds_is_not_optimal():
    result = solve(noise(300, 2, binary=False), Options("dl85", 2))
    assert (result.status, result.lower_bound) == ("heuristic", 0)
    assert "thresholds" in result.details


def test_weights_within_a_class_are_refused():
    problem = random_problem(np.random.default_rng(3), "tied", weights="real")
    with pytest.raises(InputError, match="weights that differ within a class"):
        solve(problem, Options("lds"))
