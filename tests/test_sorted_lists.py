"""Counting errors on sorted lists, at sizes that fill several blocks and every lane, against plain counting."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odt_cli.datasets.generated import generate
from odt_cli.datasets.problem import Problem
from odt_cli.kernels.impurity import GINI
from odt_cli.kernels.lists.runs import BLOCK
from odt_cli.solvers import auto
from odt_cli.solvers.costs import LeafTerms, whole_costs
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.solvers.spaces.list_space import ListSpace
from odt_cli.solvers.spaces.sorting import sorted_with_rows
from odt_cli.solvers.tricks import Tricks

SEEDS = st.integers(0, 10**6)


@pytest.fixture(autouse=True)
def on_lists(monkeypatch):
    monkeypatch.setattr(auto, "TRICKS", Tricks(bits=False))


def tied_problem(random, n_rows, most_values=300):
    """Columns with few to many ties, and labels from nearly pure regions to pure noise."""
    sizes = np.minimum(random.choice([3, 12, 60, 300], random.integers(1, 5)), most_values)
    values = (random.random((n_rows, len(sizes))) ** random.choice([1, 3]) * sizes).astype(int)
    n_classes = random.choice([2, 2, 3, 6])
    signal = (values / sizes @ random.normal(0, 2, len(sizes))).astype(int) % n_classes
    is_noise = random.random(n_rows) < random.choice([0.01, 0.1, 0.9])
    labels = np.where(is_noise, random.integers(n_classes, size=n_rows), signal)
    weights = [None, None, 1.5 + labels, random.integers(1, 9, n_rows) / 4][random.integers(4)]
    return Problem.from_arrays(values.astype(float), labels, weights)


def counted_optimum(problem, support, leaf_cost):
    """Of depth 2, from the table of every pair of thresholds."""
    ranks = [np.unique(column, return_inverse=True)[1] for column in problem.values.T]
    sums = np.zeros((problem.n_rows, problem.n_classes + 1))  # the classes' weights, then a count
    sums[np.arange(problem.n_rows), problem.targets] = 1 if problem.weights is None else problem.weights
    sums[:, -1] = 1

    def leaf(sums):
        weights = sums[..., :-1]
        return np.where(sums[..., -1] >= support, weights.sum(-1) - weights.max(-1) + leaf_cost, np.inf)

    best = leaf(sums.sum(axis=0))
    for root in ranks:
        sides = np.full((2, root.max() + 1), np.inf)
        for second in ranks:
            table = np.zeros((root.max() + 1, second.max() + 1, sums.shape[1]))
            np.add.at(table, (root, second), sums)
            table = table.cumsum(axis=0).cumsum(axis=1)
            for side, below in enumerate((table, table[-1] - table)):
                stumps = (leaf(below) + leaf(below[:, -1:] - below)).min(axis=1)
                sides[side] = np.min([sides[side], stumps, leaf(below[:, -1])], axis=0)
        best = min(best, sides.sum(axis=0).min())
    return best


def check_depth_two(random, problem):
    support, leaf_cost = random.choice([1, 1, 1, 4, 30]), random.choice([0, 0, 0.5])
    result = solve(problem, Options(depth=2, min_support=int(support), leaf_cost=float(leaf_cost)))
    assert result.status == "optimal"
    assert result.objective == pytest.approx(counted_optimum(problem, support, leaf_cost))


@settings(max_examples=80)
@given(seed=SEEDS)
def test_depth_two(seed):
    random = np.random.default_rng(seed)
    check_depth_two(random, tied_problem(random, random.integers(BLOCK - 2, 12 * BLOCK)))


@settings(max_examples=10)
@given(seed=SEEDS)
def test_depth_two_around_the_most_rows_of_narrow_lanes(seed):
    random = np.random.default_rng(seed)
    check_depth_two(random, tied_problem(random, random.choice([32_767, 32_768, 70_000]), most_values=60))


def stump_and_noise(random, n_rows, n_values):
    values = random.integers(n_values, size=(n_rows, 4)).astype(float)
    n_classes = random.choice([2, 3])
    labels = (values[:, 0] > 0.4 * n_values) + (random.random(n_rows) < 0.15) * random.integers(1, 3, n_rows)
    weights = 1.5 + labels % 2 if random.random() < 0.3 else None
    return Problem.from_arrays(values, labels % n_classes, weights)


@settings(max_examples=4)
@given(seed=SEEDS)
def test_depth_two_where_only_noise_is_left_to_fit(seed):
    problem = stump_and_noise(np.random.default_rng(seed), 8000, 250)
    result = solve(problem, Options(depth=2))
    assert (result.status, result.objective) == ("optimal", pytest.approx(counted_optimum(problem, 1, 0)))


@pytest.mark.parametrize("seed", range(3))
def test_outliers_save_work_on_noise_and_change_no_optimum(monkeypatch, seed):
    problem = stump_and_noise(np.random.default_rng(seed), 20_000, 10**6)
    with_outliers = solve(problem, Options(depth=2))
    monkeypatch.setattr(auto, "TRICKS", Tricks(outliers=False))
    without = solve(problem, Options(depth=2))
    assert with_outliers.objective == without.objective
    assert with_outliers.work < without.work


@settings(max_examples=12)
@given(seed=SEEDS)
def test_depth_three_is_the_best_test_over_trees_of_depth_two(seed):
    random = np.random.default_rng(seed)
    problem = tied_problem(random, random.integers(100, 500), most_values=24)
    support, leaf_cost = random.choice([1, 1, 4]), random.choice([0, 0, 0.5])
    tests = [column <= value for column in problem.values.T for value in np.unique(column)[:-1]]
    expected = counted_optimum(problem, support, leaf_cost)
    for left in tests:
        sides = [problem.take(np.flatnonzero(side)) for side in (left, ~left)]
        expected = min(expected, sum(counted_optimum(side, support, leaf_cost) for side in sides))
    options = Options(depth=3, min_support=int(support), leaf_cost=float(leaf_cost), threads=1 + seed % 3)
    result = solve(problem, options)
    assert (result.status, result.objective) == ("optimal", pytest.approx(expected))


@settings(max_examples=40)
@given(seed=SEEDS)
def test_a_boundary_is_the_end_of_a_group_unless_it_and_the_next_are_of_one_class(seed):
    problem = replace(tied_problem(np.random.default_rng(seed), 20 * BLOCK), weights=None)
    space = ListSpace(whole_costs(problem, LeafTerms()), 1, np.zeros(1, np.int64), Tricks())
    space.grow(GINI)
    node = space.nodes[0]
    for feature, (first, end) in enumerate(zip(node.start, node.start[1:], strict=False)):
        tests, labels = node.tests[first:end], node.workspace.kinds[node.rows[first:end]]
        ends = np.unique(tests)
        classes = [set(labels[tests == test]) for test in ends] + [{"after", "the list"}]
        expected = [test - first for at, test in enumerate(ends) if len(classes[at] | classes[at + 1]) > 1]
        words = node.workspace.depth_two.blocks["boundaries"][first // BLOCK + feature :]
        assert [at for at in range(end - first) if words[at // BLOCK] >> at % BLOCK & 1] == expected


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.uint8])
@settings(max_examples=10)
@given(seed=SEEDS)
def test_sorting_is_stable_and_tells_the_nearest_values_apart(dtype, seed):
    random = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        choices = np.iinfo(dtype).max - random.integers(0, 200, 50).astype(dtype)
    else:
        spread = np.append(random.normal(size=20), [0.0, -0.0, np.inf, -np.inf]).astype(dtype)
        choices = np.concatenate([spread, np.nextafter(spread, dtype(1))])
    column = random.choice(choices, 3000)
    values, rows = sorted_with_rows(column)
    assert rows.tolist() == np.argsort(column, kind="stable").tolist()
    assert values.tolist() == np.sort(column).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_of_an_unfinished_proof_rises_and_stays_below_the_optimum(monkeypatch, seed):
    monkeypatch.setattr(auto, "TRICKS", Tricks(annealing=False))
    problem = generate(f"slope-{6000 + seed}")
    options = Options(depth=3, min_support=1 + 4 * (seed % 2), leaf_cost=seed // 2)
    proof = solve(problem, options)
    bounds = [
        solve(problem, replace(options, work_limit=proof.work * part // 10)).lower_bound for part in (1, 4, 8)
    ]
    assert bounds == sorted(bounds)
    assert bounds[0] < bounds[-1] <= proof.objective
