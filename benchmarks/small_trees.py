"""Small trees of any depth: a cost on leaves beside imodels' FastSmallTreeClassifier, and a limit on them alone."""

import json
import pickle
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.harness import PEERS_PYTHON, ROOT, headline, ours, show, target, theirs
from benchmarks.inputs import files
from odt_cli.datasets.problem import Problem
from odt_cli.fitting.named import load
from odt_cli.solvers.options import MAX_DEPTH

SHARES = (0.05, 0.02, 0.005, 0.002)  # of the rows, that a leaf costs
SECONDS = 2.0
LEAF_LIMITS = {"anneal": 6, "heart-cleveland": 6, "kr-vs-kp": 7, "soybean": 7, "tic-tac-toe": 8, "vote": 7}
_PATIENCE = 60.0


def generated(n_rows: int, n_columns: int, n_values: int | None = None) -> Problem:
    """Waves over one or two uniform columns, with 15% of the labels flipped."""
    random = np.random.default_rng(0)
    values = random.random((n_rows, n_columns))
    if n_values:
        values = np.floor(values * n_values) / n_values
    wave = (
        np.sin(20 * values[:, 0]) if n_columns == 1 else np.sin(7 * values[:, 0]) + np.cos(5 * values[:, 1])
    )
    problem = Problem.from_arrays(values, (wave > 0) ^ (random.random(n_rows) < 0.15))
    return replace(problem, name=f"waves {n_rows} x {n_columns}")


def problems() -> Iterator[Problem]:
    for folder in ("cp4im", "numeric", "fairness"):
        yield from (replace(problem, name=f"{folder}/{problem.name}") for problem in files(folder))
    yield from (generated(*shape) for shape in ((1000, 1), (10_000, 1), (200, 2), (1000, 2), (2000, 2, 20)))


def races(tables: Iterable[Problem]) -> Iterator[dict[str, Any]]:
    """One row for each table and share."""
    command = Path(PEERS_PYTHON).absolute(), "-m", "benchmarks.small_trees_peer"
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=ROOT, **pipes) as worker,
    ):
        assert worker.stdin and worker.stdout
        path = Path(folder, "problem.pickle")
        for problem in tables:
            path.write_bytes(pickle.dumps(Problem(problem.values, problem.targets, problem.loss)))
            for share in SHARES:
                options = {"depth": MAX_DEPTH, "leaf_cost": share * problem.n_rows, "timeout": SECONDS}
                print(json.dumps([str(path), options]), file=worker.stdin, flush=True)
                peer = json.loads(worker.stdout.readline())
                result = ours(problem, **options)
                yield {
                    "table": problem.name,
                    "share": share,
                    "odt s": result.seconds,
                    "imodels s": peer["seconds"],
                    "times as fast": peer["seconds"] / result.seconds,
                    "odt proved": result.status == "optimal",
                    "imodels proved": peer["optimal"],
                    "odt objective": round(result.objective, 6),
                    "imodels objective": round(peer["objective"], 6),
                }


def judge(rows: list[dict[str, Any]]) -> None:
    proved = [row for row in rows if row["imodels proved"]]
    n_ours, n_both = (sum(row["odt proved"] for row in some) for some in (rows, proved))
    target(
        f"of {len(rows)} cases odt proves {n_ours}, among them {n_both} of the {len(proved)} that imodels proves",
        n_both == len(proved) < n_ours,
    )
    differing = [row for row in proved if row["odt objective"] != row["imodels objective"]]
    target(f"the optimum differs from the one that imodels proves in {len(differing)}", not differing)
    n_worse = sum(row["odt objective"] > row["imodels objective"] for row in rows)
    n_better = sum(row["odt objective"] < row["imodels objective"] for row in rows)
    target(f"odt ends worse in {n_worse}, and better in {n_better}", n_worse == 0)
    lag = max(row["odt s"] - row["imodels s"] for row in proved)
    target(
        f"odt's time less imodels' is at most {lag * 1000:.1f} ms where that proves, at most 5", lag <= 0.005
    )
    ratios = [row["times as fast"] for row in proved if row["imodels s"] > 0.25]
    mean = geometric_mean(ratios)
    target(
        f"{mean:.0f} times as fast on the {len(ratios)} proofs that take imodels over 0.25 s, at least 10",
        mean >= 10,
    )
    result = f"{n_ours} proofs to its {len(proved)}; {mean:.0f} times as fast where it takes over 0.25 s"
    headline(f"A cost on leaves, any depth: {len(rows)} cases, {SECONDS:g} s each", "imodels", result)


def leaf_costs() -> None:
    rows = list(races(problems()))
    show(f"A cost on leaves, at any depth, within {SECONDS:g} s", rows)
    judge(rows)


def leaf_limits() -> None:
    """imodels takes no such limit. pystreed does, at the depth that it allows."""
    rows = []
    for name, leaves in LEAF_LIMITS.items():
        problem, options = load(name), {"max_leaves": leaves, "timeout": _PATIENCE}
        result = ours(problem, depth=MAX_DEPTH, **options)
        peer = theirs("pystreed", problem, depth=leaves - 1, **options)
        agrees = result.status == "optimal" and (result.objective == peer.objective or not peer.optimal)
        target(f"{name}: {result.error} errors with {leaves} leaves, as pystreed's {peer.error}", agrees)
        seconds = {
            "odt s": result.seconds,
            "pystreed s": peer.seconds,
            "times as fast": peer.seconds / result.seconds,
        }
        rows.append({"table": name, "leaves": leaves, "errors": result.error, **seconds})
    show("A limit on leaves, at any depth", rows)
