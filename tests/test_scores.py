"""The report of `odt fit`: held-out measures, folds, the trivial guess and remarks."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from tables import record, refusal, written

from odt_cli import OptimalPolicyTree, OptimalTreeClassifier, OptimalTreeRegressor
from odt_cli.fitting.folds import Folding, folds


def noisy(rows=200, seed=0):
    """One threshold, and a label flipped in every seventh row or so."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 10, (rows, 3)), columns=list("abc"))
    return frame.assign(y=np.where((frame["a"] > 6) ^ (rng.random(rows) < 0.15), "yes", "no"))


def test_scores_on_a_test_file(odt, tmp_path):
    frame, test = noisy(), noisy(90, seed=1)
    training, later = written(tmp_path, frame), written(tmp_path, test[["y", "c", "b", "a"]], "test.csv")
    scores = record(odt("fit", training, "--depth", 3, "--test", later, "--json"))["test"]
    for algo, score in (("auto", scores), ("cart", scores["cart"])):
        clf = OptimalTreeClassifier(3, algorithm=algo).fit(frame[list("abc")], frame["y"])
        predicted, shares = clf.predict(test[list("abc")]), clf.predict_proba(test[list("abc")])[:, 1]
        is_yes = test["y"] == "yes"
        expected = {
            "loss": metrics.zero_one_loss(test["y"], predicted),
            "accuracy": metrics.accuracy_score(test["y"], predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(test["y"], predicted),
            "recall": metrics.recall_score(is_yes, predicted == "yes"),
            "precision": metrics.precision_score(is_yes, predicted == "yes"),
            "f1": metrics.f1_score(is_yes, predicted == "yes"),
            "auc": metrics.roc_auc_score(is_yes, shares),
            "brier": 2 * metrics.brier_score_loss(is_yes, shares),
        }
        assert {name: score[name] for name in expected} == pytest.approx(expected)
        assert score["confusion"] == metrics.confusion_matrix(test["y"], predicted).tolist()
    assert scores["trivial"]["accuracy"] == pytest.approx((test["y"] == "no").mean())
    binomial = np.sqrt(scores["accuracy"] * (1 - scores["accuracy"]) / 90)
    assert scores["spread"]["accuracy"] == pytest.approx(binomial, rel=0.2)
    shown = odt("fit", training, "--depth", 3, "--test", later).stdout
    assert f"{scores['accuracy']:.1%} +/- " in shown
    assert "CART: true \\ predicted" in shown
    assert f"Always guessing no has accuracy {(frame['y'] == 'no').mean():.1%}" in shown


def test_new_classes_in_a_test_file_are_errors(odt, tmp_path):
    training, test = (
        written(tmp_path, "x,y\n1,a\n2,b\n"),
        written(tmp_path, "x,y\n1,a\n2,c\n2,\n", "test.csv"),
    )
    scores = record(odt("fit", training, "--test", test, "--json"))["test"]
    assert (scores["rows"], scores["accuracy"], scores["confusion"]) == (2, 0.5, [[1, 0], [0, 0], [0, 1]])
    without_target = written(tmp_path, "x,z\n1,a\n", "test.csv")
    assert "no column 'y'" in refusal(odt("fit", training, "--test", without_target))


def test_cross_validation_equals_fitting_each_fold(odt, tmp_path):
    frame = noisy()
    X, y = frame[list("abc")], frame["y"].to_numpy()
    predicted, accuracies = np.empty(len(y), dtype=object), []
    for training, test in folds((y == "yes").astype(int), 4, seed=0):
        assert abs((y[test] == "yes").sum() - (y == "yes").sum() / 4) < 1
        clf = OptimalTreeClassifier(2, class_weight={"yes": 3}).fit(X.iloc[training], y[training])
        predicted[test] = clf.predict(X.iloc[test])
        accuracies.append((predicted[test] == y[test]).mean())
    words = ("--depth", 2, "--cv", 4, "--class-weight", "yes=3")
    scores = record(odt("fit", written(tmp_path, frame), *words, "--json"))["cv"]
    assert scores["confusion"] == metrics.confusion_matrix(y, predicted).tolist()
    assert scores["spread"]["accuracy"] == pytest.approx(np.std(accuracies, ddof=1))
    assert scores["loss"] == pytest.approx(np.mean((predicted != y) * np.where(y == "yes", 3, 1)))
    assert "minimised: weighted errors a row" in odt("fit", written(tmp_path, frame), *words).stdout


@pytest.mark.parametrize("seed", range(20))
def test_folds_keep_groups_together_and_time_in_order(seed):
    rng = np.random.default_rng(seed)
    keys = rng.zipf(1.3, 60) % 12
    targets = rng.integers(0, 3, 60) if seed % 2 else rng.normal(size=60)
    for kind in ("group", "time"):
        folding = Folding(kind, "key", keys)
        count = int(rng.integers(2, folding.most_folds + 1))
        found = folds(targets, count, seed, folding)
        held_out = np.concatenate([rows for _, rows in found])
        assert len(found) == count
        assert len(set(held_out)) == len(held_out) == 60 - (len(found[0][0]) if kind == "time" else 0)
        for training, rows in found:
            assert len(rows)
            assert not set(keys[training]) & set(keys[rows])
            assert kind == "group" or keys[training].max() < keys[rows].min()


def test_folds_by_group_do_not_reward_memorising(odt, tmp_path):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(
        {"person": range(30), "height": rng.permutation(30), "y": rng.choice(["a", "b"], 30)}
    )
    path, words = (
        written(tmp_path, pd.concat([people] * 6)),
        ("--depth", 6, "--algo", "cart", "--cv", 5, "--json"),
    )
    assert record(odt("fit", path, *words))["cv"]["accuracy"] > 0.85
    by_group = record(odt("fit", path, *words, "--group", "person"))["cv"]
    assert by_group["accuracy"] < 0.7
    assert by_group["group"] == "person"
    assert "allow 30" in refusal(odt("fit", path, "--cv", 31, "--group", "person"))
    assert "is text" in refusal(odt("fit", path, "--cv", 2, "--time", "y", "--target", "height"))


def test_a_column_that_gives_the_target_away_draws_a_remark(odt, tmp_path):
    frame = noisy()
    assert "Remark" not in odt("fit", written(tmp_path, frame), "--depth", 2).stdout
    boat = np.where((frame["y"] == "yes") & (frame.index > 3), frame["b"], np.nan)
    shown = odt("fit", written(tmp_path, frame.assign(boat=boat)), "--depth", 2, "--target", "y").stdout
    assert "Remark: boat alone saves 9" in shown


def test_numbers_and_rewards_have_their_own_measures(odt, tmp_path):
    rng = np.random.default_rng(0)
    frame = noisy().assign(y=lambda rows: rows["a"] + rng.normal(size=200), z=4.0)
    X, later = frame[list("abc")], slice(150, None)
    training, test = written(tmp_path, frame[:150]), written(tmp_path, frame[later], "test.csv")
    words = ("fit", training, "--depth", 2, "--test", test, "--cv", 3)

    found = record(odt(*words, "--target", "y", "--ignore", "z", "--json"))
    predicted = OptimalTreeRegressor(2).fit(X[:150], frame["y"][:150]).predict(X[later])
    assert found["test"]["rmse"] == pytest.approx(
        metrics.root_mean_squared_error(frame["y"][later], predicted)
    )
    assert found["test"]["mae"] == pytest.approx(metrics.mean_absolute_error(frame["y"][later], predicted))
    assert found["test"]["r2"] == pytest.approx(metrics.r2_score(frame["y"][later], predicted))
    assert found["cv"]["trivial"]["r2"] <= 0 < found["cv"]["cart"]["r2"]
    assert "Training RMSE: " in odt(*words, "--target", "y", "--ignore", "z").stdout

    found = record(odt(*words, "--rewards", "y,z", "--json"))
    actions = OptimalPolicyTree(2).fit(X[:150], frame[["y", "z"]][:150]).predict(X[later])
    assert found["test"]["reward"] == pytest.approx(np.where(actions == "y", frame["y"][later], 4).mean())
    assert "Always choosing y has mean reward" in odt(*words, "--rewards", "y,z").stdout
