"""The estimator for classes."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from odt_cli.estimators.base import OptimalTree
from odt_cli.estimators.inputs import by_plain_label, class_target, plain_label
from odt_cli.fitting.goal import Goal
from odt_cli.support.errors import OptionError
from odt_cli.tables.target import Target
from odt_cli.tree.model import Model

_LOSSES = (None, "errors", "brier", "log", "f1")
_OPTIONS_OF_ALGORITHMS = (
    *("schedule", "max_discrepancy", "heuristic", "recursion_budget"),
    *("loop", "partition", "representatives", "clusters", "split_rule"),
)


class OptimalTreeClassifier(ClassifierMixin, OptimalTree):
    """The decision tree with the least training loss, or the best found within a time limit.

    X may hold numbers, text, booleans, dates and missing values, with no preparation.

    Parameters
    ----------
    max_depth : int or None, default=None
        Most tests on a path, up to 20. With None, `leaf_cost` or `max_leaf_nodes` alone sets the size;
        with none of the three, the size is chosen for the best tree on new rows.
    time_limit : float or None, default=60.0
        Seconds; None is no limit. The first call's compilation is not counted.
    min_samples_leaf : int or float, default=1
        Fewest rows in a leaf, or their share of all rows.
    leaf_cost : float, default=0.0
        What each leaf costs, in the units of the loss.
    class_weight : dict, "balanced" or None, default=None
        What each class's loss is multiplied by.
    algorithm : {"auto", "cart", "c45", "dl85", "lds", "itoct"}, default="auto"
    n_jobs : int or None, default=None
        Threads inside the search; -1 is every core.
    random_state : int, RandomState or None, default=None
        Seed of any random choices. None is seed 0, so fits repeat.
    max_leaf_nodes : int or None, default=None
    min_weight_fraction_leaf : float, default=0.0
        Least share of the total weight in a leaf.
    categorical_features : list of names or positions, or None, default=None
        Columns to read as categories, beyond those of text, boolean or category dtype.
    tune : bool, default=False
        Spend more time on choosing the size, up to `max_depth`.
    memory : int or None, default=None
        Bytes for the search's cache. None is a fair share of what is free.
    loss : {"errors", "brier", "log", "f1"} or None, default=None
        None is "errors" where the size is given, and otherwise leaves the loss to the choice of size.
    cost_matrix : array-like, dict or None, default=None
        `cost_matrix[true][predicted]` in the order of `classes_`, or a dict from such pairs of labels.
    pos_label : label or None, default=None
        For "f1" and `max_gap`. None is the rarer of two classes.
    min_recall, max_share : dict of one label, or None, default=None
        The least share of that class to find, or the greatest share of rows to give that label.
    max_gap : float or None, default=None
        The most by which two groups' rates of `pos_label` may differ; `fit` takes the groups.
    fairness : {"parity", "opportunity"}, default="parity"
        Whether those rates are over all rows, or over the truly positive.
    schedule, max_discrepancy, heuristic, recursion_budget : default=None
        The options of "lds" and "dl85", as in `odt run`.
    loop, partition, representatives, clusters, split_rule : default=None
        The options of "itoct".

    Attributes
    ----------
    tree_ : Model
        The fitted tree; `print(clf.tree_)` shows it, and a notebook draws it.
    train_error_ : int or float
        Misclassified training rows, each counted `sample_weight` times.
    objective_ : float
        What was minimised: the weighted loss of all rows, plus the cost of the leaves.
    lower_bound_ : float
        No tree within the constraints has a lower objective.
    status_ : {"optimal", "timeout", "budget", "interrupted", "heuristic"}
    max_depth_, leaf_cost_ : the values used, whether given or chosen
    fit_time_ : float
        Seconds, without compilation.
    trace_ : ndarray
        A row of (seconds, objective) for each improvement.
    record_ : dict
        All that `odt fit --json` prints.
    column_kinds_, features_ : dict
        How each column was read: in a word, and in full.
    classes_, n_classes_, n_outputs_, n_features_in_, feature_names_in_, feature_importances_ : as usual
    """

    def __init__(
        self,
        max_depth: int | None = None,
        time_limit: float | None = 60.0,
        min_samples_leaf: int | float = 1,
        leaf_cost: float = 0.0,
        class_weight: str | Mapping[Any, float] | None = None,
        algorithm: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        *,
        max_leaf_nodes: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        categorical_features: Sequence[str | int] | None = None,
        tune: bool = False,
        memory: int | None = None,
        loss: str | None = None,
        cost_matrix: Any = None,
        pos_label: Any = None,
        min_recall: Mapping[Any, float] | None = None,
        max_share: Mapping[Any, float] | None = None,
        max_gap: float | None = None,
        fairness: str = "parity",
        schedule: str | None = None,
        max_discrepancy: int | None = None,
        heuristic: str | None = None,
        recursion_budget: int | None = None,
        loop: str | None = None,
        partition: str | None = None,
        representatives: str | None = None,
        clusters: int | None = None,
        split_rule: str | None = None,
    ) -> None:
        super().__init__(
            max_depth,
            time_limit,
            min_samples_leaf,
            leaf_cost,
            algorithm=algorithm,
            n_jobs=n_jobs,
            random_state=random_state,
            max_leaf_nodes=max_leaf_nodes,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            categorical_features=categorical_features,
            tune=tune,
            memory=memory,
        )
        self.class_weight = class_weight
        self.loss = loss
        self.cost_matrix = cost_matrix
        self.pos_label = pos_label
        self.min_recall = min_recall
        self.max_share = max_share
        self.max_gap = max_gap
        self.fairness = fairness
        self.schedule = schedule
        self.max_discrepancy = max_discrepancy
        self.heuristic = heuristic
        self.recursion_budget = recursion_budget
        self.loop = loop
        self.partition = partition
        self.representatives = representatives
        self.clusters = clusters
        self.split_rule = split_rule

    def fit(self, X: Any, y: Any, sample_weight: Any = None, sensitive_features: Any = None) -> Self:
        """Ctrl-C keeps the best tree so far, and then raises KeyboardInterrupt."""
        return self._fit(X, y, sample_weight, sensitive_features)

    def predict(self, X: Any) -> np.ndarray:
        chosen = self._model.loss.choice(self._model.values)
        return self._answers(X, self.classes_.take(chosen))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the training weight in the row's leaf, smoothed if the size was chosen."""
        return self._answers(X, self._model.estimates)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _target(self, y: Any, name: str) -> tuple[Target, np.ndarray]:
        return class_target(y, name)

    def _goal(self, target: Target) -> Goal:
        if self.loss not in _LOSSES:
            raise OptionError("loss", f"must be one of {', '.join(map(str, _LOSSES))}, not {self.loss!r}")
        is_default_fairness = self.fairness == "parity" and self.max_gap is None
        return Goal(
            loss=self.loss or "errors",
            class_weight=by_plain_label(self.class_weight),
            costs=None if self.cost_matrix is None else _costs(self.cost_matrix, target.classes),
            positive=plain_label(self.pos_label),
            min_recall=by_plain_label(self.min_recall),
            max_share=by_plain_label(self.max_share),
            max_gap=self.max_gap,
            fairness=None if is_default_fairness else self.fairness,
            absent_classes_ok=True,
        )

    def _own_settings(self) -> dict[str, Any]:
        return {"may_smooth": self.loss is None} | {
            name: getattr(self, name) for name in _OPTIONS_OF_ALGORITHMS
        }

    def _choices(self) -> np.ndarray:
        return self.classes_

    def _keep(self, model: Model, choices: np.ndarray | None) -> None:
        assert choices is not None
        super()._keep(model, choices)
        self.classes_, self.n_classes_ = choices, len(choices)
        self.train_error_ = model.training.get("error")


def _costs(cost_matrix: Any, classes: tuple[Any, ...]) -> dict[tuple[Any, Any], float]:
    """By pair of labels. A DataFrame whose rows and columns are named for the classes is read by name."""
    if isinstance(cost_matrix, Mapping):
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in cost_matrix):
            raise OptionError("costs", "must have pairs (true, predicted) for keys")
        return {
            (plain_label(true), plain_label(predicted)): cost
            for (true, predicted), cost in cost_matrix.items()
        }
    if isinstance(cost_matrix, pd.DataFrame) and set(classes) <= set(cost_matrix.index) & set(
        cost_matrix.columns
    ):
        cost_matrix = cost_matrix.loc[pd.Index(classes, dtype=object), pd.Index(classes, dtype=object)]
    size = len(classes)
    try:
        matrix = np.asarray(cost_matrix, dtype=np.float64)
    except (TypeError, ValueError):
        raise OptionError("costs", f"must be a {size} x {size} matrix of numbers") from None
    if matrix.shape != (size, size):
        raise OptionError(
            "costs", f"must be {size} x {size} for the {size} classes, but has shape {matrix.shape}"
        )
    return {
        (classes[true], classes[predicted]): float(cost) for (true, predicted), cost in np.ndenumerate(matrix)
    }
