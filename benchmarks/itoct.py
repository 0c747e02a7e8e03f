"""Check ItOCT's targets; exits with 1 if one is missed.

python -m benchmarks.itoct race --out DIR [DATASET...]    the default setting against the direct MILP
python -m benchmarks.itoct limits                         the time limit, on models and data of many sizes
"""

import argparse
import sys
from pathlib import Path

from odt_cli.cli.experiment_run import Setup
from odt_cli.experiments.config import shipped_grid
from odt_cli.experiments.reports.itoct import LARGE, default_column, scores
from odt_cli.experiments.store import Store
from odt_cli.experiments.study import stored_study
from odt_cli.fitting.named import load
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve

AT_OR_BELOW = 7 / 8  # of the large cases
OVERRUN_SHARE, OVERRUN_SECONDS = 0.1, 0.2  # a run may overrun by the larger
LIMIT_CASES = (
    ("slope-5000", 3, "none"),
    ("slope-40000", 3, "none"),
    ("digits-raw", 6, "kmeans"),
    ("blobs-200000", 3, "linkage"),
    ("slope-1000000", 3, "tree"),
)


def race(datasets: list[str], out: Path, from_records: Path | None) -> bool:
    """At the same time limit, the default setting must nearly always end at or below the direct MILP."""
    grid = shipped_grid("itoct")
    grid = grid.on(
        datasets or [source.origin for source in grid.sources() if source.load().problem.n_rows >= LARGE]
    )
    Setup(out, None if from_records else 1, None, from_records).show(grid)
    study = stored_study(grid, from_records or Store.under(out).folder)
    score = scores(study).get(default_column(study) or "")
    if score is None:
        sys.exit(f"no dataset has {LARGE:,} rows or more")
    at_or_below = score.cases - score.higher
    print(
        f"\nAt or below the direct MILP in {at_or_below} of {score.cases} cases, and below it in {score.lower}"
    )
    return at_or_below >= AT_OR_BELOW * score.cases


def limits(timeout: float) -> bool:
    held = True
    for name, depth, partition in LIMIT_CASES:
        problem = load(name)
        greedy = solve(problem, Options("cart", depth, timeout))
        result = solve(problem, Options("itoct", depth, timeout, partition=partition))
        overrun = result.seconds - timeout
        print(f"{name:14} {partition:8} {overrun:+.3f} s  error {result.error:,}, greedy {greedy.error:,}")
        held &= overrun <= max(OVERRUN_SHARE * timeout, OVERRUN_SECONDS) and result.error <= greedy.error
    return held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    racing = commands.add_parser("race")
    racing.add_argument("datasets", nargs="*")
    racing.add_argument("--out", type=Path, required=True, help="folder for the records and tables")
    racing.add_argument("--from-records", type=Path, help="judge stored records and run nothing")
    commands.add_parser("limits").add_argument("--timeout", type=float, default=3.0)
    given = parser.parse_args()
    met = (
        race(given.datasets, given.out, given.from_records)
        if given.command == "race"
        else limits(given.timeout)
    )
    print("Target met" if met else "Target missed")
    sys.exit(not met)


if __name__ == "__main__":
    main()
