import numpy as np
import pytest
from sklearn.utils.class_weight import compute_sample_weight

from odt_cli.cli.solver_options import class_weights
from odt_cli.datasets.problem import Problem
from odt_cli.datasets.weights import row_weights, weighted
from odt_cli.support.errors import InputError

LABELS = np.array([0, 0, 0, 1, 2, 2])


def test_balanced_agrees_with_scikit_learn():
    assert row_weights(LABELS, "abc", "balanced") == pytest.approx(compute_sample_weight("balanced", LABELS))


def test_balancing_treats_a_weight_as_copies():
    copies = np.array([3, 1, 1, 2, 1, 4])
    repeated = row_weights(np.repeat(LABELS, copies), "abc", "balanced")
    summed = np.bincount(np.repeat(np.arange(6), copies), repeated)
    assert row_weights(LABELS, "abc", "balanced", copies.astype(float)) == pytest.approx(summed)


@pytest.mark.parametrize(
    ("classes", "label"),
    [
        ((0, 1, 2), 1),
        ((-1, 1, 2), "+1"),
        (("no", "yes", "?"), "YES"),
        (("a", "A", "b"), "A"),
        (("0", "1", "2"), 1),
    ],
)
def test_a_mapping_weighs_the_class_that_it_names(classes, label):
    assert row_weights(LABELS, classes, {label: 5}, np.full(6, 2.0)).tolist() == [2, 2, 2, 10, 2, 2]


def test_weightless_rows_are_dropped():
    problem = weighted(Problem.from_arrays(np.arange(6)[:, None], LABELS), {0: 0, 2: 3})
    assert (problem.values.ravel().tolist(), problem.weights.tolist()) == ([3, 4, 5], [1, 3, 3])


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ({3: 1}, "not a class; the classes are 0, 1, 2"),
        ({1: 1, "1": 2}, "twice"),
        ({1: -1}, "not negative"),
        ({1: float("nan")}, "finite"),
        ({0: 1e308}, "finite"),
        ({0: 0, 1: 0, 2: 0}, "above zero"),
        ("even", "must be 'balanced'"),
    ],
)
def test_bad_weights_are_refused(class_weight, message):
    with pytest.raises(InputError, match=message):
        row_weights(LABELS, (0, 1, 2), class_weight)


def test_the_option_is_parsed():
    assert class_weights("Balanced") == "balanced"
    assert class_weights("<=50K=1, >50K:2.5") == {"<=50K": 1, ">50K": 2.5}


@pytest.mark.parametrize("text", ["", "yes", "5", "yes=0", "yes=-1", "yes=inf", "a=1,a=2"])
def test_a_bad_option_is_refused(text):
    with pytest.raises(ValueError, match=r"LABEL=WEIGHT|twice"):
        class_weights(text)
