"""The loss of a policy. The targets are a matrix: a finite float64 reward for each row and action."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from odt_cli.losses.base import Loss, group_means


@dataclass(frozen=True)
class Regret(Loss):
    """A row loses the reward that the leaf's action forgoes against the row's own best action."""

    name = "policy"
    family = "linear"
    choices: tuple[Any, ...]

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        return targets.max(axis=1, keepdims=True) - targets

    def means(
        self, targets: np.ndarray, weights: np.ndarray | None, groups: np.ndarray, n_groups: int
    ) -> np.ndarray:
        return np.column_stack([group_means(rewards, weights, groups, n_groups) for rewards in targets.T])

    def best_values(self, means: np.ndarray) -> np.ndarray:
        return means.argmax(axis=1)

    def leaf_values(
        self, targets: np.ndarray, weights: np.ndarray | None, leaves: np.ndarray, n_nodes: int
    ) -> np.ndarray:
        # By regrets, which are never negative: in a sum of rewards, one that is large whatever the action would
        # drown the differences between actions.
        regrets = (
            self.coordinates(targets) if weights is None else self.coordinates(targets) * weights[:, None]
        )
        return np.column_stack([np.bincount(leaves, regret, n_nodes) for regret in regrets.T]).argmin(axis=1)

    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return targets.max(axis=1) - targets[np.arange(len(targets)), values]
