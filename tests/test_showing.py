"""How leaves and tests read, for every kind of target, and where thresholds lie."""

import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from odt_cli.losses.classes import Brier, CostMatrix, Errors
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError
from odt_cli.losses.statistics import statistics_for
from odt_cli.tables.columns import Feature
from odt_cli.tree.model import fitted_model, shape_of
from odt_cli.tree.round_thresholds import number_between
from odt_cli.tree.show.text import as_dot, as_rules
from odt_cli.tree.split import Split

CUT = Split(Feature("x", "number"), False, 5)
NO_YES = ("no", "yes")


def stump(loss, left, right, split=CUT, weights=None, values=None):
    """The model with these targets on its two sides."""
    splits, leaves = (split, None, None), np.repeat([1, 2], [len(left), len(right)])
    targets = np.array([*left, *right])
    statistics = statistics_for(loss).of_rows(loss, targets, weights, leaves, shape_of(splits).right)
    values = values or loss.best_values(statistics.means)[1:]
    return fitted_model(splits, loss, statistics, dict(enumerate(values, start=1)), "y", ("x", "y"), {})


def first_leaf(model):
    return str(model).splitlines()[0].split(" -> ")[1]


def conditions(split):
    lines = str(stump(Errors(NO_YES), [0], [1], split)).splitlines()
    return [line.split(" -> ")[0] for line in lines]


def test_a_leaf_says_why_it_names_a_minority():
    left, right, facts = [0, 0, 0, 1], [0], "(4 rows; no: 75%, yes: 25%"
    assert first_leaf(stump(Errors(NO_YES), left, right)) == f"no  {facts})"
    weighted = stump(Errors(NO_YES), left, right, weights=np.array([1, 1, 1, 9.0, 1]))
    assert first_leaf(weighted) == f"yes  {facts}; weighted, yes: 75%)"
    costly = stump(CostMatrix(NO_YES, ((0, 1), (5, 0))), left, right)
    assert first_leaf(costly) == f"yes  {facts}; chosen by cost)"
    assert first_leaf(stump(F1(NO_YES, 1), left, right)) == f"yes  {facts}; chosen for F1)"
    ruled = stump(Errors(NO_YES), left, right, values=[1, 0])
    assert first_leaf(ruled) == f"yes  {facts}; chosen to obey the rule)"


def test_only_a_pure_leaf_reads_as_certain():
    assert first_leaf(stump(Errors(NO_YES), [0] * 999 + [1], [1])) == "no  (1000 rows; no: >99%, yes: <1%)"


def test_smoothing_changes_the_leaves_alone_and_is_mentioned():
    model = stump(Brier(NO_YES), [1], [0, 0, 0])
    drawn = np.array([[0.5, 0.5], [0.6, 0.4], [0.9, 0.1]])
    smoothed = model.with_estimates(drawn, Errors(NO_YES))
    assert smoothed.answers(details=True) == {
        "prediction": ["no", "no", "no"],
        "proba_no": [0.75, 0.6, 0.9],
        "proba_yes": [0.25, 0.4, 0.1],
    }
    assert first_leaf(smoothed) == "no  (1 row; yes: 100%; smoothed, no: 60%)"
    assert model.with_estimates(drawn, Errors(NO_YES), keep_values=True).predictions()[1] == "yes"


@pytest.mark.parametrize(
    ("left", "shown"),
    [
        ([1.0, 2.0, 4.0], "2.333  (3 rows; sd 1.25)"),
        ([1e9 + 0.25, 1e9 + 2.25], "1000000001.2  (2 rows; sd 1)"),
        ([1e-6, 2e-6], "1.5e-06  (2 rows; sd 5e-07)"),
        ([123456.0, 323456.0], "223456  (2 rows; sd 100000)"),
    ],
)
def test_a_mean_has_the_digits_that_its_spread_calls_for(left, shown):
    assert first_leaf(stump(SquaredError(), left, [0.0])) == shown


