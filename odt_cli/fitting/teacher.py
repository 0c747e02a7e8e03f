"""A model that is too large to read, but often better on new rows than a small tree: a blend of two forests.

One forest is smooth, and suits a noisy target. The other is grown until it fits every row, and suits a clean one.
Each tree leaves out a quarter of the rows, and those rows decide the blend and score it.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

PARTS = 4  # of the rows; a round grows a tree of each forest without each of them
_SMOOTH_LEAF = 5  # rows
_SMOOTH_FEATURES = 1 / 3  # the share that a node chooses from

Nodes = Any  # the `tree_` of one of scikit-learn's trees


class Teacher:
    def __init__(
        self,
        values: np.ndarray,
        points: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray,
        rounds: int,
        random: np.random.Generator,
        check_time: Callable[[], object],
    ) -> None:
        """It estimates `points` from `values`, which are float32. Rows of one group are left out together."""
        seeds = np.random.RandomState(random.integers(1 << 32))
        self._smooth: list[Nodes] = []
        self._sharp: list[Nodes] = []
        unseen = np.zeros(
            (2, rounds, *points.shape)
        )  # by forest: the estimate of the tree that lacked the row
        for turn in range(rounds):
            parts = (random.permutation(groups.max() + 1) % PARTS)[groups]
            for part in range(PARTS):
                check_time()
                is_out = parts == part
                kept = weights * ~is_out
                smooth = DecisionTreeRegressor(
                    min_samples_leaf=_SMOOTH_LEAF, max_features=_SMOOTH_FEATURES, random_state=seeds
                )
                # Random weights are a bootstrap that drops no further row.
                self._smooth.append(grown(smooth, values, points, kept * random.exponential(size=len(kept))))
                self._sharp.append(grown(ExtraTreeRegressor(random_state=seeds), values, points, kept))
                for at, forest in enumerate((self._smooth, self._sharp)):
                    unseen[at, turn, is_out] = _mean_estimate(forest[-1:], values[is_out])
        # A few trees have scored each row, and all will estimate new ones. So most of their variance is not charged.
        smooth_luck, sharp_luck = unseen.var(axis=1, ddof=1).sum(axis=2) / rounds * (1 - 1 / PARTS)
        by_smooth, by_sharp = unseen.mean(axis=1)

        def row_losses(share: float) -> np.ndarray:
            misses = by_smooth + share * (by_sharp - by_smooth) - points
            return (misses**2).sum(axis=1) - (1 - share) ** 2 * smooth_luck - share**2 * sharp_luck

        self._sharp_share = min(np.linspace(0, 1, 11), key=lambda share: weights @ row_losses(share))
        self.held_out_losses = row_losses(self._sharp_share)

    def estimates(self, values: np.ndarray) -> np.ndarray:
        smooth, sharp = (_mean_estimate(forest, values) for forest in (self._smooth, self._sharp))
        return smooth + self._sharp_share * (sharp - smooth)

    def neighbours(self, values: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """For each row, any of those that share its leaf in one of the smooth trees."""
        leaves = self._smooth[random.integers(len(self._smooth))].apply(values)
        counts = np.bincount(leaves)
        firsts = np.cumsum(counts) - counts
        return np.argsort(leaves, kind="stable")[firsts[leaves] + random.integers(counts[leaves])]


def grown(model: Any, values: np.ndarray, points: np.ndarray, weights: np.ndarray) -> Nodes:
    """Without scikit-learn's checks, which take longer than a small tree does."""
    with config_context(skip_parameter_validation=True, assume_finite=True):
        return model.fit(values, points, weights, check_input=False).tree_


def _mean_estimate(forest: list[Nodes], values: np.ndarray) -> np.ndarray:
    estimates = (tree.value[:, :, 0].take(tree.apply(values), axis=0) for tree in forest)
    return reduce(np.add, estimates) / len(forest)
