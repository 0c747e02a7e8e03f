"""The estimators for every loss and rule: what they predict, and that a saved one comes back whole."""

import io
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score, log_loss, recall_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from tables import orders, written

from odt_cli import OptimalPolicyTree, OptimalTreeClassifier, OptimalTreeRegressor, load
from odt_cli.estimators import base
from odt_cli.tree.model_file import as_json

FRAME = orders().drop(columns="customer")
X = FRAME.drop(columns="outcome")
RNG = np.random.default_rng(0)
LATE = (FRAME["outcome"] == "late") ^ (RNG.random(len(X)) < 0.2)
LABELS = LATE.map({True: "late", False: "on time"})
NUMBERS = (10 * LATE + RNG.normal(size=len(X))).rename("days")
REWARDS = pd.DataFrame({"wait": 1.0 - 3 * LATE, "call": RNG.normal(size=len(X)), "items": LATE - 1.0})
WEIGHTS = RNG.random(len(X)) + 0.5

FITS = {
    "errors": (OptimalTreeClassifier(2, class_weight="balanced"), LABELS),
    "chosen size": (OptimalTreeClassifier(), LATE),
    "brier": (OptimalTreeClassifier(2, loss="brier"), LATE.astype(int)),
    "log": (OptimalTreeClassifier(2, loss="log"), LABELS),
    "f1": (OptimalTreeClassifier(2, loss="f1"), LABELS),
    "cost": (OptimalTreeClassifier(2, cost_matrix=[[0, 4], [1, 0]]), LABELS),
    "rule": (OptimalTreeClassifier(2, min_recall={"late": 0.99}), LABELS),
    "squared": (OptimalTreeRegressor(2), NUMBERS),
    "smoothed numbers": (OptimalTreeRegressor(), NUMBERS),
    "policy": (OptimalPolicyTree(2), REWARDS),
    "budget": (OptimalPolicyTree(2, max_share={0: 0.1}), REWARDS.to_numpy()),
}


@pytest.mark.parametrize("name", FITS)
def test_a_saved_model_comes_back_whole(name, tmp_path):
    estimator, y = FITS[name]
    fitted = clone(estimator).fit(X, y, WEIGHTS)
    fitted.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert type(loaded) is type(fitted)
    assert fitted.get_n_leaves() > 1
    assert as_json(loaded.tree_) == as_json(fitted.tree_)
    assert loaded.export("dot") == fitted.export("dot")
    for method in ("predict", "predict_proba", "predict_rewards", "predict_spread", "explain"):
        if hasattr(fitted, method):
            assert getattr(loaded, method)(X).tolist() == getattr(fitted, method)(X).tolist()
    for attribute in ("status_", "objective_", "lower_bound_", "column_kinds_", "n_features_in_"):
        assert getattr(loaded, attribute) == getattr(fitted, attribute)
    assert loaded.feature_importances_.tolist() == fitted.feature_importances_.tolist()
    assert loaded.feature_names_in_.tolist() == list(X.columns)


def fitted(name):
    estimator, y = FITS[name]
    return clone(estimator).fit(X, y)


def test_each_objective_is_the_loss_of_the_predictions():
    def objective(estimator):
        assert estimator.status_ == "optimal"
        return pytest.approx(estimator.objective_)

    brier, log, f1, cost, squared, policy = map(fitted, ("brier", "log", "f1", "cost", "squared", "policy"))
    assert 2 * ((brier.predict_proba(X)[:, 1] - LATE) ** 2).sum() == objective(brier)
    assert log_loss(LABELS, log.predict_proba(X), normalize=False) == objective(log)
    assert 1 - f1_score(LABELS, f1.predict(X), pos_label=LABELS.value_counts().idxmin()) == objective(f1)
    assert np.where(LATE, 4, 1) @ (cost.predict(X) != LABELS) == objective(cost)
    assert ((squared.predict(X) - NUMBERS) ** 2).sum() == objective(squared)
    assert REWARDS.max(axis=1).sum() - len(X) * policy.score(X, REWARDS) == objective(policy)


def test_rules_hold_on_the_training_rows():
    assert recall_score(LABELS, fitted("rule").predict(X), pos_label="late") >= 0.99
    assert (fitted("budget").predict(X) == 0).mean() <= 0.1 < (fitted("policy").predict(X) == "wait").mean()
    groups = X["city"].isin(["Köln", "Oslo"])
    fair = OptimalTreeClassifier(2, max_gap=0.05).fit(X, LATE, sensitive_features=groups)
    assert np.ptp(pd.Series(fair.predict(X)).groupby(groups).mean().to_numpy()) <= 0.05


def test_costs_may_be_given_by_label():
    by_name = pd.DataFrame([[0, 1], [4, 0]], index=["on time", "late"], columns=["on time", "late"])
    for costs in (by_name, {("late", "on time"): 4}):
        assert (
            OptimalTreeClassifier(2, cost_matrix=costs).fit(X, LABELS).tree_.loss == fitted("cost").tree_.loss
        )


def test_a_policy_is_scored_by_the_names_of_its_actions():
    policy = fitted("policy")
    assert policy.score(X, REWARDS.iloc[:, ::-1]) == policy.score(X, REWARDS.to_numpy())
    with pytest.raises(ValueError, match="a column for each of the actions"):
        policy.score(X, REWARDS.iloc[:, :2])
    is_right = pd.get_dummies(FRAME["outcome"])
    assert cross_val_score(policy, X, is_right, cv=2).min() > is_right.mean().max()


