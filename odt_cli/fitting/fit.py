"""Fit a model to a table within a time limit."""

from dataclasses import dataclass, replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting import tuning
from odt_cli.fitting.checked_model import checked_model
from odt_cli.fitting.encoding import Encoded, encode
from odt_cli.fitting.regrouping import Searched
from odt_cli.fitting.settings import Settings
from odt_cli.fitting.table_search import search_table
from odt_cli.fitting.ties import without_tiny_leaves
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Record, Result, plain_number
from odt_cli.solvers.solve import Progress, check_algorithm, solve
from odt_cli.support.clock import Clock
from odt_cli.support.interrupts import ctrl_c_ends_the_time
from odt_cli.tree.model import Model
from odt_cli.tree.model_file import nested

# What the saved model keeps of the record: nothing that differs between two runs that end in a proof.
_SAVED = (
    *("algo", "depth", "min_support", "leaf_cost", "max_leaves", "rows", "error", "misclassified_rows"),
    *("training_accuracy", "objective", "lower_bound", "status", "loss", "uncovered", "thresholds", "rule"),
)


@dataclass(frozen=True)
class Fit:
    model: Model
    record: Record
    notes: list[str]


def fit_model(
    table: TrainingSet, settings: Settings, progress: Progress = None, clock: Clock | None = None
) -> Fit:
    """Once a search has begun, Ctrl-C does not raise: the status is then `interrupted`.

    A caller who has already spent some of the time limit passes the clock that shows it.
    """
    check_algorithm(table.loss, table.rule, settings.options.algo)
    clock = clock or Clock(settings.options.timeout)
    encoded = encode(table)
    with ctrl_c_ends_the_time(clock):
        searched = _searched(encoded, settings, clock, progress)
        model, leaves = checked_model(searched.encoded, searched.tree)
        record = _record(table, searched, model, leaves)
    record["seconds"] = round(clock.elapsed(), 6)
    if clock.was_interrupted:
        record["status"] = "interrupted"
    training = {key: value for key, value in record.items() if key in _SAVED}
    return Fit(replace(model, training=training), record, searched.notes)


def _searched(encoded: Encoded, settings: Settings, clock: Clock, progress: Progress) -> Searched:
    def run(problem: Problem, options: Options) -> Result:
        return solve(problem, options, progress, clock)

    if settings.request is not None:
        return tuning.choose(encoded, settings.options, settings.request, run, clock)
    return without_tiny_leaves(search_table(encoded, settings.options, clock, progress), run)


def _record(table: TrainingSet, searched: Searched, model: Model, leaves: np.ndarray) -> Record:
    """That of `odt run`, in the table's own terms. Errors are the model's; the objective is the search's."""
    options, problem = searched.options, searched.encoded.problem()
    record = searched.result.record(problem, options, searched.details)
    record["target"] = table.target
    record["classes"] = list(table.classes)
    record["features"] = len(table.columns)
    record["min_support"] = options.min_support
    record["leaf_cost"] = options.leaf_cost
    record["max_leaves"] = options.max_leaves
    record["leaves"] = model.n_leaves
    record["tree"] = nested(model)
    record["misclassified_rows"] = None
    record["training_accuracy"] = None
    if options.min_leaf_share:
        record["min_leaf_share"] = options.min_leaf_share
    if problem.has_classes:
        wrong = model.loss.choice(model.values).take(leaves) != table.targets
        weights = table.row_weights
        error = float(np.count_nonzero(wrong) if weights is None else weights[wrong].sum())
        record["error"] = plain_number(error)
        record["misclassified_rows"] = int(np.count_nonzero(wrong))
        record["training_accuracy"] = 1 - error / (table.n_rows if weights is None else float(weights.sum()))
    return record
