"""Runs in the peers' environment: `python peer_worker.py PEER OPTIONS_JSON DATA.npz`. It must not import odt."""

import json
import sys
import time
from typing import Any

import numpy as np

_SHORT = 0.2  # seconds; shorter fits are repeated, as ours are


def estimator(
    peer: str, depth: int, timeout: float, min_support: int = 1, max_leaves: int | None = None
) -> Any:
    if peer == "pystreed":
        from pystreed import STreeDClassifier

        nodes = None if max_leaves is None else max_leaves - 1
        return STreeDClassifier(
            max_depth=depth, time_limit=timeout, min_leaf_node_size=min_support, max_num_nodes=nodes
        )
    if peer == "pycontree":
        from pycontree import ConTree

        return ConTree(max_depth=depth, time_limit=int(timeout))
    from pytrees import ConTreeClassifier, DL85Classifier
    from pytrees.rules import DiscrepancyRule

    if peer == "pytrees-contree":
        return ConTreeClassifier(max_depth=depth, max_time=timeout, use_lds=True, sort_by_heuristic=True)
    return DL85Classifier(
        max_depth=depth, max_time=timeout, heuristic="information_gain", discrepancy=DiscrepancyRule()
    )


def main(peer: str, options: str, path: str) -> None:
    data = np.load(path)
    values, labels = data["values"], data["labels"]
    times: list[float] = []
    while len(times) < 5 and sum(times) < _SHORT:
        model = estimator(peer, **json.loads(options))
        started = time.perf_counter()
        model.fit(values, labels)
        times.append(time.perf_counter() - started)
    # Recounted: after a time-out a peer's own figure may not be its tree's.
    print(json.dumps({"seconds": min(times), "error": int((model.predict(values) != labels).sum())}))


if __name__ == "__main__":
    main(*sys.argv[1:])