def test_rows_with_no_target_are_left_out_with_a_warning():
    for estimator, y in (FITS["squared"], FITS["policy"]):
        y = y.astype("Float64")
        y.iloc[0], y.iloc[1] = None, np.inf
        with pytest.warns(UserWarning, match="Left out 2 rows with a missing or infinite"):
            assert clone(estimator).fit(X, y).tree_.statistics.rows[0] == len(X) - 2


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (pd.Series(pd.to_timedelta([1, None], unit="D")), "dates or durations"),
        (["a", "b"], "must hold numbers"),
    ],
)
def test_a_target_that_is_not_numbers_is_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        OptimalTreeRegressor().fit([[0], [1]], y)


def test_a_model_of_the_command_finds_its_columns_by_name(odt, tmp_path):
    table, path = orders().iloc[:, ::-1], tmp_path / "model.json"
    assert (
        odt("fit", written(tmp_path, table), "--target", "outcome", "--depth", 2, "-o", path).exit_code == 0
    )
    loaded, labels = load(path), table["outcome"].tolist()
    assert (
        loaded.predict(table).tolist()
        == loaded.predict(table[["amount", "city", "placed"]]).tolist()
        == labels
    )
    assert loaded.predict(pd.read_csv(io.StringIO(table.to_csv()))).tolist() == labels
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert loaded.predict(table.drop(columns="outcome").to_numpy()).tolist() == labels
    with pytest.raises(ValueError, match="needs the column 'city'"):
        loaded.predict(table.drop(columns="city"))
    assert (loaded.column_kinds_["customer"], loaded.column_kinds_["placed"]) == ("left out", "date")


def test_predict_warns_of_what_training_never_met():
    rows = pd.DataFrame({"city": ["Oslo", "Rome", "Oslo"], "size": [1.0, 1.0, 2.0]})
    clf = OptimalTreeClassifier(2).fit(rows, list("abc"))
    with warnings.catch_warnings(action="error"):
        clf.predict(rows)
    with pytest.warns(UserWarning, match="city has a category not met in training") as caught:
        clf.predict(rows.assign(city="Lima"))
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="size is missing in 1 row"):
        clf.predict_proba(rows.assign(size=[1, None, 2]))


@pytest.mark.parametrize("pair", [("NA", None), ("abc", "ABC"), ("1", "1,000")])
def test_pandas_categories_are_kept_apart(pair):
    rows = pd.DataFrame({"code": pd.Categorical([*pair] * 10 + ["EU"] * 5)})
    labels = [0, 1] * 10 + [1] * 5
    assert OptimalTreeClassifier(3).fit(rows, labels).predict(rows).tolist() == labels


def test_ordered_categories_are_cut():
    rows = pd.DataFrame({"grade": pd.Categorical(list("ABCDEFG") * 10, ordered=True)})
    clf = OptimalTreeClassifier(1).fit(rows, rows["grade"] >= "E")
    assert (clf.train_error_, clf.column_kinds_) == (0, {"grade": "ordered category"})
    assert clf.explain(rows)[[3, 4]].tolist() == ["grade <= D", "grade > D"]


def test_a_threshold_suits_float32():
    values, labels = np.array([[10.2], [10.3], [10.4], [10.5]]), [0, 0, 1, 1]
    assert OptimalTreeClassifier(1).fit(values, labels).predict(values.astype(np.float32)).tolist() == labels


def test_class_weights_may_name_a_class_that_a_fold_lacks():
    clf = OptimalTreeClassifier(1, class_weight={0: 1, 1: 2, 2: 5})
    assert clf.fit([[0], [0], [1]], [0, 1, 1]).objective_ == 1


def test_ctrl_c_keeps_the_tree_and_ends_a_grid_search(monkeypatch):
    fit_model, calls = base.fit_model, []

    def interrupted(table, settings, clock):
        calls.append(fit := fit_model(table, settings))
        return replace(fit, model=replace(fit.model, training={"status": "interrupted"}))

    monkeypatch.setattr(base, "fit_model", interrupted)
    clf = OptimalTreeClassifier(2)
    with pytest.raises(KeyboardInterrupt):
        GridSearchCV(clf, {"max_depth": [1, 2]}).fit(X, LABELS)
    assert len(calls) == 1
    with pytest.raises(KeyboardInterrupt):
        clf.fit(X, FRAME["outcome"])
    assert (clf.status_, clf.score(X, FRAME["outcome"])) == ("interrupted", 1)


def test_the_decision_path_leads_from_the_root_to_the_leaf():
    regressor = OptimalTreeRegressor(3).fit(X, NUMBERS)
    paths = regressor.decision_path(X).toarray()
    assert paths.sum(axis=0).tolist() == regressor.tree_.statistics.rows.tolist()
    assert [row.nonzero()[0][-1] for row in paths] == regressor.apply(X).tolist()


def test_an_algorithm_takes_its_own_options_and_the_run_is_kept():
    whole, greedy = (
        OptimalTreeClassifier(3, algorithm="lds", max_discrepancy=limit).fit(
            X[["city", "gift", "items"]], LABELS
        )
        for limit in (None, 0)
    )
    assert whole.train_error_ < greedy.train_error_
    seconds, objectives = whole.trace_.T
    assert objectives[-1] == whole.objective_ < objectives[0]
    assert 0 <= seconds[-1] <= whole.fit_time_


def test_a_notebook_shows_a_fitted_estimator_as_its_tree():
    assert "text/html" in OptimalTreeRegressor()._repr_mimebundle_()
    regressor = fitted("squared")
    assert regressor._repr_html_() is None
    assert regressor._repr_mimebundle_()["image/svg+xml"] == regressor.export("svg")
    assert "Target: days" in regressor.tree_._repr_svg_()
