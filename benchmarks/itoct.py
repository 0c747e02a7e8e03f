"""ItOCT beside the direct MILP, its split rules, and its time limit."""

from itertools import product

from benchmarks.harness import headline, ours, show, target
from odt_cli.fitting.named import load
from odt_cli.solvers.options import CHOICES

DEPTHS = (2, 3)
LARGE_SETS = ("blobs-1000", "planted-2000", "slope-5000")  # those of configs/itoct.toml
RULE_SETS = ("blobs-1500", "planted-1500", "slope-1500")
AT_OR_BELOW = 7 / 8  # of the large cases
OVERRUN_SHARE, OVERRUN_SECONDS = 0.1, 0.2  # a run may overrun by the larger
LIMIT_CASES = (
    ("slope-5000", 3, "none"),
    ("slope-40000", 3, "none"),
    ("digits-raw", 6, "kmeans"),
    ("blobs-200000", 3, "linkage"),
    ("slope-1000000", 3, "tree"),
)


def race(timeout: float = 5) -> None:
    rows = []
    for name, depth in product(LARGE_SETS, DEPTHS):
        options = {"algo": "itoct", "depth": depth, "timeout": timeout}
        itoct, direct = ours(load(name), **options), ours(load(name), partition="none", **options)
        rows.append({"dataset": name, "depth": depth, "ItOCT": itoct.error, "direct MILP": direct.error})
    show(f"Errors after {timeout:g} s", rows)
    n_below = sum(row["ItOCT"] < row["direct MILP"] for row in rows)
    n_above = sum(row["ItOCT"] > row["direct MILP"] for row in rows)
    outcome = f"fewer errors in {n_below} of {len(rows)} cases, more in {n_above}"
    target(f"no worse in seven eighths of the cases: {outcome}", n_above <= (1 - AT_OR_BELOW) * len(rows))
    headline(f"`itoct` for {timeout:g} s, 1,000 to 5,000 rows", "the direct MILP", outcome)


def split_rules(timeout: float = 4) -> None:
    rows = []
    for rule in CHOICES["split_rule"]:
        results = [
            ours(load(name), algo="itoct", depth=depth, timeout=timeout, split_rule=rule)
            for name, depth in product(RULE_SETS, DEPTHS)
        ]
        errors = sum(round(result.objective) for result in results)
        bounds = sum(round(result.lower_bound) for result in results)
        rows.append({"split rule": rule, "errors": errors, "lower bounds": bounds})
    show(f"Sums over {', '.join(RULE_SETS)}, at depths 2 and 3, after {timeout:g} s each", rows)
    fewest = min(row["errors"] for row in rows)
    target(f"the default, {rows[0]['split rule']}, has the fewest errors", rows[0]["errors"] == fewest)


def limits(timeout: float = 3) -> None:
    rows = []
    for name, depth, partition in LIMIT_CASES:
        problem = load(name)
        result = ours(problem, algo="itoct", depth=depth, timeout=timeout, partition=partition)
        greedy = ours(problem, algo="cart", depth=depth, timeout=timeout)
        rows.append(
            {
                "dataset": name,
                "partition": partition,
                "s": result.seconds,
                "errors": result.error,
                "CART's errors": greedy.error,
            }
        )
    show(f"A limit of {timeout:g} s", rows)
    allowed = timeout + max(OVERRUN_SHARE * timeout, OVERRUN_SECONDS)
    target(f"each ends within {allowed:g} s", all(row["s"] <= allowed for row in rows))
    target("none is worse than CART", all(row["errors"] <= row["CART's errors"] for row in rows))
