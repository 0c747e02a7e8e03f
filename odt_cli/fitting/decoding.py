"""A solver's tree as tests on the table's own columns.

Each test is made afresh from the rows that the solver's test sends either way, so nothing needs to be
known of how the column was encoded.
"""

from dataclasses import replace

import numpy as np

from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.tables.columns import Column
from odt_cli.tree.flat import LEAF, Tree
from odt_cli.tree.model import Model, shape_of
from odt_cli.tree.round_thresholds import DAY, moment_between, number_between
from odt_cli.tree.split import Split

Side = tuple[int, np.ndarray]  # a node of the solver's tree, and the rows that reach it


def decode(encoded: Encoded, tree: Tree) -> Model:
    table = encoded.table
    splits: list[Split | None] = []
    leaves = np.empty(table.n_rows, dtype=np.intp)
    columns: dict[int, Column] = {}
    pending: list[Side] = [(0, np.arange(table.n_rows))]
    while pending:
        node, rows = pending.pop()
        if tree.feature[node] == LEAF:
            leaves[rows] = len(splits)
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
    return _counted(table, tuple(splits), leaves)


def _counted(table: TrainingSet, splits: tuple[Split | None, ...], leaves: np.ndarray) -> Model:
    shape = shape_of(splits)
    counts = shape.class_totals(leaves, table.targets, len(table.classes))
    totals = (
        counts
        if table.costs is None
        else shape.class_totals(leaves, table.targets, len(table.classes), table.costs)
    )
    return Model(splits, counts, totals.astype(np.float64), table.classes, table.target, table.names)


def _split(table: TrainingSet, column: Column, left: np.ndarray, right: np.ndarray) -> tuple[Split, bool]:
    """The test, and whether its left is the solver's right."""
    sides = column.take(left), column.take(right)
    gaps = [side.missing() for side in sides]
    for swapped in (False, True):
        if gaps[swapped].all():
            return Split(column.feature, missing_left=True), swapped
    sizes = [len(rows) if table.copies is None else float(table.copies[rows].sum()) for rows in (left, right)]
    present = [
        side.values.compress(~gap) if gap.any() else side.values
        for side, gap in zip(sides, gaps, strict=True)
    ]
    if column.feature.kind == "category":
        # The shorter list is the one to read. Of equals, the right takes more rows: new values go there.
        members = [np.flatnonzero(np.bincount(values)).tolist() for values in present]
        swapped = (len(members[1]), sizes[1], members[1][0]) < (len(members[0]), sizes[0], members[0][0])
        names = tuple(column.feature.categories[code] for code in members[swapped])
        return Split(column.feature, bool(gaps[swapped].any()), categories=names), swapped
    missing_left = bool(gaps[0].any()) or (not gaps[1].any() and sizes[0] > sizes[1])
    low, high = present[0].max(), present[1].min()
    split = Split(column.feature, missing_left)
    if column.feature.kind == "number":
        return replace(split, threshold=number_between(low, high)), False
    coarsest = DAY // 24 if column.feature.kind == "time" else DAY
    return replace(
        split, threshold=moment_between(int(low) * column.tick, int(high) * column.tick, coarsest)
    ), False
