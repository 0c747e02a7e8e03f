"""LDS-DL8.5 at depth 9, beside the paper, its authors' program and pytrees-rs."""

import csv
from statistics import geometric_mean

from benchmarks.harness import headline, ours, show, target, theirs
from odt_cli.fitting.named import load
from odt_cli.solvers.result import Result
from odt_cli.support.resources import DATA

# Calls in 30 s of the authors' Rust program (haroldks/lds-dl85), `inc`, on one 2.6 GHz Zen 5 core.
AUTHORS_CALLS = {
    "splice-1": 367_698,
    "letter": 139_316,
    "australian-credit": 1_906_901,
    "german-credit": 1_579_072,
    "diabetes": 2_145_344,
    "anneal": 5_557_155,
    "yeast": 2_574_387,
    "hypothyroid": 3_826_946,
    "kr-vs-kp": 2_366_292,
}
_PEER_SECONDS = 10


def seconds_to(result: Result, error: int) -> float | None:
    return next((seconds for seconds, reached in result.trace if reached <= error), None)


def speed() -> None:
    with (DATA / "paper_table2.csv").open() as file:
        published = {
            row["dataset"]: int(row["lds_inc"]) for row in csv.DictReader(file) if row["time_limit"] == "90"
        }
    rows, reached = [], []
    for name, error in published.items():
        result = ours(
            problem := load(name),
            algo="lds",
            schedule="inc",
            depth=9,
            timeout=_PEER_SECONDS if name in AUTHORS_CALLS else 3,
            checkpoints=(3,),
        )
        at_3_seconds = result.checkpoints[0][1]
        reached.append(at_3_seconds <= error)
        if name in AUTHORS_CALLS:
            peer = theirs("pytrees-lds", problem, depth=9, timeout=_PEER_SECONDS)
            rate = (result.calls or 0) / result.seconds
            rows.append(
                {
                    "dataset": name,
                    "paper, 90 s": error,
                    "s to that": seconds_to(result, error),
                    "odt, 3 s": at_3_seconds,
                    "million calls/s": rate / 1e6,
                    "times as fast": rate / (AUTHORS_CALLS[name] / 30),
                    "pytrees-rs errors": peer.error,
                    "in s": peer.seconds,
                    "odt s to that": seconds_to(result, peer.error),
                }
            )
    show(
        "lds --schedule inc --depth 9; times as fast is in calls a second, beside the authors' program", rows
    )
    target(f"the paper's 90 s error within 3 s on {sum(reached)} of {len(reached)} datasets", all(reached))
    mean = geometric_mean(row["times as fast"] for row in rows)
    target(f"calls a second, geometric mean: {mean:.0f} times the authors', at least 20", mean >= 20)
    headline("`lds` at depth 9, calls a second", "its authors' program", f"{mean:.0f} times as fast")