def test_inner_nodes_have_the_statistics_of_their_rows():
    rng = np.random.default_rng(0)
    numbers, weights = 1e9 + rng.normal(size=30), rng.random(30)
    statistics = stump(SquaredError(), numbers[:9], numbers[9:], weights=weights).statistics
    assert statistics.means[0, 0] - 1e9 == pytest.approx(np.average(numbers - 1e9, weights=weights), abs=1e-6)
    assert statistics.spreads[0] ** 2 == pytest.approx(
        np.cov(numbers - 1e9, aweights=weights, ddof=0), rel=1e-6
    )
    rewards = rng.normal(size=(30, 3))
    statistics = stump(Regret((0, 1, 2)), rewards[:9], rewards[9:], weights=weights).statistics
    assert statistics.means[0] == pytest.approx(np.average(rewards, axis=0, weights=weights))


def test_a_leaf_of_a_policy_shows_its_gain():
    policy, left, right = Regret(("wait", "call", "visit")), [[1, 4, 2.0], [1, 2, 3]], [[5, 0, 0.0]]
    assert first_leaf(stump(policy, left, right)) == "call  (2 rows; reward 3, gain 0.5 over visit)"
    assert first_leaf(stump(policy, left, right, values=[0, 0])) == (
        "wait  (2 rows; reward 1, gain -2 over call; chosen to obey the rule)"
    )


@pytest.mark.parametrize(
    ("categories", "left", "is_ordered", "shown"),
    [
        (("No", "Yes"), ("No",), False, ["x is No", "x is Yes"]),
        (("No", "Some", "Yes"), ("No",), False, ["x is No", "x is in {Some, Yes}"]),
        (("none", *"abcd"), ("none",), False, ["x is none", "x is anything but none"]),
        (("Nome", "Oslo", "Rome"), ("Nome",), False, ["x is Nome", "x is not Nome"]),
        (tuple("ABCDEFG"), tuple("ABCD"), True, ["x <= D", "x > D"]),
    ],
)
def test_how_categories_read(categories, left, is_ordered, shown):
    feature = Feature("x", "category", categories=categories, is_ordered=is_ordered)
    assert conditions(Split(feature, False, categories=left)) == shown


def test_a_long_list_is_cut_short_but_never_lost():
    towns = tuple(f"town {number}" for number in range(100))
    split = Split(Feature("x", "category", categories=towns), False, categories=towns[:40])
    left, right, *footnote = conditions(split)
    assert (left, right) == ("x is in {town 0, town 1, town 2 and 37 more} [1]", "x is none of those 40")
    assert max(map(len, footnote)) < 110
    model = stump(Errors(NO_YES), [0], [1], split)
    for whole in ("\n".join(footnote), *model.rules().values(), *as_rules(model.outline()).splitlines()):
        assert tuple(re.findall(r"town \d+", whole)) == towns[:40]


def test_dot_names_the_target_shades_the_leaves_and_shows_the_mix():
    dot = as_dot(stump(Errors(NO_YES), [0] * 6 + [1] * 4, [0] * 10).outline())
    assert 'label="Target: y"' in dot
    assert r'"x\n20 rows\nno: 80%\nyes: 20%"' in dot
    unsure, sure = (sum(bytes.fromhex(colour)) for colour in re.findall(r'fillcolor="#(\w+)"', dot))
    assert unsure > sure + 100


@settings(max_examples=150)
@given(st.floats(-1e30, 1e30), st.floats(-9, 1), st.integers(1, 17))
def test_a_threshold_parts_its_values_in_float32_too(number, gap_exponent, digits):
    low = np.float64(f"{number:.{digits}g}")
    high = low + abs(low) * 10**gap_exponent
    assume(np.float32(low) < np.float32(high))
    threshold = number_between(low, high)
    assert low < threshold < high
    assert float(np.float32(low)) < threshold < float(np.float32(high))
