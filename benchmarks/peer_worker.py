"""Runs in the peers' environment, without odt: `python peer_worker.py PEER OPTIONS_JSON DATA.npz`."""

import json
import sys
import time
from typing import Any

import numpy as np

_SHORT = 0.2  # seconds; shorter fits are repeated, as ours are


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
        "pytrees-dl85": None,
        "pytrees-lds": DiscrepancyRule(),
        "pytrees-lds-exp": DiscrepancyRule(step_strategy="exponential", base=2),
    }[peer]
    return DL85Classifier(heuristic="information_gain", discrepancy=rule, **limits)


def estimator(peer: str, options: dict[str, Any], n_rows: int, weighted: bool) -> Any:
    depth, timeout, min_support = options["depth"], options["timeout"], options.get("min_support", 1)
    cost = options.get("leaf_cost", 0) / n_rows  # the peers price a test as a share of the rows
    if peer == "pystreed":
        return streed(depth, timeout, min_support, options.get("max_leaves"), cost, weighted)
    if peer == "pycontree":
        from pycontree import ConTree

        return ConTree(max_depth=depth, time_limit=int(timeout), complexity_cost=cost)
    return pytrees(peer, depth, timeout, min_support)


def main(peer: str, options: str, path: str) -> None:
    data = np.load(path)
    values, labels, weights = data["values"], data["labels"], data["weights"]
    # pystreed takes weights as the cost of each prediction for each row.
    targets = weights[:, None] * (labels[:, None] != np.unique(labels)) if len(weights) else labels
    times: list[float] = []
    while len(times) < 5 and sum(times) < _SHORT:
        model = estimator(peer, json.loads(options), len(labels), len(weights) > 0)
        started = time.perf_counter()
        model.fit(values, targets)
        times.append(time.perf_counter() - started)
    # Recounted: after a time-out a peer's own figure may not be its tree's.
    print(json.dumps({"seconds": min(times), "error": int((model.predict(values) != labels).sum())}))


if __name__ == "__main__":
    main(*sys.argv[1:])
