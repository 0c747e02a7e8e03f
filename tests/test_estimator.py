import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from tables import orders, predictions, record, written

from odt_cli import OptimalTreeClassifier, OptimalTreeRegressor
from odt_cli.solvers.options import ALGORITHMS
from odt_cli.support import memory
from odt_cli.tree.model_file import nested

FRAME = orders().drop(columns="customer")
X, Y = FRAME.drop(columns="outcome"), FRAME["outcome"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [OptimalTreeClassifier, OptimalTreeRegressor])
def test_scikit_learns_own_checks(kind):
    results = estimator_checks.check_estimator(kind(max_depth=3), on_fail=None)
    assert len(results) > 50
    assert [
        (one["check_name"], one["exception"]) for one in results if one["status"] in ("failed", "xfail")
    ] == []
    estimator_checks.check_dataframe_column_names_consistency(kind.__name__, kind(max_depth=3))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [OptimalTreeClassifier, OptimalTreeRegressor])
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_sample_weight_equivalence_on_dense_data,
        estimator_checks.check_fit_idempotent,
        estimator_checks.check_fit2d_1sample,
    ],
)
def test_the_checks_that_the_choice_of_size_could_break(kind, check):
    """Running all of them with the size left open would take much longer."""
    check(kind.__name__, kind())


def test_the_command_and_the_estimator_give_one_model(odt, tmp_path):
    clf = OptimalTreeClassifier(3).fit(X, Y)
    path = written(tmp_path, FRAME)
    assert record(odt("fit", path, "--depth", 3, "--json"))["tree"] == nested(clf.tree_)
    clf.save(tmp_path / "model.json")
    assert predictions(odt("predict", tmp_path / "model.json", path)) == clf.predict(X).tolist() == Y.tolist()


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype(object),
        pd.DataFrame.convert_dtypes,
        pd.DataFrame.to_numpy,
        pa.table,
        lambda frame: frame.to_numpy().tolist(),
    ],
)
def test_other_containers_give_the_same_tree(convert):
    clf = OptimalTreeClassifier(3).fit(convert(X), Y)
    assert clf.apply(convert(X)).tolist() == OptimalTreeClassifier(3).fit(X, Y).apply(X).tolist()


def test_sparse_input_is_its_dense_form():
    rng = np.random.default_rng(0)
    dense, labels = rng.integers(-1, 2, (40, 4)) * 1.5, rng.integers(0, 2, 40)
    fits = [OptimalTreeClassifier(2).fit(data, labels) for data in (dense, sparse.csr_array(dense))]
    assert str(fits[0].tree_) == str(fits[1].tree_)
    stored = sparse.csc_array(dense)
    halves = sparse.csc_array(
        (np.repeat(stored.data / 2, 2), np.repeat(stored.indices, 2), 2 * stored.indptr)
    )
    assert fits[0].apply(halves).tolist() == fits[0].apply(dense).tolist()


def test_a_sparse_matrix_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 1 << 30)
    with pytest.raises(ValueError, match="not enough memory: making the sparse matrix dense needs 3,051 MiB"):
        OptimalTreeClassifier().fit(sparse.eye_array(20_000), np.arange(20_000) % 2)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([True, False]),
        np.array([7, -7], np.int8),
        np.array([2.0, 1.0]),
        np.array(["a", "A"]),
        np.array(["NA", ""], dtype=object),
        np.array([1, "one"], dtype=object),
        np.array(["2024-01-02", "2024-01-01"], "datetime64[s]"),
        pd.Series(["b", "a"], dtype="category"),
        pd.Series([2, 1], dtype="Int64"),
    ],
)
def test_any_labels_come_back_as_they_were(labels, tmp_path):
    clf = OptimalTreeClassifier(1).fit([[0], [1]], labels)
    assert clf.predict([[0], [1]]).tolist() == np.asarray(labels).tolist()
    assert clf.predict([[0]]).dtype == np.asarray(labels).dtype
    clf.save(tmp_path / "model.json")


def test_pickling_pipelines_and_grid_search():
    pipeline = make_pipeline(FunctionTransformer(), OptimalTreeClassifier())
    search = GridSearchCV(pipeline, {"optimaltreeclassifier__max_depth": [1, 2]}, cv=3).fit(X, Y)
    assert search.best_params_ == {"optimaltreeclassifier__max_depth": 2}
    assert pickle.loads(pickle.dumps(search)).score(X, Y) == 1


def test_ensembles():
    numbers = X[["items"]].assign(amount=X["amount"].fillna(0))
    for ensemble in (AdaBoostClassifier, BaggingClassifier):
        fitted = ensemble(OptimalTreeClassifier(2), n_estimators=3, random_state=0).fit(numbers, Y)
        assert fitted.score(numbers, Y) > Y.value_counts(normalize=True).max()


def test_attributes():
    clf = OptimalTreeClassifier(3).fit(X, Y)
    assert (clf.train_error_, clf.lower_bound_, clf.status_) == (0, 0, "optimal")
    assert (clf.get_n_leaves(), clf.get_depth(), clf.n_classes_, clf.n_features_in_) == (4, 2, 2, 5)
    assert list(X.columns[clf.feature_importances_ > 0]) == ["amount", "placed", "city"]
    assert clf.feature_importances_.sum() == pytest.approx(1)
    assert "amount" in {text.get_text() for text in clf.plot(Figure().add_subplot()).texts}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_takes_the_same_table(algorithm):
    clf = OptimalTreeClassifier(2, 2, algorithm=algorithm, n_jobs=-1).fit(X[:40], Y[:40])
    assert clf.train_error_ == (clf.predict(X[:40]) != Y[:40]).sum() < Y[:40].value_counts().min()


def test_an_algorithm_on_some_thresholds_proves_nothing():
    rng = np.random.default_rng(0)
    clf = OptimalTreeClassifier(2, algorithm="dl85").fit(rng.random((200, 2)), rng.integers(0, 2, 200))
    assert clf.status_ == "heuristic"


def test_numbers_as_categories():
    codes, labels = np.array([[1], [2], [3], [2]]), list("abab")
    assert OptimalTreeClassifier(1).fit(codes, labels).train_error_ == 1
    clf = OptimalTreeClassifier(1, categorical_features=[0]).fit(codes, labels)
    assert clf.predict(codes.astype(float)).tolist() == labels


def test_no_leaf_is_too_light():
    rows, labels, weights = [[0], [1], [2], [3]], list("abbc"), [1, 20, 20, 30]
    clf = OptimalTreeClassifier(3, min_weight_fraction_leaf=0.1).fit(rows, labels, weights)
    assert clf.predict(rows).tolist() == list("bbbc")
    assert (clf.train_error_, clf.lower_bound_, clf.status_) == (1, 1, "optimal")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_depth", 21),
        ("max_depth", 1.5),
        ("time_limit", -1),
        ("min_samples_leaf", 0),
        ("leaf_cost", "high"),
        ("algorithm", "best"),
        ("max_leaf_nodes", 0),
        ("min_weight_fraction_leaf", 0.6),
        ("categorical_features", ["colour"]),
        ("loss", "squared"),
        ("cost_matrix", [[0, 1]]),
        ("cost_matrix", [[0, -1], [1, 0]]),
        ("pos_label", "early"),
        ("min_recall", 0.9),
        ("max_share", {"late": 2}),
        ("schedule", "luby"),
        ("tune", "no"),
        ("n_jobs", "all"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        OptimalTreeClassifier(**{name: value}).fit(X, Y)
