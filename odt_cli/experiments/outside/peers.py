"""Adapters for pystreed, pycontree, pytrees-rs and imodels. Grids and the benchmarks both use them.

Each passes the options that its peer has, and `params` over them. A peer's proof is passed on only if it was
given the whole problem: every threshold, the weights and the cost of a leaf. A limit that a peer lacks does no
harm to its proof, since a tree that breaks the limit is rejected.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.experiments.outside import Answer, NotApplicable, Prepared
from odt_cli.experiments.outside.trees import nested_from_arrays
from odt_cli.losses.classes import CostMatrix, Errors
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError
from odt_cli.solvers.options import Options
from odt_cli.solvers.spaces.threshold_tests import every_test, quantile_tests
from odt_cli.support.errors import InputError

EVERY_THRESHOLD = 10**9  # for the parameter `thresholds`

_FEW_THRESHOLDS = 1000  # in all columns; the peers that take 0/1 features need memory for each pair of them
_THRESHOLDS_A_COLUMN = 32
_NO_LIMIT = 10**6  # seconds
_PYTREES_SEARCHES = ("dl85", "lds", "contree", "contree-lds")


class _BinaryFeatures:
    """A 0/1 feature for each test, 1 where the row goes right."""

    def __init__(self, values: np.ndarray, thresholds: int | None) -> None:
        most = thresholds or _THRESHOLDS_A_COLUMN
        every = None if thresholds else every_test(values, _FEW_THRESHOLDS)
        self._values, self._tests = values, every or quantile_tests(values, most)
        if not len(self._tests):
            raise NotApplicable("no column has two values")
        self.matrix = values[:, self._tests.feature] > self._tests.threshold
        self.thresholds = None if self._tests.is_complete else most

    def nested(self, node: dict[str, Any], rows: np.ndarray | None = None) -> dict[str, Any]:
        """A tree on `matrix` as one on the problem's own columns.

        A threshold lies midway between the values of its node's rows, like ours and scikit-learn's.
        """
        if not node:
            return node
        rows = np.arange(len(self.matrix)) if rows is None else rows
        feature, goes_right = self._tests.feature[node["feature"]], self.matrix[rows, node["feature"]]
        left, right = rows[~goes_right], rows[goes_right]
        if not len(left) or not len(right):
            return self.nested(node["left" if len(left) else "right"], rows)
        low, high = float(self._values[left, feature].max()), float(self._values[right, feature].min())
        middle = low / 2 + high / 2
        sides = {"left": self.nested(node["left"], left), "right": self.nested(node["right"], right)}
        return {"feature": feature, "threshold": middle if low <= middle < high else low, **sides}


def pystreed(problem: Problem, options: Options, thresholds: int | None = None, **params: Any) -> Prepared:
    import pystreed as library

    features = _BinaryFeatures(problem.values, thresholds)
    most_tests = 2**options.depth - 1
    arguments: dict[str, Any] = {
        "max_depth": options.depth,
        "max_num_nodes": None if options.max_leaves is None else min(options.max_leaves - 1, most_tests),
        "min_leaf_node_size": options.min_support,
        "time_limit": _seconds(options),
    }
    is_whole_problem = features.thresholds is None
    if type(problem.loss) is Errors and problem.weights is None:
        make, targets = library.STreeDClassifier, _labels(problem)
        arguments["optimization_task"] = "cost-complex-accuracy" if options.leaf_cost else "accuracy"
        arguments["cost_complexity"] = min(1.0, options.leaf_cost / problem.n_rows)
    elif type(problem.loss) is SquaredError and problem.weights is None:
        make, targets = library.STreeDRegressor, problem.targets
        # It prices a test as a share of the loss of a single leaf.
        arguments["cost_complexity"] = min(1.0, options.leaf_cost / (targets.var() * len(targets) or 1.0))
    elif type(problem.loss) in (Errors, CostMatrix, Regret):
        make, targets = library.STreeDInstanceCostSensitiveClassifier, _cost_of_each_choice(problem)
        is_whole_problem = is_whole_problem and not options.leaf_cost
    else:
        raise NotApplicable(f"pystreed does not take {_spelt_loss(problem)}")
    model, matrix = make(**arguments | params), np.ascontiguousarray(features.matrix, np.int32)

    def nested(node: Any) -> dict[str, Any]:
        if node.is_leaf_node():
            return {}
        return {"feature": node.feature, "left": nested(node.left_child), "right": nested(node.right_child)}

    def answer() -> Answer:
        if not model.is_fitted():
            return Answer(None)
        is_proved = is_whole_problem and model.fit_result.is_optimal()
        return Answer(features.nested(nested(model.tree_)), is_proved, thresholds=features.thresholds)

    return Prepared(lambda: model.fit(matrix, targets), answer)


def pycontree(problem: Problem, options: Options, **params: Any) -> Prepared:
    from pycontree import ConTree

    _require_plain_errors("pycontree", problem)
    warnings.filterwarnings("ignore", "Fitting exceeds time limit")  # the status says so
    arguments = {
        "max_depth": options.depth,
        "time_limit": max(1, int(_seconds(options))),  # it takes whole seconds
        "complexity_cost": min(1.0, options.leaf_cost / problem.n_rows),
    }
    model, values, labels = ConTree(**arguments | params), _floats(problem.values), _labels(problem)
    in_time: list[bool] = []

    def fit() -> None:
        model.fit(values, labels)
        in_time.append(model._config.is_within_time_limit())  # it has no public status

    def nested(node: Any) -> dict[str, Any]:
        if node.is_leaf_node():
            return {}
        test = {"feature": node.get_split_feature(), "threshold": node.get_split_threshold()}
        return test | {"left": nested(node.get_left()), "right": nested(node.get_right())}

    return Prepared(fit, lambda: Answer(nested(model.tree_), in_time[-1] and not model.max_gap))


def pytrees(
    problem: Problem,
    options: Options,
    search: str | None = None,
    thresholds: int | None = None,
    **params: Any,
) -> Prepared:
    """`search` is by default DL8.5 on 0/1 features, and ConTree on others."""
    from pytrees import ConTreeClassifier, DL85Classifier
    from pytrees.rules import DiscrepancyRule

    _require_plain_errors("pytrees-rs", problem)
    search = search or ("dl85" if np.isin(problem.values, (0, 1)).all() else "contree")
    if search not in _PYTREES_SEARCHES:
        raise InputError(f"search must be one of {', '.join(_PYTREES_SEARCHES)}, not {search!r}")
    arguments = {"max_depth": options.depth, "max_time": _seconds(options), "min_sup": options.min_support}
    features = _BinaryFeatures(problem.values, thresholds) if search in ("dl85", "lds") else None
    if features:
        rule = DiscrepancyRule() if search == "lds" else None
        model = DL85Classifier(**arguments | {"heuristic": "information_gain", "discrepancy": rule} | params)
    else:
        order = {"use_lds": search == "contree-lds", "sort_by_heuristic": True}
        model = ConTreeClassifier(**arguments | order | params)
    values, labels = _floats(features.matrix if features else problem.values), _labels(problem)

    def answer() -> Answer:
        if model.tree_ is None:
            return Answer(None)
        tree, most = nested_from_arrays(model.tree_), features.thresholds if features else None
        is_proved = model.status_ == "optimal" and not options.leaf_cost and most is None
        return Answer(features.nested(tree) if features else tree, is_proved, thresholds=most)

    return Prepared(lambda: model.fit(values, labels), answer)


def imodels(problem: Problem, options: Options, **params: Any) -> Prepared:
    """Its FastSmallTreeClassifier, which has no limit on the depth."""
    _require_plain_errors("imodels", problem)
    if not options.leaf_cost:
        raise NotApplicable("it needs a leaf_cost")
    arguments = {"regularization": options.leaf_cost / problem.n_rows, "time_limit": _seconds(options)}
    model, values, labels = (
        _compiled_imodels()(**arguments | params),
        _floats(problem.values),
        _labels(problem),
    )
    return Prepared(
        lambda: model.fit(values, labels),
        lambda: Answer(nested_from_arrays(model.estimator_.tree_), bool(model.optimal_)),
    )


@cache
def _compiled_imodels() -> Any:
    """Its kernels are compiled by a first fit. Like ours, that is not charged."""
    from imodels import FastSmallTreeClassifier

    warnings.filterwarnings("ignore", ".* limit reached before optimality")  # the status says so
    values = np.random.default_rng(0).integers(4, size=(64, 4))
    for n_classes in (2, 3):
        FastSmallTreeClassifier(regularization=0.02).fit(values, values[:, :2].sum(axis=1) % n_classes)
    return FastSmallTreeClassifier


@dataclass(frozen=True)
class Peer:
    module: str
    distribution: str  # what pip calls it
    prepare: Callable[..., Prepared]
    takes_thresholds: bool = False


PEERS = {
    "pystreed": Peer("pystreed", "pystreed", pystreed, takes_thresholds=True),
    "pycontree": Peer("pycontree", "pycontree", pycontree),
    "pytrees": Peer("pytrees", "pytrees-rs", pytrees, takes_thresholds=True),
    "imodels": Peer("imodels", "imodels", imodels),
}
PEERS["pytrees-rs"] = PEERS["pytrees"]


def _require_plain_errors(peer: str, problem: Problem) -> None:
    if type(problem.loss) is not Errors or problem.weights is not None:
        raise NotApplicable(f"{peer} does not take {_spelt_loss(problem)}")


def _spelt_loss(problem: Problem) -> str:
    return f"the loss {problem.loss.name}" + ("" if problem.weights is None else " with weights")


def _seconds(options: Options) -> float:
    return min(max(options.timeout, 1e-3), _NO_LIMIT)  # some read 0 as no limit


def _floats(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.float64)


def _labels(problem: Problem) -> np.ndarray:
    """Numbered without gaps, though a fold may lack a class."""
    return np.unique(problem.targets, return_inverse=True)[1].astype(np.int32)


def _cost_of_each_choice(problem: Problem) -> np.ndarray:
    costs = np.column_stack(
        [
            problem.loss.row_losses(np.full(problem.n_rows, choice), problem.targets)
            for choice in range(problem.n_classes)
        ]
    ).astype(np.float64)
    return costs if problem.weights is None else costs * problem.weights[:, None]
