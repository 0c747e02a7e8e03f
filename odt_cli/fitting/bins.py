"""A few thresholds of each feature. A short search gains more from good shapes than from fine thresholds."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from odt_cli.tree.flat import Tree

_FEW_THRESHOLDS = 16  # of a feature, are all kept
_QUANTILES = 12  # of a feature, at most
_QUANTILE_TESTS = 200  # of all features together


def are_few_ranks(values: np.ndarray) -> np.ndarray:
    """For each feature, whether it can stand for its own bins."""
    return (values.max(axis=0) <= _FEW_THRESHOLDS) & (values.dtype.kind == "u")


@dataclass(frozen=True, eq=False)
class Bins:
    thresholds: dict[int, np.ndarray] = field(default_factory=dict)  # other features stay as they are

    @classmethod
    def around(cls, values: np.ndarray, features: np.ndarray, thresholds: np.ndarray) -> Self:
        """Some quantiles of each feature, and the given tests: up to 240, so that a bin fits a byte."""
        binned = np.flatnonzero(~are_few_ranks(values)).tolist()
        count = int(np.clip(_QUANTILE_TESTS // max(1, len(binned)), 1, _QUANTILES))
        places = np.arange(1, count + 1) * len(values) // (count + 1)
        kept = {}
        for at in binned:
            column = np.sort(values[:, at]).astype(np.float64)
            wanted = distinct = column[np.append(True, column[1:] != column[:-1])]
            if len(distinct) > _FEW_THRESHOLDS + 1:
                wanted = np.append(column[places], thresholds[features == at])
            kept[at] = _midpoints_above(wanted, distinct)
        return cls(kept)

    def of(self, values: np.ndarray) -> np.ndarray:
        if not self.thresholds:
            return values
        binned = np.empty(values.shape, np.uint8, order="F")
        for feature, column in enumerate(values.T):
            kept = self.thresholds.get(feature)
            binned[:, feature] = column if kept is None else np.searchsorted(kept, column)
        return binned

    def on_values(self, tree: Tree) -> Tree:
        """From a tree that tests bins to the same one on the features' own values."""
        threshold = tree.threshold.copy()
        for node in tree.splits():
            if (kept := self.thresholds.get(tree.feature[node])) is not None:
                threshold[node] = kept[int(threshold[node])]
        return replace(tree, threshold=threshold)


def _midpoints_above(thresholds: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """The same tests, each once and halfway between two values, where it suits held-out rows best."""
    above = np.unique(np.searchsorted(distinct, thresholds, side="right"))
    above = above[(above > 0) & (above < len(distinct))]
    low, high = distinct[above - 1], distinct[above]
    middle = low / 2 + high / 2
    return np.where((low <= middle) & (middle < high), middle, low)
