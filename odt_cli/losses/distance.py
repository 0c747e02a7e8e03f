"""The loss of copying another model. A target is a point: that model's estimate of the row's outcome."""

from dataclasses import dataclass

import numpy as np

from odt_cli.losses.base import Loss, group_means


@dataclass(frozen=True)
class Distance(Loss):
    """A row loses the squared distance from its point to the leaf's."""

    name = "distance"
    family = "quadratic"
    choices = ()

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        return targets

    def means(
        self, targets: np.ndarray, weights: np.ndarray | None, groups: np.ndarray, n_groups: int
    ) -> np.ndarray:
        return np.column_stack([group_means(numbers, weights, groups, n_groups) for numbers in targets.T])

    def best_values(self, means: np.ndarray) -> np.ndarray:
        return means

    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        misses = values - targets
        return np.einsum("rc,rc->r", misses, misses)
