"""Time to a proof on 0/1 data, beside pystreed."""

import json
import os
import subprocess
import sys
from statistics import geometric_mean
from typing import Any

from benchmarks.harness import ours, show, target, theirs
from benchmarks.inputs import files, large_multiclass
from odt_cli.datasets.problem import Problem
from odt_cli.fitting.named import load

DEPTH_4 = "australian-credit diabetes german-credit ionosphere letter pendigits splice-1 vehicle"
DEPTH_5 = (
    "australian-credit diabetes german-credit heart-cleveland hypothyroid kr-vs-kp soybean vehicle vote yeast"
)
WITH_SUPPORT = (
    "anneal australian-credit breast-wisconsin diabetes german-credit hypothyroid kr-vs-kp vehicle yeast"
)
SMALL = "zoo-1 vote hepatitis tic-tac-toe mushroom"
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+bmi,+bmi2,+fma,+popcnt"}
_PATIENCE = 600


def race(problem: Problem, **options: Any) -> dict[str, Any]:
    result, peer = (
        ours(problem, timeout=_PATIENCE, **options),
        theirs("pystreed", problem, timeout=_PATIENCE, **options),
    )
    if result.status != "optimal" or result.error != peer.error:
        target(f"{problem.name} {options}: {result.error} errors, as pystreed's {peer.error}", False)
    seconds = {"odt s": result.seconds, "pystreed s": peer.seconds, "ratio": peer.seconds / result.seconds}
    return {"dataset": problem.name, **options, "errors": result.error, **seconds}


def two_classes() -> None:
    for depth, names, wanted in ((4, DEPTH_4.split(), 50), (5, DEPTH_5.split(), 30)):
        rows = [race(load(name), depth=depth) for name in names]
        if depth == 4:
            command = [sys.executable, "-m", "odt_cli", "run", "vote", *names, "--depth", "4", "--json"]
            lines = subprocess.run(command, env=os.environ | AVX2, check=True, stdout=subprocess.PIPE).stdout
            for row, line in zip(rows, lines.splitlines()[1:], strict=True):
                row["ratio, AVX2 only"] = row["pystreed s"] / json.loads(line)["seconds"]
        show(f"Proofs at depth {depth}", rows)
        for column, least in {"ratio": wanted, "ratio, AVX2 only": 10}.items():
            if column in rows[0]:
                mean = geometric_mean(row[column] for row in rows)
                target(f"geometric mean {column} {mean:.0f}, at least {least}", mean >= least)


def other_constraints() -> None:
    rows = [race(problem, depth=depth, min_support=1) for problem in large_multiclass() for depth in (3, 4)]
    rows += [
        race(problem, depth=5, min_support=support) for problem in files("multiclass") for support in (1, 20)
    ]
    rows += [race(load(name), depth=4, min_support=20) for name in WITH_SUPPORT.split()]
    rows += [race(load(name), depth=5, min_support=20) for name in ("anneal", "soybean", "vote", "yeast")]
    rows += [
        race(load(name), depth=5, min_support=1, max_leaves=8) for name in ("anneal", "soybean", "yeast")
    ]
    show("Several classes, a minimum support, a limit on leaves", rows)
    worst = min(row["ratio"] for row in rows if row["pystreed s"] > 0.25 and "max_leaves" not in row)
    target(f"least ratio where pystreed takes over 0.25 s: {worst:.1f}, at least 10", worst >= 10)


def small_problems() -> None:
    problems = [*map(load, SMALL.split()), *files("multiclass")]
    rows = [race(problem, depth=depth) for problem in problems for depth in (2, 3, 4)]
    show("Small problems", rows)
    slower = [row for row in rows if row["ratio"] < 1]
    lag = max((row["odt s"] - row["pystreed s"] for row in slower), default=0)
    target(
        f"never slower: slower on {len(slower)} of {len(rows)}, by at most {lag * 1000:.2f} ms", not slower
    )
