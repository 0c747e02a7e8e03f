"""Fits equal an exhaustive search over the tests that docs/tables.md defines, made here from raw cells."""

import itertools
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from exhaustive import optimum
from hypothesis import given, settings
from hypothesis import strategies as st

from odt_cli import OptimalTreeClassifier
from odt_cli.datasets.problem import Problem
from odt_cli.tree import routing
from odt_cli.tree.model_file import nested
from odt_cli.tree.round_thresholds import moment_from, moment_text, number_between


def category_tests(values):
    """Sets of values that go left; None is a missing value."""
    if len(values) <= 6:
        return [set(some) for size in range(len(values)) for some in itertools.combinations(values, size)]
    return [{value} for value in values] + [{value, None} for value in values if None in values]


def every_test(frame):
    tests = [np.zeros(len(frame), bool)]
    for _, column in frame.items():
        gaps = column.isna().to_numpy()
        if column.dtype == "category":
            cells = [None if gap else cell for cell, gap in zip(column, gaps, strict=True)]
            tests += [[cell in left for cell in cells] for left in category_tests(set(cells))]
        else:
            below = [(column <= value).to_numpy() for value in column.dropna()]
            tests += [gaps, *below, *(test | gaps for test in below)]
    return np.array(tests, dtype=np.uint8).T


def walked(node, row):
    """The leaf for one row, from the saved form alone."""
    while "label" not in node:
        cell = row[node["column"]]
        if pd.isna(cell):
            left = node["missing"] == "left"
        elif node.get("threshold") is not None:
            left = cell <= (pd.Timestamp if isinstance(cell, pd.Timestamp) else float)(node["threshold"])
        else:
            left = cell in node.get("categories", ())
        node = node["left" if left else "right"]
    return node


def random_frame(rng, rows):
    makers = [
        lambda: rng.integers(0, 4, rows).astype(float),
        lambda: rng.normal(size=rows).round(1),
        lambda: pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 5, rows) * 17, unit="h"),
        lambda: pd.Categorical(rng.choice(list("abcde")[: rng.integers(2, 6)], rows)),
        lambda: pd.Categorical(rng.choice(list("abcdefghi"), rows)),
    ]
    frame = pd.DataFrame({f"c{at}": makers[maker]() for at, maker in enumerate(rng.integers(0, 5, 3))})
    return frame.mask(rng.random(frame.shape) < rng.choice([0, 0.25], 3))


@pytest.mark.parametrize("seed", range(80))
def test_the_fit_is_the_exhaustive_optimum(seed):
    rng = np.random.default_rng(seed)
    depth = int(rng.choice([1, 2, 2, 3]))
    rows = int(rng.integers(8, 15 if depth == 3 else 30))
    frame, labels = random_frame(rng, rows), rng.integers(0, rng.integers(2, 4), rows)
    weights = [None, rng.integers(1, 4, rows).astype(float), rng.random(rows) + 0.1][seed % 3]
    support, cost, most = (
        int(rng.choice([1, 1, 3])),
        float(rng.choice([0, 0, 0.6])),
        rng.choice([None, None, 3]),
    )
    clf = OptimalTreeClassifier(depth, None, support, cost, max_leaf_nodes=most).fit(frame, labels, weights)
    best = optimum(Problem.from_arrays(every_test(frame), labels, weights), depth, support, cost, most)
    assert clf.status_ == "optimal"
    assert clf.objective_ == clf.lower_bound_ <= best + 1e-9
    # With more values than that, the fit also has groupings of many against many.
    if all(column.nunique(dropna=False) <= 6 for _, column in frame.select_dtypes("category").items()):
        assert clf.objective_ == pytest.approx(best)

    tree = nested(clf.tree_)
    leaves = [walked(tree, row) for row in frame.to_dict("records")]
    wrong = np.array([leaf["label"] for leaf in leaves]) != labels
    assert clf.train_error_ == pytest.approx(wrong.sum() if weights is None else weights[wrong].sum())
    assert all(sum(other is leaf for other in leaves) == sum(leaf["counts"]) >= support for leaf in leaves)
    assert clf.get_depth() <= depth
    assert clf.get_n_leaves() <= (most or 8)


def test_routing_in_blocks_agrees_with_walking_each_row(monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.concat([random_frame(rng, 400), random_frame(rng, 400).add_suffix("b")], axis=1)
    clf = OptimalTreeClassifier(12, algorithm="cart").fit(frame, rng.integers(0, 3, 400))
    shuffled = frame.apply(lambda column: column.sample(frac=1, random_state=rng, ignore_index=True))
    monkeypatch.setattr(routing, "_BLOCK", 37)
    tree = nested(clf.tree_)
    assert clf.get_depth() > 8
    assert clf.predict(shuffled).tolist() == [
        walked(tree, row)["label"] for row in shuffled.to_dict("records")
    ]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint64, np.float32, np.float64])
def test_the_extremes_of_each_dtype_are_separated(dtype):
    limits = (np.finfo if np.dtype(dtype).kind == "f" else np.iinfo)(dtype)
    values = (
        [-np.inf, 0, limits.max, np.inf]
        if np.dtype(dtype).kind == "f"
        else [limits.min, 1, limits.max - 1, limits.max]
    )
    X = np.array(values, dtype=dtype)[:, None]
    assert OptimalTreeClassifier(2).fit(X, list("abcd")).predict(X).tolist() == list("abcd")


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (6, 7, 6),
        (100, 190, 140),
        (263, 512.3, 400),
        (1.9, 3.0, 2),
        (0.21, 0.29, 0.25),
        (-0.3, 0.1, 0),
        (2.5, 2.6, 2.55),
    ],
)
def test_thresholds_are_short_and_then_central(low, high, threshold):
    is_whole = isinstance(low + high, int)
    assert number_between(np.float64(low), np.float64(high), is_whole) == threshold


@settings(max_examples=300)
@given(
    st.sampled_from([16, 32, 64]).flatmap(
        lambda bits: st.tuples(
            st.just(bits), st.sets(st.floats(allow_nan=False, width=bits), min_size=2, max_size=2)
        )
    )
)
def test_a_threshold_lies_in_its_gap(case):
    low, high = (np.dtype(f"float{case[0]}").type(value) for value in sorted(case[1]))
    threshold = number_between(low, high)
    assert math.isfinite(threshold)
    assert float(low) <= threshold < float(high) or high == np.finfo(np.float64).min


@given(st.sets(st.decimals(-50, 50, places=3), min_size=2, max_size=2))
def test_no_threshold_has_fewer_decimals(pair):
    low, high = sorted(pair)
    threshold = number_between(np.float64(low), np.float64(high))
    steps = [Fraction(1, 10**places) for places in range(5)]
    fewest = next(at for at, step in enumerate(steps) if (Fraction(low) // step + 1) * step < high)
    assert max(0, -Decimal(repr(threshold)).as_tuple().exponent) == fewest


@given(st.integers(-(10**21), 10**21))
def test_moments_are_written_exactly(nanoseconds):
    assert moment_from(moment_text(nanoseconds)) == nanoseconds
