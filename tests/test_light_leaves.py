"""A least weight for leaves, under the algorithms that meet it after their search."""

from dataclasses import replace

import numpy as np
import pytest
from exhaustive import optimum
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import random_problem

from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve


@pytest.mark.parametrize("algo", ["dl85", "lds"])
@settings(max_examples=30)
@given(seed=st.integers(0, 10**6))
def test_no_leaf_is_too_light_and_the_claim_is_true(algo, seed):
    problem = random_problem(np.random.default_rng(seed), "binary", ["none", "class"][seed % 2])
    options = Options(algo=algo, min_leaf_share=0.15)
    result, least = solve(problem, options), optimum(problem, 3, min_leaf_share=0.15)
    weights = np.bincount(result.tree.apply(problem.values), problem.weights)
    assert weights[weights > 0].min() >= 0.15 * weights.sum() - 1e-9
    assert result.lower_bound - 1e-9 <= least <= result.objective + 1e-9
    free = solve(problem, replace(options, min_leaf_share=0.0))
    assert (result.status == "optimal") == (result.objective == pytest.approx(free.objective))
