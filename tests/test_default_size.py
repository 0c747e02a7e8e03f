"""With no size given, odt chooses one on held-out rows, repeatably, and claims only what is true."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import record, refusal, written
from test_scores import noisy

from odt_cli import OptimalPolicyTree, OptimalTreeClassifier, OptimalTreeRegressor
from odt_cli.datasets.problem import Problem
from odt_cli.fitting import fit, held_out, tuning
from odt_cli.fitting.chance import Guard
from odt_cli.fitting.orders import Outcomes
from odt_cli.fitting.shrinking import shrunk
from odt_cli.losses.classes import Brier
from odt_cli.losses.squared import SquaredError
from odt_cli.tables.columns import Column, Feature
from odt_cli.tree.flat import Tree
from odt_cli.tree.model_file import load_model, nested


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    monkeypatch.setattr(tuning, "_RUNG_WORK", 40e6)
    monkeypatch.setattr(tuning, "_LAST_WORK", 40e6)


def leaves_of(node):
    return [node] if "left" not in node else leaves_of(node["left"]) + leaves_of(node["right"])


def test_it_finds_the_small_true_tree_and_says_what_it_minimised(odt, tmp_path):
    path = written(tmp_path, noisy(400))
    assert record(odt("fit", path, "--depth", 3, "--json"))["leaves"] > 2
    found = record(odt("fit", path, "--json"))
    assert (found["leaves"], found["tree"]["column"], found["tree"]["threshold"]) == (2, "a", 6)
    counts = np.array([leaf["counts"] for leaf in leaves_of(found["tree"])])
    brier = (counts.sum(axis=1) - (counts**2).sum(axis=1) / counts.sum(axis=1)).sum()
    assert (found["loss"], found["status"]) == ("brier", "optimal")
    assert found["objective"] == pytest.approx(brier + 2 * found["leaf_cost"])
    assert "sizes by cross-validation: Brier loss, depth up to 1, leaf cost" in odt("fit", path).stdout
    assert record(odt("fit", path, "--loss", "errors", "--json"))["loss"] == "errors"


def test_it_goes_deep_where_that_pays_and_keeps_one_leaf_for_noise():
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, (400, 6))
    clf = OptimalTreeClassifier().fit(bits, bits[:, :4].sum(axis=1) % 2)
    assert (clf.max_depth_, clf.train_error_) == (4, 0)
    assert OptimalTreeClassifier().fit(bits, rng.integers(0, 2, 400)).get_n_leaves() == 1


def test_numbers_and_policies_get_their_true_size():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 10, (400, 3))
    steps = 3.0 * (X[:, 0] > 4) + 2 * (X[:, 0] > 4) * (X[:, 1] > 6)
    for scale, offset in ((1, 0), (1e-6, 0), (1, 1e9)):
        y = (steps + rng.normal(size=400) / 2) * scale + offset
        assert OptimalTreeRegressor().fit(X, y).get_n_leaves() == 3
    assert OptimalTreeRegressor().fit(X, np.full(400, 0.1)).predict(X[:1]) == 0.1
    rewards = np.column_stack([np.ones(400), steps]) + rng.normal(size=(400, 2)) / 2
    assert (OptimalPolicyTree().fit(X, rewards).predict(X) == (X[:, 0] > 4)).all()


@pytest.mark.parametrize("seed", range(2))
def test_a_column_of_noise_is_not_tested_and_one_of_signal_is(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"noise": rng.integers(0, 200, 1500), "town": rng.integers(0, 40, 1500)})
    labels = (frame["town"] % 2 == 1) ^ (rng.random(1500) < 0.2)
    clf = OptimalTreeClassifier().fit(frame.astype("category"), labels)
    assert [feature.name for feature in clf.tree_.features] == ["town"]
    assert (clf.predict(frame.astype("category")) == (frame["town"] % 2 == 1)).all()


@pytest.mark.parametrize("rows", [100, 300, 600])
def test_noise_with_few_rows_a_value_gives_no_test(rows):
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(0, 200, rows), rng.integers(0, 2, rows)
    column = Column(Feature("noise", "category", categories=tuple(map(str, range(200)))), codes)
    outcomes = Outcomes(Brier((0, 1)), np.arange(rows), labels, np.ones(rows))
    assert Guard(outcomes).groupings(column) == []


def test_the_tree_does_not_depend_on_the_clock_or_on_the_order_of_the_rows():
    frame = noisy(300).assign(d=np.random.default_rng(1).normal(size=300))
    frame["y"] = np.where(frame["d"] > 1, "maybe", frame["y"])
    trees = [
        nested(OptimalTreeClassifier(time_limit=limit).fit(rows.drop(columns="y"), rows["y"]).tree_)
        for rows, limit in ((frame, 600), (frame[::-1], 6000))
    ]
    assert trees[0] == trees[1]


def test_counts_are_rows_but_copies_do_not_cross_folds():
    cells = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert OptimalTreeClassifier().fit(cells, [0, 1, 1, 0], sample_weight=[250] * 4).train_error_ == 0
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 2)), rng.integers(0, 2, 80)
    assert OptimalTreeClassifier().fit(np.tile(X, (5, 1)), np.tile(y, 5)).get_n_leaves() <= 3


def test_estimates_are_drawn_towards_their_parents():
    tree = Tree.from_preorder([0, -1, 0, -1, -1], [0, 0, 1, 0, 0])
    problem = Problem(np.array([[0], [0], [1], [2]]), np.array([0.0, 0, 4, 8]), SquaredError())
    plain, drawn = shrunk(tree, problem, [0, 2])
    assert plain.value[[1, 3, 4]].tolist() == [0, 4, 8]
    # The root has 3, and its right child (2 x 6 + 2 x 3) / 4.
    assert drawn.value[[1, 3, 4]] == pytest.approx([1.5, (4 + 2 * 4.5) / 3, (8 + 2 * 4.5) / 3])


def test_a_leaf_keeps_its_label_however_strong_the_pull():
    labels = np.array([0] * 3 + [1] * 97)
    problem = Problem(labels[:, None], labels, Brier((0, 1)))
    (drawn,) = shrunk(Tree.from_preorder([0, -1, -1], [0, 0, 0]), problem, [30])
    assert 0.5 < drawn.value[1, 0] < 0.8


def test_another_size_can_be_picked_from_the_table(odt, tmp_path):
    path, picture = written(tmp_path, noisy(400)), tmp_path / "sizes.svg"
    shown = odt("fit", path, "--sizes", "--sizes-plot", picture).stdout
    assert next(line for line in shown.splitlines() if "<- chosen" in line).split()[0] == "2"
    assert picture.read_text().startswith("<?xml")
    assert 2 < record(odt("fit", path, "--leaves", 6, "--json"))["leaves"] <= 6
    assert "give no size" in refusal(odt("fit", path, "--sizes", "--depth", 2))


def test_tuning_keeps_the_limits_that_are_given(odt, tmp_path):
    path = written(tmp_path, noisy())
    found = record(odt("fit", path, "--tune", "--depth", 2, "--leaf-cost", 3, "--min-support", 9, "--json"))
    assert (found["loss"], found["leaf_cost"], found["min_support"]) == ("errors", 3, 9)
    assert [trial["depth"] for trial in found["tuning"]] == [1, 2]
    assert record(odt("fit", path, "--tune", "--algo", "dl85", "--depth", 3, "--json"))["leaves"] == 2


def test_tuning_that_runs_out_of_time_gives_the_default(odt, tmp_path, monkeypatch):
    path, solve, calls = written(tmp_path, noisy()), fit.solve, []

    def counting(*given):
        calls.append(None)
        result = solve(*given)
        return replace(result, status="timeout") if len(calls) == limit else result

    monkeypatch.setattr(fit, "solve", counting)
    limit = 0
    default = record(odt("fit", path, "--json"))
    limit = 2 * len(calls) + 10  # within the second climb of the next fit
    tuned = record(odt("fit", path, "--tune", "--json"))
    assert (tuned["tree"], tuned["tuning"]) == (default["tree"], default["tuning"])
    assert "for lack of time" in tuned["chosen"]["untried"][0]


def test_with_no_time_there_is_still_a_tree(odt, tmp_path):
    result = odt("fit", written(tmp_path, noisy()), "--tune", "--timeout", 0, "--json")
    assert (record(result)["depth"], record(result)["tuning"]) == (3, [])
    assert "too little time" in result.stderr


def test_ctrl_c_while_choosing_or_scoring_keeps_a_tree(odt, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    calls, solve = iter(range(1000)), fit.solve
    path, model = written(tmp_path, noisy()), tmp_path / "model.json"
    monkeypatch.setattr(held_out, "fit_model", interrupt)
    monkeypatch.setattr(fit, "solve", lambda *given: (interrupt if next(calls) == 14 else solve)(*given))
    for words in ([], ["--cv", 3]):
        result = odt("fit", path, *words, "--json", "-o", model)
        assert result.exit_code == 130
        assert json.loads(result.stdout)["leaves"] == load_model(model).n_leaves > 1


@pytest.mark.parametrize("words", [("--loss", "f1"), ("--min-recall", "yes=0.9")])
def test_a_rule_or_f1_is_kept_at_the_chosen_size(odt, tmp_path, words):
    found = record(odt("fit", written(tmp_path, noisy()), *words, "--cv", 2, "--json"))
    assert 2 <= found["leaves"] <= 6
    if "rule" in found:
        assert found["rule"]["measure"] == pytest.approx(found["training"]["recall"])
        assert found["rule"]["measure"] >= 0.9
        assert found["cv"]["rule"] == pytest.approx(found["cv"]["recall"])
    else:
        assert found["objective"] == pytest.approx(1 - found["training"]["f1"])
        assert found["cv"]["loss"] == pytest.approx(1 - found["cv"]["f1"])


@pytest.mark.parametrize("first", ["lopsided", "even"])
def test_of_equal_trees_the_one_without_a_tiny_leaf_is_taken(first):
    # Either column saves two errors: one with a leaf of 2 rows, the other with one of 50.
    labels = np.arange(200) < 60
    columns = {"lopsided": np.arange(200) < 2, "even": (np.arange(200) >= 34) & (np.arange(200) < 84)}
    frame = pd.DataFrame({first: columns[first], **columns}).astype(int)
    clf = OptimalTreeClassifier(1).fit(frame, labels)
    assert (clf.train_error_, [feature.name for feature in clf.tree_.features]) == (58, ["even"])
