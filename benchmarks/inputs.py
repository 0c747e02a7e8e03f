"""Inputs beyond the named datasets."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.named import load
from odt_cli.solvers.spaces.threshold_tests import quantile_tests

# Holds numeric/ (from ConSol-Lab/contree) and multiclass/ (from MurTree/murtree-data).
FOLDER = Path(os.environ.get("ODT_BENCH_DATA", "../shared"))


def files(kind: str) -> list[Problem]:
    paths = sorted((FOLDER / kind).glob("*.txt"))
    if not paths:
        print(f"\nLeft out: the files of {FOLDER / kind}. ODT_BENCH_DATA names their parent folder.")
    return [replace(load(str(path)), name=path.stem) for path in paths]


def binarised(problem: Problem, thresholds: int) -> Problem:
    """With that many quantile tests a column, for peers that take only 0/1."""
    tests = quantile_tests(problem.values, thresholds)
    values = np.ascontiguousarray(problem.values[:, tests.feature] > tests.threshold).view(np.uint8)
    return replace(problem, values=values, name=f"{problem.name.removesuffix('-raw')}/{thresholds}")


def large_multiclass() -> list[Problem]:
    numeric = [problem for problem in files("numeric") if problem.n_classes > 2]
    return [binarised(load("digits-raw"), 2), *(binarised(problem, 5) for problem in numeric)]
