"""`odt fit`: what it says, and failures that must lose nothing."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import orders, record, refusal, written

from odt_cli.fitting import table_search


@pytest.fixture
def odt(odt):
    """These tests are not about the choice of size."""
    return lambda command, *words: odt(command, "--depth", 3, *words)


def noisy(rows=200, seed=0):
    """One threshold, and a label flipped in every seventh row or so."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 10, (rows, 3)), columns=list("abc"))
    return frame.assign(y=np.where((frame["a"] > 6) ^ (rng.random(rows) < 0.15), "yes", "no"))


def test_it_says_how_the_file_was_understood(odt, tmp_path):
    result = odt("fit", written(tmp_path, orders().assign(items=1)), "--ignore", "gift")
    late = (orders()["outcome"] == "late").sum()
    assert result.stderr.splitlines()[-7:] == [
        "  Target: outcome (the last column; --target names another), "
        f"with 2 classes: late ({late}), on time ({120 - late})",
        f"  Numbers: amount ({orders()['amount'].isna().sum()} missing)",
        "  Dates: placed",
        "  Categories: city (4 values)",
        "  Left out, as constant or empty: items",
        "  Left out, as text that differs on most rows: customer",
        "  Left out, as asked: gift",
    ]
    assert "120 rows, 7 columns (comma-separated)" in result.stderr
    assert "Training accuracy: 100.0% (0 errors in 120 rows)\nStatus: optimal" in result.stdout


@pytest.mark.parametrize(
    ("cells", "labels", "left", "right"),
    [
        (["$1", "$2", "$9", "$10"], "aabb", "<= $5", "> $5"),
        (["1 kg", "2 kg", "", "3 kg"], "aaab", "<= 2 kg or missing", "> 2 kg"),
        (["1", "2", "", "3"], "aabb", "<= 2", "> 2 or missing"),
        (["2024-01-01", "2024-01-02", "2024-01-08"], "aab", "<= 2024-01-05", "> 2024-01-05"),
        (["9:10", "9:20", "11:45"], "aab", "<= 11:00", "> 11:00"),
        (["p", "q", "r", "s", "t", "t"], "aabbbb", "is in {p, q}", "is not in {p, q}"),
        (["p", "", "q", "r", "r"], "aabbb", "is p or missing", "is not p"),
        (["p", "", "q", "r", "r"], "abbbb", "is p", "is not p, or is missing"),
        (["missing", "q", "q"], "abb", 'is "missing"', "is q"),
    ],
)
def test_how_tests_read(odt, tmp_path, cells, labels, left, right):
    shown = odt("fit", written(tmp_path, pd.DataFrame({"x": cells, "y": list(labels)}))).stdout
    assert f"\nx {left} -> a " in shown
    assert f"\nx {right} -> b " in shown


def test_balanced_classes_and_leaf_limits(odt, tmp_path):
    path = written(tmp_path, "x,y\n" + "0,no\n" * 12 + "1,no\n" * 3 + "1,yes\n" * 2)
    assert record(odt("fit", path, "--json"))["leaves"] == 1
    balanced = record(odt("fit", path, "--json", "--class-weight", "balanced"))
    assert (balanced["leaves"], balanced["error"], balanced["objective"]) == (
        2,
        3,
        pytest.approx(3 * 17 / 30),
    )
    path = written(tmp_path, noisy())
    assert record(odt("fit", path, "--json", "--max-leaves", 3))["leaves"] <= 3
    assert record(odt("fit", path, "--json", "--leaf-cost", 10))["leaves"] == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--target", "outcom"], "did you mean 'outcome'"),
        (["--target", 8], "no column '8'"),
        (["--target", "city", "--ignore", "city"], "cannot also be ignored"),
        (["--weight", "amount"], "the weight is missing"),
        (["--weight", "city"], "is not a number"),
        (["--class-weight", "early=2"], "not a class"),
        (["--cv", 500], "needs at least as many rows"),
        (["--schedule", "exp"], "does not apply"),
        (["--sheet", 1], "workbooks only"),
        (["--encoding", "klingon"], "klingon"),
    ],
)
def test_bad_usage(odt, tmp_path, words, cause):
    assert cause in refusal(odt("fit", written(tmp_path, orders()), *words))


def test_the_output_cannot_go_nowhere(odt, tmp_path):
    path = written(tmp_path, "x,y\n1,a\n")
    assert "no folder" in refusal(odt("fit", path, "-o", tmp_path / "none" / "model.json"))


def test_a_full_disk_loses_neither_the_old_model_nor_the_new_tree(odt, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path, model = written(tmp_path, "x,y\n1,a\n2,b\n"), written(tmp_path, "old", "model.json")
    monkeypatch.setattr(os, "fsync", full)
    result = odt("fit", path, "-o", model)
    assert result.exit_code == 2
    assert "No space left" in result.stderr
    assert "x <= 1 -> a" in result.stdout
    assert model.read_text() == "old"
    assert set(tmp_path.iterdir()) == {path, model}


def test_run_takes_tables(odt, tmp_path):
    numeric = record(odt("run", written(tmp_path, "k,x,y\n0,0.5,a\n0,1.5,a\n0,4.5,b\n"), "--json"))["tree"]
    assert numeric["feature"] == 1
    assert 1.5 <= numeric["threshold"] < 4.5
    assert "city is in {" in odt("run", written(tmp_path, orders()), "--class-weight", "balanced").stdout


def test_ctrl_c_before_any_test_is_found_keeps_the_old_model(odt, tmp_path, monkeypatch):
    table, model = written(tmp_path, noisy()), tmp_path / "model.json"
    odt("fit", table, "-o", model)
    saved, solve = model.read_bytes(), table_search.solve

    def stopped_at_once(problem, options, *_):
        return replace(solve(problem, replace(options, depth=0)), status="interrupted", lower_bound=0)

    monkeypatch.setattr(table_search, "solve", stopped_at_once)
    result = odt("fit", table, "-o", model)
    assert result.exit_code == 130
    assert "left as it was" in result.stderr
    assert model.read_bytes() == saved
