"""Typed columns with targets and weights: what is fitted, whether it came from a file or from memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from odt_cli.fitting.folds import Folding
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.groups import Groups
from odt_cli.fitting.posing import pose
from odt_cli.losses.base import Loss
from odt_cli.losses.rules import Rule
from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted
from odt_cli.tables.columns import Column

if TYPE_CHECKING:
    from odt_cli.tables.target import Target


@dataclass(frozen=True, eq=False)
class Origin:
    """How the columns that are not tested were read, so that held-out rows are read alike."""

    target: "Target"  # without its rows
    groups: Groups | None = None
    weight: str | None = None


@dataclass(frozen=True, eq=False)
class TrainingSet:
    columns: list[Column]
    targets: np.ndarray
    loss: Loss
    target: str
    names: tuple[str, ...]  # of all the sheet's columns
    row_weights: np.ndarray | None = None  # how many rows each stands for
    weights: np.ndarray | None = None  # the same, times the class weights
    notes: list[str] = field(default_factory=list)  # what was left out, and why
    n_weightless: int = 0  # rows that were left out for their weight of zero
    rule: Rule | None = None
    folding: Folding | None = None
    goal: Goal = field(default_factory=Goal)
    origin: Origin | None = None

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    @property
    def classes(self) -> tuple[Any, ...]:
        return self.loss.choices

    def by_name(self) -> dict[str, Column]:
        return {column.feature.name: column for column in self.columns}

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            targets=self.targets[rows],
            row_weights=None if self.row_weights is None else self.row_weights[rows],
            weights=None if self.weights is None else self.weights[rows],
            rule=None if self.rule is None else self.rule.take(rows),
            folding=None if self.folding is None else self.folding.take(rows),
        )


def training_set(
    columns: list[Column],
    target: "Target",
    names: Sequence[str],
    goal: Goal,
    row_weights: np.ndarray | None = None,
    sensitive: Column | None = None,
    folding: Folding | None = None,
    notes: Sequence[str] = (),
) -> TrainingSet:
    """Rows that have no target or no weight are left out."""
    name, notes = _name_of(target), [*notes, *target.notes]
    if not len(target.known):
        raise InputError("the table has no rows")
    if not target.known.any():
        raise InputError(f"every row has {_lack_of(target)} (the target is {name!r})")
    if n_unknown := int(np.count_nonzero(~target.known)):
        notes.append(f"Left out {counted(n_unknown, 'row')} with {_lack_of(target)}")
    usable = target.known if row_weights is None else target.known & (row_weights > 0)
    if not usable.any():
        raise InputError("every row has weight zero")
    targets = target.values
    if not usable.all():
        rows = np.flatnonzero(usable)
        columns, targets = [column.take(rows) for column in columns], targets[rows]
        row_weights = None if row_weights is None else row_weights[rows]
        sensitive = None if sensitive is None else sensitive.take(rows)
        folding = None if folding is None else folding.take(rows)
    posed = pose(goal, targets, target.classes, row_weights, sensitive)
    table = TrainingSet(
        columns,
        targets,
        posed.loss,
        name,
        tuple(names),
        row_weights,
        posed.weights,
        notes,
        rule=posed.rule,
        folding=folding,
        goal=goal,
        origin=Origin(replace(target, values=targets[:0].copy(), known=usable[:0].copy()), posed.groups),
    )
    if posed.weights is not None and not posed.weights.all():
        table = table.take(np.flatnonzero(posed.weights))
    return replace(table, n_weightless=len(usable) - n_unknown - table.n_rows)


def _name_of(target: "Target") -> str:
    return "action" if target.values.ndim == 2 else target.features[0].name


def _lack_of(target: "Target") -> str:
    if target.values.ndim == 2:
        return "a missing or infinite reward"
    return "no label" if target.classes else "a missing or infinite target"
