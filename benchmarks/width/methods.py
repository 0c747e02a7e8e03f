"""What is done with a fitted estimator, beside the same for scikit-learn's tree."""

import io
import pickle
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import scipy.sparse
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn import tree as theirs
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from benchmarks.harness import fastest
from benchmarks.width.families import SCALES, bits, families, numbers
from benchmarks.width.verdicts import Timing, Timings, judge
from odt_cli import OptimalTreeClassifier

# Options change the tree, but not the work of using it.
_KINDS = (
    "0/1",
    "numbers, 6 classes",
    "numbers, wide",
    "numbers, tall",
    "missing values",
    "categories",
    "mixed",
)
_DEPTHS = (3, 7)  # about ten times the leaves
_KNOWN = {
    "^fit": 5,
    "^fit.*sparse": 20,
    "^fit.* on (categories|mixed)": 50,
    "^save": 20,
    "^(text|rules)": 5,
    "^(predict|apply|score).* on array": 3,
}

Calls = dict[str, tuple[Callable[[], Any], Callable[[], Any]]]  # ours and theirs


def every_method() -> None:
    with np.errstate(divide="ignore"):  # the peer's logarithms of 0
        timings: Timings = {name: _timed(_on_rows(X, y, 5)) for name, X, y in _inputs()}
        tall = numbers(200_000, 8)
        y = tall.pop("label")
        timings["array, 200,000 x 8, depth 8"] = _timed(_on_rows(np.ascontiguousarray(tall), y, 8))
    judge("Methods that take rows, at depth 5 unless marked", timings, noise=0.001, known=_KNOWN)
    with tempfile.TemporaryDirectory() as folder:
        timings = {f"depth {depth}": _timed(_on_the_tree(depth, Path(folder))) for depth in _DEPTHS}
    judge("Methods that take the tree", timings, noise=0.001, known=_KNOWN)


def _timed(calls: Calls) -> dict[str, Timing | str]:
    return {name: Timing(fastest(ours), fastest(peer)) for name, (ours, peer) in calls.items()}


def _inputs() -> Iterator[tuple[str, Any, Any]]:
    for scale in SCALES:
        for family in families(scale):
            if family.name in _KINDS:
                yield str(family), family.X, family.table["label"]
        for name, table, layout in (
            ("array", numbers(20_000 * scale, 8), np.ascontiguousarray),
            ("wide array", numbers(200, 1000 * scale), np.ascontiguousarray),
            ("sparse matrix", bits(1000, 1000 * scale), lambda X: scipy.sparse.csr_array(X * _few(X.shape))),
        ):
            y = table.pop("label").to_numpy()
            yield "{}, {:,} x {:,}".format(name, *table.shape), layout(table.to_numpy()), y


def _few(shape: tuple[int, int]) -> np.ndarray:
    return np.random.default_rng(0).random(shape) < 0.02


def _peer(X: Any, depth: int) -> Any:
    """Ordinal codes are the quickest way to give scikit-learn text."""
    tree = theirs.DecisionTreeClassifier(max_depth=depth, random_state=0)
    text = make_column_selector(dtype_exclude="number")
    if not hasattr(X, "columns") or not text(X):
        return tree
    return make_pipeline(make_column_transformer((OrdinalEncoder(), text), remainder="passthrough"), tree)


def _on_rows(X: Any, y: Any, depth: int) -> Calls:
    ours, peer = OptimalTreeClassifier(depth, algorithm="cart"), _peer(X, depth)

    def both(method: str, *arguments: Any) -> tuple[Callable[[], Any], Callable[[], Any]]:
        return lambda: getattr(ours, method)(*arguments), lambda: getattr(peer, method)(*arguments)

    def peer_apply() -> Any:
        return peer[-1].apply(peer[0].transform(X)) if isinstance(peer, Pipeline) else peer.apply(X)

    return {
        "fit, cart": both("fit", X, y),
        "predict": both("predict", X),
        "predict, one row": both("predict", X[:1]),
        "predict_proba": both("predict_proba", X),
        "predict_log_proba": both("predict_log_proba", X),
        "apply": (lambda: ours.apply(X), peer_apply),
        "score": both("score", X, y),
    }


def _on_the_tree(depth: int, folder: Path) -> Calls:
    X = numbers(10_000, 8, 6)
    y = X.pop("label")
    ours, peer = OptimalTreeClassifier(depth, algorithm="cart").fit(X, y), _peer(X, depth).fit(X, y)

    def peer_plot() -> Figure:
        figure = Figure(figsize=(1.2 * peer.get_n_leaves(), depth + 1))  # about the size of ours
        FigureCanvasAgg(figure)
        theirs.plot_tree(peer, filled=True, ax=figure.add_subplot())
        return figure

    return {
        "text": (lambda: ours.export("text"), lambda: theirs.export_text(peer, show_weights=True)),
        "rules": (lambda: ours.export("rules"), lambda: theirs.export_text(peer, show_weights=True)),
        "dot": (lambda: ours.export("dot"), lambda: theirs.export_graphviz(peer, filled=True)),
        "svg": (lambda: ours.export("svg"), lambda: peer_plot().savefig(io.BytesIO(), format="svg")),
        "png": (lambda: ours.export("png"), lambda: peer_plot().savefig(io.BytesIO(), dpi=150)),
        "plot": (lambda: ours.plot(Figure().add_subplot()), peer_plot),
        "save": (lambda: ours.save(folder / "ours.json"), lambda: joblib.dump(peer, folder / "theirs")),
        "pickle": (lambda: pickle.loads(pickle.dumps(ours)), lambda: pickle.loads(pickle.dumps(peer))),
        "importances": (lambda: ours.feature_importances_, lambda: peer.feature_importances_),
        "depth, leaves": (
            lambda: (ours.get_depth(), ours.get_n_leaves()),
            lambda: (peer.get_depth(), peer.get_n_leaves()),
        ),
    }
