"""ItOCT's parts and its loop, in this process, against exhaustive search."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from exhaustive import optimum
from hypothesis import given, settings
from hypothesis import strategies as st

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.named import load
from odt_cli.solvers.floor import floor
from odt_cli.solvers.greedy import greedy_tree
from odt_cli.solvers.itoct import highs, iteration, job, loop, node_tests
from odt_cli.solvers.itoct.clusters import Clusters
from odt_cli.solvers.itoct.milp import Milp
from odt_cli.solvers.itoct.partition import central_rows, first_partition, numbered, scaled
from odt_cli.solvers.itoct.precision import Precision
from odt_cli.solvers.itoct.refitting import finished, moved, refitted, true_loss
from odt_cli.solvers.itoct.splitting import split
from odt_cli.solvers.options import CHOICES, Options
from odt_cli.tree.flat import LEAF, Tree

CLUSTERED = ("linkage", "kmeans", "tree")
LEVELS = (
    np.array([0.0, 1.0]),
    np.arange(4.0),
    np.arange(30.0),
    1 + np.arange(6) * np.finfo(float).eps,
    np.array([-1.7e308, -1e-300, 0, 5e-324, 1e-9, 1.7e308]),
)
seeds = st.integers(0, 2**32)


def small_problem(seed):
    """With ties, neighbouring floats, extreme values, contradictory rows and, for some seeds, weights."""
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(6, 22)
    columns = [rng.choice(LEVELS[rng.integers(len(LEVELS))], n_rows) for _ in range(rng.integers(1, 4))]
    values = np.column_stack(columns)
    values[-1] = values[0]
    weights = [None, None, rng.integers(1, 6, n_rows).astype(float), rng.uniform(0.01, 3, n_rows) * 1e-6]
    return Problem.from_arrays(values, rng.integers(0, rng.integers(2, 5), n_rows), weights[rng.integers(4)])


def random_clusters(problem, seed, free):
    of_row = numbered(problem.targets, np.random.default_rng(seed).integers(0, 4, problem.n_rows))
    if free:
        return Clusters.free(problem, of_row)
    return Clusters.fixed(problem, of_row, central_rows(scaled(problem.values), of_row))


def random_tree(problem, depth, seed):
    rng = np.random.default_rng(seed)

    def tests(depth):
        if depth == 0 or rng.random() < 0.15:
            return [(LEAF, 0.0)]
        feature = rng.integers(problem.n_features)
        return [(feature, rng.choice(problem.values[:, feature])), *tests(depth - 1), *tests(depth - 1)]

    tree = Tree.from_preorder(*zip(*tests(depth), strict=True))
    return replace(tree, value=rng.integers(0, problem.n_classes, tree.n_nodes))


def run_loop(problem, depth, **choices):
    """The ending, the best loss, every bound told, and each iteration's last figures."""
    options = Options("itoct", depth, **choices)
    target = job.first_target(problem, options)
    start = finished(problem, Tree.leaf())  # a poor start leaves all the work to the models
    guide = greedy_tree(replace(problem, weights=None), job.guide_depth(depth, target))
    told = {"tree": [(true_loss(problem, start), start)], "bound": [floor(problem)], "iteration": []}
    task = job.Job(problem, options, start, floor(problem), target, guide)
    ending = loop.iterate(task, lambda news: told[news[0]].append(news[1]))
    loss, tree = told["tree"][-1]
    assert tree.depth <= depth and loss == true_loss(problem, tree)
    return ending, loss, told["bound"], list({each["iteration"]: each for each in told["iteration"]}.values())


def assert_proves_the_optimum(problem, depth, **choices):
    ending, loss, bounds, iterations = run_loop(problem, depth, **choices)
    best = optimum(problem, depth)
    assert ending.proved and loss == pytest.approx(best, rel=1e-9, abs=0)
    assert max(bounds + [each["bound"] for each in iterations]) <= best * (1 + 1e-12)
    free = [each for each in iterations if each["representatives"] == "free"]
    assert all(each["model_error"] <= best * (1 + 1e-6) for each in free if each["solved"])
    assert all(before["clusters"] < after["clusters"] for before, after in pairwise(free))
    return iterations


@pytest.mark.parametrize("partition", CHOICES["partition"])
@settings(max_examples=25)
@given(seed=seeds, depth=st.integers(1, 3), rule=st.sampled_from(CHOICES["split_rule"]))
def test_free_and_direct_prove_the_exhaustive_optimum(partition, seed, depth, rule):
    clusters = None if partition == "none" else 1 + seed % 7
    assert_proves_the_optimum(
        small_problem(seed),
        depth,
        partition=partition,
        representatives=("both", "free")[seed % 2],
        clusters=clusters,
        split_rule=rule,
    )


