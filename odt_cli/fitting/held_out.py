"""Scores on rows that the tree has not seen, beside those of CART under the same constraints."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from odt_cli.fitting.fit import fit_table
from odt_cli.fitting.folds import folds
from odt_cli.fitting.search import Progress
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.solvers.options import Options
from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted
from odt_cli.tables.matching import aligned, labels_for, read_for
from odt_cli.tables.sheet import Sheet
from odt_cli.tables.target import read_weights
from odt_cli.tree.model import Model


@dataclass(frozen=True)
class Score:
    confusion: np.ndarray  # true class x predicted class; the last row is of classes not met in training
    leaves: float

    def record(self) -> dict[str, Any]:
        """Rows count as often as their row weights say; class weights play no part."""
        confusion = self.confusion if self.confusion[-1].any() else self.confusion[:-1]
        right, present = np.append(np.diag(self.confusion), 0), self.confusion.sum(axis=1)
        return {
            "accuracy": float(right.sum() / present.sum()),
            "balanced_accuracy": float(np.mean(right[present > 0] / present[present > 0])),
            "leaves": self.leaves,
            "confusion": (confusion if (confusion % 1).any() else confusion.astype(np.int64)).tolist(),
        }


@dataclass(frozen=True)
class HeldOut:
    """Held-out rows. Their columns are read once a tree is known, since only those it tests are needed."""

    sheet: Sheet
    labels: np.ndarray
    weights: np.ndarray  # 0 for a row with no label

    def score(self, model: Model) -> Score:
        predicted = model.predict(read_for(model.features, self.sheet), self.sheet.n_rows)
        return _score(model, np.minimum(self.labels, len(model.classes)), predicted, self.weights)


def held_out_from(sheet: Sheet, table: TrainingSet, weight: str | None) -> HeldOut:
    sheet = aligned(sheet, table.names, table.target)
    labels = labels_for(table.classes, table.target, sheet)
    labelled = labels != len(table.classes)
    position = None if weight is None else sheet.find(weight)
    weights = labelled.astype(np.float64) if position is None else read_weights(sheet, position, labelled)
    if not weights[labels < len(table.classes)].any():
        raise InputError(f"no row of it has one of the training classes in {table.target!r}")
    if not labelled.all():
        sheet.notes.append(f"Left out {counted(int((~labelled).sum()), 'row')} with no label")
    return HeldOut(sheet, labels, weights)


def on_held_out(
    rows: HeldOut, model: Model, table: TrainingSet, options: Options, tune: bool, progress: Progress = None
) -> dict[str, Any]:
    cart = _finished(table, _as_cart(options), tune, progress)
    return {
        "rows": int(np.count_nonzero(rows.weights)),
        **rows.score(model).record(),
        "cart": rows.score(cart).record(),
    }


def cross_validated(
    table: TrainingSet, count: int, options: Options, tune: bool, progress: Progress = None
) -> dict[str, Any]:
    """Each fold is fitted as the whole table was, tuning and time limit included."""
    ours: list[Score] = []
    carts: list[Score] = []
    for training_rows, held_out_rows in folds(table.targets, count, options.seed):
        training, held_out = table.take(training_rows), table.take(held_out_rows)
        for scores, chosen in ((ours, options), (carts, _as_cart(options))):
            model = _finished(training, chosen, tune, progress)
            predicted = model.predict(held_out.by_name(), held_out.n_rows)
            scores.append(_score(model, held_out.targets, predicted, held_out.copies))
    return {"folds": count, "rows": table.n_rows, **_pooled(ours).record(), "cart": _pooled(carts).record()}


def _as_cart(options: Options) -> Options:
    shared = ("depth", "timeout", "min_support", "seed", "leaf_cost", "max_leaves")
    return replace(Options(algo="cart"), **{name: getattr(options, name) for name in shared})


def _finished(table: TrainingSet, options: Options, tune: bool, progress: Progress) -> Model:
    fit = fit_table(table, options, tune, progress)
    if fit.record["status"] == "interrupted":
        raise KeyboardInterrupt
    return fit.model


def _score(model: Model, labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> Score:
    size = len(model.classes)
    cells = np.bincount(labels.astype(np.intp) * size + predicted, weights, (size + 1) * size)
    return Score(cells.reshape(size + 1, size), model.n_leaves)


def _pooled(scores: list[Score]) -> Score:
    return Score(
        np.sum([score.confusion for score in scores], axis=0),
        float(np.mean([score.leaves for score in scores])),
    )
