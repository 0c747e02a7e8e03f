"""What holds of a search that is stopped, and of the trees that `auto` returns."""

import gc
import itertools
import os
import signal
import threading
from dataclasses import replace

import numpy as np
import pytest
from exhaustive import optimum
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import noise, random_problem

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.machine.structs import Struct
from odt_cli.solvers.floor import floor
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.support import memory
from odt_cli.support.errors import InputError
from odt_cli.tree.flat import LEAF

SEEDS = st.integers(0, 10**6)
HARD = {"bits": noise(2000, 80), "numbers": noise(2000, 8, binary=False)}


@pytest.mark.parametrize("algo", ["auto", "dl85", "lds"])
@pytest.mark.parametrize("timeout", [0, 0.2])
def test_a_timed_out_run_is_not_optimal(algo, timeout):
    result = solve(HARD["bits"], Options(algo, 7, timeout))
    assert result.status == "timeout"
    assert result.lower_bound < result.error == result.trace[-1][1]
    assert all(earlier[1] > later[1] for earlier, later in itertools.pairwise(result.trace))


@pytest.mark.parametrize("algo", ["auto", "dl85", "lds"])
def test_ctrl_c_keeps_the_best_tree(algo):
    problem = HARD["bits"]

    def interrupt(watch):
        if watch.best and not watch.stopped:
            os.kill(os.getpid(), signal.SIGINT)

    result = solve(problem, Options(algo, 7, 600), interrupt)
    assert result.status == "interrupted"
    assert result.error < solve(problem, Options("cart", 0)).error


@pytest.mark.parametrize("algo", ["auto", "dl85", "lds"])
def test_checkpoints_agree_with_the_trace(algo):
    result = solve(HARD["bits"], Options(algo, 7, 0.3, checkpoints=(0.1, 0.2)))
    leaf = solve(HARD["bits"], Options("cart", 0)).error
    for moment, error in result.checkpoints:
        claimed = min((cost for seconds, cost in result.trace if seconds <= moment), default=leaf)
        assert error == claimed or (algo == "auto" and error < claimed)  # `auto` prunes what it finds


@pytest.mark.parametrize("kind", HARD)
@pytest.mark.parametrize(
    "limits", [{}, {"min_support": 30}, {"leaf_cost": 2.5}, {"max_leaves": 9}, {"threads": 2}], ids=str
)
@pytest.mark.parametrize("weighted", [False, True])
def test_auto_improves_on_both_greedy_trees_within_the_limits(kind, limits, weighted):
    problem = replace(HARD[kind], weights=np.random.default_rng(0).lognormal(size=2000) if weighted else None)
    options = Options(depth=6, timeout=0, **limits)
    greedy = min(solve(problem, replace(options, algo=algo, threads=1)).objective for algo in ("cart", "c45"))
    assert solve(problem, options).objective <= greedy * (1 + 1e-12)

    def stop_once_better(watch):
        if watch.objective < greedy * 0.99:
            watch.timeout = 0

    result = solve(problem, replace(options, timeout=60), stop_once_better)
    assert result.lower_bound <= result.objective < greedy
    assert result.tree.depth <= 6
    assert result.tree.n_leaves <= limits.get("max_leaves", 64)
    rows_in_leaves = np.bincount(result.tree.apply(problem.values), minlength=result.tree.n_nodes)
    assert rows_in_leaves[result.tree.feature == LEAF].min() >= options.min_support


def test_a_proof_gives_the_same_tree_each_time():
    problem = noise(300, 24)
    problem = replace(problem, values=np.hstack([problem.values, problem.values[:, :5]]))
    results = [solve(problem, Options(depth=6, seed=3)) for _ in range(3)]
    assert {result.status for result in results} == {"optimal"}
    assert len({str(result.tree.to_dict(problem.classes)) for result in results}) == 1


@settings(max_examples=40)
@given(seed=SEEDS)
def test_no_test_of_autos_tree_is_idle(seed):
    problem = random_problem(np.random.default_rng(seed), "binary")
    result = solve(problem, Options(depth=4))
    tree = result.tree
    for node in tree.splits():
        for child in (node + 1, tree.right[node]):
            shorter = tree.grafted(node, tree.subtree(child))
            assert (shorter.predict(problem.values) != problem.targets).sum() > result.error


def test_the_third_bit_needs_two_leaves():
    values = np.array(list(itertools.product([0, 1], repeat=3)), np.uint8)
    assert solve(Problem.from_arrays(values, values[:, 2]), Options(depth=3)).tree.n_leaves == 2


@settings(max_examples=40)
@given(seed=SEEDS)
def test_the_floor_is_the_error_of_an_unlimited_tree(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random, ["binary", "tied"][seed % 2], weights=random.choice(["none", "real"]))
    problem = replace(problem, values=problem.values[:, :3])
    assert floor(problem) == pytest.approx(optimum(problem, 9))


@pytest.mark.parametrize("algo", ["auto", "cart", "c45", "dl85", "lds"])
@pytest.mark.parametrize("shape", [(1, 3), (5, 0), (5, 2)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_nothing_to_split_gives_a_leaf(algo, shape, dtype):
    problem = Problem.from_arrays(np.ones(shape, dtype), np.arange(shape[0]) % 2)
    result = solve(problem, Options(algo, 20))
    assert (result.tree.n_leaves, result.error, result.status) == (1, shape[0] // 2, "optimal")


@pytest.mark.parametrize("algo", ["auto", "lds"])
@pytest.mark.parametrize("kind", HARD)
def test_a_search_frees_its_memory_without_a_collection(algo, kind):
    options = Options(algo, 6, 0.2)
    solve(HARD[kind], options)  # compiles
    gc.collect()
    gc.disable()
    try:
        solve(HARD[kind], options)
        for thread in threading.enumerate():
            if thread.name == "odt-search":
                thread.join()
        assert not [found for found in gc.get_objects() if isinstance(found, Struct)]
    finally:
        gc.enable()


def test_a_table_that_cannot_fit_is_refused(monkeypatch):
    problem = noise(100_000, 20, binary=False)
    solve(HARD["numbers"], Options(depth=1))
    monkeypatch.setattr(memory, "available_memory", lambda: 1 << 20)
    with pytest.raises(InputError, match="not enough memory"):
        solve(problem, Options(depth=3))


@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_a_perfect_greedy_tree_gives_way_to_a_shallower_one(dtype):
    random = np.random.default_rng(0)
    values = random.integers(2, size=(200, 3))
    labels = values[:, 0] ^ values[:, 1]
    values[:, 2] = labels ^ (random.random(200) < 0.3)  # the greedy choice, and of no use
    problem = Problem.from_arrays(values.astype(dtype), labels)
    assert solve(problem, Options("cart", 3)).tree.n_leaves == 8
    assert solve(problem, Options("auto", 3)).tree.n_leaves == 4


@pytest.mark.parametrize("memory", [3000, 100_000, None])
@pytest.mark.parametrize("binary", [True, False])
def test_threads_that_race_for_the_cache_prove_the_same_optimum(memory, binary):
    problem, depth = (noise(400, 20), 5) if binary else (noise(70, 3, binary=False), 4)
    alone = solve(problem, Options(depth=depth))
    together = solve(problem, Options(depth=depth, threads=3, memory=memory))
    assert (together.error, together.status) == (alone.error, "optimal")
