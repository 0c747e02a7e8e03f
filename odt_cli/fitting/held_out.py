"""Scores on rows that the tree has not seen, beside those of CART and of the trivial guess."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from odt_cli.fitting.fit import fit_model
from odt_cli.fitting.folds import folds
from odt_cli.fitting.reading import held_out_targets
from odt_cli.fitting.scores import Answers, Truth, positive_class
from odt_cli.fitting.settings import Settings
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.losses.base import Loss
from odt_cli.losses.classes import ClassLoss, Errors
from odt_cli.losses.f1 import F1
from odt_cli.losses.measures import Measures, Predictions, auc, confusion, measures
from odt_cli.losses.rules import Rule
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import Progress
from odt_cli.support.errors import InputError, OptionError
from odt_cli.support.wording import counted
from odt_cli.tables.columns import Column, Schema
from odt_cli.tables.matching import read_rows, read_sheet_for
from odt_cli.tables.sheet import Reading, Sheet, naming
from odt_cli.tree.model import Model

# The standard error on a test file comes from a bootstrap. Ranking is slow, so the AUC has fewer resamples.
_RESAMPLES, _RANKED_RESAMPLES = 200, 30
_MOST_RESAMPLED = 5_000  # rows


@dataclass(frozen=True, eq=False)
class TestFile:
    """Its columns are read once a tree is known, since only those that it tests are needed."""

    __test__ = False  # for pytest

    sheet: Sheet
    rows: np.ndarray  # those that have a target and a weight
    truth: Truth  # of those rows
    notes: list[str]


@dataclass(frozen=True, eq=False)
class _Scored:
    """One tree on one set of held-out rows."""

    predictions: Predictions
    rule: Rule | None
    leaves: int


def read_test_file(path: str | Path, table: TrainingSet, reading: Reading) -> TestFile:
    outputs = tuple(map(str, table.classes)) if table.targets.ndim == 2 else (table.target,)
    schema = Schema(table.names, outputs, tuple(column.feature for column in table.columns))
    sheet = read_sheet_for(path, schema, reading)
    with naming(sheet.source):
        target, row_weights, rule = held_out_targets(table, sheet)
        rows = np.flatnonzero(target.known & (row_weights > 0))
        if not len(rows):
            raise InputError(f"no row of it has a weight and a value in {', '.join(map(repr, outputs))}")
        weights = row_weights
        if isinstance(table.loss, ClassLoss):
            if (target.values[rows] >= len(table.classes)).all():
                raise InputError(f"no row of it has one of the training classes in {table.target!r}")
            weights = row_weights * _class_weights(table).take(target.values, mode="clip")
    notes = [*sheet.notes, *target.notes]
    if n_unknown := int(np.count_nonzero(~target.known)):
        notes.append(f"Left out {counted(n_unknown, 'row')} with no {'label' if table.classes else 'target'}")
    truth = Truth(target.values, row_weights, weights, rule).take(rows)
    return TestFile(sheet, rows, truth, [f"{sheet.source}: {note}" for note in notes])


def on_test_file(
    test: TestFile, model: Model, table: TrainingSet, settings: Settings, progress: Progress = None
) -> dict[str, Any]:
    """The spread is a standard error."""

    def scored(model: Model) -> _Scored:
        columns = read_rows(test.sheet, model.schema).columns
        return _scored(model, {name: column.take(test.rows) for name, column in columns.items()}, test.truth)

    trees = (scored(model), scored(_cart(table, settings, model, progress)), _trivial(table, test.truth))
    positive, records = positive_class(table), []
    for tree in trees:
        errors = _standard_errors(model.loss, tree, positive, settings.options.seed)
        records.append(_record(model.loss, tree, _measures(model.loss, tree, positive), errors))
    return {"rows": len(test.rows), **_beside(*records)}


def check_folds(table: TrainingSet, count: int) -> None:
    if count > table.n_rows:
        raise OptionError("cv", f"{count} needs at least as many rows, and there are {table.n_rows}")
    if table.folding is not None and count > table.folding.most_folds:
        most = table.folding.most_folds
        raise OptionError("cv", f"{count} is too many: the values of {table.folding.column!r} allow {most}")


def cross_validated(
    table: TrainingSet, count: int, model: Model, settings: Settings, progress: Progress = None
) -> dict[str, Any]:
    """Each fold is fitted as `model` was, the choice of size and the time limit included.

    The spread is the standard deviation over the folds.
    """
    by_fold, held_out_rows = [], []
    for training_rows, rows in folds(table.targets, count, settings.options.seed, table.folding):
        training, held_out = table.take(training_rows), table.take(rows)
        ours, truth = _finished(training, settings, progress), Truth.of(held_out)
        models = (ours, _cart(training, settings, ours, progress))
        by_fold.append(
            [*(_scored(one, held_out.by_name(), truth) for one in models), _trivial(training, truth)]
        )
        held_out_rows.append(rows)
    every_row, positive, records = np.concatenate(held_out_rows), positive_class(table), []
    for trees in zip(*by_fold, strict=True):
        some = [_measures(model.loss, tree, positive) for tree in trees]
        rule = None if table.rule is None else table.rule.take(every_row)
        pooled = _Scored(Predictions.joined([tree.predictions for tree in trees]), rule, 0)
        found = _measures(model.loss, pooled, positive, ranks=False)
        if "auc" in some[0]:
            # The probabilities of different trees are not on one scale, so each fold is ranked alone.
            areas = [one["auc"] for one in some if one["auc"] is not None]
            found["auc"] = float(np.mean(areas)) if areas else None
        leaves = float(np.mean([tree.leaves for tree in trees]))
        records.append(_record(model.loss, pooled, found, _deviations(some)) | {"leaves": leaves})
    by: dict[str, str] = {} if table.folding is None else {table.folding.kind: table.folding.column}
    return {"folds": count, **by, "rows": len(every_row), **_beside(*records)}


def _class_weights(table: TrainingSet) -> np.ndarray:
    """And 1 for a class not met in training."""
    truth, size = Truth.of(table), len(table.classes)
    with_them, without = (np.bincount(truth.targets, one, size) for one in (truth.weights, truth.row_weights))
    return np.append(with_them / np.where(without > 0, without, 1), 1.0)


def _cart(table: TrainingSet, settings: Settings, ours: Model, progress: Progress) -> Model:
    """Under the same limits. CART can neither obey a rule nor aim at F1, so there it counts errors freely."""
    shared = ("depth", "timeout", "min_support", "min_leaf_share", "seed", "leaf_cost", "max_leaves")
    options = Options(algo="cart", **{name: getattr(settings.options, name) for name in shared})
    if isinstance(table.loss, F1):
        table = replace(table, loss=Errors(table.classes))
        if options.leaf_cost:  # which is in units of F1
            options = replace(options, leaf_cost=0.0, max_leaves=ours.n_leaves)
    return _finished(replace(table, rule=None), replace(settings, options=options), progress)


def _finished(table: TrainingSet, settings: Settings, progress: Progress) -> Model:
    fit = fit_model(table, settings, progress)
    if fit.record["status"] == "interrupted":
        raise KeyboardInterrupt
    return fit.model


def _scored(model: Model, columns: dict[str, Column], truth: Truth) -> _Scored:
    leaves = model.leaves(columns, len(truth.targets))
    return _Scored(Answers.of(model).on(truth, leaves), truth.rule, model.n_leaves)


def _trivial(training: TrainingSet, truth: Truth) -> _Scored:
    return _Scored(Answers.trivial(training).on(truth, np.zeros(len(truth.targets), np.intp)), truth.rule, 1)


def _taken(tree: _Scored, rows: np.ndarray) -> _Scored:
    return _Scored(
        tree.predictions.take(rows), None if tree.rule is None else tree.rule.take(rows), tree.leaves
    )


def _measures(loss: Loss, tree: _Scored, positive: int | None, ranks: bool = True) -> Measures:
    found = measures(loss, tree.predictions, positive)
    if ranks and isinstance(loss, ClassLoss):
        found["auc"] = auc(loss, tree.predictions)
    if tree.rule is not None:
        found["rule"] = tree.rule.measure(tree.predictions.chosen)
    return found


def _standard_errors(loss: Loss, tree: _Scored, positive: int | None, seed: int) -> Measures:
    """A resample of m of the n rows varies sqrt(n / m) times as much as one of n."""
    n_rows, random = len(tree.predictions.targets), np.random.default_rng(seed)
    size = min(n_rows, _MOST_RESAMPLED)
    resamples = [
        _measures(loss, _taken(tree, random.integers(n_rows, size=size)), positive, at < _RANKED_RESAMPLES)
        for at in range(_RESAMPLES)
    ]
    scale = (size / n_rows) ** 0.5
    return {name: None if one is None else one * scale for name, one in _deviations(resamples).items()}


def _deviations(parts: list[Measures]) -> Measures:
    known = {name: [part[name] for part in parts if part.get(name) is not None] for name in parts[0]}
    return {
        name: float(np.std(np.array(values), ddof=1)) if len(values) > 1 else None
        for name, values in known.items()
    }


def _record(loss: Loss, tree: _Scored, found: Measures, spread: Measures) -> dict[str, Any]:
    record = {**found, "leaves": tree.leaves, "spread": spread}
    if not isinstance(loss, ClassLoss):
        return record
    matrix = confusion(loss, tree.predictions)
    matrix = matrix if matrix[-1].any() else matrix[:-1]
    is_whole = not (matrix % 1).any() and matrix.max() < 2**53
    return {**record, "confusion": (matrix.astype(np.int64) if is_whole else matrix).tolist()}


def _beside(ours: dict[str, Any], cart: dict[str, Any], trivial: dict[str, Any]) -> dict[str, Any]:
    return {**ours, "cart": cart, "trivial": trivial}
