"""Runs in the peers' environment, without odt: `python peer_worker.py PEER OPTIONS_JSON DATA`.

DATA is arrays in an .npz file, or a table in a CSV file.
"""

import json
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

_SHORT = 0.2  # seconds

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]  # values, labels, and weights or none


def repeated(timed: Callable[[], float]) -> list[float]:
    """Short runs are made up to five times, for odt and its peers alike. The fastest counts."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < _SHORT:
        times.append(timed())
    return times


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


def streed(
    depth: int, timeout: float, min_support: int, max_leaves: int | None, cost: float, weighted: bool
) -> Any:
    import pystreed

    limits = {"max_depth": depth, "time_limit": timeout, "min_leaf_node_size": min_support}
    limits["max_num_nodes"] = None if max_leaves is None else max_leaves - 1
    if weighted:
        return pystreed.STreeDInstanceCostSensitiveClassifier(**limits)
    return pystreed.STreeDClassifier(
        "cost-complex-accuracy" if cost else "accuracy", cost_complexity=cost, **limits
    )


def pytrees(peer: str, depth: int, timeout: float, min_support: int) -> Any:
    from pytrees import ConTreeClassifier, DL85Classifier
    from pytrees.rules import DiscrepancyRule

    limits = {"max_depth": depth, "max_time": timeout, "min_sup": min_support}
    if peer in ("pytrees-contree", "pytrees-exact"):
        return ConTreeClassifier(use_lds=peer == "pytrees-contree", sort_by_heuristic=True, **limits)
    rule = {
        "pytrees-dl85-plain": None,
        "pytrees-lds": DiscrepancyRule(),
        "pytrees-lds-plain": DiscrepancyRule(),
    }[peer]
    # Plain is the paper's algorithm, which has no special solver for the last two levels.
    limits["fast_d2"] = not peer.endswith("plain")
    return DL85Classifier(heuristic="information_gain", discrepancy=rule, **limits)


def estimator(peer: str, options: dict[str, Any], n_rows: int, weighted: bool) -> Any:
    depth, timeout, min_support = options["depth"], options["timeout"], options.get("min_support", 1)
    cost = options.get("leaf_cost", 0) / n_rows  # the peers price a test as a share of the rows
    if peer.startswith("scikit-learn"):
        from sklearn.tree import DecisionTreeClassifier

        limits = {"min_samples_leaf": min_support, "max_leaf_nodes": options.get("max_leaves")}
        return DecisionTreeClassifier(
            criterion=peer.split("-")[-1], max_depth=depth, ccp_alpha=cost, **limits
        )
    if peer == "pystreed":
        return streed(depth, timeout, min_support, options.get("max_leaves"), cost, weighted)
    if peer == "pycontree":
        from pycontree import ConTree

        return ConTree(max_depth=depth, time_limit=int(timeout), complexity_cost=cost)
    return pytrees(peer, depth, timeout, min_support)


def fitted(
    peer: str, options: dict[str, Any], values: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> dict[str, float]:
    values = np.ascontiguousarray(values, np.int32 if peer == "pystreed" else np.float64)
    arguments = [labels, weights] if len(weights) else [labels]
    if peer == "pystreed" and len(weights):  # it takes the cost of each prediction for each row
        arguments = [weights[:, None] * (labels[:, None] != np.unique(labels))]
    models = []

    def timed() -> float:
        models.append(estimator(peer, options, len(labels), len(weights) > 0))
        return timeit.timeit(lambda: models[-1].fit(values, *arguments), number=1)

    times = repeated(timed)
    started = time.perf_counter()
    # Recounted: after a time-out a peer's own figure may not be its tree's.
    error = int((models[-1].predict(values) != labels).sum())
    return {
        "seconds": min(times),
        "error": error,
        "extra_seconds": sum(times[1:]) + time.perf_counter() - started,
    }


def main(peer: str, written: str, path: str) -> None:
    options = json.loads(written)
    arrays = prepared(pd.read_csv(path), options) if path.endswith(".csv") else np.load(path).values()
    print(json.dumps(fitted(peer, options, *arrays)))


if __name__ == "__main__":
    main(*sys.argv[1:])
