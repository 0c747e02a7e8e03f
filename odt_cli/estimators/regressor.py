"""The estimator for a numeric target."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from odt_cli.estimators.base import OptimalTree
from odt_cli.estimators.inputs import number_target
from odt_cli.fitting.goal import Goal
from odt_cli.tables.target import Target


class OptimalTreeRegressor(RegressorMixin, OptimalTree):
    """The decision tree with the least squared error, or the best found within a time limit.

    The parameters and attributes are those of `OptimalTreeClassifier` that do not speak of classes.
    `leaf_cost`, `objective_` and `lower_bound_` are in the units of the sum of squared errors.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Ctrl-C keeps the best tree so far, and then raises KeyboardInterrupt."""
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        return self._answers(X, self._model.values)

    def predict_spread(self, X: Any) -> np.ndarray:
        """The standard deviation of the training targets in each row's leaf."""
        return self._answers(X, np.array(self._model.answers(details=True)["spread"]))

    def _target(self, y: Any, name: str) -> tuple[Target, None]:
        return number_target(y, name), None

    def _goal(self, target: Target) -> Goal:
        return Goal(loss="squared")

    def _own_settings(self) -> dict[str, Any]:
        return {"may_smooth": True}
