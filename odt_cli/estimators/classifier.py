"""The scikit-learn face of `odt fit`."""

import math
import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from odt_cli.datasets.weights import ClassWeight
from odt_cli.fitting.fit import fit_table
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.losses.classes import Errors
from odt_cli.solvers.options import APPLIES_TO, MAX_THREADS, Options
from odt_cli.support.errors import InputError
from odt_cli.tables.features import read_features
from odt_cli.tables.frames import from_memory
from odt_cli.tables.kinds import read_as
from odt_cli.tables.sheet import Sheet, distinct_names
from odt_cli.tables.target import check_classes
from odt_cli.tree.model_file import save_model
from odt_cli.tree.show.rendering import rendered

# How `Options` spells a parameter in its messages.
_PARAMETERS = {
    "algo": "algorithm",
    "depth": "max_depth",
    "timeout": "time_limit",
    "min-support": "min_samples_leaf",
    "leaf-cost": "leaf_cost",
    "max-leaves": "max_leaf_nodes",
    "threads": "n_jobs",
    "seed": "random_state",
}


class OptimalTreeClassifier(ClassifierMixin, BaseEstimator):
    """The decision tree with the fewest training errors, or the best found within a time limit.

    X may hold numbers, text, booleans, dates and missing values, with no preparation.

    Parameters
    ----------
    max_depth : int, default=3
        Most tests on a path, up to 20.
    time_limit : float or None, default=60.0
        Seconds; None is no limit. The first call's compilation is not counted.
    min_samples_leaf : int or float, default=1
        Fewest rows in a leaf, or their share of all rows.
    leaf_cost : float, default=0.0
        What each leaf costs, in errors.
    class_weight : dict, "balanced" or None, default=None
        What an error on each class costs.
    algorithm : {"auto", "cart", "c45", "dl85", "lds", "itoct"}, default="auto"
    n_jobs : int or None, default=None
        Threads inside the search; -1 is every core.
    random_state : int, RandomState or None, default=None
        Seed of any random choices. None is seed 0, so fits repeat.
    max_leaf_nodes : int or None, default=None
    min_weight_fraction_leaf : float, default=0.0
        Least share of the total weight in a leaf. Lighter leaves are removed after the search, and
        if that costs anything the tree is not called optimal.
    categorical_features : list of names or positions, or None, default=None
        Columns to read as categories, beyond those of text, boolean or category dtype.
    tune : bool, default=False
        Choose the depth, up to `max_depth`, and the leaf cost by cross-validation within the time limit.

    Attributes
    ----------
    tree_ : Model
        The fitted tree; `print(clf.tree_)` shows it.
    train_error_ : int or float
        Misclassified training rows, each counted `sample_weight` times.
    objective_ : float
        What was minimised: that error, with class weights, plus the cost of the leaves.
    lower_bound_ : float
        No tree within the constraints has a lower objective.
    status_ : {"optimal", "timeout", "interrupted", "heuristic"}
    max_depth_, leaf_cost_ : the values used, which `tune` chooses
    classes_, n_classes_, n_outputs_, n_features_in_, feature_names_in_, feature_importances_ : as usual
    """

    def __init__(
        self,
        max_depth: int = 3,
        time_limit: float | None = 60.0,
        min_samples_leaf: int | float = 1,
        leaf_cost: float = 0.0,
        class_weight: ClassWeight = None,
        algorithm: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        *,
        max_leaf_nodes: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        categorical_features: Sequence[str | int] | None = None,
        tune: bool = False,
    ) -> None:
        self.max_depth = max_depth
        self.time_limit = time_limit
        self.min_samples_leaf = min_samples_leaf
        self.leaf_cost = leaf_cost
        self.class_weight = class_weight
        self.algorithm = algorithm
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.max_leaf_nodes = max_leaf_nodes
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.categorical_features = categorical_features
        self.tune = tune

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Ctrl-C ends the search and keeps the best tree so far, with `status_` "interrupted"."""
        self.__dict__.pop("tree_", None)
        data = self._checked(X, y, reset=True)
        given = getattr(self, "feature_names_in_", [f"x{at}" for at in range(data.shape[1])])
        sheet = from_memory(data, distinct_names(given), whole=True)
        classes, labels = _labels(y)
        check_consistent_length(range(sheet.n_rows), labels)
        options = self._options(sheet.n_rows)
        columns, notes = read_features(sheet, range(len(sheet.names)), self._categorical(sheet))
        target = getattr(y, "name", None)
        copies = _copies(sample_weight, sheet.n_rows)
        plain = tuple(
            label if isinstance(label, str | int | float) else str(label) for label in classes.tolist()
        )
        names = distinct_names([*sheet.names, target if isinstance(target, str) else "y"])
        table = TrainingSet(columns, labels, Errors(plain), names[-1], tuple(names), copies, notes=notes)
        table = table.ready(self.class_weight)
        fit = fit_table(table, options, self.tune, min_leaf_share=self.min_weight_fraction_leaf)
        stopped = ["The search was interrupted; the best tree so far is kept"] * (
            fit.record["status"] == "interrupted"
        )
        self.classes_, self.n_classes_, self.n_outputs_ = classes, len(classes), 1
        self.tree_ = fit.model
        self.train_error_, self.objective_ = fit.record["error"], fit.record["objective"]
        self.lower_bound_, self.status_ = fit.record["lower_bound"], fit.record["status"]
        self.max_depth_, self.leaf_cost_ = fit.record["depth"], fit.record["leaf_cost"]
        # Weightless rows are the caller's own doing, as in bagging.
        for note in [note for note in table.notes if not note.endswith("weight zero")] + fit.notes + stopped:
            warnings.warn(note, stacklevel=2)
        return self

    def apply(self, X: Any) -> np.ndarray:
        """The number of the leaf that each row reaches; nodes are numbered in preorder."""
        check_is_fitted(self)
        sheet = from_memory(self._checked(X, "no_validation", reset=False), list(self.tree_.columns[:-1]))
        columns = {
            feature.name: read_as(feature, sheet, self.tree_.positions[feature.name])
            for feature in self.tree_.features
        }
        return self.tree_.leaves(columns, sheet.n_rows)

    def predict(self, X: Any) -> np.ndarray:
        leaves = self.apply(X)
        return self.classes_.take(self.tree_.shape.value).take(leaves)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the training weight in the row's leaf."""
        leaves = self.apply(X)
        return self.tree_.probabilities().take(leaves, axis=0)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def get_depth(self) -> int:
        check_is_fitted(self)
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return self.tree_.n_leaves

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        shares = self.tree_.importances()
        return np.array([shares.get(name, 0.0) for name in self.tree_.columns[:-1]])

    def export(self, format: str = "text") -> str | bytes:
        """The tree as `text`, `rules`, `dot` or `svg`, or the bytes of a `png`."""
        check_is_fitted(self)
        content = rendered(self.tree_.outline(), format)
        return content if format == "png" else content.decode()

    def plot(self, ax: Any = None) -> Any:
        """Draw the tree on matplotlib Axes, new ones by default, and return them."""
        from odt_cli.tree.show import picture

        check_is_fitted(self)
        outline = self.tree_.outline()
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=picture.natural_size(outline)).add_axes((0, 0, 1, 1))
        picture.draw(outline, ax)
        return ax

    def save(self, path: str | Path) -> None:
        """Write the model that `odt predict` and `odt show` read."""
        check_is_fitted(self)
        save_model(self.tree_, path)

    def _checked(self, X: Any, y: Any, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame):
            data = X
        elif hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"):
            data = pa.table(X)
        else:
            data = X = _matrix(X, self)
        if 0 in data.shape:
            raise ValueError(f"X has shape {data.shape}, but at least one row and one column are required")
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        return data

    def _categorical(self, sheet: Sheet) -> set[int]:
        given = [] if self.categorical_features is None else self.categorical_features
        columns = [given] if isinstance(given, str) else list(given)
        if len(columns) == len(sheet.names) and all(isinstance(item, bool | np.bool_) for item in columns):
            return set(np.flatnonzero(columns).tolist())
        positions = [sheet.find(item) if isinstance(item, str) else item for item in columns]
        for item, position in zip(columns, positions, strict=True):
            if position not in range(len(sheet.names)):
                raise InputError(f"categorical_features names {item!r}, which is not a column of X")
        return {int(position or 0) for position in positions}

    def _options(self, n_rows: int) -> Options:
        share = self.min_weight_fraction_leaf
        if not isinstance(share, Real) or not 0 <= share <= 0.5:
            raise InputError(f"min_weight_fraction_leaf must be from 0 to 0.5, not {share!r}")
        support, seed = self.min_samples_leaf, self.random_state
        if isinstance(support, Real) and not isinstance(support, Integral) and 0 < support < 1:
            support = math.ceil(support * n_rows)
        if not isinstance(seed, Integral):
            seed = 0 if seed is None else check_random_state(seed).randint(2**31 - 1)
        # n_jobs is a resource, not a constraint, so an algorithm that has one thread just ignores it.
        threads = (
            min(MAX_THREADS, effective_n_jobs(self.n_jobs or 1))
            if self.algorithm in APPLIES_TO["threads"]
            else 1
        )
        try:
            return Options(
                algo=self.algorithm,
                depth=self.max_depth,
                timeout=math.inf if self.time_limit is None else self.time_limit,
                min_support=support,  # type: ignore[arg-type]
                seed=seed,
                threads=threads,
                leaf_cost=self.leaf_cost,
                max_leaves=self.max_leaf_nodes,
            )
        except InputError as error:
            name, _, rest = str(error).partition(" ")
            raise InputError(f"{_PARAMETERS.get(name, name)} {rest}") from None


