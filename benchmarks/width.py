"""Every algorithm and family of options, on a usual input and on one ten times its size, beside the best peer.

Times are to a proof (for `cart` and `c45`, to the tree), through the solver's Python interface.
"""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import ours, show, target, theirs
from benchmarks.inputs import binarised
from odt_cli.datasets.problem import Problem

_PATIENCE = 20
_NOTICEABLE = 0.005  # seconds; below this both sides measure their set-up


def numbers(n_rows: int, n_features: int, n_classes: int = 2) -> Problem:
    """Correlated columns; the label is a noisy function of four of them."""
    random = np.random.default_rng([n_rows, n_features, n_classes])
    values = random.normal(size=(n_rows, n_features)) + 0.5 * random.normal(size=(n_rows, 1))
    signal = (
        values[:, 0]
        + np.abs(values[:, 1])
        - values[:, 2] * (values[:, 3] > 0)
        + random.normal(0, 0.4, n_rows)
    )
    return Problem.from_arrays(
        values, np.digitize(signal, np.quantile(signal, np.arange(1, n_classes) / n_classes))
    )


def cases(scale: int) -> list[tuple[str, Problem, dict[str, Any], str]]:
    real = numbers(1000 * scale, 8)
    bits = binarised(numbers(1000 * scale, 12), 4)
    by_class, by_row = 1 + 1.7 * bits.labels, np.random.default_rng(0).lognormal(size=1000 * scale)
    return [
        ("0/1", bits, {"depth": 4}, "pystreed"),
        ("0/1, 6 classes", binarised(numbers(1000 * scale, 12, 6), 4), {"depth": 4}, "pystreed"),
        ("0/1, support", bits, {"depth": 4, "min_support": 20 * scale}, "pystreed"),
        ("0/1, class weights", replace(bits, weights=by_class), {"depth": 4}, "pystreed"),
        ("0/1, row weights", replace(bits, weights=by_row), {"depth": 4}, "pystreed"),
        ("0/1, leaf cost", bits, {"depth": 4, "leaf_cost": 2.5 * scale}, "pystreed"),
        ("0/1, leaf limit", bits, {"depth": 4, "max_leaves": 7}, "pystreed"),
        ("0/1, wide", binarised(numbers(200, 50 * scale), 3), {"depth": 2}, "pystreed"),
        ("0/1, tall", binarised(numbers(50_000 * scale, 8), 4), {"depth": 3}, "pystreed"),
        ("numbers", real, {"depth": 3}, "pycontree"),
        ("numbers, 6 classes", numbers(1000 * scale, 8, 6), {"depth": 3}, "pycontree"),
        ("numbers, support", real, {"depth": 3, "min_support": 10}, "pytrees-exact"),
        ("numbers, leaf cost", real, {"depth": 3, "leaf_cost": 2.5 * scale}, "pycontree"),
        ("numbers, row weights", replace(real, weights=by_row), {"depth": 3}, ""),
        ("numbers, leaf limit", real, {"depth": 3, "max_leaves": 5}, ""),
        ("numbers, wide", numbers(200, 50 * scale), {"depth": 2}, "pycontree"),
        ("numbers, tall", numbers(20_000 * scale, 8), {"depth": 2}, "pycontree"),
        ("cart, 0/1", bits, {"algo": "cart", "depth": 9}, "scikit-learn"),
        ("cart, numbers", numbers(20_000 * scale, 8), {"algo": "cart", "depth": 9}, "scikit-learn"),
        ("c45, numbers", numbers(20_000 * scale, 8), {"algo": "c45", "depth": 9}, "scikit-learn"),
        ("dl85", bits, {"algo": "dl85", "depth": 3}, "pytrees-dl85"),
        ("lds exp", bits, {"algo": "lds", "schedule": "exp", "depth": 3}, "pytrees-lds-exp"),
    ]


def peer_seconds(peer: str, problem: Problem, options: dict[str, Any]) -> float:
    if peer != "scikit-learn":
        limits = {name: value for name, value in options.items() if name not in ("algo", "schedule")}
        return theirs(peer, problem, timeout=_PATIENCE, **limits).seconds
    tree = DecisionTreeClassifier(criterion="gini" if options["algo"] == "cart" else "entropy", max_depth=9)
    started = time.perf_counter()
    tree.fit(problem.values, problem.labels)
    return time.perf_counter() - started


def solvers() -> None:
    rows = []
    for scale in (1, 10):
        for name, problem, options, peer in cases(scale):
            result = ours(problem, timeout=_PATIENCE, **options)
            row = {
                "case": name,
                "rows": problem.n_rows,
                "columns": problem.n_features,
                "depth": options["depth"],
            }
            row |= {"odt s": result.seconds, "status": result.status, "peer": peer}
            if peer:
                seconds = peer_seconds(peer, problem, options)
                row |= {"peer s": seconds, "ratio": seconds / result.seconds}
            rows.append(row)
    show(f"Every family of options (a peer is stopped after {_PATIENCE} s)", rows)
    slower = [row["case"] for row in rows if row.get("ratio", 1) < 1 and row["odt s"] > _NOTICEABLE]
    target(f"no case slower than its peer: {', '.join(slower) or 'none is'}", not slower)
