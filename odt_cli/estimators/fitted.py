"""What every estimator can do once it has a tree, whether from `fit` or from a file."""

import warnings
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from odt_cli.estimators.inputs import as_table, column_names, numbered_names
from odt_cli.support.errors import InputError
from odt_cli.tables.columns import Feature
from odt_cli.tables.frames import from_memory
from odt_cli.tables.matching import gap_note, read_rows
from odt_cli.tables.sheet import Sheet, distinct_names, unnamed
from odt_cli.tree.model import Model
from odt_cli.tree.model_file import save_model
from odt_cli.tree.routing import Router
from odt_cli.tree.show.rendering import rendered

_FORMATS = ("text", "rules", "dot", "svg", "png", "sql", "python")


class FittedTree(BaseEstimator):
    tree_: Model
    features_: dict[str, Feature]
    _is_loaded: bool  # then, like `odt predict`, it finds columns by name and needs only the tested ones

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def apply(self, X: Any) -> np.ndarray:
        """The number of the leaf that each row reaches; nodes are numbered in preorder."""
        return self._answers(X, np.arange(self._model.node_count))

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """Rows x nodes, with 1 at each node that the row passes."""
        shape = self._model.shape
        leaves = self._answers(X, np.arange(shape.n_nodes))
        paths = {0: [0]}
        for node in shape.splits():
            for child in (node + 1, int(shape.right[node])):
                paths[child] = [*paths[node], child]
        passed = np.concatenate([paths[node] for node in range(shape.n_nodes)])
        starts = np.append(0, np.cumsum(shape.levels() + 1))
        return sparse.csr_matrix((np.ones_like(passed), passed, starts))[leaves]

    def explain(self, X: Any) -> np.ndarray:
        """The rule that leads each row to its leaf, in words."""
        model = self._model
        rows = read_rows(self._sheet_to_predict(X), model.schema)
        for note in rows.notes:
            warnings.warn(note, stacklevel=2)
        explanations = model.explanations(rows.columns, rows.n_rows)
        return np.array(explanations.rules, dtype=object).take(explanations.cases)

    def get_depth(self) -> int:
        return self._model.max_depth

    def get_n_leaves(self) -> int:
        return self._model.n_leaves

    @property
    def feature_importances_(self) -> np.ndarray:
        shares = self._model.importances()
        return np.array([shares.get(name, 0.0) for name in self.tree_.given_columns])

    @property
    def column_kinds_(self) -> dict[str, str]:
        """How each column of X was read. A model saved in format 1 knows this only of those that it tests."""
        model = self._model
        kinds: dict[str, str] = dict.fromkeys(model.given_columns if model.inputs else (), "left out")
        kinds |= model.inputs
        for name, feature in self.features_.items():
            kinds[name] = "ordered category" if feature.is_ordered else feature.kind
        return kinds

    def export(
        self, format: str = "text", *, dialect: str | None = None, answer: str = "prediction"
    ) -> str | bytes:
        """The tree as `text`, `rules`, `dot`, `svg`, `sql` or `python`, or the bytes of a `png`.

        `dialect` and `answer`, the column that the expression gives, are for SQL.
        """
        check_is_fitted(self)
        if format not in _FORMATS:
            raise InputError(f"the format must be one of {', '.join(_FORMATS)}, not {format!r}")
        if format == "sql":
            from odt_cli.tree.export.sql import as_sql

            return as_sql(self.tree_, dialect, answer)
        if dialect is not None or answer != "prediction":
            raise InputError("dialect and answer apply only to the format sql")
        if format == "python":
            from odt_cli.tree.export.python import as_python

            return as_python(self.tree_)
        content = rendered(self.tree_.outline(), format)
        return content if format == "png" else content.decode()

    def to_sklearn(self) -> BaseEstimator:
        """A fitted scikit-learn tree that predicts alike; if columns need encoding, a Pipeline ending in one."""
        from odt_cli.tree.export.scikit import to_sklearn

        check_is_fitted(self)
        read = copy(self)._sheet_to_predict  # a copy, which a later fit of this estimator leaves alone
        return to_sklearn(self.tree_, read, self._choices(), getattr(self, "feature_names_in_", None))

    def plot(self, ax: Any = None) -> Any:
        """Draw the tree on matplotlib Axes, new ones by default, and return them."""
        from odt_cli.tree.show import picture

        outline = self._model.outline()
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=picture.natural_size(outline)).add_axes((0, 0, 1, 1))
        picture.draw(outline, ax)
        return ax

    def save(self, path: str | Path) -> None:
        """Write the model that `load`, `odt predict` and `odt show` read."""
        save_model(self._model, path)

    def _choices(self) -> np.ndarray | None:
        """The classes or actions as the caller gave them."""
        return None

    def _keep(self, model: Model, choices: np.ndarray | None) -> None:
        """Set the attributes that a saved model holds too."""
        training = model.training
        self.tree_, self.n_outputs_ = model, 1
        self.status_, self.objective_ = training.get("status"), training.get("objective")
        self.lower_bound_ = training.get("lower_bound")
        self.max_depth_, self.leaf_cost_ = training.get("depth"), training.get("leaf_cost")

    def _adopt(self, model: Model, choices: np.ndarray | None) -> None:
        """Become the estimator that fitted this saved model."""
        self._keep(model, choices)
        self._is_loaded = True
        self.features_ = {feature.name: feature for feature in model.features}
        self.n_features_in_ = len(model.given_columns)
        had_no_header = all(name == unnamed(position) for position, name in enumerate(model.columns))
        if not had_no_header and list(model.given_columns) != numbered_names(self.n_features_in_):
            self.feature_names_in_ = np.array(model.given_columns, dtype=object)

    @property
    def _model(self) -> Model:
        """`tree_`, or the error that scikit-learn expects of an estimator that has none."""
        if not hasattr(self, "tree_"):
            check_is_fitted(self)
        return self.tree_

    def _answers(self, X: Any, by_node: np.ndarray) -> np.ndarray:
        """For each row, its leaf's entry of `by_node`."""
        model = self.tree_
        rows = read_rows(self._sheet_to_predict(X), model.schema, counts_gaps=False)
        complete = {feature.name: feature for feature in model.features if not feature.has_missing}
        router = Router(model.splits, model.shape.right, rows.columns, watched=complete)
        answers = router.answers(by_node, rows.n_rows)
        gaps = [gap_note(complete[name], count) for name, count in router.n_missing.items() if count]
        for note in [*rows.notes, *gaps]:
            warnings.warn(note, stacklevel=3)
        return answers

    def _sheet_to_predict(self, X: Any) -> Sheet:
        data = as_table(X, self)
        names = column_names(data)
        if self._is_loaded and names and all(isinstance(name, str) for name in names):
            sheet = from_memory(data, distinct_names(names))
            if hasattr(self, "feature_names_in_") or not set(names).isdisjoint(self.tree_.given_columns):
                return sheet
        is_as_in_training = hasattr(self, "feature_names_in_") and names == self.feature_names_in_.tolist()
        if not is_as_in_training:  # the check takes longer than predicting a few rows
            validate_data(self, data, reset=False, skip_check_array=True)
        return from_memory(data, list(self.tree_.given_columns))

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """In a notebook, a fitted estimator shows as its tree."""
        if not hasattr(self, "tree_") or get_config()["display"] != "diagram":
            return super()._repr_mimebundle_(**kwargs)
        picture = self.tree_._repr_svg_()
        text = {"text/plain": f"{self!r}\n{self.tree_}"}
        return text if picture is None else text | {"image/svg+xml": picture}

    def _repr_html_inner(self) -> str | None:
        """A notebook prefers HTML to a picture, so a fitted estimator offers none."""
        return None if hasattr(self, "tree_") else super()._repr_html_inner()