def _matrix(X: Any, estimator: BaseEstimator) -> Any:
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.array(X, dtype=object)  # or numpy would turn the numbers among the text into text
    return check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False, estimator=estimator)


def _labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's position among them; one past the end is no label."""
    if isinstance(y, list | tuple) and any(
        label is None or label != label for label in y if np.ndim(label) == 0
    ):
        y = pd.Series(y)
    if isinstance(y, pd.Series):
        codes, found = pd.factorize(y)
        found = np.asarray(found)
    else:
        codes, found = pd.factorize(y := column_or_1d(y, warn=True))
        found = found.astype(y.dtype)
    if found.dtype == object and not any(isinstance(label, str) for label in found):
        narrowed = np.array(found.tolist())
        found = narrowed if narrowed.shape == found.shape else found
    is_measured = found.dtype.kind == "f" and not (np.isfinite(found) & (found == np.floor(found))).all()
    if is_measured or found.dtype.kind == "c":
        raise InputError("Unknown label type: continuous. y holds measurements, which looks like regression")
    check_classes("y", len(found))
    try:
        order = np.argsort(found)
    except TypeError:
        order = np.argsort(found.astype(str), kind="stable")
    return found[order], np.append(np.argsort(order), len(order)).astype(np.int32)[codes]


def _copies(sample_weight: Any, n_rows: int) -> np.ndarray | None:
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
