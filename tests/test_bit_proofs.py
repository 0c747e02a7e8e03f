"""The quick paths of packed bits, against counts by matrix products."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.machine.vectors import LANES
from odt_cli.solvers import auto
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.solvers.tricks import Tricks

SEEDS = st.integers(0, 10**6)


def thresholded(random, n_rows, n_features, n_classes=2):
    """Thresholds of a few correlated numbers, so that many sets of rows are alike."""
    numbers = random.normal(size=(n_rows, 5)) + random.normal(size=(n_rows, 1))
    values = numbers[:, random.integers(5, size=n_features)] > random.normal(0, 1.2, n_features)
    signal = numbers[:, 0] * numbers[:, 1] + numbers[:, 2] + random.normal(0, random.choice([0.3, 2]), n_rows)
    labels = np.digitize(signal, np.quantile(signal, np.sort(random.uniform(0.1, 0.9, n_classes - 1))))
    return Problem.from_arrays((values ^ (random.random(n_features) < 0.3)).astype(np.uint8), labels)


def optimum(values, labels, depth, leaf_cost=0, weights=None):
    """The least weight of errors, plus the cost of each test, at a depth of 2 or more."""
    weights = np.ones(len(labels)) if weights is None else weights
    by_class = (np.arange(labels.max(initial=0) + 1)[:, None] == labels) * weights
    leaf = weights.sum() - by_class.sum(axis=1).max()
    sides = np.hstack([values, 1 - values]).astype(float)
    if depth > 2:
        below = np.array(
            [optimum(values[on], labels[on], depth - 1, leaf_cost, weights[on]) for on in sides.T > 0]
        )
    else:
        cells = np.array([(sides.T * of_class) @ sides for of_class in by_class])
        leaves = cells.sum(axis=0) - cells.max(axis=0)
        below = np.minimum(leaves.diagonal(), sum(np.hsplit(leaves, 2)).min(axis=1) + leaf_cost)
    return min(leaf, sum(np.split(below, 2)).min() + leaf_cost)


@pytest.fixture
def proved(monkeypatch):
    """The objective of a proof, and the space that it was made in."""
    provers, prove = [], auto.prove_and_improve
    monkeypatch.setattr(auto, "prove_and_improve", lambda *args: provers.append(args[0]) or prove(*args))

    def run(problem, **options):
        result = solve(problem, Options(**options))
        assert result.status == "optimal"
        return result.objective, provers[-1].space

    return run


def values_of(space):
    return (space.costs.values[:, space.tests.feature] > space.tests.threshold).astype(np.int64)


@pytest.mark.parametrize("weights", [(1, 1), (5, 1.5)])
@pytest.mark.parametrize("n_features", [3, 16, 17, 35, 50, 100])
@pytest.mark.parametrize("n_rows", [40, 230, 6000])
def test_the_table_of_balances(proved, n_rows, n_features, weights):
    """Nearly all rows are of one class and on side 1, so that sums in bytes come near to their limit."""
    random = np.random.default_rng(n_rows + n_features)
    values = random.random((n_rows, n_features)) < random.choice([0.5, 0.97], n_features)
    labels = (random.random(n_rows) < 0.25) ^ bool(n_features % 2)
    weights = np.where(labels, *weights)
    objective, space = proved(Problem.from_arrays(values.astype(np.uint8), labels, weights), depth=2)
    values, root, tests = values_of(space), space.nodes[0], np.arange(space.n_tests)
    assert objective == optimum(values, labels, 2, weights=weights)
    table = root.short_pairs if weights.min() == weights.max() else root.pairs
    places = (tests - tests % LANES) * root.workspace.stride + tests[:, None] * LANES + tests % LANES
    signed = np.where(labels, -weights, weights) / space.costs.unit
    assert np.array_equal(table[places], (values.T * signed) @ values)


def test_a_tally_is_totalled_before_a_byte_overflows(proved):
    """Three classes, so that they are counted word by word, and thousands of rows on side 1 of every test."""
    random = np.random.default_rng(0)
    values = (random.random((9000, 20)) < np.linspace(0, 1, 9000)[:, None] + 0.5).astype(np.uint8)
    labels = (values[:, :3].sum(axis=1) + (random.random(9000) < 0.2)) % 3
    assert proved(Problem.from_arrays(values, labels), depth=2)[0] == optimum(values, labels, 2)


@pytest.mark.parametrize("n_rows", [32_767, 32_768])
def test_a_class_at_the_limit_of_the_table(proved, n_rows):
    values = np.vstack([np.ones((n_rows, 3)), np.eye(3), 1 - np.eye(3), np.ones((2, 3))]).astype(np.uint8)
    labels = np.repeat([0, 1], [n_rows, 8])
    for depth in (2, 3):
        assert proved(Problem.from_arrays(values, labels), depth=depth)[0] == optimum(values, labels, depth)


@settings(max_examples=25)
@given(seed=SEEDS)
def test_depth_3_by_subtraction(proved, seed):
    random = np.random.default_rng(seed)
    n_classes = random.choice([2, 2, 2, 3])
    problem = thresholded(random, random.choice([30, 200, 600]), random.choice([9, 33, 40]), n_classes)
    leaf_cost, weights = random.choice([0, 0, 0.5, 2]), random.choice([1, 1, 2.5], n_classes)[problem.targets]
    expected = optimum(problem.values, problem.targets, 3, leaf_cost, weights) + leaf_cost
    assert proved(replace(problem, weights=weights), depth=3, leaf_cost=leaf_cost)[0] == expected


@settings(max_examples=12)
@given(seed=SEEDS)
def test_every_bound_that_siblings_pass_on_holds(proved, seed):
    random = np.random.default_rng(seed)
    problem = thresholded(random, 300, 18, n_classes=random.choice([2, 2, 3]))
    _, space = proved(problem, depth=4)
    values, root, stride = values_of(space), space.nodes[0], space.nodes[0].workspace.stride
    kept = root.child_bounds.reshape(-1, 2 * stride)[: root.n_kept]
    assert root.kept_depth == 2
    assert kept.any()
    for slot, bounds in zip(root.kept_slot, kept, strict=False):
        for other in np.flatnonzero(bounds):
            rows = (values[:, slot % stride] == slot // stride) & (
                values[:, other % stride] == other // stride
            )
            assert bounds[other] <= optimum(values[rows], problem.targets[rows], 2)


@settings(max_examples=40)
@given(seed=SEEDS)
def test_similarity_changes_no_optimum_of_deep_trees(proved, monkeypatch, seed):
    random = np.random.default_rng(seed)
    problem = thresholded(random, 250, 20, n_classes=random.choice([2, 2, 3]))
    options = {
        "depth": int(random.choice([4, 5, 6])),
        "leaf_cost": random.choice([0, 0, 0.25, 1]),
        "min_support": int(random.choice([1, 1, 1, 4])),
        "threads": int(random.choice([1, 1, 2])),
    }
    if options["depth"] == 4 and seed % 2:
        options["max_leaves"] = int(random.integers(9, 16))
    monkeypatch.setattr(
        auto.turns, "_FIRST_TURN", 30_000
    )  # so that the proof is cut short and taken up again
    monkeypatch.setattr(auto, "TRICKS", Tricks())
    objective = proved(problem, **options)[0]
    monkeypatch.setattr(auto, "TRICKS", Tricks(similarity=False, subtraction=False))
    assert objective == proved(problem, **options)[0]
