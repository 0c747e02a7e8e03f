import numpy as np
import pytest
from sklearn.utils.class_weight import compute_sample_weight

from odt_cli.cli.goal_options import class_weights
from odt_cli.datasets.problem import Problem
from odt_cli.datasets.weights import class_weighted
from odt_cli.fitting.dataset import Dataset
from odt_cli.fitting.goal import Goal
from odt_cli.support.errors import InputError

LABELS = np.array([0, 0, 0, 1, 2, 2])


def test_balanced_agrees_with_scikit_learn():
    assert class_weighted(LABELS, "abc", "balanced") == pytest.approx(
        compute_sample_weight("balanced", LABELS)
    )


def test_balancing_treats_a_weight_as_copies():
    copies = np.array([3, 1, 1, 2, 1, 4])
    repeated = class_weighted(np.repeat(LABELS, copies), "abc", "balanced")
    summed = np.bincount(np.repeat(np.arange(6), copies), repeated)
    assert class_weighted(LABELS, "abc", "balanced", copies.astype(float)) == pytest.approx(summed)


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
    assert class_weighted(LABELS, classes, {label: 5}, np.full(6, 2.0)).tolist() == [2, 2, 2, 10, 2, 2]


def test_a_fold_may_lack_a_class_if_all_of_its_own_are_named():
    weights = class_weighted(LABELS[:4], (0, 1), {0: 1, 1: 2, 2: 5}, absent_classes_ok=True)
    assert weights.tolist() == [1, 1, 1, 2]
    with pytest.raises(InputError, match="'yse', which is not a class"):
        class_weighted(LABELS[:4], ("no", "yes"), {"no": 1, "yse": 2}, absent_classes_ok=True)


def test_weightless_rows_are_dropped():
    problem = Dataset.of(
        Problem.from_arrays(np.arange(6)[:, None], LABELS), Goal(class_weight={0: 0, 2: 3})
    ).problem
    assert (problem.values.ravel().tolist(), problem.weights.tolist()) == ([3, 4, 5], [1, 3, 3])


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ({3: 1}, "not a class; the classes are 0, 1, 2"),
        ({1: 1, "1": 2}, "twice"),
        ({1: -1}, "not negative"),
        ({1: float("nan")}, "finite"),
        ({0: 1e308}, "too large"),
        ({0: 0, 1: 0, 2: 0}, "weight zero"),
        ("even", "must be 'balanced'"),
    ],
)
def test_bad_weights_are_refused(class_weight, message):
    with pytest.raises(InputError, match=message):
        class_weighted(LABELS, (0, 1, 2), class_weight)


def test_the_option_is_parsed():
    assert class_weights("Balanced") == "balanced"
    assert class_weights("<=50K=1, >50K:2.5") == {"<=50K": 1, ">50K": 2.5}


@pytest.mark.parametrize("text", ["", "yes", "5", "yes=0", "yes=-1", "yes=inf", "a=1,a=2"])
def test_a_bad_option_is_refused(text):
    with pytest.raises(ValueError, match=r"LABEL=WEIGHT|twice"):
        class_weights(text)
