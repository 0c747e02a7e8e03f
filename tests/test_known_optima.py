"""Optima that other solvers agree on. `ODT_SLOW_TESTS=1` adds those that take seconds each."""

import csv
import os
from functools import cache

import pytest

from odt_cli.fitting.named import load
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve

SLOW = bool(os.environ.get("ODT_SLOW_TESTS"))
loaded = cache(load)


def unproved(shared, wanted, **variant):
    with (shared / "reference" / "optima.csv").open() as file:
        rows = list(csv.DictReader(file))
    failures, n_run = [], 0
    for row in rows:
        problem, depth = loaded(str(shared / row["file"])), int(row["depth"])
        if wanted(row["file"].split("/")[0], problem, depth):
            result = solve(
                problem, Options(depth=depth, min_support=int(row["min_support"]), timeout=3600, **variant)
            )
            n_run += 1
            if (result.error, result.status) != (int(row["error"]), "optimal"):
                failures.append((row, result.error, result.status))
    assert n_run
    return failures


@pytest.mark.parametrize("folder", ["cp4im", "multiclass", "numeric"])
def test_auto(shared, folder):
    def wanted(kind, problem, depth):
        return kind == folder and (SLOW or depth < 5 or problem.n_features < 200)

    assert not unproved(shared, wanted)


@pytest.mark.parametrize("schedule", [None, "inc", "exp", "luby"])
def test_the_papers_searches(shared, schedule):
    widest = {"inc": 70, "luby": 70}.get(schedule, 150)

    def wanted(kind, problem, depth):
        return kind != "numeric" and (depth == 2 or (depth == 3 and (SLOW or problem.n_features <= widest)))

    assert not unproved(shared, wanted, algo="lds" if schedule else "dl85", schedule=schedule)


def test_tic_tac_toe_from_the_rules():
    result = solve(load("tic-tac-toe"), Options(depth=4))
    assert (result.error, result.status) == (137, "optimal")
