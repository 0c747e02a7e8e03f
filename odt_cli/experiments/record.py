"""The stored form of a finished run: what `odt run --json` prints, and what identifies the run."""

import hashlib
import json
import math
from dataclasses import asdict, fields
from datetime import UTC, datetime
from typing import Any

import msgspec

from odt_cli.datasets.problem import Problem
from odt_cli.experiments import traces
from odt_cli.experiments.outside.trees import with_best_values
from odt_cli.fitting.dataset import Dataset
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.support.errors import InputError
from odt_cli.tree.flat import LEAF, Tree

Record = dict[str, Any]

VERSION = 1
DRAWABLE_LEAVES = 32  # larger trees are stored without their leaves' class counts
TREE_KEYS = ("tree", "named_tree", "classes", "leaf_counts", "binary_tests")

# A record is reused only if all of these are the same. Only an outside algorithm has the last.
_IDENTITY = ("dataset", "options", "data_checksum", "solver_version", "code_version")


class _Versioned(msgspec.Struct):
    record_version: int


class _Schema(_Versioned):
    """What reports rely on. A record has further keys, which are kept as they are."""

    dataset: str
    options: dict[str, Any]
    data_checksum: str
    solver_version: str
    rows: int
    features: int
    error: float | None
    objective: float
    lower_bound: float
    status: str
    seconds: float
    calls: int | None
    leaves: int | None
    trace: list[tuple[float, float]]
    reciprocal_area: float
    tree: dict[str, Any] | None
    machine: dict[str, Any]
    jobs: int
    finished: str
    checkpoints: list[tuple[float, float]] = []
    log_area: float = 0.0
    leaf_objective: float = 0.0
    unit: float = 1.0
    test_score: float = 0.0
    test_loss: float = 0.0


def stored_options(options: Options) -> dict[str, Any]:
    """Options that are not set are left out, so that adding one later does not orphan old records."""
    stored = asdict(options) | {"checkpoints": sorted(set(options.checkpoints))}
    stored["timeout"] = options.timeout if math.isfinite(options.timeout) else "inf"
    stored["checkpoints"] = [moment for moment in stored["checkpoints"] if moment < options.timeout]
    stored["min_leaf_share"] = options.min_leaf_share or None
    return {
        field.name: stored[field.name] for field in fields(options) if stored[field.name] not in (None, [])
    }


def key(record: Record) -> str:
    return digest([record[name] for name in _IDENTITY if name in record])


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def measurements(dataset: Dataset, options: Options, result: Result) -> Record:
    problem = dataset.problem
    record: Record = dict(dataset.record(result, options))
    leaf_loss = _loss_of_one_leaf(problem)
    record["leaf_objective"] = leaf_loss + options.leaf_cost
    if not problem.counts_errors:
        record["unit"] = leaf_loss / problem.n_rows or 1.0
    trace = traces.clipped(record["trace"], options.timeout)
    record["trace"] = traces.thinned(trace, options.checkpoints)
    record["reciprocal_area"] = traces.reciprocal_area(trace)
    record["log_area"] = traces.log_area(trace, record.get("unit", 1.0))
    record["finished"] = datetime.now(UTC).isoformat(timespec="seconds")
    if "checkpoints" in record:
        record["checkpoints"] = [pair for pair in record["checkpoints"] if pair[0] < options.timeout]
    tree = result.tree
    if problem.has_classes and tree.n_leaves <= DRAWABLE_LEAVES:
        totals = tree.class_totals(tree.apply(problem.values), problem.targets, problem.n_classes)
        tested = problem.values[:, tree.feature[tree.splits()]]
        record["classes"] = list(problem.classes)
        record["leaf_counts"] = totals[tree.feature == LEAF].tolist()
        record["binary_tests"] = bool(((tested == 0) | (tested == 1)).all())
    return record


def _loss_of_one_leaf(problem: Problem) -> float:
    values = with_best_values(Tree.leaf(), problem).predict(problem.values)
    return problem.loss.total(values, problem.targets, problem.weights)


def counts_errors(record: Record) -> bool:
    """Whether what the run minimised is simply its number of errors."""
    return "unit" not in record and not record.get("options", {}).get("leaf_cost")


def objective_at(record: Record, limit: float) -> float:
    """What a stop at `limit` returned: a checkpoint, or the run's own time limit."""
    errors: dict[float, Any] = dict(record.get("checkpoints", []))
    if limit not in errors:
        return record["error" if counts_errors(record) else "objective"]
    if counts_errors(record):
        return errors[limit]
    if (held := traces.held_at(record["trace"], limit)) is not None:
        return held
    # It had no tree yet. Records that are older than this key all count errors.
    return float(record.get("leaf_objective", errors[limit] + record["options"]["leaf_cost"]))


def encoded(record: Record) -> str:
    return json.dumps({"record_version": VERSION} | record, separators=(",", ":")) + "\n"


def decoded(content: bytes) -> Record:
    """Raises ValueError if it is damaged, and InputError if it is from a later release."""
    record = json.loads(content)
    try:
        version = msgspec.convert(record, _Versioned).record_version
        if version > VERSION:
            raise InputError(f"it is a version {version} record, and this release reads up to {VERSION}")
        msgspec.convert(record, _Schema)
    except msgspec.ValidationError as error:
        raise ValueError(f"not a whole record: {error}") from error
    return record
