"""A solver's tree as tests on the table's own columns.

Each test is made afresh from the rows that the solver's test sends either way, so nothing needs to be
known of how the column was encoded.
"""

import math

import numpy as np

from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.losses.statistics import statistics_for
from odt_cli.tables.columns import DAY, Column
from odt_cli.tree.flat import LEAF, Tree
from odt_cli.tree.model import Model, fitted_model, shape_of
from odt_cli.tree.round_thresholds import moment_between, number_between
from odt_cli.tree.split import Split

Side = tuple[int, np.ndarray]  # a node of the solver's tree, and the rows that reach it


def decode(encoded: Encoded, tree: Tree) -> Model:
    """Leaves keep the values that the solver gave them."""
    table = encoded.table
    splits: list[Split | None] = []
    leaves = np.empty(table.n_rows, dtype=np.intp)
    values = {}
    columns: dict[int, Column] = {}
    pending: list[Side] = [(0, np.arange(table.n_rows))]
    while pending:
        node, rows = pending.pop()
        if tree.feature[node] == LEAF:
            leaves[rows] = len(splits)
            values[len(splits)] = tree.value[node]
            splits.append(None)
            continue
        goes_left = encoded.values[:, tree.feature[node]][rows] <= tree.threshold[node]
        sides = [(node + 1, rows.compress(goes_left)), (int(tree.right[node]), rows.compress(~goes_left))]
        if not all(len(part) for _, part in sides):
            pending += [side for side in sides if len(side[1])]
            continue
        source = int(encoded.sources[tree.feature[node]])
        if source not in columns:
            columns[source] = table.columns[source].described(
                has_missing=bool(table.columns[source].missing().any())
            )
        split, swapped = _split(table, columns[source], sides[0][1], sides[1][1])
        splits.append(split)
        pending += sides if swapped else sides[::-1]
    right = shape_of(tuple(splits)).right
    statistics = statistics_for(table.loss).of_rows(table.loss, table.targets, table.weights, leaves, right)
    inputs = {column.feature.name: column.feature.kind for column in table.columns}
    return fitted_model(tuple(splits), table.loss, statistics, values, table.target, table.names, inputs)


def _split(table: TrainingSet, column: Column, left: np.ndarray, right: np.ndarray) -> tuple[Split, bool]:
    """The test, and whether its left is the solver's right."""
    present, lacking = [], []  # by side: the values that are there, and whether any is missing
    for rows in (left, right):
        values = column.values[rows]
        if column.feature.has_missing:
            values = values.compress(~column.take(rows).missing())
        present.append(values)
        lacking.append(len(values) < len(rows))
    for swapped in (False, True):
        if not len(present[swapped]):
            return Split(column.feature, missing_left=True), swapped
    sizes = [
        len(rows) if table.row_weights is None else float(table.row_weights[rows].sum())
        for rows in (left, right)
    ]
    feature, low, high = column.feature, present[0].max(), present[1].min()
    if feature.kind == "category" and not (feature.is_ordered and low < high):
        # The shorter list is the one to read. Of equals, the right takes more rows: new values go there.
        members = [np.flatnonzero(np.bincount(values)).tolist() for values in present]
        swapped = (len(members[1]), sizes[1], members[1][0]) < (len(members[0]), sizes[0], members[0][0])
        names = tuple(feature.categories[code] for code in members[swapped])
        return Split(feature, lacking[swapped], categories=names), swapped
    missing_left = lacking[0] or (not lacking[1] and sizes[0] > sizes[1])
    if feature.kind == "category":
        last_left = (int(low) + int(high) - 1) // 2
        return Split(feature, missing_left, categories=feature.categories[: last_left + 1]), False
    if feature.kind == "number":
        is_whole = float(low).is_integer() and not any(_has_fractions(values) for values in present)
        above = _plain_number(high)
        return Split(feature, missing_left, number_between(low, high, is_whole), above=above), False
    coarsest = DAY // 24 if feature.kind == "time" else DAY
    below, above = int(low) * column.tick, int(high) * column.tick
    return Split(feature, missing_left, moment_between(below, above, coarsest), above=above), False


def _plain_number(value: np.generic) -> int | float | None:
    if isinstance(value, np.floating):
        return float(value) if math.isfinite(value) else None
    return int(value.item())


def _has_fractions(values: np.ndarray) -> bool:
    return values.dtype.kind == "f" and bool((values != np.floor(values)).any())
