"""`OptimalTreeClassifier.fit` and `odt fit`, for every algorithm and family."""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks import peer_worker
from benchmarks.harness import asked, fastest, odt
from benchmarks.width.families import SCALES, Family, families
from benchmarks.width.verdicts import Timing, Timings, judge
from odt_cli import OptimalTreeClassifier
from odt_cli.solvers.options import ALGORITHMS
from odt_cli.support.errors import InputError

PATIENCE = 5  # seconds, for both sides
_ITOCT_SECONDS = 1  # it proves none of these, so the question is whether it stops in time
_KNOWN = {"^(cart|c45) ": 5, "^(cart|c45) on (categories|mixed)": 50}
_GREEDY_PEERS = {"cart": "scikit-learn-gini", "c45": "scikit-learn-entropy"}
_PAPER_PEERS = {"dl85": "pytrees-dl85-plain", "lds": "pytrees-lds-plain"}
_PARAMETERS = {
    "algo": "algorithm",
    "depth": "max_depth",
    "timeout": "time_limit",
    "min_support": "min_samples_leaf",
    "max_leaves": "max_leaf_nodes",
}


def every_algorithm() -> None:
    timings: Timings = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for family in (family for scale in SCALES for family in families(scale)):
            family.table.to_csv(path, index=False)
            row = timings[str(family)] = {}
            for algo in ALGORITHMS:
                row |= _timed(family, algo, path)
    judge(f"Fitting, for at most {PATIENCE} s", timings, noise=0.005, known=_KNOWN)


def _timed(family: Family, algo: str, path: Path) -> dict[str, Timing | str]:
    """The command adds only reading and printing, so it is timed for one algorithm."""
    options = {"algo": algo, "depth": _depth(family, algo), **family.options}
    options["timeout"] = _ITOCT_SECONDS if algo == "itoct" else PATIENCE
    tree = OptimalTreeClassifier(**{_PARAMETERS.get(name, name): value for name, value in options.items()})
    X, y, weights = family.X, family.table["label"], family.table.get("weight")
    try:
        seconds = fastest(lambda: tree.fit(X, y, weights))
    except InputError:
        return {algo: "does not apply"}
    remark = "timeout" * (tree.status_ == "timeout")
    if algo in _GREEDY_PEERS:
        theirs = peer_worker.fitted(
            _GREEDY_PEERS[algo], options, *peer_worker.prepared(family.table, options)
        )
        return {algo: Timing(seconds, theirs["seconds"], remark)}
    peer = _exact_peer(family, algo)
    proof = asked(peer, path, options) if peer else None
    cells: dict[str, Timing | str] = {algo: Timing(seconds, proof and proof.seconds, remark)}
    if algo == "auto":
        flags = _flags(options | ({} if weights is None else {"weight": "weight"}))
        cells["odt fit"] = Timing(
            odt("fit", path, *flags).seconds, proof and proof.script_seconds, remark, is_process=True
        )
    return cells


def _depth(family: Family, algo: str) -> int:
    if algo in _GREEDY_PEERS:
        return 9
    if algo in _PAPER_PEERS:
        return family.depth - 1 if family.depth > 2 else 2
    return 2 if algo == "itoct" else family.depth


def _exact_peer(family: Family, algo: str) -> str:
    if algo == "auto":
        return family.peer
    takes_it = family.is_binary and set(family.options) <= {"min_support"} and "weight" not in family.table
    return _PAPER_PEERS.get(algo, "") if takes_it else ""


def _flags(options: dict[str, Any]) -> list[str]:
    def spelt(value: Any) -> str:
        return ",".join(f"{key}={each}" for key, each in value.items()) if isinstance(value, dict) else value

    return [f"--{name.replace('_', '-')}={spelt(value)}" for name, value in options.items()]
