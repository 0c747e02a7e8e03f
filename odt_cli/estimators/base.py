"""The parameters that the estimators share, and their way to the same fit as `odt fit`."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import validate_data

from odt_cli.estimators import inputs
from odt_cli.estimators.fitted import FittedTree
from odt_cli.fitting.fit import fit_model
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.settings import Settings, settings_from
from odt_cli.fitting.training_set import TrainingSet, training_set
from odt_cli.solvers.options import APPLIES_TO, MAX_THREADS
from odt_cli.support.clock import Clock
from odt_cli.support.errors import InputError, OptionError
from odt_cli.tables.features import read_features
from odt_cli.tables.frames import from_memory
from odt_cli.tables.sheet import distinct_names
from odt_cli.tables.target import Target

# The parameter for each option that has another name here.
PARAMETERS = {
    "algo": "algorithm",
    "depth": "max_depth",
    "timeout": "time_limit",
    "min_support": "min_samples_leaf",
    "min_leaf_share": "min_weight_fraction_leaf",
    "max_leaves": "max_leaf_nodes",
    "threads": "n_jobs",
    "seed": "random_state",
    "costs": "cost_matrix",
    "positive": "pos_label",
    "fair": "sensitive_features",
}


class OptimalTree(FittedTree):
    def __init__(
        self,
        max_depth: int | None = None,
        time_limit: float | None = 60.0,
        min_samples_leaf: int | float = 1,
        leaf_cost: float = 0.0,
        *,
        algorithm: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        categorical_features: Sequence[str | int] | None = None,
        tune: bool = False,
        memory: int | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.time_limit = time_limit
        self.min_samples_leaf = min_samples_leaf
        self.leaf_cost = leaf_cost
        self.algorithm = algorithm
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.max_leaf_nodes = max_leaf_nodes
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.categorical_features = categorical_features
        self.tune = tune
        self.memory = memory

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    @abstractmethod
    def _target(self, y: Any, name: str) -> tuple[Target, np.ndarray | None]:
        """`y` as the fit takes it, and its classes or actions as the caller gave them."""

    @abstractmethod
    def _goal(self, target: Target) -> Goal: ...

    def _own_settings(self) -> dict[str, Any]:
        """Arguments of `settings_from` that only this kind of estimator has."""
        return {}

    def _fit(self, X: Any, y: Any, sample_weight: Any, sensitive_features: Any = None) -> Self:
        self.__dict__.pop("tree_", None)  # a failed fit must not leave an earlier tree in use
        clock = Clock()  # reading X counts against the time limit
        with _parameters_named():
            table, choices = self._training_set(X, y, sample_weight, sensitive_features)
            settings = self._settings(table.n_rows)
            clock.limit = settings.options.timeout
            fit = fit_model(table, settings, clock=clock)
        self._keep(fit.model, choices)
        self._is_loaded = False
        self.features_ = {
            column.feature.name: replace(column.feature, has_missing=bool(column.missing().any()))
            for column in table.columns
        }
        self.record_, self.fit_time_ = fit.record, fit.record["seconds"]
        self.trace_ = np.array(fit.record["trace"], dtype=np.float64).reshape(-1, 2)
        # Rows of weight zero get no note: they are the caller's own doing, as in bagging.
        for note in [*table.notes, *fit.notes]:
            warnings.warn(note, stacklevel=3)
        if self.status_ == "interrupted":
            raise KeyboardInterrupt
        return self

    def _training_set(
        self, X: Any, y: Any, sample_weight: Any, sensitive_features: Any
    ) -> tuple[TrainingSet, np.ndarray | None]:
        data = inputs.as_table(X, self)
        validate_data(self, data, y, skip_check_array=True)
        names = distinct_names(getattr(self, "feature_names_in_", inputs.numbered_names(data.shape[1])))
        sheet = from_memory(data, names, whole=True)
        target, choices = self._target(y, distinct_names([*names, inputs.name_of(y, "y")])[-1])
        check_consistent_length(range(sheet.n_rows), target.known)
        goal = self._goal(target)
        categorical = inputs.categorical_positions(self.categorical_features, sheet)
        columns, notes = read_features(sheet, range(len(names)), categorical)
        outputs = [feature.name for feature in target.features if feature.name not in names]
        table = training_set(
            columns,
            target,
            [*names, *outputs],
            goal,
            inputs.row_weights(sample_weight, sheet.n_rows),
            None if sensitive_features is None else inputs.group_column(sensitive_features, sheet.n_rows),
            notes=[*sheet.notes, *notes],
        )
        return table, choices

    def _settings(self, n_rows: int) -> Settings:
        if not isinstance(self.tune, bool | np.bool_):
            raise OptionError("tune", f"must be True or False, not {self.tune!r}")
        if not isinstance(self.n_jobs, Integral | None):
            raise OptionError("threads", f"must be a whole number or None, not {self.n_jobs!r}")
        support, seed = self.min_samples_leaf, self.random_state
        if isinstance(support, Real) and not isinstance(support, Integral) and 0 < support < 1:
            support = math.ceil(support * n_rows)
        if not isinstance(seed, Integral):
            seed = 0 if seed is None else check_random_state(seed).randint(2**31 - 1)
        # n_jobs is a resource, not a constraint, so an algorithm that has one thread just ignores it.
        has_threads = self.algorithm in APPLIES_TO["threads"]
        return settings_from(
            tune=self.tune,
            algo=self.algorithm,
            depth=self.max_depth,
            timeout=math.inf if self.time_limit is None else self.time_limit,
            min_support=support,
            min_leaf_share=self.min_weight_fraction_leaf,
            seed=seed,
            memory=self.memory,
            threads=min(MAX_THREADS, effective_n_jobs(self.n_jobs or 1)) if has_threads else None,
            leaf_cost=None if self.leaf_cost == 0 else self.leaf_cost,  # the default says nothing of the size
            max_leaves=self.max_leaf_nodes,
            **self._own_settings(),
        )


@contextmanager
def _parameters_named() -> Iterator[None]:
    try:
        yield
    except OptionError as error:
        raise InputError(f"{PARAMETERS.get(error.option, error.option)} {error.complaint}") from None
