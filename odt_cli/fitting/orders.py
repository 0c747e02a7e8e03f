"""Tests of many categories against many, found by sorting a column's categories by their rows' outcomes.

Every function here gives maps from a category's code to a rank. A threshold on the ranks is then a grouping,
and a column of any number of categories costs the search a few tests.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses import parts
from odt_cli.losses.base import Loss
from odt_cli.tables.columns import Column

_CUTS = 12  # of an order, besides its best
_MOST_ORDERS = 3  # of a column


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Some rows of a problem, ready to be summed by category."""

    loss: Loss
    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # with a mean of 1, so that their squares cannot overflow

    @classmethod
    def of(cls, problem: Problem, rows: np.ndarray) -> Self:
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
        targets = parts.comparable(problem.loss, problem.targets[rows])
        return cls(problem.loss, rows, targets, weights / weights.mean())

    def by(self, column: Column) -> "Tally":
        n_codes, codes = len(column.feature.categories) + 1, column.values[self.rows].astype(np.intp)
        counts = np.bincount(codes, minlength=n_codes)
        present = np.flatnonzero(counts)
        groups = (np.cumsum(counts > 0) - 1)[codes]
        group_of = np.full(n_codes, -1)
        group_of[present] = np.arange(len(present))
        return Tally(
            self.loss,
            group_of,
            counts[present],
            np.bincount(groups, self.weights),
            np.bincount(groups, self.weights**2),
            self.loss.means(self.targets, self.weights, groups, len(present)),
        )


@dataclass(frozen=True, eq=False)
class Tally:
    """Rows summed by group. A group is one category, or several that have been pooled."""

    loss: Loss
    group_of: np.ndarray  # for each code; -1 if none of the rows has it
    counts: np.ndarray
    weights: np.ndarray
    squared_weights: np.ndarray
    means: np.ndarray  # groups x outcomes

    @property
    def n_groups(self) -> int:
        return len(self.counts)

    def pooled(self, pool_of: np.ndarray) -> Self:
        """With each group moved into its pool. The pools are numbered from 0, with none empty."""
        weights = np.bincount(pool_of, self.weights)
        sums = np.column_stack([np.bincount(pool_of, self.weights * mean) for mean in self.means.T])
        counts = np.bincount(pool_of, self.counts).astype(np.intp)
        group_of = np.append(pool_of, -1)[self.group_of]
        squared_weights = np.bincount(pool_of, self.squared_weights)
        return type(self)(self.loss, group_of, counts, weights, squared_weights, sums / weights[:, None])

    def commonest(self, kept: int) -> Self:
        """With all but that many groups in one pool, which values that have no rows join too."""
        places = np.empty(self.n_groups, np.intp)
        places[np.argsort(-self.counts, kind="stable")] = np.arange(self.n_groups)
        pooled = self.pooled(np.minimum(places, kept))
        if kept == self.n_groups:
            return pooled
        return replace(pooled, group_of=np.where(pooled.group_of < 0, kept, pooled.group_of))

    def by_code(self, ranks: np.ndarray) -> np.ndarray:
        """From a rank for each group to one for each code. Codes without rows go with the most weight."""
        ranks = ranks.astype(np.intp)
        return np.append(ranks, np.bincount(ranks, self.weights).argmax()).astype(np.uint8)[self.group_of]


@dataclass(frozen=True, eq=False)
class Cut:
    """The first `size` groups of an order against the others."""

    order: np.ndarray
    size: int
    gain: float  # by the loss
    squared_gain: float  # by squared distance, which tells apart cuts that change no label


def best_cuts(tally: Tally, least_rows: int = 1) -> list[Cut]:
    """The best cut of each order with that many rows on both sides, the best first."""
    if tally.n_groups < 2:
        return []
    cuts = []
    for key in parts.sort_keys(tally.loss, tally.weights, tally.means):
        order = np.argsort(key, kind="stable")
        gains, squared_gains = _gains(tally, order)
        on_left = np.cumsum(tally.counts[order])[:-1]
        legal = np.flatnonzero(np.minimum(on_left, tally.counts.sum() - on_left) >= least_rows)
        if len(legal):
            # Rounding must not choose among the cuts that the loss cannot tell apart.
            tied = legal[gains[legal] >= gains[legal].max() - 1e-12 * abs(gains[legal].max())]
            at = tied[squared_gains[tied].argmax()]
            cuts.append(Cut(order, at + 1, float(gains[at]), float(squared_gains[at])))
    return sorted(cuts, key=lambda cut: (-cut.gain, -cut.squared_gain))


def orders(tally: Tally, least_rows: int = 1) -> list[np.ndarray]:
    """The best few orders, each with its best cut and others spread evenly over the weight."""
    found = []
    for cut in best_cuts(tally, least_rows)[:_MOST_ORDERS]:
        weight_up_to = np.cumsum(tally.weights[cut.order])
        even = np.searchsorted(weight_up_to, weight_up_to[-1] * np.arange(1, _CUTS + 1) / (_CUTS + 1)) + 1
        sizes = np.arange(1, tally.n_groups) if tally.n_groups <= _CUTS + 1 else np.append(even, cut.size)
        found.append(_ranks(tally, cut.order, np.unique(sizes)))
    return found


def grouping(tally: Tally, cut: Cut) -> np.ndarray:
    return _ranks(tally, cut.order, np.array([cut.size]))


def _ranks(tally: Tally, order: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    ranks = np.empty(tally.n_groups, np.intp)
    ranks[order] = np.searchsorted(sizes, np.arange(tally.n_groups), side="right")
    return tally.by_code(ranks)


def _gains(tally: Tally, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each cut of the order saves against one leaf: by the loss, and by squared distance."""
    weights, sums = tally.weights[order], (tally.weights[:, None] * tally.means)[order]
    # Each side is summed from its own end, since a subtraction could leave a light side with no weight.
    left_weights, right_weights = weights.cumsum(), weights[::-1].cumsum()[::-1]
    left = left_weights, sums.cumsum(axis=0) / left_weights[:, None]
    right = right_weights, sums[::-1].cumsum(axis=0)[::-1] / right_weights[:, None]

    def saved(up_to: np.ndarray, from_on: np.ndarray) -> np.ndarray:
        return up_to[-1] - up_to[:-1] - from_on[1:]

    return (
        saved(parts.leaf_losses(tally.loss, *left), parts.leaf_losses(tally.loss, *right)),
        saved(parts.squared_losses(*left), parts.squared_losses(*right)),
    )
