"""A model's measures on some rows, beside those of the trivial guess."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from odt_cli.datasets.labels import label_position
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.losses.classes import ClassLoss
from odt_cli.losses.f1 import F1
from odt_cli.losses.measures import Measures, Predictions, measures
from odt_cli.losses.rules import Rule
from odt_cli.tree.model import Model


@dataclass(frozen=True, eq=False)
class Truth:
    """What is known of the rows that are scored."""

    targets: np.ndarray
    row_weights: np.ndarray
    weights: np.ndarray  # with class weights
    rule: Rule | None

    @classmethod
    def of(cls, table: TrainingSet) -> Self:
        row_weights = np.ones(table.n_rows) if table.row_weights is None else table.row_weights
        return cls(
            table.targets, row_weights, row_weights if table.weights is None else table.weights, table.rule
        )

    def take(self, rows: np.ndarray) -> Self:
        rule = None if self.rule is None else self.rule.take(rows)
        return type(self)(self.targets[rows], self.row_weights[rows], self.weights[rows], rule)


@dataclass(frozen=True, eq=False)
class Answers:
    """What a tree says at each node."""

    chosen: np.ndarray
    estimates: np.ndarray

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model.loss.choice(model.values), model.estimates)

    @classmethod
    def trivial(cls, table: TrainingSet) -> Self:
        """The best tree of one leaf, which obeys the rule if there is one."""
        loss, rows = table.loss, (table.targets, table.weights, np.zeros(table.n_rows, np.intp), 1)
        answers = cls(loss.choice(loss.leaf_values(*rows)), loss.means(*rows))
        if table.rule is None:
            return answers
        return replace(answers, chosen=np.array([table.rule.leaf_value(loss, table.targets, table.weights)]))

    def on(self, truth: Truth, nodes: np.ndarray) -> Predictions:
        """For rows that end at these nodes."""
        return Predictions(
            truth.targets, self.chosen[nodes], self.estimates[nodes], truth.row_weights, truth.weights
        )


def positive_class(table: TrainingSet) -> int | None:
    """The class whose recall and precision are reported: the one that was named, or the rarer of two."""
    if not isinstance(table.loss, ClassLoss):
        return None
    if isinstance(table.loss, F1):
        return table.loss.positive
    if table.goal.positive is not None:
        return label_position(table.classes, table.goal.positive, "positive")
    if table.rule is not None:
        return table.rule.choice
    if len(table.classes) != 2:
        return None
    first, second = np.bincount(table.targets, table.row_weights, 2)
    return 0 if first < second else 1


def training_scores(model: Model, table: TrainingSet) -> tuple[Measures, dict[str, Any]]:
    """Those of the tree, and those of the trivial guess with its `prediction`."""
    truth, positive = Truth.of(table), positive_class(table)
    leaves, trivial = model.leaves(table.by_name(), table.n_rows), Answers.trivial(table)
    if isinstance(table.loss, ClassLoss):
        truth, leaves = _merged(truth, leaves, len(table.classes))
    guess = trivial.chosen[0].item()
    guessed = measures(model.loss, trivial.on(truth, np.zeros_like(leaves)), positive)
    return (
        measures(model.loss, Answers.of(model).on(truth, leaves), positive),
        {"prediction": table.classes[guess] if table.classes else guess, **guessed},
    )


def _merged(truth: Truth, leaves: np.ndarray, n_classes: int) -> tuple[Truth, np.ndarray]:
    """One row for each class in each leaf, which measures the same and is far less to go through."""
    cells = leaves * n_classes + truth.targets
    row_weights, weights = np.bincount(cells, truth.row_weights), np.bincount(cells, truth.weights)
    filled = np.flatnonzero(row_weights)
    return Truth(filled % n_classes, row_weights[filled], weights[filled], None), filled // n_classes
