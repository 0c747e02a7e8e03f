"""What a solver reports, and the record that users see."""

from dataclasses import dataclass, field
from typing import Any, Literal

from odt_cli.datasets.problem import Problem
from odt_cli.losses.base import Loss
from odt_cli.solvers.options import Options
from odt_cli.tree.flat import LEAF, Tree

Status = Literal["optimal", "timeout", "budget", "interrupted", "heuristic"]


@dataclass(frozen=True)
class Ending:
    """How a search ended. Its trees and bounds go through the `Watch`."""

    proved: bool = False  # no tree within the constraints beats the last one offered
    budget_spent: bool = False
    calls: int | None = None
    details: dict[str, Any] = field(default_factory=dict)  # further keys of the record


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

    def record(self, problem: Problem, options: Options) -> dict[str, Any]:
        """The JSON form."""
        return {
            "dataset": problem.name,
            "algo": options.algo,
            "loss": problem.loss.name,
            "depth": options.depth,
            "rows": problem.n_rows,
            "features": problem.n_features,
            "error": self.error,
            "objective": _plain(self.objective),
            "lower_bound": _plain(self.lower_bound),
            "status": self.status,
            "seconds": round(self.seconds, 6),
            "calls": self.calls,
            "leaves": self.tree.n_leaves,
            **self.details,
            "trace": [[round(seconds, 6), _plain(objective)] for seconds, objective in self.trace],
            **({"checkpoints": [list(pair) for pair in self.checkpoints]} if self.checkpoints else {}),
            "tree": _nested(self.tree, problem.loss),
        }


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


def _plain(number: float) -> float:
    return int(number) if float(number).is_integer() else float(number)
