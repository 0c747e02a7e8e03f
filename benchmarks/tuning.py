"""The default tree against scikit-learn's tuned one, on rows that neither has seen.

    python -m benchmarks tuning

The tables of each kind, in the order of their names, fall by turns to the half on which the default was
settled and to the half that is reported. ODT_BENCH_STORE names a folder in which to keep scikit-learn's scores.
"""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import odt_cli
from benchmarks import harness
from benchmarks.inputs import FOLDER
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.reading import table_in
from odt_cli.fitting.roles import Roles
from odt_cli.tables.files import read_sheet
from odt_cli.tables.sheet import Reading

FOLDS = 4
HALVES = ("settling", "reported")
TARGETS = {"titanic": "survived", "penguins_raw": "Species"}  # elsewhere it is the last column
DEPTHS = (3, 4, 6, 8, None)
ALPHAS = (0, 0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03)  # times the variance, for a number
PEERS = {"tuned": DEPTHS, "tuned, depth <= 6": DEPTHS[:3]}

Scores = dict[str, float]
_stored = joblib.Memory(os.environ.get("ODT_BENCH_STORE"), verbose=0).cache


def tables(half: str, folders: tuple[str, ...]) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    paths = sorted((path for folder in folders for path in (FOLDER / folder).glob("*")), key=lambda p: p.name)
    for path in paths[HALVES.index(half) :: 2]:
        yield path.stem, *_read(path)


def _read(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    if path.parent.name in ("numeric", "regression"):
        rows = np.loadtxt(path)
        is_class = path.parent.name == "numeric"
        targets = np.unique(rows[:, 0], return_inverse=True)[1] if is_class else rows[:, 0]
        return pd.DataFrame(rows[:, 1:]).add_prefix("x"), targets
    table = table_in(read_sheet(path, Reading()), Roles(TARGETS.get(path.stem)), Goal())
    columns = {}
    for column in table.columns:
        values = pd.Series(column.values).mask(column.missing())
        columns[column.feature.name] = values.astype("category") if column.feature.categories else values
    return pd.DataFrame(columns), table.targets


def splits(y: np.ndarray, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    kind = KFold if y.dtype.kind == "f" else StratifiedKFold
    return kind(count, shuffle=True, random_state=seed).split(y, y)


def scores(model: Any, X: Any, y: np.ndarray) -> Scores:
    if y.dtype.kind == "f":
        return {"R2": metrics.r2_score(y, model.predict(X)), "leaves": model.get_n_leaves()}
    shares = np.zeros((len(y), max(y.max(), model.classes_.max()) + 1))
    shares[:, model.classes_] = model.predict_proba(X)
    return {
        "accuracy": 100 * np.mean(model.predict(X) == y),
        "AUC": np.mean([metrics.roc_auc_score(y == label, shares[:, label]) for label in np.unique(y)]),
        "Brier": ((shares - np.eye(shares.shape[1])[y]) ** 2).sum(axis=1).mean(),
        "leaves": model.get_n_leaves(),
    }


@_stored
def theirs(X: np.ndarray, y: np.ndarray, training: np.ndarray, test: np.ndarray) -> dict[str, Scores]:
    """A grid search by 5 inner folds. Each tree is grown once and pruned ever harder, which saves most of the fits."""
    is_number = y.dtype.kind == "f"
    kind = DecisionTreeRegressor if is_number else DecisionTreeClassifier
    alphas = np.array(ALPHAS) * (y[training].var() if is_number else 1)
    grid = np.zeros((len(DEPTHS), len(alphas)))
    for inner, held_out in splits(y[training], 5, 0):
        for row, depth in enumerate(DEPTHS):
            tree = kind(max_depth=depth, random_state=0).fit(X[training[inner]], y[training[inner]])
            for column, tree.ccp_alpha in enumerate(alphas):
                tree._prune_tree()
                grid[row, column] += tree.score(X[training[held_out]], y[training[held_out]])
    found = {}
    for peer, depths in PEERS.items():
        row, column = np.unravel_index(grid[: len(depths)].argmax(), grid.shape)
        tree = kind(max_depth=depths[row], ccp_alpha=alphas[column], random_state=0)
        found[peer] = scores(tree.fit(X[training], y[training]), X[test], y[test])
    return found


def ours(X: pd.DataFrame, y: np.ndarray, training: np.ndarray, test: np.ndarray) -> dict[str, Scores]:
    model = odt_cli.OptimalTreeRegressor() if y.dtype.kind == "f" else odt_cli.OptimalTreeClassifier()
    started = time.process_time()
    model.fit(X.iloc[training], y[training])
    seconds = time.process_time() - started
    return {"odt": scores(model, X.iloc[test], y[test]) | {"seconds": seconds}}


def compared(
    half: str, folders: tuple[str, ...], repeats: int, odt: Callable[..., dict[str, Scores]] = ours
) -> pd.DataFrame:
    """The mean scores, by table and method."""
    rows = []
    for name, X, y in tables(half, folders):
        one_hot = pd.get_dummies(X, dummy_na=True).to_numpy(dtype=np.float32)
        for seed in range(repeats):
            for training, test in splits(y, FOLDS, seed):
                found = odt(X, y, training, test) | theirs(one_hot, y, training, test)
                rows += [{"table": name, "method": method, **some} for method, some in found.items()]
    return pd.DataFrame(rows).groupby(["table", "method"]).mean()


def report(title: str, found: pd.DataFrame) -> pd.DataFrame:
    """Prints every table's scores, and returns their means by method."""
    means = found.groupby("method").mean()
    harness.show(title, found.reset_index().to_dict("records"))
    harness.show("Means", means.reset_index().to_dict("records"))
    return means


def main(half: str = "reported", repeats: int = 2) -> None:
    warnings.filterwarnings("ignore", "The least populated class")
    title = f"{half} half, {repeats} x {FOLDS} folds"
    classes = compared(half, ("suite", "tables", "numeric"), repeats)
    means = report(f"Classes: {title}", classes)
    for peer in PEERS:
        lead = means.loc["odt"] - means.loc[peer]
        harness.target(f"accuracy 1 point above '{peer}': {lead['accuracy']:+.2f}", lead["accuracy"] >= 1)
        harness.target(f"AUC no worse: {lead['AUC']:+.4f}", lead["AUC"] >= 0)
        harness.target(f"Brier no worse: {lead['Brier']:+.4f}", lead["Brier"] <= 0)
        harness.target(f"fewer leaves: {lead['leaves']:+.1f}", lead["leaves"] < 0)
    ahead = means.loc["odt"] - means.loc["tuned"]
    harness.headline(
        "The default tree, on new rows",
        "scikit-learn's tuned tree",
        f"{ahead['accuracy']:+.1f} points of accuracy, with {ahead['leaves']:+.1f} leaves",
    )
    numbers = compared(half, ("regression",), repeats)
    means = report(f"Numbers: {title}", numbers)
    for peer in PEERS:
        lead = means.loc["odt"] - means.loc[peer]
        harness.target(f"R2 above '{peer}': {lead['R2']:+.4f}", lead["R2"] > 0)
        harness.target(f"fewer leaves: {lead['leaves']:+.1f}", lead["leaves"] < 0)
    median = pd.concat([classes, numbers])["seconds"].median()
    harness.target(f"a median of 3 s a fit: {median:.2f} s", median <= 3)
