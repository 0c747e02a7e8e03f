"""A million rows of 20 mixed columns, through the command and the estimator."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import fastest, odt, show, target
from odt_cli import OptimalTreeClassifier

ROWS = 1_000_000
DEPTH = 4
LIMIT = 60  # seconds
MEMORY = 2e9
PREDICT_RATIO = 2.0


def mixed_table(rows: int) -> pd.DataFrame:
    """8 real columns (3 with gaps), 3 of whole numbers, a date, 2 booleans and 6 categories of 3 to 30 values."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"real{at}": rng.normal(size=rows).round(6) for at in range(8)})
    for at, top in enumerate((10, 100, 100_000)):
        frame[f"whole{at}"] = rng.integers(0, top, rows)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, rows), unit="D")
    for at in range(2):
        frame[f"flag{at}"] = rng.random(rows) < 0.4
    for at, size in enumerate((3, 4, 5, 8, 12, 30)):
        frame[f"kind{at}"] = rng.choice([f"value {value}" for value in range(size)], rows)
    score = frame["real0"] * np.sign(frame["real1"] + 0.3) + frame["real2"] / 2 + frame["whole1"] / 100 - 1
    score += (
        frame["kind2"].isin(["value 1", "value 3"]) * 1.0 + (frame["kind4"] == "value 7") - frame["flag0"] / 2
    )
    frame["label"] = np.where(score + rng.normal(size=rows) / 2 > 0, "yes", "no")
    for name in ("real2", "real5", "real7"):
        frame.loc[rng.random(rows) < 0.05, name] = np.nan
    return frame


def fitted_by_command(path: Path, *words: str) -> dict[str, Any]:
    run = odt("fit", path, "--depth", str(DEPTH), "--json", *words)
    return json.loads(run.output) | {"peak": run.peak}


def fitting(path: Path) -> int:
    runs = {
        algo: fitted_by_command(path, "--algo", algo, "--timeout", str(LIMIT)) for algo in ("cart", "auto")
    }
    rows = [
        {
            "algo": algo,
            **{key: run[key] for key in ("error", "status", "seconds")},
            "peak GB": run["peak"] / 1e9,
        }
        for algo, run in runs.items()
    ]
    show(f"odt fit, depth {DEPTH}, {LIMIT} s", rows)
    target("within the time limit, reading aside", runs["auto"]["seconds"] <= LIMIT)
    target("under 2 GB", runs["auto"]["peak"] < MEMORY)
    target("no worse than our CART", runs["auto"]["error"] <= runs["cart"]["error"])
    return runs["auto"]["error"]


def predicting(frame: pd.DataFrame, error: int) -> None:
    X, y = frame.drop(columns="label"), frame["label"]
    matrix = np.ascontiguousarray(pd.get_dummies(X.astype({"day": "int64"})).astype(np.float32))
    theirs = DecisionTreeClassifier(max_depth=DEPTH, random_state=0).fit(matrix, y)
    # What is timed depends on the tree's shape alone, so a sample is enough to fit on.
    on_frame = OptimalTreeClassifier(DEPTH, 2).fit(X[:20_000], y[:20_000])
    on_matrix = OptimalTreeClassifier(DEPTH, 2).fit(matrix[:20_000], y[:20_000])
    times = {
        "the DataFrame": fastest(lambda: on_frame.predict(X)),
        "the matrix": fastest(lambda: on_matrix.predict(matrix)),
    }
    theirs_seconds = fastest(lambda: theirs.predict(matrix))
    rows = [
        {"odt is given": name, "seconds": seconds, "times as fast": theirs_seconds / seconds}
        for name, seconds in times.items()
    ]
    show(f"predict, beside {theirs_seconds:.3f} s for scikit-learn on a float32 one-hot matrix", rows)
    target(
        f"within {PREDICT_RATIO:g} times scikit-learn", max(times.values()) <= PREDICT_RATIO * theirs_seconds
    )
    their_error = int((theirs.predict(matrix) != y).sum())
    target(f"no worse than scikit-learn's CART, which makes {their_error} errors", error <= their_error)


def main() -> None:
    frame = mixed_table(ROWS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pyarrow.csv.write_csv(pa.table(frame), path)
        error = fitting(path)
    predicting(frame, error)
