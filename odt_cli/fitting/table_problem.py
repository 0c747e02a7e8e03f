"""A user's table as a problem, for the commands that take datasets. The target is the last column."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.decoding import decode
from odt_cli.fitting.encoding import Encoded, encode
from odt_cli.fitting.summary import summary
from odt_cli.fitting.training_set import Roles, TrainingSet, table_from
from odt_cli.support.errors import InputError
from odt_cli.support.wording import listed
from odt_cli.tables.columns import Column
from odt_cli.tables.files import read_sheet
from odt_cli.tables.sheet import Reading
from odt_cli.tree.flat import Tree
from odt_cli.tree.model import Model
from odt_cli.tree.model_file import nested
from odt_cli.tree.show.outline import Outline


@dataclass(frozen=True, eq=False, kw_only=True)
class TableProblem(Problem):
    """A problem that can tell a tree in the words of the table that it came from."""

    encoded: Encoded

    def take(self, rows: np.ndarray) -> Self:
        encoded = self.encoded.take(rows)
        weights = None if self.weights is None else self.weights[rows]
        return replace(
            self, values=encoded.values, targets=self.targets[rows], weights=weights, encoded=encoded
        )

    def model(self, tree: Tree) -> Model:
        return decode(replace(self.encoded, table=replace(self.encoded.table, costs=self.weights)), tree)

    def outline(self, tree: Tree) -> Outline:
        return self.model(tree).outline()

    def record_of(self, tree: Tree) -> dict[str, Any]:
        """Further keys for the record of a run."""
        return {"target": self.encoded.table.target, "named_tree": nested(self.model(tree))}


def load_table(path: str | Path) -> Problem:
    """A table of numbers with no gaps keeps its values and its columns' positions; others are encoded."""
    sheet = read_sheet(path, Reading())
    try:
        table = table_from(sheet, Roles())
        is_plain = len(table.columns) == len(sheet.names) - 1 and all(map(_is_plain, table.columns))
        encoded = _as_it_is(table) if is_plain else encode(table)
    except InputError as error:
        raise InputError(
            f"{path}: {error} (these are options of `odt fit`)" if "--" in str(error) else f"{path}: {error}"
        ) from error
    if encoded.abridged:
        raise InputError(
            f"{path}: {listed(encoded.abridged)} has too many categories to search them all; use `odt fit`"
        )
    logging.getLogger("odt_cli").warning(summary(str(path), sheet, table, target_given=True))
    return TableProblem(encoded.values, table.targets, table.loss, name=Path(path).stem, encoded=encoded)


def _is_plain(column: Column) -> bool:
    """Whether a float64 holds every value exactly."""
    if column.feature.kind != "number" or column.gaps is not None:
        return False
    limit = np.inf if column.values.dtype.kind == "f" else 2**53
    return bool(-limit < column.values.min() and column.values.max() < limit)


def _as_it_is(table: TrainingSet) -> Encoded:
    values = np.array([column.values for column in table.columns], dtype=np.float64).T
    if ((values == 0) | (values == 1)).all():
        values = values.astype(np.uint8)
    return Encoded(table, values, np.arange(len(table.columns)))
