"""`python -m benchmarks.commit_worker ARRAYS OPTIONS_JSON`, run in a checkout of any commit since 446efab.

It uses only what they all have in common.
"""

import json
import sys

import numpy as np

from benchmarks.repeats import repeated
from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve


def main(path: str, options: str) -> None:
    problem, results = Problem.from_arrays(**np.load(path)), []

    def solved() -> float:
        results.append(solve(problem, Options(**json.loads(options))))
        return results[-1].seconds

    repeated(solved)
    best = min(results, key=lambda result: result.seconds)
    print(json.dumps({"seconds": best.seconds, "error": best.error, "status": best.status}))


if __name__ == "__main__":
    main(*sys.argv[1:])
