"""F1 and fairness, beside pystreed."""

import json
import math
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.harness import PEERS_PYTHON, ROOT, PeerResult, headline, ours, process, show, target
from benchmarks.inputs import files
from odt_cli.datasets.problem import Problem
from odt_cli.fitting.named import load
from odt_cli.losses.f1 import F1
from odt_cli.losses.rules import max_gap

F1_DATASETS = (
    *("anneal", "australian-credit", "breast-wisconsin", "diabetes", "german-credit"),
    *("heart-cleveland", "hypothyroid", "kr-vs-kp", "vote", "yeast"),
)
GAP = 0.01
_PEER_SECONDS = 20  # a peer that has not finished is counted at this time, so the ratio is a lower bound
_WORTH_COMPARING = 0.25  # seconds of the peer


def f1() -> None:
    problems = [load(name) for name in F1_DATASETS]
    rows = [_compared(replace(one, loss=F1(one.classes, 1)), 4) for one in problems]
    show("1 - F1 at depth 4", rows)
    _judge("Proof of the best F1, depth 4", rows, 30)


def fairness() -> None:
    """The first column is the group, which neither side's tree tests."""
    tables = files("fairness")
    if not tables:
        return
    rows = [_compared(_under_parity(table), 3, table.values[:, 0]) for table in tables]
    show(f"Errors at depth 3, with a gap in parity of at most {GAP}", rows)
    _judge("Proof under a limit on the gap in parity, depth 3", rows, 20)
    target("each in 2 s", all(row["odt s"] < 2 for row in rows))
    adult = ours(_under_parity(next(table for table in tables if table.name == "adult")), depth=4, timeout=30)
    text = f"adult at depth 4 proved in 30 s: {adult.error} errors in {adult.seconds:.2f} s"
    target(text, adult.status == "optimal")


def _under_parity(table: Problem) -> Problem:
    rule = max_gap(table.loss, 1, GAP, table.targets, in_first_group=table.values[:, 0] == 1)
    return replace(table, values=np.ascontiguousarray(table.values[:, 1:]), rule=rule)


def pystreed_for(
    task: str,
    problem: Problem,
    depth: int,
    timeout: float,
    gap: float = 0.0,
    groups: np.ndarray | None = None,
) -> PeerResult:
    """`task` is f1, parity or opportunity. Without a proof it gives no tree, and its objective is NaN."""
    values = problem.values if groups is None else np.column_stack([groups, problem.values])
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "data.npz"), values=values, labels=problem.targets)
        worker = Path(PEERS_PYTHON).absolute(), "-m", "benchmarks.constraints_peer"
        run = process(*worker, task, path, *map(str, (depth, timeout, gap)), folder=ROOT)
    answer = json.loads(run.output.splitlines()[-1])
    predicted = answer["predicted"]
    objective = problem.loss.total(np.array(predicted), problem.targets, None) if predicted else math.nan
    return PeerResult(
        answer["seconds"], None, objective, 0, bool(predicted), run.seconds - answer["extra_seconds"]
    )


def _compared(problem: Problem, depth: int, groups: np.ndarray | None = None) -> dict[str, Any]:
    result = ours(problem, depth=depth)
    peer = pystreed_for("f1" if groups is None else "parity", problem, depth, _PEER_SECONDS, GAP, groups)
    return {
        "dataset": problem.name,
        "status": result.status,
        "odt": result.objective,
        "pystreed": peer.objective if peer.optimal else None,
        "odt s": result.seconds,
        "pystreed s": peer.seconds,
        "times as fast": peer.seconds / result.seconds,
    }


def _judge(job: str, rows: list[dict[str, Any]], speedup: float) -> None:
    target("all proved", all(row["status"] == "optimal" for row in rows))
    finished = [row for row in rows if row["pystreed"] is not None]
    target("the peer's optima", all(math.isclose(row["odt"], row["pystreed"]) for row in finished))
    mean = geometric_mean(row["times as fast"] for row in rows if row["pystreed s"] > _WORTH_COMPARING)
    target(f"{mean:.0f} times as fast (geometric mean), at least {speedup}", mean >= speedup)
    headline(job, "pystreed", f"{mean:.0f} times as fast")
