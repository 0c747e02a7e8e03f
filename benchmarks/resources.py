"""Threads and memory."""

import subprocess
import sys
import time
from statistics import geometric_mean

import psutil

from benchmarks.harness import headline, note, ours, show, target
from benchmarks.inputs import files
from odt_cli.fitting.named import load

_MEMORY_MB = 200
_MINUTES = 5


def threads() -> None:
    depths = {"letter": 5, "diabetes": 6, "german-credit": 6, "hypothyroid": 7, "kr-vs-kp": 7, "yeast": 7}
    cases = [(load(name), depth) for name, depth in depths.items()]
    cases += [(problem, 4) for problem in files("numeric") if problem.name == "raisin"]
    rows = []
    for problem, depth in cases:
        one, two = (ours(problem, depth=depth, threads=count, timeout=600).seconds for count in (1, 2))
        rows.append(
            {
                "dataset": problem.name,
                "depth": depth,
                "1 thread s": one,
                "2 threads s": two,
                "times as fast": one / two,
            }
        )
    show("Two threads", rows)
    target(
        "at least 1.6 times as fast on each",
        all(row["times as fast"] >= 1.6 for row in rows if row["1 thread s"] > 1),
    )
    mean = geometric_mean(row["times as fast"] for row in rows)
    headline("Proof on two threads", "one thread", f"{mean:.1f} times as fast")


def memory() -> None:
    options = ["--depth", "7", "--timeout", str(60 * _MINUTES), "--memory", f"{_MEMORY_MB}MiB"]
    ours(load("german-credit"), depth=7, timeout=0.1)  # compiles, which is not what is measured
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "odt_cli", "run", "german-credit", *options], stdout=subprocess.DEVNULL
    ) as run:
        process, peak = psutil.Process(run.pid), 0
        while run.poll() is None:
            peak = max(peak, process.memory_info().rss >> 20)
            time.sleep(0.2)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, run.args)
    seconds = time.perf_counter() - started
    note("\n## Memory\n")
    target(
        f"peak of {peak} MiB over {seconds:.0f} s with --memory {_MEMORY_MB}MiB, at most 300 more",
        peak <= _MEMORY_MB + 300,
    )
