"""What a solver reports, and the record that users see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict, cast

from odt_cli.datasets.problem import Problem
from odt_cli.losses.base import Loss
from odt_cli.losses.rules import Rule
from odt_cli.solvers.options import Options
from odt_cli.tree.flat import LEAF, Tree

Status = Literal["optimal", "timeout", "budget", "interrupted", "heuristic"]


class RuleRecord(TypedDict):
    kind: str
    label: Any
    limit: float
    words: str
    measure_name: str
    measure: float | None  # on the training rows


class Record(TypedDict):
    """What `--json` prints and grids store. docs/run.md and docs/fit.md say what each key means."""

    dataset: str
    algo: str
    loss: str
    depth: int
    rows: int
    features: int
    error: float | None
    objective: float
    lower_bound: float
    status: Status
    seconds: float
    calls: int | None
    leaves: int
    trace: list[list[float]]
    tree: dict[str, Any]
    checkpoints: NotRequired[list[list[float]]]
    options: NotRequired[dict[str, Any]]
    # Of some algorithms
    thresholds: NotRequired[str]
    failure: NotRequired[str]
    # Under a rule
    rule: NotRequired[RuleRecord]
    free_objective: NotRequired[float]
    free_status: NotRequired[Status]
    # Of tables
    target: NotRequired[str]
    named_tree: NotRequired[dict[str, Any]]
    uncovered: NotRequired[list[str]]
    # Of fits
    classes: NotRequired[list[Any]]
    min_support: NotRequired[int]
    min_leaf_share: NotRequired[float]
    leaf_cost: NotRequired[float]
    max_leaves: NotRequired[int | None]
    misclassified_rows: NotRequired[int | None]
    training_accuracy: NotRequired[float | None]
    chosen: NotRequired[dict[str, Any]]
    tuning: NotRequired[list[dict[str, Any]]]
    training: NotRequired[dict[str, Any]]
    trivial: NotRequired[dict[str, Any]]
    positive: NotRequired[Any]
    has_class_weights: NotRequired[bool]
    giveaway: NotRequired[dict[str, Any] | None]
    test: NotRequired[dict[str, Any]]
    cv: NotRequired[dict[str, Any]]


@dataclass(frozen=True)
class Ending:
    """How a search ended. Its trees and bounds go through the `Watch`."""

    proved: bool = False  # no tree within the constraints beats the last one offered
    budget_spent: bool = False
    calls: int | None = None
    details: dict[str, Any] = field(default_factory=dict)  # further keys of the record
    work: int = 0  # in the units of `Options.work_limit`


@dataclass(frozen=True)
class Result:
    """The objective is the rows' weighted loss plus the cost of the leaves."""

    tree: Tree
    error: int | None  # misclassified rows, recounted from the tree; None where there are no classes
    objective: float  # recounted too
    lower_bound: float  # on the objective
    status: Status
    seconds: float
    calls: int | None
    trace: list[tuple[float, float]]  # (seconds, objective) at each improvement
    checkpoints: list[tuple[float, float]]  # (seconds, recounted error or, with no classes, objective)
    details: dict[str, Any]
    rule_measure: float | None = None  # the recall, share or gap that the problem's rule limits
    work: int = 0

    def record(self, problem: Problem, options: Options, details: Mapping[str, Any] | None = None) -> Record:
        record: dict[str, Any] = {
            "dataset": problem.name,
            "algo": options.algo,
            "loss": problem.loss.name,
            "depth": options.depth,
            "rows": problem.n_rows,
            "features": problem.n_features,
            "error": self.error,
            "objective": plain_number(self.objective),
            "lower_bound": plain_number(self.lower_bound),
            "status": self.status,
            "seconds": round(self.seconds, 6),
            "calls": self.calls,
            "leaves": self.tree.n_leaves,
        }
        if problem.rule is not None:
            record["rule"] = _rule_record(problem.rule, self.rule_measure)
        record |= {**self.details, **(details or {})}
        record["trace"] = [[round(seconds, 6), plain_number(objective)] for seconds, objective in self.trace]
        if self.checkpoints:
            record["checkpoints"] = [list(pair) for pair in self.checkpoints]
        record["tree"] = _nested(self.tree, problem.loss)
        return cast(Record, record)


def plain_number(number: float) -> float:
    """A whole number is written without a point, unless it is too large for its digits to mean anything."""
    return int(number) if float(number).is_integer() and abs(number) <= 2**53 else float(number)


def _rule_record(rule: Rule, measure: float | None) -> RuleRecord:
    return RuleRecord(
        kind=rule.kind,
        label=rule.label,
        limit=rule.limit,
        words=rule.words,
        measure_name=rule.measure_name,
        measure=measure,
    )


def _nested(tree: Tree, loss: Loss, node: int = 0) -> dict[str, Any]:
    if tree.feature[node] != LEAF:
        return {
            "feature": int(tree.feature[node]),
            "threshold": float(tree.threshold[node]),
            "left": _nested(tree, loss, node + 1),
            "right": _nested(tree, loss, tree.right[node]),
        }
    value = tree.value[node]
    if not loss.choices:
        return {"value": float(value)}
    label = loss.choices[loss.choice(tree.value[node : node + 1])[0]]
    return {"label": label, "probabilities": value.tolist()} if value.ndim else {"label": label}
