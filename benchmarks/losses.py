"""Time to a proof under the other losses: beside pystreed, and beside CODTree's published times."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from statistics import geometric_mean
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from benchmarks.harness import headline, ours, show, target, theirs
from benchmarks.inputs import FOLDER, binarised
from odt_cli.datasets.problem import Problem
from odt_cli.fitting.named import load
from odt_cli.losses.classes import Brier
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError

ZERO_ONE = "anneal australian-credit diabetes german-credit heart-cleveland hypothyroid kr-vs-kp vote yeast"
QUICK_AT_DEPTH_5 = "heart-cleveland kr-vs-kp vote"
THRESHOLDED = "airfoil concrete fish qsar query1 wine-white yacht"
_PATIENCE = 600
_WORTH_TIMING = 0.1  # seconds of the peer's
_PYCONTREE_WHERE_CODTREE_WAS_TIMED = 0.87  # seconds on numeric/raisin.txt at depth 3


def regression(name: str) -> Problem:
    table = np.loadtxt(FOLDER / "regression" / f"{name}.txt")
    values = table[:, 1:].astype(np.uint8) if name.endswith("-bits") else np.ascontiguousarray(table[:, 1:])
    return Problem(values, table[:, 0].copy(), SquaredError(), name=name)


def maxsat() -> Problem:
    table = np.loadtxt(FOLDER / "policy" / "maxsat.txt")
    return Problem(table[:, 9:].astype(np.uint8), -table[:, 1:9], Regret(tuple(range(8))), name="maxsat")


def treatments(values: np.ndarray, n_actions: int, name: str) -> Problem:
    """Each action's reward follows two features, under as much noise."""
    random = np.random.default_rng(n_actions)
    scaled = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)
    first, second = (scaled[:, random.integers(values.shape[1], size=n_actions)] for _ in range(2))
    rewards = first + (second > 0) + random.normal(size=first.shape)
    return Problem(values, rewards, Regret(tuple(range(n_actions))), name=f"{name}, {n_actions} actions")


def _squared_cases() -> Iterator[tuple[Problem, int]]:
    for depth in (4, 5):
        yield from ((regression(name), depth) for name in ("enb-heat-bits", "seoul-bike-bits"))
    yield from ((binarised(regression(name), 10), 4) for name in THRESHOLDED.split())
    yield from ((binarised(regression(name), 10), 5) for name in ("airfoil", "query1", "yacht"))


def _zero_one_cases() -> Iterator[tuple[Problem, int]]:
    for depth, names in ((4, ZERO_ONE), (5, QUICK_AT_DEPTH_5)):
        yield from ((replace(load(name), name=name), depth) for name in names.split())


def cases() -> dict[str, tuple[list[tuple[Problem, int]], int]]:
    """For each kind of loss its problems and depths, and the ratio to reach."""
    policies = [(maxsat(), 4), (maxsat(), 5)]
    for name, n_actions in (("diabetes", 2), ("kr-vs-kp", 3), ("yeast", 3), ("heart-cleveland", 5)):
        policies.append((treatments(load(name).values, n_actions, name), 4))
    zero_one = list(_zero_one_cases())
    weighted = [
        (replace(problem, weights=np.random.default_rng(0).lognormal(size=problem.n_rows)), depth)
        for problem, depth in zero_one
    ]
    return {
        "Squared error": (list(_squared_cases()), 30),
        "Brier": (
            [(replace(problem, loss=Brier(problem.classes)), depth) for problem, depth in zero_one],
            40,
        ),
        "Policies": (policies, 25),
        "Row weights": (weighted, 25),
    }


def for_pystreed(problem: Problem) -> tuple[Problem, float]:
    """And its objective over ours. The Brier score of two classes is twice the squared error of 0 and 1."""
    if isinstance(problem.loss, Brier):
        return replace(problem, targets=problem.targets.astype(np.float64), loss=SquaredError()), 0.5
    return problem, 1.0


