"""What the solver benchmarks share: timed runs of odt and of its peers, and verdicts on targets."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.solvers.solve import solve

PEERS_PYTHON = os.environ.get("ODT_PEERS_PYTHON", ".venv-peers/bin/python")
_SHORT = 0.2  # seconds; shorter runs are repeated and the fastest counts, for both sides
missed: list[str] = []


@dataclass(frozen=True)
class PeerResult:
    seconds: float
    error: int


def ours(problem: Problem, **options: Any) -> Result:
    results: list[Result] = []
    while len(results) < 5 and sum(result.seconds for result in results) < _SHORT:
        results.append(solve(problem, Options(**options)))
    return min(results, key=lambda result: result.seconds)


def theirs(peer: str, problem: Problem, **options: Any) -> PeerResult:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.npz")
        kind = np.int32 if peer == "pystreed" else np.float64
        weights = np.empty(0) if problem.weights is None else problem.weights
        np.savez(
            path, weights=weights, values=np.ascontiguousarray(problem.values, kind), labels=problem.labels
        )
        command = [
            PEERS_PYTHON,
            str(Path(__file__).with_name("peer_worker.py")),
            peer,
            json.dumps(options),
            str(path),
        ]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return PeerResult(**json.loads(output.splitlines()[-1]))


def show(title: str, rows: list[dict[str, Any]]) -> None:
    print(
        f"\n## {title}\n\n{tabulate(rows, headers='keys', tablefmt='github', floatfmt='.3g')}\n", flush=True
    )


def target(text: str, holds: bool) -> None:
    print(f"- {'met' if holds else 'MISSED'}: {text}", flush=True)
    if not holds:
        missed.append(text)
