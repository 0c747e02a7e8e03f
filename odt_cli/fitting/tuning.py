"""Choose the depth and the leaf cost by cross-validation, within a share of the time limit."""

from dataclasses import dataclass, replace

import numpy as np

from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.folds import folds
from odt_cli.fitting.search import Clock, Progress, search
from odt_cli.solvers.options import APPLIES_TO, Options

FOLDS = 5
SHARE = 0.75  # of the time limit; the rest is for the final tree
_ONE_FOLD_FROM = 50_000  # rows; a fifth of so many is a good enough sample
# Noise lets a needless leaf save about this many errors, times the square root of the rows.
_LEAF_COSTS = (0.4, 0.2, 0.1, 0.05, 0.0)
_PATIENCE = 2  # depths that bring no gain, before deeper ones are given up


@dataclass(frozen=True)
class Trial:
    depth: int
    leaf_cost: float
    error_rate: float  # held out, weighted as in training
    leaves: float  # on average


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]  # none if there was too little time or too few rows
    interrupted: bool = False

    @property
    def best(self) -> Trial | None:
        return min(self.trials, key=lambda trial: (round(trial.error_rate, 12), trial.leaves), default=None)


def tune(encoded: Encoded, options: Options, clock: Clock, progress: Progress = None) -> Tuning:
    """`options.depth` is the greatest depth tried. A leaf cost that is given is kept."""
    table, trials = encoded.table, []
    if table.n_rows < 2 * FOLDS:
        return Tuning([])
    parts = folds(table.targets, FOLDS, options.seed)[: 1 if table.n_rows >= _ONE_FOLD_FROM else FOLDS]
    kept_back = (1 - SHARE) * clock.remaining() if np.isfinite(clock.limit) else 0.0
    try:
        for depth in range(1, options.depth + 1):
            # Each depth may take half of what is left: shallow ones need less, and leave more.
            until = kept_back + (clock.remaining() - kept_back) / 2 * (depth < options.depth)
            at_depth = _trials(
                encoded, replace(options, depth=depth), parts, clock, (until, kept_back), progress
            )
            trials += at_depth
            best = Tuning(trials).best
            if not at_depth or (best and depth >= max(best.depth + _PATIENCE, 4)):
                break
    except KeyboardInterrupt:
        return Tuning(trials, interrupted=True)
    return Tuning(trials)


def _leaf_costs(encoded: Encoded, options: Options) -> list[float]:
    if options.leaf_cost or options.algo not in APPLIES_TO["leaf_cost"]:
        return [options.leaf_cost]
    table = encoded.table
    noise = np.sqrt(table.n_rows if table.costs is None else (table.costs**2).sum())
    return [float(f"{factor * noise:.2g}") for factor in _LEAF_COSTS]


def _trials(
    encoded: Encoded,
    options: Options,
    parts: list[tuple[np.ndarray, np.ndarray]],
    clock: Clock,
    marks: tuple[float, float],
    progress: Progress,
) -> list[Trial]:
    """Every leaf cost at one depth, or nothing if time runs out.

    `marks` are the seconds left on the clock at which to aim to end, and at which to give up.
    """
    costs = _leaf_costs(encoded, options)
    losses, leaves, weight = np.zeros(len(costs)), np.zeros(len(costs)), 0.0
    searches_left = len(parts) * len(costs)
    for training_rows, held_out_rows in parts:
        training, held_out = encoded.take(training_rows), encoded.table.take(held_out_rows)
        weights = np.ones(held_out.n_rows) if held_out.costs is None else held_out.costs
        weight += weights.sum()
        for at, cost in enumerate(costs):
            if clock.remaining() <= marks[1]:
                return []
            share = (
                max(0.0, clock.remaining() - marks[0]) / searches_left if np.isfinite(clock.limit) else np.inf
            )
            searches_left -= 1
            scaled = cost * len(training_rows) / encoded.table.n_rows
            found = search(
                training, replace(options, leaf_cost=scaled, timeout=share, checkpoints=()), clock, progress
            )
            if found.result.status == "interrupted":
                raise KeyboardInterrupt
            losses[at] += weights[
                found.model.predict(held_out.by_name(), held_out.n_rows) != held_out.targets
            ].sum()
            leaves[at] += found.model.n_leaves / len(parts)
    return [
        Trial(options.depth, cost, float(loss / weight), float(size))
        for cost, loss, size in zip(costs, losses, leaves, strict=True)
    ]
