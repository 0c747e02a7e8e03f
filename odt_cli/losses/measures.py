"""The usual measures of predictions, for each kind of target. What is reported need not be what was minimised."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.classes import ClassLoss, Errors, ProbabilityLoss
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret

Measures = dict[str, float | None]  # None where a measure is undefined on the rows, or infinite

_MOST_RANKED = 50  # classes, for which the AUC is worked out


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each array has an entry for each row. A target past the last class is of one not met in training."""

    targets: np.ndarray
    chosen: np.ndarray  # positions of classes or actions, or numbers
    estimates: np.ndarray  # rows x outcomes
    row_weights: np.ndarray
    weights: np.ndarray  # with class weights, which only the loss heeds

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def measures(loss: Loss, predictions: Predictions, positive: int | None) -> Measures:
    """`positive` is the class whose recall and precision matter, if there is one."""
    if isinstance(loss, ClassLoss):
        found = _of_classes(confusion(loss, predictions), positive)
        found["brier"] = _brier(predictions)
    elif isinstance(loss, Regret):
        rewards = predictions.targets[np.arange(len(predictions.chosen)), predictions.chosen]
        found = {"reward": _mean(rewards, predictions.row_weights)}
    else:
        found = _of_numbers(predictions)
    return {"loss": _mean_loss(loss, predictions), **found}


def confusion(loss: Loss, predictions: Predictions) -> np.ndarray:
    """True class x predicted class, by row weight. The last row is of classes not met in training."""
    size = len(loss.choices)
    cells = predictions.targets.astype(np.intp) * size + predictions.chosen
    return np.bincount(cells, predictions.row_weights, (size + 1) * size).reshape(size + 1, size)


def auc(loss: Loss, predictions: Predictions) -> float | None:
    """The mean, over the classes that the rows have, of each against the rest."""
    from sklearn.metrics import roc_auc_score

    present = np.unique(predictions.targets)
    if len(present) < 2 or len(loss.choices) > _MOST_RANKED:
        return None
    ranked = present[present < len(loss.choices)]
    if len(present) == len(ranked) == len(loss.choices) == 2:
        ranked = ranked[1:]  # the other has the same
    areas = [
        roc_auc_score(
            predictions.targets == label,
            predictions.estimates[:, label],
            sample_weight=predictions.row_weights,
        )
        for label in ranked
    ]
    return float(np.mean(areas))


def _mean_loss(loss: Loss, predictions: Predictions) -> float | None:
    """For a unit of row weight. A class not met in training has no cost or probability, and is left out."""
    if isinstance(loss, ClassLoss) and not isinstance(loss, Errors | F1):
        predictions = predictions.take(np.flatnonzero(predictions.targets < len(loss.choices)))
    values = predictions.estimates if isinstance(loss, ProbabilityLoss) else predictions.chosen
    total = loss.total(values, predictions.targets, predictions.weights)
    return _ratio(total, 1 if isinstance(loss, F1) else predictions.row_weights.sum())


def _of_classes(matrix: np.ndarray, positive: int | None) -> Measures:
    right, true, called = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    recalls = np.append(right, 0)[true > 0] / true[true > 0]
    found = {"accuracy": _ratio(right.sum(), true.sum()), "balanced_accuracy": float(recalls.mean())}
    if positive is None:
        precision = float(np.mean(right[called > 0] / called[called > 0]))
        return {**found, "recall": float(recalls.mean()), "precision": precision}
    return {
        **found,
        "recall": _ratio(right[positive], true[positive]),
        "precision": _ratio(right[positive], called[positive]),
        "f1": _ratio(2 * right[positive], true[positive] + called[positive]),
    }


def _brier(predictions: Predictions) -> float:
    """Summed over all classes, so from 0 to 2."""
    estimates, targets = predictions.estimates, predictions.targets
    last = estimates.shape[1] - 1
    of_truth = np.where(targets <= last, estimates[np.arange(len(targets)), targets.clip(max=last)], 0)
    squares = np.einsum("rc,rc->r", estimates, estimates)
    return _mean((squares - 2 * of_truth + 1).clip(min=0), predictions.row_weights)


def _of_numbers(predictions: Predictions) -> Measures:
    targets, weights = predictions.targets, predictions.row_weights
    misses, centred = targets - predictions.chosen, targets - targets[0]
    squared = _mean(misses**2, weights)
    unexplained = _ratio(squared, _mean((centred - _mean(centred, weights)) ** 2, weights))
    return {
        "rmse": squared**0.5,
        "mae": _mean(np.abs(misses), weights),
        "r2": None if unexplained is None else 1 - unexplained,
    }


def _mean(numbers: np.ndarray, weights: np.ndarray) -> float:
    return float(numbers @ (weights / weights.sum()))


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole and np.isfinite(part) else None
