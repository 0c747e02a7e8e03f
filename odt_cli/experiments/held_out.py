"""How well a run's model does on the rows of its fold. They are weighted as the training rows are."""

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import LogLoss
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret

_LEAST_PROBABILITY = 1e-15  # one row in a leaf that never saw its class would make the log loss infinite


def held_out_scores(values: np.ndarray, problem: Problem) -> dict[str, float]:
    """`values` has a leaf's value for each row of `problem`. A higher score is better, and a lower loss."""
    loss, targets, weights = problem.loss, problem.targets, problem.weights
    if isinstance(loss, LogLoss):
        values = np.maximum(values, _LEAST_PROBABILITY)
    total = loss.total(values, targets, weights)
    weight = problem.n_rows if weights is None else float(weights.sum())
    if isinstance(loss, F1):
        return {"test_rows": problem.n_rows, "test_score": 1 - total, "test_loss": total}
    if isinstance(loss, Regret):
        score = np.average(targets[np.arange(problem.n_rows), values], weights=weights)
    elif problem.has_classes:
        score = np.average(loss.choice(values) == targets, weights=weights)
    else:
        spread = loss.total(np.full(problem.n_rows, np.average(targets, weights=weights)), targets, weights)
        score = 1 - total / spread if spread else float(total == 0)  # R², as scikit-learn defines it
    return {"test_rows": problem.n_rows, "test_score": float(score), "test_loss": total / weight}


def score_name(loss: str) -> str:
    return {"f1": "F1", "policy": "mean reward", "squared": "R²"}.get(loss, "accuracy")
