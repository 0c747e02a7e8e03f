"""Where forests beat a small tree on held-out rows they teach it, and the record claims no proof."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import record, written
from test_default_size import leaves_of

from odt_cli import OptimalTreeClassifier, OptimalTreeRegressor
from odt_cli.fitting import fit, teaching, tuning
from odt_cli.fitting.teacher import Teacher
from odt_cli.losses.distance import Distance
from odt_cli.tree.model_file import nested


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    monkeypatch.setattr(tuning, "_RUNG_WORK", 20e6)
    monkeypatch.setattr(tuning, "_LAST_WORK", 20e6)
    monkeypatch.setattr(teaching, "_SEARCH_WORK", 4e6)
    monkeypatch.setattr(teaching, "_MADE_UP_ROWS", 2000)
    monkeypatch.setattr(teaching, "_ROUNDS", 5)


def slanted(rows=200, seed=0):
    """A sum of four columns, which no small tree describes."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 12, (rows, 4)), columns=list("abcd"))
    return frame, frame.sum(axis=1) + 3 * rng.normal(size=rows)


def labelled(rows=200):
    frame, total = slanted(rows)
    return frame.assign(y=np.where(total > 22, "yes", "no"))


def test_the_record_counts_real_rows_and_claims_no_proof(odt, tmp_path):
    path = written(tmp_path, labelled())
    found = record(odt("fit", path, "--json"))
    counts = np.array([leaf["counts"] for leaf in leaves_of(found["tree"])])
    brier = (counts.sum(axis=1) - (counts**2).sum(axis=1) / counts.sum(axis=1)).sum()
    assert found["chosen"]["taught"]["made_up_rows"] == 2000
    assert counts.sum() == 200 and counts.sum(axis=1).min() >= found["min_support"] == 2
    assert found["objective"] == pytest.approx(brier + len(counts) * found["leaf_cost"])
    assert (found["status"], found["lower_bound"]) == ("heuristic", found["leaf_cost"])
    shown = odt("fit", path).stdout
    assert "taught by forests" in shown and "not proved optimal" in shown


def test_a_taught_tree_does_better_on_new_rows_at_any_scale(monkeypatch):
    (X, y), (new_X, new_y) = slanted(), slanted(2000, seed=1)
    taught = OptimalTreeRegressor().fit(X, y).score(new_X, new_y)
    far = OptimalTreeRegressor().fit(X + 10**12, (y + 1e9) * 1e90).score(new_X + 10**12, (new_y + 1e9) * 1e90)
    monkeypatch.setattr(teaching, "taught", lambda *_: None)
    assert min(taught, far) > OptimalTreeRegressor().fit(X, y).score(new_X, new_y) + 0.02


def test_the_order_of_the_rows_plays_no_part():
    frame = labelled()
    frame["a"] = frame["a"].mask(frame["b"] == 3)
    frame["c"] = (frame["c"] // 3).astype("category")
    fits = [OptimalTreeClassifier().fit(rows.drop(columns="y"), rows["y"]) for rows in (frame, frame[::-1])]
    assert fits[0].status_ == "heuristic"
    assert nested(fits[0].tree_) == nested(fits[1].tree_)


def test_rows_that_weigh_next_to_nothing_teach_nothing():
    (X, y), (new_X, new_y) = slanted(300), slanted(1000, seed=1)
    is_false = np.arange(300) % 3 == 0
    model = OptimalTreeRegressor().fit(X, y.mask(is_false, 44 - y), sample_weight=np.where(is_false, 1e-3, 1))
    assert model.status_ == "heuristic"
    assert model.score(new_X, new_y) > 0.5


def test_the_table_of_sizes_leaves_the_tree_as_it_is(odt, tmp_path):
    path = written(tmp_path, labelled())
    plain, scored = (record(odt("fit", path, *words, "--json")) for words in ([], ["--sizes"]))
    taught = scored["chosen"]["taught"]
    assert scored["tree"] == plain["tree"]
    assert taught["sizes"][taught["rung"]]["leaves"] == plain["leaves"]
    assert taught["sizes"][taught["rung"]]["loss"] < taught["sizes"][0]["loss"]
    smaller = record(odt("fit", path, "--leaves", 5, "--json"))
    assert "taught" in smaller["chosen"] and 3 <= smaller["leaves"] <= 5


@pytest.mark.parametrize("words", [("--min-support", 20), ("--class-weight", "balanced"), ("--time", "a")])
def test_what_the_forests_do_not_know_of_is_left_to_the_ladder(odt, tmp_path, words):
    assert "taught" not in record(odt("fit", written(tmp_path, labelled()), *words, "--json"))["chosen"]


def test_a_lesson_that_runs_out_of_time_leaves_the_ladders_tree(odt, tmp_path, monkeypatch):
    def late(problem, *rest):
        result = solve(problem, *rest)
        return replace(result, status="timeout") if isinstance(problem.loss, Distance) else result

    solve = fit.solve
    monkeypatch.setattr(fit, "solve", late)
    found = record(odt("fit", written(tmp_path, labelled()), "--json"))
    assert "taught" not in found["chosen"] and found["leaves"] > 1


def test_the_teacher_gets_no_credit_for_copies_of_a_row():
    rng = np.random.default_rng(0)
    copies = np.arange(500) % 100
    values, noise = rng.random((100, 3), np.float32)[copies], rng.normal(size=(100, 1))[copies]

    def held_out_loss(groups):
        return Teacher(values, noise, np.ones(500), groups, 3, rng, lambda: None).held_out_losses.mean()

    assert held_out_loss(np.arange(500)) < 0.2 * noise.var() < 0.9 * noise.var() < held_out_loss(copies)
