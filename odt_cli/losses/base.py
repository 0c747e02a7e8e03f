"""The interface of a loss.

Three words are used throughout:

- A row's *target* is what is known of it: its class, a number, or a reward for each action.
- Its *outcome* is the target as a vector: 1 at its class and 0 elsewhere, the number alone, or the rewards.
- A leaf's *value* is what it predicts: the position of a class or an action, a number, or shares of the classes.

For every loss the best value of a leaf depends only on the weighted mean of its rows' outcomes.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np


class Loss(ABC):
    name: ClassVar[str]  # in records and saved models
    family: ClassVar[str] = ""  # how the search sums it up: see `coordinates`
    choices: tuple[Any, ...]  # the classes or actions as the user wrote them; none for a numeric target

    @abstractmethod
    def means(
        self, targets: np.ndarray, weights: np.ndarray | None, groups: np.ndarray, n_groups: int
    ) -> np.ndarray:
        """Groups x outcomes: the weighted mean outcome of each group of rows; zeros for an empty group."""

    @abstractmethod
    def best_values(self, means: np.ndarray) -> np.ndarray:
        """For each row of `means`, the value with the least loss; the first of equals."""

    @abstractmethod
    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The loss of each row, before weighting, when it is given the value beside it. Never negative."""

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        """Rows x coordinates, in float64: all that the search needs to know of the loss. By its `family`:

        - `linear`: the row's loss under each choice. A leaf makes the choice whose losses add up to the least.
        - `quadratic`: a point. A leaf loses the squared distances from its rows' points to their mean.
        - `entropy`: the outcome. A leaf loses its weight times the entropy of the mean outcome.
        """
        raise NotImplementedError(f"the loss {self.name} is not a sum over the leaves")

    def choice(self, values: np.ndarray) -> np.ndarray:
        """The position in `choices` that each value stands for."""
        return values

    def leaf_values(
        self, targets: np.ndarray, weights: np.ndarray | None, leaves: np.ndarray, n_nodes: int
    ) -> np.ndarray:
        """The best value for each node, given the node at which each row ends."""
        return self.best_values(self.means(targets, weights, leaves, n_nodes))

    def total(self, values: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> float:
        """The loss of all rows, given each one's value."""
        losses = self.row_losses(values, targets)
        return float(losses.sum() if weights is None else (losses * weights).sum())


def group_means(
    numbers: np.ndarray, weights: np.ndarray | None, groups: np.ndarray, n_groups: int
) -> np.ndarray:
    """The weighted mean of one number a row, by group.

    It is taken around one of the group's own numbers, so that equal numbers have exactly their own mean, and
    numbers that lie close together far from zero lose no digits.
    """
    anchor = np.zeros(n_groups)
    anchor[groups] = numbers
    weight = np.bincount(groups, weights, n_groups)
    for _ in range(1 if weights is None else 2):  # the anchor may be a light row, far from the heavy ones
        offsets = numbers - anchor[groups]
        sums = np.bincount(groups, offsets if weights is None else offsets * weights, n_groups)
        anchor += sums / np.where(weight > 0, weight, 1)
    return anchor
