"""Fit a model to a table within a time limit."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from odt_cli.fitting import tuning
from odt_cli.fitting.encoding import encode
from odt_cli.fitting.search import Clock, Progress, search
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.solvers.options import Options
from odt_cli.support.wording import listed
from odt_cli.tree.model import Model
from odt_cli.tree.model_file import nested

# What the saved model keeps of the record: nothing that differs between two runs that end in a proof.
_SAVED = (
    *("algo", "depth", "min_support", "leaf_cost", "max_leaves", "rows", "error", "misclassified_rows"),
    *("training_accuracy", "objective", "lower_bound", "status"),
)


@dataclass(frozen=True)
class Fit:
    model: Model
    record: dict[str, Any]
    notes: list[str]


def fit_table(
    table: TrainingSet,
    options: Options,
    tune: bool = False,
    progress: Progress = None,
    min_leaf_share: float = 0.0,
) -> Fit:
    """Ctrl-C during a search does not raise: the status is then `interrupted`."""
    clock = Clock(options.timeout)
    encoded = encode(table)
    notes = []
    if encoded.abridged:
        notes.append(
            f"Only the commoner categories of {listed(encoded.abridged)} are tested, so nothing is proved"
        )
    tuned = tuning.tune(encoded, options, clock, progress) if tune else None
    if tuned and (best := tuned.best):
        options = replace(options, depth=best.depth, leaf_cost=best.leaf_cost)
    elif tuned:
        options = replace(options, depth=min(options.depth, Options.depth))
        notes.append(f"There was too little time or data to tune, so the depth is {options.depth}")
    interrupted = bool(tuned and tuned.interrupted)
    found = search(
        encoded, replace(options, timeout=0.0) if interrupted else options, clock, progress, min_leaf_share
    )
    result = replace(found.result, seconds=clock.elapsed())
    if interrupted:
        result = replace(result, status="interrupted")
    weight = table.n_rows if table.copies is None else float(table.copies.sum())
    record = result.record(encoded.problem(), options) | {
        "target": table.target,
        "classes": list(table.classes),
        "features": len(table.columns),
        "min_support": options.min_support,
        "leaf_cost": options.leaf_cost,
        "max_leaves": options.max_leaves,
        "error": int(found.weighted_error) if found.weighted_error % 1 == 0 else found.weighted_error,
        "misclassified_rows": result.error,
        "training_accuracy": 1 - found.weighted_error / weight,
        "leaves": found.model.n_leaves,
        **({"tuning": [asdict(trial) for trial in tuned.trials]} if tuned else {}),
        "tree": nested(found.model),
    }
    return Fit(replace(found.model, training={key: record[key] for key in _SAVED}), record, notes)
