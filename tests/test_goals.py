"""Losses and rules through `odt fit` and `odt run`: what each option means, and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest
from tables import record, refusal, written

from odt_cli.fitting.dataset import Dataset
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.named import checksum, load, load_dataset
from odt_cli.fitting.settings import settings_from
from odt_cli.solvers.options import Options

BOTH = pytest.mark.parametrize("command", ["fit", "run"])
# One test, on x. Its left side has 4 `no` and 1 `yes`; its right side has 2 `no` and 3 `yes`.
CLASSES = pd.DataFrame(
    {
        "x": [0] * 5 + [1] * 5,
        "sex": list("FFFFMMMMMF"),
        "y": ["no"] * 4 + ["yes"] + ["no"] * 2 + ["yes"] * 3,
    }
)
STUMP = "--depth", "1", "--json"


@pytest.fixture
def classes(tmp_path):
    return written(tmp_path, CLASSES)


@BOTH
@pytest.mark.parametrize(
    ("words", "loss", "objective"),
    [
        ((), "errors", 3),
        (("--loss", "brier"), "brier", 2 * (4 * 1 / 5 + 2 * 3 / 5)),
        (("--loss", "log"), "log", -np.log(0.8**4 * 0.2 * 0.4**2 * 0.6**3)),
        (("--loss", "f1"), "f1", 1 - 6 / 9),
        (("--loss", "f1", "--positive", "NO"), "f1", 1 - 12 / 16),
        (("--cost", "yes:no=5"), "cost", 6),
        (("--cost", "yes:no=3", "--cost", "no:yes=0.5"), "cost", 3),
        (("--class-weight", "yes=2"), "errors", 4),
    ],
)
def test_each_loss_of_classes(odt, classes, command, words, loss, objective):
    found = record(odt(command, classes, "--ignore", "sex", *STUMP, *words))
    assert (found["loss"], found["status"]) == (loss, "optimal")
    assert found["objective"] == found["lower_bound"] == pytest.approx(objective)


@BOTH
@pytest.mark.parametrize(
    ("words", "error", "measure"),
    [
        (("--ignore", "sex", "--min-recall", "yes=0.8"), 6, 1),
        (("--ignore", "sex", "--max-share", "yes=0.4"), 4, 0),
        (("--fair", "sex", "--max-gap", "0.6"), 3, 0.6),
        (("--fair", "sex", "--max-gap", "0.5"), 4, 0),
        (("--fair", "sex", "--max-gap", "0.5", "--fairness", "opportunity"), 3, 1 / 3),
    ],
)
def test_each_rule(odt, classes, command, words, error, measure):
    found = record(odt(command, classes, *STUMP, *words))
    assert (found["error"], found["status"], found["free_objective"]) == (error, "optimal", 3)
    assert found["rule"]["measure"] == pytest.approx(measure)


@BOTH
def test_measurements_get_squared_error_and_rows_without_one_are_left_out(odt, tmp_path, command):
    frame = pd.DataFrame({"x": [0, 0, 1, 1, 1, 0], "y": [0.5, 1.5, 7, 9, np.nan, np.inf]})
    result = odt(command, written(tmp_path, frame), *STUMP)
    found = record(result)
    assert [found[key] for key in ("loss", "rows", "error", "objective")] == ["squared", 4, None, 2.5]
    assert "the loss is squared error" in result.stderr
    assert "Left out 2 rows with a missing or infinite target" in result.stderr


@pytest.mark.parametrize(("targets", "words"), [("0.5 1.5 7 9", ()), ("0 2 7 8", ("--loss", "squared"))])
def test_a_plain_file_has_its_numeric_target_first(odt, tmp_path, targets, words):
    path = tmp_path / "plain.txt"
    path.write_text("".join(f"{y} {x}\n" for y, x in zip(targets.split(), "0011", strict=True)))
    result = odt("run", path, *STUMP, *words)
    assert (record(result)["loss"], record(result)["objective"]) == ("squared", 2.5)
    assert ("the loss is squared error" in result.stderr) == (not words)
    assert "loss squared" in odt("run", path, *words).stdout


@BOTH
def test_rewards_may_be_negative_and_a_row_needs_them_all(odt, tmp_path, command):
    frame = pd.DataFrame({"a": [-1, -4, -9, 0, None], "x": [0, 0, 1, 1, 1], "b": [-5, -3, -2, 1, 99]})
    result = odt(command, written(tmp_path, frame), "--rewards", "a,b", *STUMP)
    assert [record(result)[key] for key in ("loss", "features", "objective")] == ["policy", 1, 1]
    assert "Left out 1 row with a missing or infinite reward" in result.stderr


def test_a_column_of_a_plain_file_can_be_given_a_role(odt, tmp_path):
    path = tmp_path / "plain.txt"
    path.write_text("0 0 0\n0 0 0\n1 1 0\n1 1 1\n")
    assert record(odt("run", path, *STUMP))["error"] == 0
    found = record(odt("run", path, "--ignore", "x0", *STUMP))
    assert (found["error"], found["named_tree"]["column"]) == (1, "x1")


def test_labels_in_a_cost_may_hold_colons(odt, tmp_path):
    path = written(tmp_path, pd.DataFrame({"x": [0, 0, 0], "y": ["a:b", "c", "c"]}))
    assert record(odt("fit", path, "--cost", "a:b:c=0.25", *STUMP))["objective"] == 0.25


def test_an_ordered_category_is_cut_by_thresholds(odt, tmp_path):
    grades = list("GFEDCBA")
    path = written(tmp_path, pd.DataFrame({"grade": grades * 3, "y": [0, 0, 1, 1, 1, 0, 0] * 3}))
    assert record(odt("fit", path, *STUMP))["error"] == 0
    assert record(odt("fit", path, "--order", f"grade={','.join(grades)}", *STUMP))["error"] == 6


@BOTH
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--loss brier --algo lds", "lds only counts errors, and the loss is brier"),
        ("--cost yes:no=2 --algo itoct", "itoct only counts errors"),
        ("--loss f1 --algo cart", "cart cannot minimise the loss f1"),
        ("--min-recall yes=0.9 --algo cart", "cart cannot keep the recall of yes"),
        ("--loss log --cost yes:no=2", "cost cannot be combined with the loss log"),
        ("--loss f1 --class-weight balanced", "class-weight cannot be combined with the loss f1"),
        ("--loss brier --min-recall yes=0.9", "cannot be combined with the loss brier"),
        ("--loss squared", "'y'"),
        ("--cost yes:maybe=2", "cost names 'maybe', which is not a class"),
        ("--cost yes=2", "TRUE:PREDICTED"),
        ("--cost yes:no=-1", "not negative"),
        ("--cost yes:no=1 --cost yes:no=2", "twice"),
        ("--cost yes:no=1e300", "too large"),
        ("--positive maybe", "positive names 'maybe'"),
        ("--min-recall yes=95", "from 0 to 1"),
        ("--min-recall 0.95", "LABEL=SHARE"),
        ("--min-recall yes=0.9 --min-recall no=0.9", "takes one label"),
        ("--min-recall yes=0.9 --max-share yes=0.5", "one at a time"),
        ("--fair sex", "max-gap is needed too"),
        ("--max-gap 0.1", "fair is needed too"),
        ("--fairness parity", "max-gap is needed too"),
        ("--fair y --target y --max-gap 0.1", "cannot also"),
        ("--rewards x", "at least two columns"),
        ("--rewards x,sex --target y", "--target cannot be given too"),
        ("--target x --numeric x --class-weight balanced", "class-weight needs classes"),
    ],
)
def test_what_cannot_be_done_is_refused(odt, classes, command, words, message):
    assert message in refusal(odt(command, classes, *words.split()))


@pytest.mark.parametrize(
    ("changes", "words", "message"),
    [
        ({"sex": list("FFFFMMMMMX")}, "--fair sex --max-gap 0.1", "two groups, and 'sex' has 3: F, M, X"),
        ({"sex": [*"FFFFMMMMM", None]}, "--fair sex --max-gap 0.1", "'sex' lacks 1 value"),
        ({"y": list("aaabbbcccc")}, "--loss f1", "positive is needed"),
        ({"y": np.arange(10) * 1e200}, "--loss squared", "too large"),
    ],
)
def test_a_table_that_does_not_suit_the_goal_is_refused(odt, tmp_path, changes, words, message):
    assert message in refusal(odt("fit", written(tmp_path, CLASSES.assign(**changes)), *words.split()))


@pytest.mark.parametrize(
    ("given", "depth"),
    [
        ({"depth": 2, "leaf_cost": 1}, 2),
        ({"leaf_cost": 1}, 20),
        ({"max_leaves": 4}, 20),
        ({"max_leaves": 4, "algo": "cart"}, 3),
        ({"algo": "lds"}, 3),
    ],
)
def test_a_size_that_is_given(given, depth):
    settings = settings_from(**given)
    assert (settings.options.depth, settings.request) == (depth, None)


def test_only_fit_takes_a_limit_on_leaves_for_any_depth(odt, tmp_path):
    path = written(
        tmp_path, pd.DataFrame({"x": np.repeat(np.arange(9.0), 2), "y": np.repeat(list("ababababa"), 2)})
    )
    fitted, run = (record(odt(command, path, "--max-leaves", "9", "--json")) for command in ("fit", "run"))
    assert [(found["depth"], found["error"]) for found in (fitted, run)] == [(20, 0), (3, 2)]


def test_thresholds_cut_each_column_at_its_quantiles(tmp_path):
    x = np.append(np.arange(100.0)[::-1], np.nan)
    path = written(tmp_path, pd.DataFrame({"x": x, "y": (x > 40).astype(int)}))
    dataset = load_dataset(str(path), thresholds=3)
    assert np.bincount(dataset.problem.values[:, 0]).tolist() == [25, 25, 25, 25, 1]
    solved, result = dataset.solve(Options(depth=1))
    assert (result.error, solved.record(result, Options())["named_tree"]["threshold"]) == (9, 49)


def test_a_checksum_tells_goals_apart():
    goals = (
        Goal(),
        Goal("brier"),
        Goal(costs={(0, 1): 2}),
        Goal(min_recall={0: 0.5}),
        Goal(min_recall={0: 0.6}),
    )
    assert len({checksum(Dataset.of(load("iris"), goal).problem) for goal in goals}) == len(goals)


def test_checkpoints_and_trace_span_the_rounds_of_a_search(odt, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 30, (400, 2)).astype(str), columns=["a", "b"]).radd("v")
    path = written(tmp_path, frame.assign(y=random.integers(0, 2, 400)))
    found = json.loads(odt("run", path, "--depth", "2", "--checkpoints", "0,60", "--json").stdout)
    seconds, objectives = np.array(found["trace"]).T
    assert (np.diff(seconds) >= 0).all() and (np.diff(objectives) < 0).all()
    assert seconds[-1] <= found["seconds"] and objectives[-1] == found["error"]
    assert found["checkpoints"][0][1] >= objectives[0] > found["checkpoints"][1][1] == found["error"]
