"""1 - F1, the one loss that is not a sum over the rows."""

from dataclasses import dataclass

import numpy as np

from odt_cli.losses.classes import ClassLoss


@dataclass(frozen=True)
class F1(ClassLoss):
    """F1 = 2 TP / (2 TP + FP + FN) for the class at `positive`, against all other classes together.

    Whether a leaf should name the positive class depends on the other leaves, so `total` and `leaf_values`
    must be given all the rows at once.
    """

    name = "f1"
    positive: int

    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The false positives and false negatives."""
        return (values == self.positive) != (targets == self.positive)

    def total(self, values: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> float:
        """From 0 to 1. It is 0 if no row is positive or is called so."""
        wrong = super().total(values, targets, weights)
        found = (values == self.positive) & (targets == self.positive)
        true_positives = float(found.sum() if weights is None else weights[found].sum())
        return wrong / (2 * true_positives + wrong) if wrong else 0.0

    def best_values(self, means: np.ndarray) -> np.ndarray:
        """The best class for a leaf that is the whole tree."""
        return np.where(means[:, self.positive] > 0, self.positive, self.negative_values(means))

    def negative_values(self, means: np.ndarray) -> np.ndarray:
        """The heaviest class but the positive one."""
        others = means.copy()
        others[:, self.positive] = -1
        return others.argmax(axis=1)

    def leaf_values(
        self, targets: np.ndarray, weights: np.ndarray | None, leaves: np.ndarray, n_nodes: int
    ) -> np.ndarray:
        """The best F1 comes from calling the k leaves with the largest shares of positive rows positive."""
        means = self.means(targets, weights, leaves, n_nodes)
        weight = np.bincount(leaves, weights, n_nodes)
        order = np.argsort(-means[:, self.positive], kind="stable")
        found = np.cumsum((means[:, self.positive] * weight)[order])
        values = self.negative_values(means)
        if found[-1] > 0:
            scores = found / (np.cumsum(weight[order]) + found[-1])
            values[order[: scores.argmax() + 1]] = self.positive
        return values
