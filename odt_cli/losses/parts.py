"""What a loss says of parts of the rows, such as the two sides of a test, from their weights and means alone."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.classes import Brier, CostMatrix, Errors, LogLoss, ProbabilityLoss
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError

_MOST_PAIRED = 12  # choices; the pairs of more would be too many


def leaf_losses(loss: Loss, weights: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The loss of each part as a leaf, less a term that is the same however the rows are divided.

    F1 is not a sum over leaves, so the Brier loss stands in for it.
    """
    if isinstance(loss, Errors | CostMatrix | Regret):
        return -weights * _merits(loss, means).max(axis=1)
    if isinstance(loss, LogLoss):
        return -weights * (means * np.log(means.clip(min=1e-300))).sum(axis=1)
    return squared_losses(weights, means)


def squared_losses(weights: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The same for the squared distance from each row's outcome to its part's mean."""
    return -weights * (means**2).sum(axis=1)


def sort_keys(loss: Loss, weights: np.ndarray, means: np.ndarray) -> list[np.ndarray]:
    """Keys by which to sort the parts, so that a good division in two is a cut of one of the orders."""
    if means.shape[1] == 1:
        return [means[:, 0]]
    merits = _merits(loss, means)
    leading = np.argsort(-(weights @ merits), kind="stable")[:_MOST_PAIRED]
    keys = [merits[:, first] - merits[:, second] for first, second in combinations(leading, 2)]
    if len(leading) > 2:
        keys += [merits[:, choice] for choice in leading]
    return keys


def best_division_is_a_cut(loss: Loss) -> bool:
    """Whether the best division of parts into two leaves is always a cut of an order from `sort_keys`.

    For a number or two classes this is the theorem of Fisher (1958) and Breiman et al. (1984). Where a leaf
    makes a choice, fix the two leaves' choices: each part then goes to the one that it prefers.
    """
    if isinstance(loss, Errors | CostMatrix | Regret):
        return len(loss.choices) <= _MOST_PAIRED
    return isinstance(loss, SquaredError | ProbabilityLoss) and len(loss.choices) <= 2


def comparable(loss: Loss, targets: np.ndarray) -> np.ndarray:
    """The targets less an offset that no comparison of trees depends on, and that would drown the digits."""
    if isinstance(loss, SquaredError):
        return targets - np.median(targets)
    if isinstance(loss, Regret):
        return targets - targets.mean(axis=1, keepdims=True)
    return targets


def smooth_loss(loss: Loss) -> Loss:
    """The loss of estimating the mean outcome of the same targets. A policy has only its own."""
    return loss if isinstance(loss, SquaredError | ProbabilityLoss | Regret) else Brier(loss.choices)


class Scatter(NamedTuple):
    """How the rows' outcomes lie around their mean. C is their covariance."""

    variance: float  # trace(C): the mean squared distance
    dimensions: float  # trace(C)^2 / trace(C^2), the degrees of freedom of that distance (Satterthwaite)
    farthest: float  # the greatest distance


def scatter(loss: Loss, targets: np.ndarray, weights: np.ndarray) -> Scatter:
    shares = weights / weights.sum()
    if isinstance(loss, SquaredError | Regret):
        outcomes = comparable(loss, targets).reshape(len(targets), -1)
        outcomes = outcomes - shares @ outcomes
        covariance = outcomes.T @ (outcomes * shares[:, None])
        farthest = np.sqrt((outcomes**2).sum(axis=1).max())
    else:
        shares = np.bincount(targets, weights) / weights.sum()
        covariance = np.diag(shares) - np.outer(shares, shares)
        farthest = np.sqrt(abs(1 - 2 * shares[shares > 0].min() + shares @ shares))
    variance = float(covariance.trace())
    if (targets == targets[0]).all() or variance <= 0:
        return Scatter(0.0, 1.0, 0.0)
    return Scatter(variance, float(1 / ((covariance / variance) ** 2).sum()), float(farthest))


def _merits(loss: Loss, means: np.ndarray) -> np.ndarray:
    """Parts x choices: the higher, the better the choice suits the part."""
    return -(means @ np.array(loss.costs)) if isinstance(loss, CostMatrix) else means
