"""The loss of regression. A target is a finite float64."""

from dataclasses import dataclass

import numpy as np

from odt_cli.losses.base import Loss, group_means


@dataclass(frozen=True)
class SquaredError(Loss):
    """A row loses the square of its target's distance from the leaf's number."""

    name = "squared"
    family = "quadratic"
    choices = ()

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        return targets[:, None]

    def means(
        self, targets: np.ndarray, weights: np.ndarray | None, groups: np.ndarray, n_groups: int
    ) -> np.ndarray:
        return group_means(targets, weights, groups, n_groups)[:, None]

    def best_values(self, means: np.ndarray) -> np.ndarray:
        return means[:, 0]

    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return (targets - values) ** 2
