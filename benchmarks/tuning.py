"""Held-out accuracy and size of tuned trees, ours and scikit-learn's: `python -m benchmarks.tuning [SECONDS]`."""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import show
from benchmarks.inputs import FOLDER, files
from odt_cli import OptimalTreeClassifier
from odt_cli.cli.fit import TUNED_DEPTH
from odt_cli.fitting.named import load
from odt_cli.fitting.training_set import Roles, table_from
from odt_cli.tables.files import read_sheet
from odt_cli.tables.sheet import Reading

FOLDS = 3
TABLES = {
    "titanic.csv": "survived",
    "penguins_raw.csv": "Species",
    "bank-original.csv": "y",
    "hypothyroid.arff": "Class",
}
GRID = {"max_depth": range(1, TUNED_DEPTH + 1), "ccp_alpha": [0.03, 0.01, 0.003, 0.001, 0.0]}


def inputs() -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    for name in ("wine", "breast_cancer"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        yield name, X, y.to_numpy()
    for problem in [load("tic-tac-toe"), *files("numeric")]:
        yield problem.name, pd.DataFrame(problem.values), problem.targets
    for name, column in TABLES.items():
        if (path := FOLDER / "tables" / name).exists():
            table = table_from(read_sheet(path, Reading()), Roles(column))
            columns = {}
            for one in table.columns:
                is_category = one.feature.kind == "category"
                values = pd.Series(one.values).mask(one.missing())
                columns[one.feature.name] = values.astype("category") if is_category else values
            yield path.stem, pd.DataFrame(columns), table.targets


def compared(X: pd.DataFrame, y: np.ndarray, limit: float) -> dict[str, Any]:
    """Both are tuned by 5 folds inside each training part, over the same depths."""
    one_hot = pd.get_dummies(X, dummy_na=True).to_numpy(dtype=np.float64)
    scores = []
    for training, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y):
        ours = OptimalTreeClassifier(TUNED_DEPTH, limit, tune=True).fit(X.iloc[training], y[training])
        inner = StratifiedKFold(5, shuffle=True, random_state=0)
        grid = GridSearchCV(DecisionTreeClassifier(random_state=0), GRID, cv=inner)
        theirs = grid.fit(one_hot[training], y[training]).best_estimator_
        accuracies = 100 * ours.score(X.iloc[test], y[test]), 100 * theirs.score(one_hot[test], y[test])
        scores.append([*accuracies, ours.get_n_leaves(), theirs.get_n_leaves()])
    titles = ("odt %", "scikit-learn %", "odt leaves", "scikit-learn leaves")
    return dict(zip(titles, np.mean(scores, axis=0), strict=True))


def main() -> None:
    warnings.filterwarnings("ignore", "The least populated class")
    limit = float(sys.argv[1]) if sys.argv[1:] else 60.0
    rows = [{"dataset": name, "rows": len(y), **compared(X, y, limit)} for name, X, y in inputs()]
    means = pd.DataFrame(rows).drop(columns=["dataset", "rows"]).mean()
    show(
        f"Tuned trees, {FOLDS}-fold cross-validation, {limit:g} s a fit",
        [*rows, {"dataset": "mean", **means}],
    )


if __name__ == "__main__":
    main()
