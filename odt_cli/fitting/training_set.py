"""Typed columns with labels and weights: what is fitted, whether it came from a file or from memory."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from odt_cli.datasets.weights import ClassWeight, row_weights
from odt_cli.losses.base import Loss
from odt_cli.losses.classes import Errors
from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted, listed
from odt_cli.tables.columns import Column
from odt_cli.tables.features import read_features
from odt_cli.tables.sheet import Sheet
from odt_cli.tables.target import read_target, read_weights


@dataclass(frozen=True)
class Roles:
    """What the user says about the columns: each by name, or by position from 1."""

    target: str | None = None  # None is the last
    weight: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class TrainingSet:
    columns: list[Column]
    targets: np.ndarray
    loss: Loss
    target: str
    names: tuple[str, ...]  # of all the sheet's columns
    copies: np.ndarray | None = None  # row weights: how many rows each stands for
    costs: np.ndarray | None = None  # the same, times the class weights
    notes: list[str] = field(default_factory=list)  # what was left out, and why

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
            copies=None if self.copies is None else self.copies[rows],
            costs=None if self.costs is None else self.costs[rows],
        )

    def ready(self, class_weight: ClassWeight) -> Self:
        """With its costs, and without the rows that have no label or no weight."""
        if not self.n_rows:
            raise InputError("the table has no rows")
        table = self._keeping(self.targets < len(self.classes), "no label")
        costs = row_weights(table.targets, table.classes, class_weight, table.copies)
        if costs is None:
            return table
        with np.errstate(over="ignore"):
            if not costs.sum() < 1e300:
                raise InputError("the weights are too large to add up")
        return replace(table, costs=costs)._keeping(costs > 0, "weight zero")

    def _keeping(self, kept: np.ndarray, fault: str) -> Self:
        if not kept.any():
            raise InputError(f"every row has {fault} (the target is {self.target!r})")
        if kept.all():
            return self
        note = f"Left out {counted(int((~kept).sum()), 'row')} with {fault}"
        return replace(self.take(np.flatnonzero(kept)), notes=[*self.notes, note])


def table_from(sheet: Sheet, roles: Roles, class_weight: ClassWeight = None) -> TrainingSet:
    if not sheet.n_rows:
        raise InputError("the table has a header but no rows")
    ignored, categorical, numeric = (
        sheet.positions(getattr(roles, role), f"--{role}") for role in ("ignore", "categorical", "numeric")
    )
    weight = None if roles.weight is None else sheet.position(roles.weight, "--weight")
    free = [at for at in range(len(sheet.names)) if at not in ignored and at != weight]
    if len(sheet.names) < 2 or not free:
        raise InputError(
            f"a target and at least one other column are needed, but the columns are: {listed(sheet.names)}; "
            "if the separator was misread, give --separator"
        )
    target = free[-1] if roles.target is None else sheet.position(roles.target, "--target")
    if target not in free:
        raise InputError(f"the target {sheet.names[target]!r} cannot also be ignored, or be the weight")
    if both := sorted(categorical & numeric):
        raise InputError(f"column {sheet.names[both[0]]!r} cannot be both --categorical and --numeric")
    classes, labels = read_target(sheet, target, target in categorical)
    copies = None if weight is None else read_weights(sheet, weight, labels < len(classes))
    columns, notes = read_features(sheet, [at for at in free if at != target], categorical, numeric)
    if ignored:
        notes.append(f"Left out, as asked: {listed([sheet.names[at] for at in sorted(ignored)])}")
    table = TrainingSet(
        columns, labels, Errors(classes), sheet.names[target], tuple(sheet.names), copies, notes=notes
    )
    return table.ready(class_weight)
