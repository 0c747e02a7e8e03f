"""The stored form of a finished run: what `odt run --json` prints, and what identifies the run."""

import hashlib
import json
import math
from dataclasses import asdict, fields
from datetime import UTC, datetime
from typing import Any

from odt_cli.datasets.problem import Problem
from odt_cli.experiments import traces
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.support.errors import InputError
from odt_cli.tree.flat import LEAF

Record = dict[str, Any]

VERSION = 1
DRAWABLE_LEAVES = 32  # larger trees are stored without their leaves' class counts

_IDENTITY = ("dataset", "options", "data_checksum", "solver_version")
_REQUIRED = {
    *_IDENTITY,
    *("rows", "features", "error", "objective", "lower_bound", "status", "seconds", "calls", "leaves"),
    *("trace", "reciprocal_area", "tree", "machine", "jobs", "finished"),
}


def identity(dataset: str, options: Options, data_checksum: str, solver_version: str) -> Record:
    """A record is reused only if all of this is the same."""
    return dict(
        zip(_IDENTITY, (dataset, stored_options(options), data_checksum, solver_version), strict=True)
    )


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
    return digest([record[name] for name in _IDENTITY])


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def measurements(problem: Problem, options: Options, result: Result) -> Record:
    record = result.record(problem, options)
    trace = traces.clipped(record["trace"], options.timeout)
    record["trace"] = traces.thinned(trace, options.checkpoints)
    record["reciprocal_area"] = traces.reciprocal_area(trace)
    record["finished"] = datetime.now(UTC).isoformat(timespec="seconds")
    if "checkpoints" in record:
        record["checkpoints"] = [pair for pair in record["checkpoints"] if pair[0] < options.timeout]
    tree = result.tree
    if tree.n_leaves <= DRAWABLE_LEAVES:
        totals = tree.class_totals(tree.apply(problem.values), problem.targets, problem.n_classes)
        tested = problem.values[:, tree.feature[tree.splits()]]
        record["classes"] = list(problem.classes)
        record["leaf_counts"] = totals[tree.feature == LEAF].tolist()
        record["binary_tests"] = bool(((tested == 0) | (tested == 1)).all())
    return record


def error_at(record: Record, limit: float) -> int:
    """What a stop at `limit` returned: a checkpoint, or the run's own time limit."""
    return next(
        (error for moment, error in record.get("checkpoints", []) if moment == limit), record["error"]
    )


def encoded(record: Record) -> str:
    return json.dumps({"record_version": VERSION} | record, separators=(",", ":")) + "\n"


def decoded(content: bytes) -> Record:
    """Raises ValueError if it is damaged, and InputError if it is from a later release."""
    record = json.loads(content)
    version = record.get("record_version") if isinstance(record, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"it is a version {version} record, and this release reads up to {VERSION}")
    if version != VERSION or not set(record) >= _REQUIRED:
        raise ValueError("not a whole record")
    return record
