"""Explaining a tree, exporting it and running what was exported, beside what scikit-learn's user would do."""

import pickle
import sqlite3
import sys
import tempfile
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.harness import fastest, odt, process
from benchmarks.width.families import numbers, with_categories, with_gaps
from benchmarks.width.goals import GOALS, Goal, Sample
from benchmarks.width.methods import Calls
from benchmarks.width.verdicts import Timing, Timings, judge

_SIZES = ((10_000, 4), (100_000, 8))  # rows and depth: ten times the rows, and about ten times the leaves
_ROWS_ONE_BY_ONE = 20
_KNOWN = {"on DuckDB": 2}
_LOAD = 'import pickle, sklearn.tree; peer = pickle.load(open("peer.pickle", "rb"))\n'
_PREDICT = f"""{_LOAD}import pandas as pd
X = pd.read_csv("table.csv")
pd.DataFrame(peer.predict(X)).assign(leaf=peer[-1].apply(peer[0].transform(X))).to_csv("out.csv", index=False)
"""
_COMMANDS = {
    "show model.json --format sql": f"{_LOAD}print(sklearn.tree.export_text(peer[-1]))",
    "show model.json --format python": f"{_LOAD}print(sklearn.tree.export_text(peer[-1]))",
    "predict model.json table.csv --details --explain -o out.csv": _PREDICT,
}


def every_export() -> None:
    timings: Timings = {}
    for rows, depth in _SIZES:
        table = with_categories(numbers(rows, 10), 4, sizes=(2, 5, 20, 100))
        sample = Sample.of(with_gaps(table).fillna(table.iloc[:, :4]))
        for goal in (GOALS["errors"], GOALS["squared error"], GOALS["policy"]):
            with warnings.catch_warnings(action="ignore"):  # that a greedy tree proves nothing
                ours = goal.fitted(sample, max_depth=depth, algorithm="cart")
            peer = _peer(goal, sample, depth)
            case = f"{goal.name}, {rows:,} rows, {ours.get_n_leaves()} leaves"
            for job, timing in (in_python(ours, peer, sample.X) | _as_commands(ours, peer, sample.X)).items():
                timings.setdefault(job, {})[case] = timing
    judge("Explanations and exports", timings, noise=0.001, known=_KNOWN)


def _peer(goal: Goal, sample: Sample, depth: int) -> Any:
    """Ordinal codes are the quickest way to give scikit-learn text."""
    kind = DecisionTreeClassifier if goal.target == "label" else DecisionTreeRegressor
    text = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((OrdinalEncoder(), text), remainder="passthrough")
    return make_pipeline(encoder, kind(max_depth=depth, random_state=0)).fit(sample.X, goal.y(sample))


def in_python(ours: Any, peer: Any, X: pd.DataFrame) -> dict[str, Timing]:
    """scikit-learn writes no SQL or Python, so writing has no peer, and rows in a database are fetched for it."""
    module: dict[str, Any] = {}
    exec(ours.export("python"), module)
    records, converted = X[:_ROWS_ONE_BY_ONE].to_dict("records"), ours.to_sklearn()

    def peer_path() -> Any:
        return peer[-1].decision_path(peer[0].transform(X))

    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect(config={"threads": 1}) as duck:
        X.to_sql("rows", lite, index=False)
        duck.from_df(X).create("rows")
        queries = {
            name: f"SELECT {ours.export('sql', dialect=name)} FROM rows" for name in ("sqlite", "duckdb")
        }
        calls: Calls = {
            "predict": (lambda: ours.predict(X), lambda: peer.predict(X)),
            "explain": (lambda: ours.explain(X), peer_path),
            "decision_path": (lambda: ours.decision_path(X), peer_path),
            "run on SQLite": (
                lambda: pd.read_sql(queries["sqlite"], lite),
                lambda: peer.predict(pd.read_sql("SELECT * FROM rows", lite)),
            ),
            "run on DuckDB": (
                lambda: duck.sql(queries["duckdb"]).df(),
                lambda: peer.predict(duck.table("rows").df()),
            ),
            f"run the module, {_ROWS_ONE_BY_ONE} rows one by one": (
                lambda: [module["predict"](record) for record in records],
                lambda: [peer.predict(pd.DataFrame([record])) for record in records],
            ),
            "run the scikit-learn tree": (lambda: converted.predict(X), lambda: peer.predict(X)),
        }
        timings = {name: Timing(fastest(mine), fastest(theirs)) for name, (mine, theirs) in calls.items()}
    return timings | {
        "write SQL": Timing(fastest(lambda: ours.export("sql"))),
        "write Python": Timing(fastest(lambda: ours.export("python"))),
        "to_sklearn": Timing(fastest(ours.to_sklearn)),
    }


def _as_commands(ours: Any, peer: Any, X: pd.DataFrame) -> dict[str, Timing]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours.save(folder / "model.json")
        (folder / "peer.pickle").write_bytes(pickle.dumps(peer))
        X.to_csv(folder / "table.csv", index=False)
        return {
            f"odt {words}": Timing(
                odt(*words.split(), folder=folder).seconds,
                process(sys.executable, "-c", script, folder=folder).seconds,
                is_process=True,
            )
            for words, script in _COMMANDS.items()
        }