@pytest.mark.parametrize(
    ("module", "switches"),
    [(iteration, {"PATIENCE": 0, "PATIENCE_SHARE": 0}), (node_tests, {"_MOST_COMPARISONS": 0})],
)
@settings(max_examples=20)
@given(seed=seeds)
def test_the_proof_survives_cut_short_solves_and_dominated_tests(module, switches, seed):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in switches.items():
            patch.setattr(module, name, value)
        assert_proves_the_optimum(small_problem(seed), 2, clusters=3)


@settings(max_examples=30)
@given(seed=seeds, depth=st.integers(1, 3), partition=st.sampled_from(CLUSTERED))
def test_fixed_claims_nothing_above_the_floor(seed, depth, partition):
    problem = small_problem(seed)
    ending, loss, bounds, _ = run_loop(
        problem, depth, partition=partition, representatives="fixed", clusters=5
    )
    assert max(bounds) == floor(problem)
    assert ending.proved == (loss == pytest.approx(floor(problem), rel=1e-9, abs=0))


@settings(max_examples=100)
@given(seed=seeds, depth=st.integers(1, 3), free=st.booleans())
def test_any_tree_is_a_feasible_start_at_its_own_loss(seed, depth, free):
    problem = small_problem(seed)
    clusters, tree = random_clusters(problem, seed, free), random_tree(problem, depth, seed)
    model = Milp(clusters, depth)
    solution = model.solution(tree, clusters.routes(tree, tree.apply(problem.values)))
    rows = model.matrix @ solution
    assert (rows[: model.n_nodes] == 1).all() and (rows >= 0).all()
    assert set(np.abs(model.matrix.data)) == {1}
    assert model.cost @ solution + model.offset == pytest.approx(clusters.loss(tree), abs=1e-15)
    assert clusters.loss(model.tree(solution)) <= clusters.loss(tree) + 1e-15


@settings(max_examples=30)
@given(seed=seeds, depth=st.integers(1, 3))
def test_the_fixed_model_is_exact_on_its_representatives(seed, depth):
    problem = replace(small_problem(seed), weights=None)
    clusters, leaf, losses = random_clusters(problem, seed, free=False), Tree.leaf(), []
    model, precision = Milp(clusters, depth), Precision.of(None)
    start = model.solution(leaf, clusters.routes(leaf, leaf.apply(problem.values)))
    bound = highs.minimise(
        model,
        start,
        precision,
        0,
        lambda found: losses.append(clusters.loss(model.tree(found))),
        lambda _: False,
    )
    points = Problem(clusters.low, clusters.label, problem.loss, clusters.weight.astype(float))
    assert precision.proven(bound) == losses[-1] == optimum(points, depth)


@settings(max_examples=100)
@given(seed=seeds, free=st.booleans(), rule=st.sampled_from(CHOICES["split_rule"]))
def test_splitting_only_refines_and_stops_only_when_the_model_is_right(seed, free, rule):
    problem = small_problem(seed)
    clusters, tree = random_clusters(problem, seed, free), random_tree(problem, 2, seed)
    finer = split(problem, clusters, tree, rule)
    assert len(set(zip(finer, clusters.of_row, strict=True))) == len(set(finer)) == finer.max() + 1
    if finer.max() + 1 == len(clusters):
        assert clusters.loss(tree) == pytest.approx(true_loss(problem, tree))


def test_each_rule_splits_fewer_clusters_than_the_last():
    problem = load("blobs-1000")
    clusters = Clusters.free(problem, first_partition(problem, "kmeans", 60, 0, None))
    tree = greedy_tree(problem, 2)
    leaf, error, worst = (
        split(problem, clusters, tree, rule).max() + 1 for rule in ("leaf", "error", "worst")
    )
    assert leaf > error > worst > len(clusters)


@settings(max_examples=100)
@given(seed=seeds, free=st.booleans())
def test_finishing_a_tree_costs_nothing_and_leaves_no_idle_test(seed, free):
    problem = small_problem(seed)
    clusters, tree = random_clusters(problem, seed, free), random_tree(problem, 3, seed)
    better = moved(problem, clusters, tree)
    assert (clusters.served(better).any(axis=0) >= clusters.served(tree).any(axis=0)).all()
    final = finished(problem, refitted(problem, better, 3))
    assert true_loss(problem, final) <= true_loss(problem, better) + 1e-15
    assert true_loss(problem, better) <= true_loss(problem, tree) + 1e-15
    assert len(set(final.apply(problem.values))) == final.n_leaves and np.isfinite(final.threshold).all()


