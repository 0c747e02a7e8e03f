"""What an outside algorithm hands in, as a flat tree or, if no tree can be read from it, as predictions."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import ProbabilityLoss
from odt_cli.support.errors import InputError
from odt_cli.tree.flat import LEAF, Tree

_TEST_KEYS = {"feature", "threshold", "left", "right"}


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model that is not a readable tree, by the value that it gives each row. None is not known."""

    training: np.ndarray
    held_out: np.ndarray | None
    depth: int | None = None
    leaves: int | None = None
    smallest_leaf: int | None = None  # in rows


def read_model(model: Any, problem: Problem, held_out: np.ndarray | None = None) -> Tree | Predictions:
    """`held_out` has the features of the rows that the model will be scored on."""
    if isinstance(model, Mapping):
        return _from_nested(model, problem)
    if not hasattr(model, "predict"):
        raise InputError(f"a tree is nested dicts or a fitted estimator, not {type(model).__name__}")
    predicted = _predicted(model, problem.values, problem)
    for arrays in _node_arrays_in(model):
        if tree := _explaining(nested_from_arrays(arrays), predicted, problem):
            return tree
    on_held_out = None if held_out is None else _predicted(model, held_out, problem)
    return Predictions(predicted, on_held_out, *_size_of(model, problem))


def nested_from_arrays(arrays: Any, node: int = 0) -> dict[str, Any]:
    """The tests of a tree in the layout of scikit-learn's `tree_`."""
    if arrays.children_left[node] < 0:
        return {}
    return {
        "feature": arrays.feature[node],
        "threshold": arrays.threshold[node],
        "left": nested_from_arrays(arrays, arrays.children_left[node]),
        "right": nested_from_arrays(arrays, arrays.children_right[node]),
    }


def with_best_values(tree: Tree, problem: Problem) -> Tree:
    leaves = tree.apply(problem.values)
    return replace(
        tree, value=problem.loss.leaf_values(problem.targets, problem.weights, leaves, tree.n_nodes)
    )


def _from_nested(root: Mapping[str, Any], problem: Problem) -> Tree:
    nodes = list(_preorder(root, problem.n_features))
    shape = Tree.from_preorder(
        [node.get("feature", LEAF) for node in nodes], [node.get("threshold", 0.0) for node in nodes]
    )
    tree = with_best_values(shape, problem)
    if given := [position for position, node in enumerate(nodes) if "value" in node]:
        tree.value[given] = _as_values([nodes[position]["value"] for position in given], len(given), problem)
    return tree


def _preorder(node: Any, n_features: int) -> Iterator[Mapping[str, Any]]:
    if not isinstance(node, Mapping) or set(node) not in (set(), {"value"}, _TEST_KEYS):
        found = sorted(node) if isinstance(node, Mapping) else node
        raise InputError(
            f"a node has the keys feature, threshold, left and right, or value, or none; not {found!r}"
        )
    if "feature" in node:
        if not isinstance(node["feature"], Integral) or not 0 <= int(node["feature"]) < n_features:
            raise InputError(f"a feature is a position from 0 to {n_features - 1}, not {node['feature']!r}")
        if not isinstance(node["threshold"], Real) or not math.isfinite(node["threshold"]):
            raise InputError(f"a threshold is a finite number, not {node['threshold']!r}")
    yield node
    if "feature" in node:
        yield from _preorder(node["left"], n_features)
        yield from _preorder(node["right"], n_features)


def _predicted(model: Any, values: np.ndarray, problem: Problem) -> np.ndarray:
    features = values.astype(np.float64)
    if not isinstance(problem.loss, ProbabilityLoss):
        predicted = np.asarray(model.predict(features))
        # A regressor that was fitted to a policy's rewards predicts one for each action.
        if problem.targets.ndim == predicted.ndim == 2:
            predicted = predicted.argmax(axis=1)
        return _as_values(predicted, len(values), problem)
    shares = np.zeros((len(values), problem.n_classes))
    shares[:, model.classes_] = model.predict_proba(features)  # a fold may lack a class
    return _as_values(shares, len(values), problem)


def _as_values(given: Any, count: int, problem: Problem) -> np.ndarray:
    """`count` values that the loss can judge. Shares above 1, say, would earn a loss below the optimum."""
    values = np.asarray(given)
    is_valid = values.dtype.kind in "biuf" and bool(np.isfinite(values).all())
    if isinstance(problem.loss, ProbabilityLoss):
        wanted = f"{problem.n_classes} probabilities that add up to 1"
        is_valid = is_valid and values.shape == (count, problem.n_classes)
        if is_valid and values.min() >= 0 and np.allclose(values.sum(axis=1), 1):
            return values / values.sum(axis=1, keepdims=True)
    elif problem.loss.choices:
        wanted = f"a position from 0 to {problem.n_classes - 1}"
        if is_valid and values.size == count and np.isin(values, range(problem.n_classes)).all():
            return values.ravel().astype(np.intp)
    else:
        wanted = "a finite number"
        if is_valid and values.size == count:
            return values.ravel().astype(np.float64)
    raise InputError(f"each prediction must be {wanted}")


def _node_arrays_in(model: Any) -> Iterator[Any]:
    """The estimator's own `tree_`, and those of any estimators that it wraps."""
    for holder in (model, *getattr(model, "__dict__", {}).values()):
        if hasattr(arrays := getattr(holder, "tree_", None), "children_left"):
            yield arrays


def _explaining(nested: dict[str, Any], predicted: np.ndarray, problem: Problem) -> Tree | None:
    """The tree with the model's own values at its leaves, if it then predicts what the model does."""
    try:
        tree = _from_nested(nested, problem)
    except InputError:  # it tests features that the model made for itself
        return None
    leaves = tree.apply(problem.values)
    tree.value[leaves] = predicted
    return tree if np.array_equal(tree.value[leaves], predicted) else None


def _size_of(model: Any, problem: Problem) -> tuple[int | None, int | None, int | None]:
    """The depth, the leaves and the smallest leaf, as far as the methods of scikit-learn's trees tell."""
    last = model.steps[-1][1] if hasattr(model, "steps") else model  # of a Pipeline
    depth = int(last.get_depth()) if hasattr(last, "get_depth") else None
    leaves = int(last.get_n_leaves()) if hasattr(last, "get_n_leaves") else None
    reached = np.asarray(model.apply(problem.values.astype(np.float64))) if hasattr(model, "apply") else None
    if reached is None or reached.ndim != 1:
        return depth, leaves, None
    sizes = np.unique(reached, return_counts=True)[1]
    return depth, max(len(sizes), leaves or 0), int(sizes.min())