def _race(problem: Problem, depth: int) -> dict[str, Any]:
    same, factor = for_pystreed(problem)
    result, peer = (
        ours(problem, depth=depth, timeout=_PATIENCE),
        theirs("pystreed", same, depth=depth, timeout=_PATIENCE),
    )
    if result.status != "optimal" or result.objective * factor > peer.objective * (1 + 1e-9):
        target(
            f"{problem.name} at depth {depth}: {result.objective * factor}, as pystreed's {peer.objective}",
            False,
        )
    seconds = {
        "odt s": result.seconds,
        "pystreed s": peer.seconds,
        "times as fast": peer.seconds / result.seconds,
    }
    return {"dataset": problem.name, "depth": depth, **seconds}


def against_pystreed() -> None:
    for title, (problems, wanted) in cases().items():
        rows = [_race(*case) for case in problems]
        show(title, rows)
        mean = geometric_mean(row["times as fast"] for row in rows if row["pystreed s"] > _WORTH_TIMING)
        target(f"{title}: {mean:.0f} times as fast (geometric mean), at least {wanted}", mean >= wanted)
        headline(f"{title}: proof at depths 4 and 5, 0/1 data", "pystreed", f"{mean:.0f} times as fast")


def every_threshold() -> None:
    raisin = load(str(FOLDER / "numeric" / "raisin.txt"))
    scale = (
        theirs("pycontree", raisin, depth=3, timeout=_PATIENCE).seconds / _PYCONTREE_WHERE_CODTREE_WAS_TIMED
    )
    with (FOLDER / "reference" / "losses.csv").open() as file:
        published = [
            row for row in csv.DictReader(file) if "CODTree" in row["source"] and row["depth"] == "3"
        ]
    rows = []
    for row in published:
        name = row["file"].removeprefix("regression/").removesuffix(".txt")
        result, peer = ours(regression(name), depth=3, timeout=_PATIENCE), scale * float(row["seconds"])
        if result.status != "optimal" or result.objective > float(row["optimum"]) * (1 + 1e-8):
            target(f"{name}: {result.objective}, as CODTree's {row['optimum']}", False)
        rows.append(
            {
                "dataset": name,
                "odt s": result.seconds,
                "CODTree s": peer,
                "times as fast": peer / result.seconds,
            }
        )
    show(f"Squared error over every threshold at depth 3; CODTree's times are scaled by {scale:.2f}", rows)
    mean = geometric_mean(row["times as fast"] for row in rows)
    target(f"{mean:.1f} times as fast (geometric mean), at least 8", mean >= 8)
    headline(
        "Squared error: proof at depth 3, every threshold",
        "CODTree (scaled times)",
        f"{mean:.1f} times as fast",
    )
    normal = treatments(np.random.default_rng(0).normal(size=(2000, 10)), 3, "2,000 x 10 normal")
    for problem, depth, limit in (
        (regression("grid"), 3, 20),
        (regression("concrete"), 4, 5),
        (normal, 3, 3),
    ):
        result = ours(problem, depth=depth, timeout=_PATIENCE)
        holds = result.status == "optimal" and result.seconds <= limit
        target(
            f"{problem.name} at depth {depth}: {result.status} in {result.seconds:.2f} s, within {limit}",
            holds,
        )


def deep_regression() -> None:
    rows = []
    for path in sorted((FOLDER / "regression").glob("*.txt")):
        problem = regression(path.stem)
        cart = DecisionTreeRegressor(max_depth=6, random_state=0).fit(problem.values, problem.targets)
        loss = problem.loss.total(cart.predict(problem.values), problem.targets, None)
        rows.append(
            {
                "dataset": path.stem,
                "CART's loss over ours": loss / ours(problem, depth=6, timeout=5).objective,
            }
        )
    show("Squared error at depth 6, after 5 s", rows)
    target("below CART's on every file", all(row["CART's loss over ours"] > 1 for row in rows))
