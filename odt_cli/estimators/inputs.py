"""What callers pass to `fit` and `predict`, checked and in the forms that the fit takes."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d

from odt_cli.support.errors import InputError, OptionError
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.measurements import are_measurements
from odt_cli.tables.sheet import Sheet
from odt_cli.tables.target import Target, check_classes


def as_table(X: Any, estimator: BaseEstimator) -> Any:
    """A pandas DataFrame, an Arrow table, a two-dimensional array or a sparse matrix by columns."""
    is_plain_matrix = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf"
    if is_plain_matrix or isinstance(X, pd.DataFrame):
        data = X
    elif hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
        data = pa.table(X)
    else:
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
            X = np.array(X, dtype=object)  # or numpy would turn the numbers among the text into text
        data = check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False, estimator=estimator)
    if 0 in data.shape:
        raise ValueError(f"X has shape {data.shape}, but at least one row and one column are required")
    return data


def column_names(data: Any) -> list[Any] | None:
    if isinstance(data, pa.Table):
        return data.column_names
    return list(data.columns) if hasattr(data, "columns") else None


def numbered_names(count: int) -> list[str]:
    """For columns that have none."""
    return [f"x{position}" for position in range(count)]


def name_of(series: Any, otherwise: str) -> str:
    name = getattr(series, "name", None)
    return name if isinstance(name, str) else otherwise


def plain_labels(labels: np.ndarray) -> tuple[Any, ...]:
    """As JSON can hold them."""
    return tuple(map(plain_label, labels.tolist()))


def plain_label(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, str | int | float | None) else str(label)


def by_plain_label(given: Any) -> Any:
    """A dict's keys made plain. Anything else is left for the fit to judge."""
    if not isinstance(given, Mapping):
        return given
    return {plain_label(label): value for label, value in given.items()}


def label_array(labels: Sequence[Any]) -> np.ndarray:
    """numpy would give labels of several types just one."""
    are_alike = len(set(map(type, labels))) == 1 and not isinstance(labels[0], str)
    return np.array(labels, dtype=None if are_alike else object)


def class_target(y: Any, name: str) -> tuple[Target, np.ndarray]:
    """The target, and its classes as the caller gave them."""
    codes, found = _factorised(y)
    is_infinite = found.dtype.kind == "f" and not np.isfinite(found).all()
    if is_infinite or found.dtype.kind == "c" or are_measurements(found):
        raise InputError(
            "Unknown label type: continuous. y holds measurements, which looks like regression; "
            "use OptimalTreeRegressor"
        )
    check_classes("y", len(found))
    classes, positions = _in_order(codes, found)
    labels = plain_labels(classes)
    feature = Feature(name, "category", categories=tuple(map(str, labels)))
    return Target((feature,), positions, positions < len(labels), labels), classes


def number_target(y: Any, name: str) -> Target:
    values = column_or_1d(_floats(y, "y"), warn=True)
    return Target((Feature(name, "number"),), values, np.isfinite(values))


def reward_target(rewards: Any) -> tuple[Target, np.ndarray]:
    """The target, and its actions: the names of the columns, or else their positions."""
    values = _floats(rewards, "rewards")
    if values.ndim != 2 or values.shape[1] < 2:
        raise InputError(
            f"rewards need a column for each of two or more actions, but have shape {values.shape}"
        )
    actions = label_array(column_names(rewards) or list(range(values.shape[1])))
    labels = plain_labels(actions)
    if len(set(labels)) < len(labels):
        raise InputError("two columns of rewards have the same name")
    features = tuple(Feature(str(label), "number") for label in labels)
    return Target(features, values, np.isfinite(values).all(axis=1), labels), actions


def group_column(sensitive_features: Any, n_rows: int) -> Column:
    """Each distinct value is a group, whatever it spells."""
    given = sensitive_features
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if np.shape(given) not in ((n_rows,), (n_rows, 1)):
        raise OptionError("fair", f"must be one column of {n_rows} rows, but has shape {np.shape(given)}")
    groups, positions = _in_order(*_factorised(given if np.ndim(given) == 1 else np.ravel(given)))
    feature = Feature(name_of(given, "group"), "category", categories=tuple(map(str, groups.tolist())))
    return Column(feature, positions)


def row_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows")
    if (weights < 0).any():
        raise ValueError("sample_weight must not be negative")
    if not weights.any():
        raise ValueError("sample_weight must hold at least one weight above zero")
    return weights


def categorical_positions(categorical_features: Any, sheet: Sheet) -> set[int]:
    """From a name or a position, a list of them, or a mask."""
    given = [] if categorical_features is None else categorical_features
    columns: list[Any] = [given] if isinstance(given, str | Integral) else list(given)
    if len(columns) == len(sheet.names) and all(isinstance(item, bool | np.bool_) for item in columns):
        return set(np.flatnonzero(columns).tolist())
    positions = set()
    for item in columns:
        position = sheet.find(item) if isinstance(item, str) else item
        if position is None or position not in range(len(sheet.names)):
            raise OptionError("categorical_features", f"names {item!r}, which is not a column of X")
        positions.add(int(position))
    return positions


def _floats(values: Any, name: str) -> np.ndarray:
    """With NaN for a missing one."""
    if isinstance(values, pd.DataFrame):
        return np.column_stack([_floats(series, name) for _, series in values.items()] or [np.empty(0)])
    array = np.asarray(values)
    if array.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or durations; turn them into numbers, such as days")
    if array.dtype == object:
        array = np.where(pd.isna(array), np.nan, array)
    try:
        return check_array(array, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, input_name=name)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None


def _factorised(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the distinct labels, or -1 if it has none; and those labels."""
    if isinstance(labels, list | tuple) and any(
        label is None or label != label for label in labels if np.ndim(label) == 0
    ):
        labels = pd.Series(labels)
    if isinstance(labels, pd.Series):
        codes, found = pd.factorize(labels)
        found = np.asarray(found)
    else:
        labels = column_or_1d(labels, warn=True)
        codes, found = pd.factorize(labels)
        found = found.astype(labels.dtype)
    if found.dtype == object and not any(isinstance(label, str) for label in found):
        narrowed = np.array(found.tolist())
        found = narrowed if narrowed.shape == found.shape else found
    return codes, found


def _in_order(codes: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels sorted, and each row's position among them; one past the end is no label."""
    try:
        order = np.argsort(found)
    except TypeError:
        order = np.argsort(found.astype(str), kind="stable")
    return found[order], np.append(np.argsort(order), len(order)).astype(np.int32)[codes]
