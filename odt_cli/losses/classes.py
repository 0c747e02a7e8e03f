"""Losses whose target is a class, given as its position in `choices`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from odt_cli.losses.base import Loss


def outvoted(class_totals: np.ndarray) -> np.ndarray:
    """The weight outside the heaviest class, for each line of totals: the errors of a leaf."""
    return class_totals.sum(axis=-1) - class_totals.max(axis=-1)


@dataclass(frozen=True)
class ClassLoss(Loss):
    choices: tuple[Any, ...]

    def outcomes(self, targets: np.ndarray) -> np.ndarray:
        return (targets[:, None] == np.arange(len(self.choices))).astype(np.float64)

    def means(
        self, targets: np.ndarray, weights: np.ndarray | None, groups: np.ndarray, n_groups: int
    ) -> np.ndarray:
        n_classes = len(self.choices)
        cells = groups.astype(np.intp, copy=False) * n_classes + targets
        totals = np.bincount(cells, weights, n_groups * n_classes).reshape(n_groups, n_classes)
        weight = totals.sum(axis=1, keepdims=True)
        return totals / np.where(weight > 0, weight, 1)


@dataclass(frozen=True)
class Errors(ClassLoss):
    """A row loses 1 if its leaf names another class."""

    name = "errors"
    family = "linear"

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        return 1 - self.outcomes(targets)

    def best_values(self, means: np.ndarray) -> np.ndarray:
        return means.argmax(axis=1)

    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return values != targets


@dataclass(frozen=True)
class CostMatrix(ClassLoss):
    """A row loses `costs[true][predicted]`, which is finite and not negative."""

    name = "cost"
    family = "linear"
    costs: tuple[tuple[float, ...], ...]

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        return np.array(self.costs, dtype=np.float64)[targets]

    def best_values(self, means: np.ndarray) -> np.ndarray:
        return (means @ np.array(self.costs)).argmin(axis=1)

    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.array(self.costs)[targets, values]


@dataclass(frozen=True)
class ProbabilityLoss(ClassLoss):
    """A leaf's value is a probability for each class. The rules are proper, so the classes' shares are best."""

    def best_values(self, means: np.ndarray) -> np.ndarray:
        return means

    def choice(self, values: np.ndarray) -> np.ndarray:
        return values.argmax(axis=1)


@dataclass(frozen=True)
class Brier(ProbabilityLoss):
    """A row loses the squared distance from the probabilities to its outcome, summed over all classes."""

    name = "brier"
    family = "quadratic"

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        # The outcomes of two classes lie on a line.
        return targets[:, None] * np.sqrt(2.0) if len(self.choices) == 2 else self.outcomes(targets)

    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        misses = values.copy()
        misses[np.arange(len(targets)), targets] -= 1
        return np.einsum("rc,rc->r", misses, misses)


@dataclass(frozen=True)
class LogLoss(ProbabilityLoss):
    """A row loses minus the natural logarithm of the probability of its class."""

    name = "log"
    family = "entropy"

    def coordinates(self, targets: np.ndarray) -> np.ndarray:
        return self.outcomes(targets)

    def row_losses(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return 0.0 - np.log(values[np.arange(len(targets)), targets])
