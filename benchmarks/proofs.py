"""Time to a proof on 0/1 data, beside pystreed."""

import os
import platform
from functools import cache
from statistics import geometric_mean
from typing import Any
from unittest.mock import patch

from benchmarks.commits import at_commit
from benchmarks.harness import PeerResult, headline, note, ours, show, target, theirs
from benchmarks.inputs import files, large_multiclass
from odt_cli.datasets.problem import Problem
from odt_cli.fitting.named import load
from odt_cli.kernels.machine.counting import COUNTS_WORDS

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
_RATIO = "times as fast"


def _row(problem: Problem, options: dict[str, Any], result: Any, peer: PeerResult) -> dict[str, Any]:
    if result.status != "optimal" or result.error != peer.error:
        target(f"{problem.name} {options}: {result.error} errors, as pystreed's {peer.error}", False)
    seconds = {"odt s": result.seconds, "pystreed s": peer.seconds, _RATIO: peer.seconds / result.seconds}
    return {"dataset": problem.name, **options, "errors": result.error, **seconds}


def race(problem: Problem, **options: Any) -> dict[str, Any]:
    result = ours(problem, timeout=_PATIENCE, **options)
    return _row(problem, options, result, theirs("pystreed", problem, timeout=_PATIENCE, **options))


@cache
def _pystreed(name: str, depth: int) -> PeerResult:
    """It takes minutes, so two sections of one run share it."""
    return theirs("pystreed", load(name), depth=depth, timeout=_PATIENCE)


def _judge(job: str, rows: list[dict[str, Any]], least: int) -> None:
    show(job, rows)
    mean = geometric_mean(row[_RATIO] for row in rows)
    target(f"{job}: {mean:.0f} times as fast (geometric mean), at least {least}", mean >= least)
    headline(job, "pystreed", f"{mean:.0f} times as fast")


def two_classes() -> None:
    note(f"This processor {'has' if COUNTS_WORDS else 'lacks'} AVX-512's popcount for vectors.")
    for depth, names, least in (
        (5, DEPTH_5, 100 if COUNTS_WORDS else 30),
        (4, DEPTH_4, 50 if COUNTS_WORDS else 40),
    ):
        rows = []
        for name in names.split():
            result = ours(load(name), depth=depth, timeout=_PATIENCE)
            rows.append(_row(load(name), {}, result, _pystreed(name, depth)))
        _judge(f"Proof at depth {depth}, 0/1 data", rows, least)


def two_classes_with_avx2() -> None:
    """As on most laptops. The processor is chosen once a process, so each run has one of its own."""
    if platform.machine() not in ("x86_64", "AMD64"):
        note("Left out: this is not an x86 processor.")
        return
    rows = []
    for name in DEPTH_4.split():
        with patch.dict(os.environ, AVX2):
            result = at_commit(None, load(name), depth=4, timeout=_PATIENCE)
        rows.append(_row(load(name), {}, result, _pystreed(name, 4)))
    _judge("Proof at depth 4, 0/1 data, compiled for AVX2 alone", rows, 40)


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
    worst = min(row[_RATIO] for row in rows if row["pystreed s"] > 0.25 and "max_leaves" not in row)
    target(f"at worst {worst:.0f} times as fast where pystreed takes over 0.25 s, at least 10", worst >= 10)
    headline(
        "Proof with several classes or a minimum support", "pystreed", f"{worst:.0f} times as fast or more"
    )


def small_problems() -> None:
    problems = [*map(load, SMALL.split()), *files("multiclass")]
    rows = [race(problem, depth=depth) for problem in problems for depth in (2, 3, 4)]
    show("Small problems", rows)
    slower = [row for row in rows if row[_RATIO] < 1]
    lag = max((row["odt s"] - row["pystreed s"] for row in slower), default=0)
    target(
        f"never slower: slower on {len(slower)} of {len(rows)}, by at most {lag * 1000:.2f} ms", not slower
    )
