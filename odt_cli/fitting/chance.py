"""The groupings that the default tree may use: those that chance cannot explain.

A grouping can memorise. On pure noise the means of G groups explain (G - 1) v of the squared distance, where
v is the variance of a row, and on new rows they add as much again. So groups that explain E in training are
worth about E - 2 (G - 1) v on new rows (Mallows' Cp).
"""

import numpy as np

from odt_cli.fitting import orders
from odt_cli.fitting.groupings import FEW, every_subset
from odt_cli.fitting.orders import Outcomes, Tally
from odt_cli.losses import parts
from odt_cli.tables.columns import Column

LEAST_ROWS = 3  # of a category that is not pooled
_COMMON = 1 / 32  # of the rows; a category with that share is a test like any 0/1 column
_LEAST_COMMON = 8  # rows; in a short table, some of many values have that share by luck
_MOST_SINGLES = 32
_SURPRISE = 5.0  # noise passes a test against chance with a probability below exp(-_SURPRISE)


class Guard:
    """Tests against chance on one set of rows."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self.scatter = parts.scatter(outcomes.loss, outcomes.targets, outcomes.weights)

    def groupings(self, column: Column) -> list[np.ndarray]:
        """For a whole tree: every subset of a few values, and else orders and single values."""
        tally = self.outcomes.by(column)
        is_pool = np.zeros(tally.n_groups, bool)
        if tally.n_groups > FEW:
            kept = int((tally.counts >= LEAST_ROWS).sum())
            tally = tally.commonest(kept)
            is_pool = np.arange(tally.n_groups) == kept
        # Where most values are rare, the few that are not may be so by luck.
        if tally.n_groups <= FEW and tally.counts[is_pool].sum() < tally.counts.sum() / 2:
            return [tally.by_code(ranks) for ranks in every_subset(tally.n_groups)]
        telling = self.telling(tally)
        # The values that stand out are at the ends of an order, if there is one.
        alone = self._singles(tally, is_pool, may_be_rare=telling is None)
        singles = [tally.by_code(np.arange(tally.n_groups) != group) for group in alone]
        return singles + (orders.orders(telling) if telling else [])

    def best_grouping(self, column: Column) -> np.ndarray | None:
        """For one node."""
        telling = self.telling(self.outcomes.by(column))
        return None if telling is None else orders.grouping(telling, orders.best_cuts(telling)[0])

    def telling(self, tally: Tally) -> Tally | None:
        """The groups with the rarer ones pooled as far as pays best, or None if chance explains them."""
        best, best_worth = None, 0.0
        kept = int((tally.counts >= LEAST_ROWS).sum())
        while kept and self.scatter.variance:
            pooled = tally.commonest(kept)
            freedom = (pooled.n_groups - 1) * self.scatter.dimensions
            explained = self._deviations(pooled).sum()
            # The tail of a chi-squared variable, by Laurent and Massart (2000).
            by_chance = freedom + 2 * np.sqrt(freedom * _SURPRISE) + 2 * _SURPRISE
            if self._tempered(pooled).sum() > by_chance and explained - 2 * freedom > best_worth:
                best, best_worth = pooled, explained - 2 * freedom
            kept //= 2
        return best

    def _singles(self, tally: Tally, is_pool: np.ndarray, may_be_rare: bool) -> np.ndarray:
        """The values that are common, and the groups that stand out more than the most extreme one would by chance."""
        is_wanted = ~is_pool & (tally.counts >= max(_COMMON * tally.counts.sum(), _LEAST_COMMON))
        if may_be_rare and self.scatter.variance:
            by_chance = self.scatter.dimensions + 2 * (_SURPRISE + np.log(tally.n_groups))
            is_wanted |= self._tempered(tally) > by_chance
        commonest_first = np.argsort(-tally.counts, kind="stable")
        return commonest_first[is_wanted[commonest_first]][:_MOST_SINGLES]

    def _tempered(self, tally: Tally) -> np.ndarray:
        """The deviations, less Bernstein's allowance for the mean of a few rows being far from normal."""
        deviations = self._deviations(tally)
        skew = self.scatter.farthest / np.sqrt(self.scatter.variance) / 3
        return deviations / (1 + skew * np.sqrt(deviations / tally.counts))

    def _deviations(self, tally: Tally) -> np.ndarray:
        """Each group's squared distance from the mean of all, scaled so that on noise it is chi-squared."""
        mean = tally.weights @ tally.means / tally.weights.sum()
        distances = ((tally.means - mean) ** 2).sum(axis=1)
        effective_rows = tally.weights**2 / tally.squared_weights.clip(min=1e-300)
        return distances * effective_rows * self.scatter.dimensions / self.scatter.variance
