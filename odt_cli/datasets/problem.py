"""What every solver is given: a matrix of ordered columns, labels and weights."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Problem:
    """The only test is `values[row, feature] <= threshold`.

    Categories and missing values are turned into such columns before they get here.
    """

    values: np.ndarray  # rows x features, finite, any real dtype and layout; uint8 is fastest for 0/1
    labels: np.ndarray  # int32 positions in `classes`
    classes: tuple[Any, ...]  # the labels as the user wrote them
    weights: np.ndarray | None = None  # float64, positive: what each row costs when misclassified
    name: str = ""

    @classmethod
    def from_arrays(
        cls, values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None, name: str = ""
    ) -> Self:
        classes, codes = np.unique(labels, return_inverse=True)
        return cls(values, codes.astype(np.int32), tuple(classes.tolist()), weights, name)

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_features(self) -> int:
        return self.values.shape[1]

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def take(self, rows: np.ndarray) -> Self:
        """The same problem on some of its rows, which may repeat."""
        weights = None if self.weights is None else self.weights[rows]
        return type(self)(self.values[rows], self.labels[rows], self.classes, weights, self.name)
