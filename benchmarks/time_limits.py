"""Time limits on large tables.

A fit through the estimator must end within 10% or 0.2 s of its limit. Its tree must be no worse than the deepest
greedy tree, up to the same depth, that scikit-learn grows within that limit.
"""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import show, target
from odt_cli import OptimalTreeClassifier

Table = tuple[Any, np.ndarray]


@dataclass(frozen=True)
class Case:
    make: Callable[[], Table]
    depth: int
    limit: float


def numbers(rows: int, columns: int, classes: int) -> Table:
    """The classes are equal parts of a noisy score of the first four columns."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns))
    score = X[:, 0] * np.sign(X[:, 1] + 0.3) + X[:, 2] / 2 + X[:, 3] + random.standard_normal(rows) / 2
    return X, np.searchsorted(np.quantile(score, np.arange(1, classes) / classes), score)


def categories(rows: int, columns: int, values: int, classes: int) -> Table:
    """The class follows the first column's value on half of the rows."""
    random = np.random.default_rng(0)
    codes = random.integers(0, values, (rows, columns))
    followed = random.integers(0, classes, values)[codes[:, 0]]
    names = [f"v{code}" for code in range(values)]
    X = pd.DataFrame({f"c{at}": pd.Categorical.from_codes(codes[:, at], names) for at in range(columns)})
    return X, np.where(random.random(rows) < 0.5, followed, random.integers(0, classes, rows))


CASES = {
    "tall": Case(lambda: numbers(4_000_000, 20, 2), depth=4, limit=5),
    "classes": Case(lambda: numbers(100_000, 50, 1000), depth=3, limit=3),
    "deep": Case(lambda: numbers(100_000, 20, 2), depth=20, limit=2),
    "categories": Case(lambda: categories(50_000, 10, 1500, 5), depth=3, limit=5),
}


def greedy_errors(X: Any, y: np.ndarray, case: Case) -> tuple[int, int]:
    """The depth that scikit-learn reaches within the limit, and its errors there."""
    X = OneHotEncoder().fit_transform(X) if isinstance(X, pd.DataFrame) else X
    reached = 0, int(len(y) - np.bincount(y).max())
    for depth in range(1, case.depth + 1):
        started = time.perf_counter()
        tree = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y)
        if time.perf_counter() - started > case.limit:
            break
        reached = depth, int((tree.predict(X) != y).sum())
    return reached


def measured(name: str, case: Case) -> dict[str, Any]:
    X, y = case.make()
    OptimalTreeClassifier(case.depth, time_limit=1).fit(X[:3000], y[:3000])  # compiles
    started = time.perf_counter()
    fitted = OptimalTreeClassifier(case.depth, time_limit=case.limit).fit(X, y)
    seconds = time.perf_counter() - started
    greedy_depth, greedy = greedy_errors(X, y, case)
    return {
        "case": name,
        "rows x columns": f"{X.shape[0]:,} x {X.shape[1]}",
        "depth": case.depth,
        "limit": case.limit,
        "seconds": seconds,
        "errors": fitted.train_error_,
        "scikit-learn's errors": greedy,
        "its depth": greedy_depth,
    }


def large_tables() -> None:
    with warnings.catch_warnings(action="ignore"):
        rows = [measured(name, case) for name, case in CASES.items()]
    show("Time limits on large tables", rows)
    for row in rows:
        allowed = row["limit"] + max(0.2, row["limit"] / 10)
        target(f"{row['case']}: ends within {allowed:g} s", row["seconds"] <= allowed)
        target(f"{row['case']}: no worse than scikit-learn", row["errors"] <= row["scikit-learn's errors"])
