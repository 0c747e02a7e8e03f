"""Routing by blocks and levels, against one row at a time."""

import math

import numpy as np
import pytest

from odt_cli.tables.columns import Column, Feature
from odt_cli.tree import routing
from odt_cli.tree.model import shape_of
from odt_cli.tree.split import Split


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_each_row_reaches_the_leaf_that_it_would_alone(dtype, monkeypatch):
    monkeypatch.setattr(routing, "_BLOCK", 32)
    rng = np.random.default_rng(0)
    tenths = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    matrix = rng.choice([*tenths, np.nan, np.inf, -np.inf], (300, 5)).astype(dtype)
    columns = {str(at): Column(Feature(str(at), "number"), matrix[:, at]) for at in range(5)}

    def grown(depth):
        if not depth:
            return [None]
        threshold = float(rng.choice([*tenths, *tenths, 1e300, -1e300]))
        split = Split(columns[str(rng.integers(5))].feature, bool(rng.integers(2)), threshold)
        return [split, *grown(depth - 1), *grown(int(rng.integers(depth // 2, depth)))]

    splits = tuple(grown(10))
    right = shape_of(splits).right

    def leaf_of(row):
        node = 0
        while split := splits[node]:
            value = row[int(split.feature.name)]
            goes_left = split.missing_left if math.isnan(value) else value <= split.threshold
            node = node + 1 if goes_left else int(right[node])
        return node

    leaves = [leaf_of(row) for row in matrix.tolist()]
    assert len(set(leaves)) > 20
    router = routing.Router(splits, right, columns, watched=columns)
    assert router.answers(np.arange(len(splits)), len(matrix)).tolist() == leaves
    assert list(router.n_missing.values()) == np.isnan(matrix).sum(axis=0).tolist()
    names = np.arange(len(splits)).astype(str)
    assert routing.Router(splits, right, columns).answers(names, len(matrix)).tolist() == list(
        map(str, leaves)
    )
