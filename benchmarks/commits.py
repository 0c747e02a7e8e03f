"""Another commit of odt as a peer."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import ROOT, process
from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import Errors

BASELINE = "446efab"  # the commit that targets for speed-ups are set against


@dataclass(frozen=True)
class CommitResult:
    seconds: float
    error: int
    status: str
    peak: int  # bytes of memory, of a process that loads the arrays and solves


def checkout(commit: str) -> Path:
    """The folder stays, so that the commit is compiled once."""
    folder = ROOT / ".commits" / commit
    if not folder.exists():
        git = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
        if git.returncode:
            raise RuntimeError(
                f"this benchmark needs a clone with commit {commit}: {git.stderr.decode().strip()}"
            )
        draft = folder.with_suffix(".part")
        with tarfile.open(fileobj=io.BytesIO(git.stdout)) as archive:
            wanted = [one for one in archive if not one.name.startswith(("benchmarks", "results", "tests"))]
            archive.extractall(draft, wanted, filter="data")
        draft.rename(folder)
    return folder


def at_commit(commit: str | None, problem: Problem, **options: Any) -> CommitResult:
    """The fewest errors, in a process of its own. None is the working tree, to be measured the same way."""
    if not isinstance(problem.loss, Errors) or problem.rule is not None:
        raise ValueError("only plain errors can be posed to every commit")
    arrays = {"values": problem.values, "labels": problem.targets}
    if problem.weights is not None:
        arrays["weights"] = problem.weights
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(path := Path(scratch, "problem.npz"), **arrays)
        for _ in range(2):  # a run that had to compile is made again
            run = process(
                *(sys.executable, "-m", "benchmarks.commit_worker", path, json.dumps(options)),
                folder=ROOT if commit is None else checkout(commit),  # its odt_cli is found first
                environment=os.environ | {"PYTHONPATH": str(ROOT)},
            )
            if "Compiling" not in run.notices:
                break
    return CommitResult(**json.loads(run.output.splitlines()[-1]), peak=run.peak)
