"""Deep trees with `auto`."""

from benchmarks.harness import headline, ours, show, target, theirs
from benchmarks.inputs import binarised, files
from odt_cli.fitting.named import load, suite

PROVED_AT_7 = ("anneal", "australian-credit", "diabetes", "hypothyroid", "kr-vs-kp", "yeast")
AT_MOST_AT_7 = {"german-credit": 35, "letter": 38, "splice-1": 22}


def depth_9() -> None:
    problems, rows = [load(name) for name in suite("cp4im")], []
    for seed in range(5):
        results = {problem.name: ours(problem, depth=9, timeout=30, seed=seed) for problem in problems}
        slowest = max(results, key=lambda name: results[name].seconds)
        proved = sum(result.status == "optimal" for result in results.values())
        total = sum(result.seconds for result in results.values())
        rows.append(
            {
                "seed": seed,
                "proved": proved,
                "total s": total,
                "slowest": slowest,
                "s": results[slowest].seconds,
            }
        )
    show("The paper's 23 datasets at depth 9", rows)
    target(
        "all proved, in under 30 s together", all(row["proved"] == 23 and row["total s"] < 30 for row in rows)
    )
    proved, seconds = min(row["proved"] for row in rows), max(row["total s"] for row in rows)
    headline(
        "The paper's 23 datasets at depth 9",
        "",
        f"{proved} proved, in {seconds:.1f} s together (the worst of 5 seeds)",
    )


def depth_7() -> None:
    results = {name: ours(load(name), depth=7, timeout=30) for name in (*PROVED_AT_7, *AT_MOST_AT_7)}
    rows = [
        {"dataset": name, "errors": r.error, "status": r.status, "s": r.seconds}
        for name, r in results.items()
    ]
    show("Depth 7 in 30 s", rows)
    target("six datasets proved", all(results[name].status == "optimal" for name in PROVED_AT_7))
    for name, most in AT_MOST_AT_7.items():
        target(f"{name}: {results[name].error} errors, at most {most}", results[name].error <= most)


def against_lds() -> None:
    """On inputs that played no part in choosing the annealer's settings."""
    problems = [binarised(problem, 8) for problem in (load("digits-raw"), *files("numeric"))]
    rows = []
    for place, problem in enumerate(problems):
        depth = 6 + place % 5
        error = ours(problem, depth=depth, timeout=1).error
        peer = theirs("pytrees-lds", problem, depth=depth, timeout=10).error
        rows.append(
            {"dataset": problem.name, "depth": depth, "auto, 1 s": error, "pytrees-rs LDS, 10 s": peer}
        )
    show("Errors at depths 6 to 10", rows)
    target("never more errors", all(row["auto, 1 s"] <= row["pytrees-rs LDS, 10 s"] for row in rows))
