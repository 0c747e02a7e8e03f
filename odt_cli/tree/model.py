"""A fitted tree over a table's own columns, with all that is needed to predict and to show it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.statistics.base import Statistics
from odt_cli.tables.columns import Column, Feature, Kind, Schema
from odt_cli.tree.flat import LEAF, Tree
from odt_cli.tree.routing import Router
from odt_cli.tree.show.conditions import wordings
from odt_cli.tree.show.explanations import Explanations, Rules
from odt_cli.tree.show.outline import Outline, outlined
from odt_cli.tree.show.text import as_text
from odt_cli.tree.split import Split


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Nodes are in preorder, and every array has one entry a node.

    `losses/base.py` defines a node's value, and `losses/statistics/base.py` its estimate. An inner node
    has those that it would have as a leaf with its training rows.
    """

    splits: tuple[Split | None, ...]  # None is a leaf
    loss: Loss
    statistics: Statistics
    values: np.ndarray
    estimates: np.ndarray  # nodes x outcomes
    target: str
    columns: tuple[str, ...]  # all of the training file's, for files that have no header
    inputs: dict[str, Kind] = field(
        default_factory=dict
    )  # the columns that could be tested; none in format 1
    training: dict[str, Any] = field(default_factory=dict)  # how the fit went

    @cached_property
    def shape(self) -> Tree:
        return replace(shape_of(self.splits), value=self.values)

    @property
    def classes(self) -> tuple[Any, ...]:
        """Or the actions of a policy; none for a numeric target."""
        return self.loss.choices

    @cached_property
    def features(self) -> list[Feature]:
        """The columns that the tree tests."""
        return list({split.feature.name: split.feature for split in self.splits if split}.values())

    @cached_property
    def schema(self) -> Schema:
        """How to read new rows for this tree."""
        outputs = tuple(map(str, self.classes)) if self.statistics.kind == "rewards" else (self.target,)
        return Schema(self.columns, outputs, tuple(self.features))

    @cached_property
    def given_columns(self) -> tuple[str, ...]:
        """The training columns but the target or the rewards: those of an estimator's X."""
        outputs = set(self.schema.outputs) - set(self.inputs)
        return tuple(name for name in self.columns if name not in outputs)

    @property
    def node_count(self) -> int:
        return len(self.splits)

    @property
    def n_leaves(self) -> int:
        return self.shape.n_leaves

    @property
    def max_depth(self) -> int:
        return self.shape.depth

    def leaves(self, columns: Mapping[str, Column], n_rows: int) -> np.ndarray:
        """The node at which each row ends."""
        return Router(self.splits, self.shape.right, columns).answers(np.arange(self.node_count), n_rows)

    def leaf_values(self, columns: Mapping[str, Column], n_rows: int) -> np.ndarray:
        """The value that each row is given, as the loss takes it."""
        return self.values.take(self.leaves(columns, n_rows), axis=0)

    def predict(self, columns: Mapping[str, Column], n_rows: int) -> np.ndarray:
        """Positions among the loss's choices, or the numbers of a numeric target."""
        return self.loss.choice(self.values).take(self.leaves(columns, n_rows))

    def predictions(self) -> list[Any]:
        """What each node predicts as the user knows it: a label, an action or a number."""
        chosen = self.loss.choice(self.values).tolist()
        return [self.loss.choices[position] for position in chosen] if self.loss.choices else chosen

    def answers(self, details: bool = False) -> dict[str, list[Any]]:
        """The columns of a table of predictions, with one entry a node."""
        beside = self.statistics.details(self.loss, self.estimates) if details else {}
        return {"prediction": self.predictions(), **beside}

    def with_estimates(
        self, estimates: np.ndarray, loss: Loss | None = None, keep_values: bool = False
    ) -> Self:
        """The same tree, whose leaves expect these mean outcomes and predict what is best for them.

        `loss` may be another for the same targets. With `keep_values`, leaves keep their class or action.
        """
        loss = loss or self.loss
        is_leaf = self.shape.feature == LEAF
        estimates = np.where(is_leaf[:, None], estimates, self.statistics.means)
        values = loss.best_values(estimates)
        if keep_values and is_choice(values):
            values = np.where(is_leaf, self.loss.choice(self.values), values)
        return replace(self, loss=loss, values=values, estimates=estimates)

    def importances(self) -> dict[str, float]:
        """Each tested column's share of the fall in the outcomes' variance, which for classes is Gini's."""
        weights, means = self.statistics.weights, self.statistics.contrasts()
        falls = dict.fromkeys((feature.name for feature in self.features), 0.0)
        for node, split in enumerate(self.splits):
            if split:
                children = [node + 1, self.shape.right[node]]
                distances = ((means[children] - means[node]) ** 2).sum(axis=1)
                falls[split.feature.name] += float(weights[children] / weights[0] @ distances)
        whole = sum(falls.values()) or 1.0
        return {name: fall / whole for name, fall in falls.items()}

    def outline(self) -> Outline:
        descriptions = self.statistics.descriptions(self.loss, self.values, self.estimates)
        return outlined(self.shape, descriptions, wordings(self.splits, self.shape.right), self.target)

    def rules(self) -> dict[int, str]:
        """For each leaf, the conditions that lead to it, in words."""
        return Rules(self.splits, self.shape.right).of_leaves()

    def explanations(self, columns: Mapping[str, Column], n_rows: int) -> Explanations:
        """Each row's leaf, and the conditions that led it there."""
        return Rules(self.splits, self.shape.right).of_rows(columns, self.leaves(columns, n_rows))

    def __repr__(self) -> str:
        return as_text(self.outline())

    def _repr_svg_(self) -> str | None:
        """How a notebook shows it."""
        from odt_cli.tree.show.picture import for_notebook

        return for_notebook(self.outline())


def shape_of(splits: tuple[Split | None, ...]) -> Tree:
    """The bare shape: its features and thresholds mean nothing."""
    return Tree.from_preorder([0 if split else -1 for split in splits], np.zeros(len(splits)))


def is_choice(values: np.ndarray) -> bool:
    """Whether values name a class or an action. Any other value is itself an estimate."""
    return values.dtype.kind != "f"


def fitted_model(
    splits: tuple[Split | None, ...],
    loss: Loss,
    statistics: Statistics,
    leaf_values: Mapping[int, Any],
    target: str,
    columns: tuple[str, ...],
    inputs: dict[str, Kind],
) -> Model:
    """The model whose leaves have these values, whether or not they are the best for the leaf alone."""
    values = loss.best_values(statistics.means).copy()
    values[list(leaf_values)] = list(leaf_values.values())
    estimates = statistics.means if is_choice(values) else values.reshape(statistics.means.shape)
    return Model(splits, loss, statistics, values, estimates, target, columns, inputs)
