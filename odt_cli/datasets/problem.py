"""What every solver is given: a matrix of ordered features, targets, a loss and weights."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.classes import ClassLoss, Errors
from odt_cli.losses.rules import Rule
from odt_cli.tree.flat import Tree


@dataclass(frozen=True, eq=False)
class Problem:
    """The only test is `values[row, feature] <= threshold`.

    Categories and missing values are turned into such features before they get here.
    """

    values: np.ndarray  # rows x features, finite, any real dtype and layout; uint8 is fastest for 0/1
    targets: np.ndarray  # as the loss describes them; classes are int32 positions
    loss: Loss
    weights: np.ndarray | None = None  # float64, positive: what each row's loss is multiplied by
    name: str = ""
    rule: Rule | None = None  # what the tree must obey on these rows
    start: Tree | None = None  # a tree over these features, from which a search may set out

    @classmethod
    def from_arrays(
        cls, values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None, name: str = ""
    ) -> Self:
        """The problem of the fewest errors."""
        classes, codes = np.unique(labels, return_inverse=True)
        return cls(values, codes.astype(np.int32), Errors(tuple(classes.tolist())), weights, name)

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_features(self) -> int:
        return self.values.shape[1]

    @property
    def classes(self) -> tuple[Any, ...]:
        return self.loss.choices

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def has_classes(self) -> bool:
        return isinstance(self.loss, ClassLoss)

    @property
    def counts_errors(self) -> bool:
        """Whether a tree's loss is simply the number of rows that it misclassifies."""
        return isinstance(self.loss, Errors) and self.weights is None

    def take(self, rows: np.ndarray) -> Self:
        """The same problem on some of its rows, which may repeat."""
        weights = None if self.weights is None else self.weights[rows]
        rule = None if self.rule is None else self.rule.take(rows)
        return replace(self, values=self.values[rows], targets=self.targets[rows], weights=weights, rule=rule)
