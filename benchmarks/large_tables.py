"""Proofs at depth 3 over every threshold of tall tables, beside an earlier commit of odt."""

from dataclasses import replace
from statistics import geometric_mean

import numpy as np

from benchmarks.commits import BASELINE, at_commit
from benchmarks.harness import headline, show, target
from benchmarks.inputs import FOLDER, files
from odt_cli.datasets.generated import generate, planted
from odt_cli.datasets.problem import Problem

_WANTED = 5
_GENERATED = ("blobs-30000", "planted-100000", "slope-30000")
_PATIENCE = 120
_MILLION_LIMIT = 60


def _tables() -> list[Problem]:
    tables = files("numeric-large")
    if (casp := FOLDER / "regression" / "casp.txt").exists():
        rows = np.loadtxt(casp)
        tables.append(Problem.from_arrays(rows[:, 1:], rows[:, 0] > np.median(rows[:, 0]), name="casp"))
    return [*tables, *map(generate, _GENERATED), _planted(50_000)]


def _planted(n_rows: int) -> Problem:
    problem = Problem.from_arrays(*planted(n_rows, np.random.default_rng(n_rows), features=20))
    return replace(problem, name="planted, 20 columns")


def _compile() -> None:
    for commit in (None, BASELINE):
        at_commit(commit, generate("slope-5000"), depth=4, timeout=2)


def against_baseline() -> None:
    _compile()
    rows = []
    for problem in _tables():
        now, before = (at_commit(commit, problem, depth=3, timeout=_PATIENCE) for commit in (None, BASELINE))
        if now.status != "optimal" or (before.status == "optimal" and now.error != before.error):
            target(f"{problem.name}: {now.error} errors proved, as {BASELINE}'s {before.error}", False)
        shape = {"dataset": problem.name, "rows": problem.n_rows, "classes": problem.n_classes}
        seconds = {"odt s": now.seconds, f"{BASELINE} s": before.seconds}
        rows.append(shape | {"errors": now.error} | seconds | {"times as fast": before.seconds / now.seconds})
    show("Proofs at depth 3", rows)
    ratios = [row["times as fast"] for row in rows]
    mean = geometric_mean(ratios)
    target(f"{mean:.1f} times as fast on average, and at least {_WANTED}", mean >= _WANTED)
    target(f"{min(ratios):.1f} times as fast on every table, and at least {_WANTED}", min(ratios) >= _WANTED)


def million_rows() -> None:
    _compile()
    problem = _planted(1_000_000)
    now, before = (at_commit(commit, problem, depth=3, timeout=_MILLION_LIMIT) for commit in (None, BASELINE))
    rows = [
        {
            "commit": name,
            "errors": run.error,
            "status": run.status,
            "s": run.seconds,
            "peak MB": run.peak // 10**6,
        }
        for name, run in (("this one", now), (BASELINE, before))
    ]
    show(f"1,000,000 rows of 20 columns, a planted tree and 5% noise: depth 3, with {_MILLION_LIMIT} s", rows)
    target(f"proved within {_MILLION_LIMIT} s", now.status == "optimal")
    target(f"in no more memory than {BASELINE}", now.peak <= before.peak)
    result = f"{now.seconds:.0f} s" if now.status == "optimal" else f"none in {_MILLION_LIMIT} s"
    headline("Proof at depth 3, every threshold of 1,000,000 x 20 with a planted tree", "", result)
