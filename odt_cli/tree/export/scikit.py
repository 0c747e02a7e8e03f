"""A model as a fitted scikit-learn tree, for SHAP, dtreeviz and `plot_tree`. Nodes keep their numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED
from sklearn.tree._tree import Tree as ScikitTree

from odt_cli.losses.statistics.base import averaged_up
from odt_cli.losses.statistics.numbers import NumberStatistics
from odt_cli.support.errors import InputError
from odt_cli.tables.columns import Feature
from odt_cli.tables.sheet import Sheet
from odt_cli.tree.export.encoder import Encoder, Float32Test, as_float32
from odt_cli.tree.model import Model
from odt_cli.tree.split import Split


def to_sklearn(
    model: Model,
    sheet_of: Callable[[Any], Sheet],
    classes: np.ndarray | None,
    feature_names: Sequence[str] | None,
) -> Any:
    """A tree that takes X as it is or, if X may hold more than plain numbers, a Pipeline that ends in one.

    The estimator gives the rest: how it takes X, its classes or actions, and X's names if it has any.
    """
    splits = [split for split in model.splits if split]
    for split in splits:
        _check_float32(split)
    inputs = model.given_columns
    # Without `above` it is unknown whether float32 is enough, and the encoder is right in either case.
    is_known = all(split.threshold is None or split.above is not None for split in splits)
    are_numbers = all(model.inputs.get(name) == "number" for name in inputs)
    if is_known and are_numbers and all(map(_is_plain, model.features)):
        tests = {split: _as_it_is(split, inputs.index(split.feature.name)) for split in splits}
        return _estimator(model, tests, classes, len(inputs), feature_names)
    encoder = Encoder(model, sheet_of)
    names = encoder.get_feature_names_out()
    tree = _estimator(model, encoder.tests(), classes, len(names), list(names))
    return Pipeline([("encoder", encoder), ("tree", tree)])


def _check_float32(split: Split) -> None:
    if split.feature.kind != "number" or split.threshold is None or split.above is None:
        return
    if as_float32(split.threshold) == as_float32(split.above):
        raise InputError(
            f"scikit-learn's trees read numbers as float32, which cannot tell {split.threshold} from "
            f"{split.above} in column {split.feature.name!r}; subtract a constant from the column, or round "
            "it, and fit again"
        )


def _is_plain(feature: Feature) -> bool:
    """Whether scikit-learn would read the column's cells as odt does."""
    has_unit = bool(feature.prefix or feature.suffix)
    has_marks = feature.decimal != "." or feature.has_thousands or feature.has_limits
    return not (has_unit or has_marks or feature.blanks or feature.missing)


def _as_it_is(split: Split, column: int) -> Float32Test:
    """Rounding keeps order, so a value at the threshold stays left if the threshold is rounded as it is."""
    threshold = -np.inf if split.threshold is None else float(as_float32(split.threshold))
    return Float32Test(column, threshold, split.missing_left)


def _estimator(
    model: Model,
    tests: dict[Split, Float32Test],
    classes: np.ndarray | None,
    n_features: int,
    names: Sequence[str] | None,
) -> Any:
    statistics, max_depth = model.statistics, max(1, model.max_depth)
    if isinstance(statistics, NumberStatistics):
        estimator = DecisionTreeRegressor(max_depth=max_depth)
        values, impurity = model.estimates, statistics.spreads**2
    else:
        estimator = DecisionTreeClassifier(max_depth=max_depth)
        estimator.classes_ = classes
        estimator.n_classes_ = len(model.classes)
        values = _class_shares(model)
    # SHAP takes a node's value for the mean of its leaves', which smoothing would break.
    values = averaged_up(values, statistics.weights, model.shape.right)
    if not isinstance(statistics, NumberStatistics):
        impurity = 1 - (values**2).sum(axis=1)
    estimator.tree_ = ScikitTree(n_features, np.array([values.shape[1]], dtype=np.intp), 1)
    estimator.tree_.__setstate__(
        {
            "max_depth": model.max_depth,
            "node_count": model.node_count,
            "nodes": _nodes(model, tests, impurity),
            "values": np.ascontiguousarray(values[:, None, :], dtype=np.float64),
        }
    )
    estimator.n_outputs_, estimator.n_features_in_, estimator.max_features_ = 1, n_features, n_features
    if names is not None:
        estimator.feature_names_in_ = np.array(names, dtype=object)
    return estimator


def _class_shares(model: Model) -> np.ndarray:
    """Nodes x classes. scikit-learn predicts the largest, so they are 1 and 0 where ours may be another."""
    chosen = model.loss.choice(model.values)
    leaves = [node for node, split in enumerate(model.splits) if not split]
    if model.statistics.kind == "classes" and (model.estimates.argmax(axis=1) == chosen)[leaves].all():
        return model.estimates
    return np.eye(len(model.classes))[chosen]


def _nodes(model: Model, tests: dict[Split, Float32Test], impurity: np.ndarray) -> np.ndarray:
    nodes = np.zeros(model.node_count, dtype=NODE_DTYPE)
    nodes["left_child"] = nodes["right_child"] = TREE_LEAF
    nodes["feature"] = nodes["threshold"] = TREE_UNDEFINED
    nodes["impurity"] = impurity
    nodes["n_node_samples"], nodes["weighted_n_node_samples"] = (
        model.statistics.rows,
        model.statistics.weights,
    )
    for node, split in enumerate(model.splits):
        if split:
            test, children = tests[split], (node + 1, model.shape.right[node])
            nodes["left_child"][node], nodes["right_child"][node] = (
                children[::-1] if test.is_swapped else children
            )
            nodes["feature"][node], nodes["threshold"][node] = test.column, test.threshold
            nodes["missing_go_to_left"][node] = test.missing_left
    return nodes
