"""A column that predicts the target almost alone is often a record of it, which new rows will not have."""

from typing import Any

import numpy as np

from odt_cli.fitting.training_set import TrainingSet
from odt_cli.losses.classes import ClassLoss, Errors
from odt_cli.losses.policy import Regret
from odt_cli.tree.model import Model

_LEAST_ROWS = 50
_MOST_ROWS = 50_000
_SUSPECTS = 3
_MOST_TESTS = 60
# The share of a single leaf's errors, or of its squared error, that the column must save.
_OF_ERRORS = 0.9
_OF_SQUARES = 0.95


def giveaway(model: Model, table: TrainingSet) -> dict[str, Any] | None:
    """The column whose tests in the tree would alone do nearly all its work, with the share that they save."""
    if len(table.columns) < 2 or table.n_rows < _LEAST_ROWS or isinstance(table.loss, Regret):
        return None
    has_classes = isinstance(table.loss, ClassLoss)
    loss = Errors(table.classes) if has_classes else table.loss
    rows = slice(None, None, -(-table.n_rows // _MOST_ROWS))
    targets, weights = table.targets[rows], None if table.row_weights is None else table.row_weights[rows]

    def loss_of(parts: np.ndarray) -> float:
        return loss.total(loss.leaf_values(targets, weights, parts, parts.max() + 1)[parts], targets, weights)

    of_one_leaf = loss_of(np.zeros(len(targets), np.intp))
    importances, columns = model.importances(), table.by_name()
    for name in sorted(importances, key=importances.__getitem__, reverse=True)[:_SUSPECTS]:
        column, answers = columns[name].take(rows), np.zeros(len(targets), np.int64)
        for split in [split for split in model.splits if split and split.feature.name == name][:_MOST_TESTS]:
            answers = 2 * answers + split.goes_left(column)
        saved = 1 - loss_of(np.unique(answers, return_inverse=True)[1]) / of_one_leaf if of_one_leaf else 0.0
        if saved >= (_OF_ERRORS if has_classes else _OF_SQUARES):
            return {"column": name, "saved": saved}
    return None
