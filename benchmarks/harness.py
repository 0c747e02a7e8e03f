"""What the solver benchmarks share: timed runs of odt and of its peers, and verdicts on targets."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.pages import headline as headline
from benchmarks.pages import note as note
from benchmarks.pages import show as show
from benchmarks.pages import target as target
from benchmarks.repeats import repeated
from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.solvers.solve import solve
from odt_cli.support import compilations

ROOT = Path(__file__).parents[1]
PEERS_PYTHON = os.environ.get("ODT_PEERS_PYTHON", ".venv-peers/bin/python")
_LONG = 2.0  # seconds
# A child starts with its parent's peak memory, so a small process stands between.
_MEASURED = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, end="")
sys.exit(code)
"""


@dataclass(frozen=True)
class PeerResult:
    seconds: float
    error: int | None  # misclassified rows; None where the target is not a class
    objective: float  # recounted from its tree, with the cost of its leaves
    leaves: int
    optimal: bool  # it says that it proved this within the time limit
    script_seconds: float  # for a process that reads the data and fits once


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak: int  # bytes of memory
    output: str
    notices: str


def ours(problem: Problem, **options: Any) -> Result:
    results: list[Result] = []

    def solved() -> float:
        results.append(solve(problem, Options(**options)))
        return results[-1].seconds

    repeated(solved)
    return min(results, key=lambda result: result.seconds)


def fastest(call: Callable[[], Any]) -> float:
    """A first call may import and compile, so it counts only if it is long and did not compile."""
    n_compiled = len(compilations.announced)
    first = timeit.timeit(call, number=1)
    if first > _LONG and len(compilations.announced) == n_compiled:
        return first
    return min(repeated(lambda: timeit.timeit(call, number=1)))


def theirs(peer: str, problem: Problem, **options: Any) -> PeerResult:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problem.pickle")
        path.write_bytes(
            pickle.dumps(Problem(problem.values, problem.targets, problem.loss, problem.weights))
        )
        return asked(peer, path, options)


def asked(peer: str, path: Path, options: dict[str, Any]) -> PeerResult:
    """`path` holds a pickled problem, or a table as CSV."""
    worker = Path(PEERS_PYTHON).absolute(), "-m", "benchmarks.peer_worker"
    run = process(*worker, peer, json.dumps(options), path.absolute(), folder=ROOT)
    answer = json.loads(run.output.splitlines()[-1])
    script_seconds = run.seconds - answer.pop("extra_seconds")
    return PeerResult(**answer, script_seconds=script_seconds)


def odt(*words: str | Path, folder: Path | None = None) -> Finished:
    """A run that had to compile is made again."""
    command = Path(sys.executable).with_name("odt"), *words
    run = process(*command, folder=folder)
    return process(*command, folder=folder) if "Compiling" in run.notices else run


def process(
    *words: str | Path, folder: Path | None = None, environment: dict[str, str] | None = None
) -> Finished:
    run = subprocess.run(
        [sys.executable, "-c", _MEASURED, *words], cwd=folder, env=environment, capture_output=True, text=True
    )
    if run.returncode:
        raise RuntimeError(f"{words} failed:\n{run.stderr}")
    output, _, figures = run.stdout.rpartition("\n")
    seconds, peak = figures.split()
    return Finished(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024), output, run.stderr)
