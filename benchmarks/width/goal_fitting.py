"""Every loss and rule at a given size, through the estimator and the command, beside the best exact peer."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.constraints import pystreed_for
from benchmarks.harness import PeerResult, fastest, odt, target, theirs
from benchmarks.losses import for_pystreed
from benchmarks.width.families import SCALES, bits, numbers, with_categories
from benchmarks.width.goals import ACTIONS, COSTS, GAP, GOALS, Goal, Sample
from benchmarks.width.verdicts import Timing, Timings, judge
from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import Brier, CostMatrix, Errors
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError
from odt_cli.solvers.options import MAX_DEPTH

ROWS = 1200
PATIENCE = 5  # seconds, for both sides
_LEAF_SHARE = 0.05  # of the rows, that a leaf costs at any depth
_KNOWN = {"^fit.*many categories": 10}
_CLASSES = (0, 1)
_LOSSES = {
    "errors": Errors(_CLASSES),
    "row weights": Errors(_CLASSES),
    "costs": CostMatrix(_CLASSES, COSTS),
    "Brier": Brier(_CLASSES),
    "squared error": SquaredError(),
    "policy": Regret(tuple(ACTIONS)),
    "F1": F1(_CLASSES, 1),
    "parity": Errors(_CLASSES),
    "opportunity": Errors(_CLASSES),
}


def tables(scale: int) -> Iterator[tuple[str, Sample, int]]:
    """With the depth for a loss. A rule gets a level less, where there are more than two."""
    rows = ROWS * scale
    yield "0/1", Sample.of(bits(rows, 56)), 4
    yield "numbers", Sample.of(numbers(rows, 7)), 3
    many = with_categories(numbers(rows, 7), 4, sizes=(15, 30, 60, 100))
    yield "many categories", Sample.of(many.drop(columns=["x4", "x5", "x6"])), 2


def every_goal() -> None:
    timings: Timings = {}
    worse = []
    with tempfile.TemporaryDirectory() as folder:
        for scale in SCALES:
            for name, goal, sample, options, peer in _cases(scale):
                row, objective = _timed(goal, sample, options, peer, Path(folder, "table.csv"))
                timings.setdefault(name, {}).update({f"{job}, {scale}x": cell for job, cell in row.items()})
                if peer and peer.optimal and objective > peer.objective * (1 + 1e-6):
                    worse.append(f"{name}, {scale}x")
    judge(
        f"Losses and rules on {ROWS:,} rows and ten times as many, for at most {PATIENCE} s",
        timings,
        0.005,
        _KNOWN,
    )
    target(
        "no tree is worse than one that the peer proves" + f", but {'; '.join(worse)}" * bool(worse),
        not worse,
    )


def _cases(scale: int) -> Iterator[tuple[str, Goal, Sample, dict[str, Any], PeerResult | None]]:
    for kind, sample, depth in tables(scale):
        for goal in GOALS.values():
            its_depth = max(2, depth - 1) if goal.is_rule else depth
            peer = None if kind == "numbers" else _pystreed(goal, sample, its_depth)
            yield f"{goal.name}; {kind}, depth {its_depth}", goal, sample, {"depth": its_depth}, peer
        options = {"leaf_cost": _LEAF_SHARE * len(sample.X)}
        problem = _problem(GOALS["errors"], sample)
        peer = None
        if kind != "numbers" or scale == 1:  # on more numbers imodels overruns its time limit many times
            peer = theirs("imodels", problem, depth=MAX_DEPTH, timeout=PATIENCE, **options)
        yield f"leaf cost; {kind}, any depth", GOALS["errors"], sample, options, peer


def _timed(
    goal: Goal, sample: Sample, options: dict[str, Any], peer: PeerResult | None, path: Path
) -> tuple[dict[str, Timing], float]:
    """The timings, and the objective that odt reached."""
    parameters = {"max_depth": options.get("depth"), "leaf_cost": options.get("leaf_cost", 0.0)}
    fits = []
    seconds = fastest(lambda: fits.append(goal.fitted(sample, time_limit=PATIENCE, **parameters)))
    remarks = [] if fits[-1].status_ == "optimal" else [fits[-1].status_]
    if peer and not peer.optimal:
        remarks.append("(peer stopped)")
    elif peer and (excess := peer.objective / fits[-1].objective_ - 1) >= 0.005:
        remarks.append(f"(peer's loss {excess:+.0%})")
    flags = [
        f"--{name.replace('_', '-')}={value}" for name, value in (options | {"timeout": PATIENCE}).items()
    ]
    command = odt(*goal.command(sample, path), *flags)
    return {
        "fit": Timing(seconds, peer and peer.seconds, " ".join(remarks)),
        "odt fit": Timing(command.seconds, peer and peer.script_seconds, is_process=True),
    }, fits[-1].objective_


def _problem(goal: Goal, sample: Sample) -> Problem:
    """Peers get each category as a column of 0 and 1, so they search fewer tests than odt does."""
    values = np.ascontiguousarray(pd.get_dummies(sample.X, dtype=np.uint8))
    targets = goal.y(sample).to_numpy(np.int32 if goal.target == "label" else np.float64)
    weights = sample.outcomes["weight"].to_numpy() if "sample_weight" in goal.fit_arguments else None
    return Problem(values, targets, _LOSSES[goal.name], weights)


def _pystreed(goal: Goal, sample: Sample, depth: int) -> PeerResult | None:
    """It has no log loss, and no rule on recall or shares."""
    if goal.name not in _LOSSES:
        return None
    problem = _problem(goal, sample)
    if goal.name == "F1":
        return pystreed_for("f1", problem, depth, PATIENCE)
    if goal.is_rule:
        return pystreed_for(goal.name, problem, depth, PATIENCE, GAP, sample.outcomes["group"].to_numpy())
    same, factor = for_pystreed(problem)
    peer = theirs("pystreed", same, depth=depth, timeout=PATIENCE)
    return replace(peer, objective=peer.objective / factor)