def test_a_threshold_moves_to_the_rows_boundary_between_the_representatives():
    problem = Problem.from_arrays(np.arange(10.0)[:, None], np.arange(10) > 6)
    clusters = Clusters.fixed(problem, problem.targets, np.array([1, 9]))
    tree = replace(Tree.from_preorder([0, LEAF, LEAF], [1, 0, 0]), value=np.array([0, 0, 1]))
    assert finished(problem, moved(problem, clusters, tree)).threshold[0] == 6.5


def test_only_refitting_takes_a_threshold_past_a_representative():
    problem = Problem.from_arrays(np.arange(10.0)[:, None], np.array([0, 0, 0, 1, 1, 1, 1, 0, 1, 1]))
    clusters = Clusters.fixed(problem, problem.targets, np.array([7, 9]))
    tree = replace(Tree.from_preorder([0, LEAF, LEAF], [8, 0, 0]), value=np.array([0, 0, 1]))
    assert moved(problem, clusters, tree).threshold[0] == 7
    assert refitted(problem, tree, 1).threshold[0] == 2


@pytest.mark.parametrize("method", CLUSTERED)
@pytest.mark.parametrize("name", ["blobs-1000", "blobs-12000", "breast-cancer-raw", "tic-tac-toe"])
@pytest.mark.parametrize("target", [1, 30])
def test_partitions_keep_labels_apart_and_stay_within_the_target(method, name, target):
    problem = load(name)
    of_row = first_partition(problem, method, target, 0, greedy_tree(problem, job.guide_depth(2, target)))
    count = of_row.max() + 1
    assert len(set(zip(of_row, problem.targets, strict=True))) == len(set(of_row)) == count
    assert target / 2 <= count <= max(target, problem.n_classes)


@pytest.mark.parametrize("method", ["linkage", "kmeans"])
def test_partitions_ignore_the_features_units(method):
    problem = load("blobs-300")
    stretched = replace(problem, values=problem.values * [2**20, 1, 1, 2**-20, 1])
    assert np.array_equal(*(first_partition(each, method, 12, 0, None) for each in (problem, stretched)))


def test_weights_too_far_apart_for_the_solver_prove_nothing():
    values, labels = np.arange(6.0)[:, None], np.arange(6) % 2
    problem = Problem.from_arrays(values, labels, np.array([1e15, 1, 1.5, 1, 1, 1e15]))
    ending, _, bounds, _ = run_loop(problem, 1, partition="none")
    assert not ending.proved and bounds == [0]


def test_the_loop_ends_when_the_model_would_outgrow_the_limit(monkeypatch):
    monkeypatch.setattr(job, "MAX_SIZE", 12 * 5 * 3 * 4)
    ending, _, _, iterations = run_loop(load("blobs-300"), 2)
    assert ending.budget_spent and not ending.proved
    assert max(each["clusters"] for each in iterations) <= 12


def test_a_setting_that_highs_refuses_is_not_passed_over(monkeypatch):
    monkeypatch.setitem(highs._SETTINGS, "mip_rel_gap", -1.0)
    with pytest.raises(RuntimeError, match="refused the option mip_rel_gap"):
        run_loop(load("blobs-300"), 2)


@settings(max_examples=15)
@given(seed=seeds, depth=st.integers(1, 2))
def test_the_papers_loop_solves_every_model_and_moves_no_threshold(seed, depth):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr("odt_cli.solvers.itoct.iteration.moved")
        patch.delattr("odt_cli.solvers.itoct.incumbent.refitted")
        patch.setattr(iteration, "PATIENCE", 0)
        iterations = assert_proves_the_optimum(small_problem(seed), depth, loop="paper", clusters=3)
    assert all(each["solved"] for each in iterations[:-1])


@settings(max_examples=50)
@given(seed=seeds)
def test_refitting_finds_the_best_single_test(seed):
    problem = small_problem(seed)
    tree = refitted(problem, random_tree(problem, 1, seed), 1)
    assert true_loss(problem, tree) == pytest.approx(optimum(problem, 1), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "scales",
    [(1e20, 1), (1e8, 1), (1e6, 0.3), (1e-300, 3e-300), (1e-300, 1), (1.5e-323, 2e-323), (1e300, 7e299)],
)
@settings(max_examples=6)
@given(seed=seeds)
def test_bounds_and_proofs_hold_for_any_weights(scales, seed):
    problem = small_problem(seed)
    problem = replace(
        problem, weights=np.random.default_rng(seed).choice(np.array(scales, float), problem.n_rows)
    )
    ending, loss, bounds, _ = run_loop(problem, 2, clusters=4)
    best = optimum(problem, 2)
    assert max(bounds) <= best * (1 + 1e-12)
    assert loss <= best * (1 + 1e-12) or not ending.proved
