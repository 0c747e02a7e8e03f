"""Runs in the peers' environment: `python -m benchmarks.peer_worker PEER OPTIONS_JSON DATA`.

DATA is a pickled `Problem`, or a table in a CSV file. odt is not installed there, so this imports only those
of its modules that need numpy alone. The adapters are the ones that grids use.
"""

import json
import pickle
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.repeats import repeated
from odt_cli.datasets.problem import Problem
from odt_cli.experiments.outside import Prepared, peers
from odt_cli.experiments.outside.estimators import prepare_estimator
from odt_cli.experiments.outside.trees import Predictions, read_model
from odt_cli.solvers.options import Options

_LIMITS = ("depth", "timeout", "min_support", "leaf_cost", "max_leaves")

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]  # values, labels, and weights or none


def _greedy(criterion: str, problem: Problem, options: Options) -> Prepared:
    from sklearn.tree import DecisionTreeClassifier

    price = options.leaf_cost / problem.n_rows
    return prepare_estimator(DecisionTreeClassifier, problem, options, criterion=criterion, ccp_alpha=price)


# Plain is the paper's algorithm, which has no special solver for the last two levels.
_ADAPTERS: dict[str, Callable[[Problem, Options], Prepared]] = {
    "pystreed": partial(peers.pystreed, thresholds=peers.EVERY_THRESHOLD),
    "pycontree": peers.pycontree,
    "imodels": peers.imodels,
    "pytrees-exact": partial(peers.pytrees, search="contree"),
    "pytrees-contree": partial(peers.pytrees, search="contree-lds"),
    "pytrees-lds": partial(peers.pytrees, search="lds"),
    "pytrees-lds-plain": partial(peers.pytrees, search="lds", fast_d2=False),
    "pytrees-dl85-plain": partial(peers.pytrees, search="dl85", fast_d2=False),
    "scikit-learn-gini": partial(_greedy, "gini"),
    "scikit-learn-entropy": partial(_greedy, "entropy"),
}


def prepared(table: pd.DataFrame, options: dict[str, Any]) -> Arrays:
    """One 0/1 column for each category. A column with gaps comes twice, with them lowest and highest."""
    X = pd.get_dummies(table.drop(columns=["label", "weight"], errors="ignore"), dtype=np.uint8)
    labels, weights = table["label"].to_numpy(), np.asarray(table.get("weight", []), float)
    if by_class := options.get("class_weight"):
        weights = np.array(list(by_class.values()))[labels]
    gappy = X.loc[:, X.isna().any()]
    if gappy.size and options["algo"] == "auto":  # scikit-learn takes them as they are
        X = pd.concat([X.fillna(gappy.min() - 1), gappy.fillna(gappy.max() + 1)], axis=1)
    return X.to_numpy(), labels, weights


def fitted(
    peer: str, options: dict[str, Any], values: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> dict[str, Any]:
    return measured(peer, options, Problem.from_arrays(values, labels, weights if len(weights) else None))


def measured(peer: str, given: dict[str, Any], problem: Problem) -> dict[str, Any]:
    options = Options(**{name: given[name] for name in _LIMITS if name in given})
    fits: list[Prepared] = []
    first_ended: list[float] = []

    def timed() -> float:
        fits.append(_ADAPTERS[peer](problem, options))
        seconds = timeit.timeit(fits[-1].fit, number=1)
        first_ended.append(time.perf_counter())
        return seconds

    times = repeated(timed)
    answer = fits[-1].answer()
    # Recounted: after a time-out a peer's own figure may not be its tree's.
    model = read_model({} if answer.tree is None else answer.tree, problem)
    if isinstance(model, Predictions):
        values, leaves = model.training, model.leaves or 0
    else:
        values, leaves = model.predict(problem.values), model.n_leaves
    loss, targets = problem.loss, problem.targets
    has_classes = loss.choices and targets.ndim == 1
    return {
        "seconds": min(times),
        "error": int((loss.choice(values) != targets).sum()) if has_classes else None,
        "objective": loss.total(values, targets, problem.weights) + options.leaf_cost * leaves,
        "leaves": leaves,
        "optimal": bool(answer.optimal) and min(times) <= options.timeout,
        "extra_seconds": time.perf_counter() - first_ended[0],
    }


def main(peer: str, written: str, path: str) -> None:
    options = json.loads(written)
    if path.endswith(".csv"):
        print(json.dumps(fitted(peer, options, *prepared(pd.read_csv(path), options))))
    else:
        print(json.dumps(measured(peer, options, pickle.loads(Path(path).read_bytes()))))


if __name__ == "__main__":
    main(*sys.argv[1:])
