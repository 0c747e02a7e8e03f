"""What `odt run` and grids solve: a problem and, if it came from a table, the way back to that table."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.posing import pose
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Record, Result
from odt_cli.solvers.solve import Progress, solve
from odt_cli.support.clock import Clock
from odt_cli.tables.columns import Column, Feature
from odt_cli.tree.flat import Tree
from odt_cli.tree.show.outline import Outline, outline_of

# What only a table needs is imported when one is met, so that a run on a matrix starts quickly.
if TYPE_CHECKING:
    from odt_cli.fitting.encoding import Encoded
    from odt_cli.tree.model import Model


@dataclass(frozen=True, eq=False)
class Dataset:
    problem: Problem
    encoded: "Encoded | None" = None  # None for a bare matrix, whose features are x0, x1 and so on

    @classmethod
    def of(cls, problem: Problem, goal: Goal | None = None, thresholds: int | None = None) -> Self:
        """A matrix under a goal. `thresholds` cuts each column at that many quantiles."""
        if goal is not None and goal != Goal():
            problem = _with_goal(problem, goal)
        if thresholds is None:
            return cls(problem)
        return cls.of_table(_as_table(problem), problem.name, thresholds)

    @classmethod
    def of_table(cls, table: TrainingSet, name: str, thresholds: int | None = None) -> Self:
        from odt_cli.fitting.encoding import encode

        encoded = encode(table, thresholds=thresholds)
        return cls(encoded.problem(name), encoded)

    def take(self, rows: np.ndarray) -> Self:
        if self.encoded is None:
            return replace(self, problem=self.problem.take(rows))
        encoded = self.encoded.take(rows)
        return replace(self, problem=encoded.problem(self.problem.name), encoded=encoded)

    def solve(self, options: Options, progress: Progress = None) -> tuple["Dataset", Result]:
        """The result, and the dataset in whose features its tree is told: a search may add groupings."""
        if self.encoded is None:
            return self, solve(self.problem, options, progress)
        from odt_cli.fitting.table_search import search_table

        searched = search_table(self.encoded, options, Clock(options.timeout), progress)
        result = replace(searched.result, details=searched.result.details | searched.details)
        return Dataset(searched.encoded.problem(self.problem.name), searched.encoded), result

    def predict(self, tree: Tree, held_out: "Dataset") -> np.ndarray:
        """The values that a tree of these rows gives to other rows taken from the same dataset."""
        if self.encoded is None or held_out.encoded is None:
            return tree.predict(held_out.problem.values)
        model, table = _model(self.encoded, tree), held_out.encoded.table
        return model.leaf_values(table.by_name(), table.n_rows)

    def outline(self, tree: Tree) -> Outline:
        return (
            outline_of(tree, self.problem) if self.encoded is None else _model(self.encoded, tree).outline()
        )

    def record(self, result: Result, options: Options) -> Record:
        record = result.record(self.problem, options)
        if self.encoded is not None:
            from odt_cli.tree.model_file import nested

            record["target"] = self.encoded.table.target
            record["named_tree"] = nested(_model(self.encoded, result.tree))
        return record


def _model(encoded: "Encoded", tree: Tree) -> "Model":
    from odt_cli.fitting.checked_model import checked_model

    return checked_model(encoded, tree)[0]


def _with_goal(problem: Problem, goal: Goal) -> Problem:
    targets = problem.targets
    choices: tuple[Any, ...] = problem.classes
    if (
        goal.loss == "squared"
        and problem.has_classes
        and not any(isinstance(label, str) for label in choices)
    ):
        targets, choices = np.array(choices, dtype=np.float64)[targets], ()
    posed = pose(goal, targets, choices, problem.weights)
    problem = replace(problem, targets=targets, loss=posed.loss, weights=posed.weights, rule=posed.rule)
    if posed.weights is None or posed.weights.all():
        return problem
    return problem.take(np.flatnonzero(posed.weights))


def _as_table(problem: Problem) -> TrainingSet:
    columns = [Column(Feature(f"x{at}", "number"), values) for at, values in enumerate(problem.values.T)]
    names = ("y", *(column.feature.name for column in columns))
    return TrainingSet(
        columns, problem.targets, problem.loss, "y", names, weights=problem.weights, rule=problem.rule
    )
