"""Algorithms from outside the package: they are stopped at the limit, and never grade themselves."""

import csv
import json
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from odt_cli.datasets.problem import Problem
from odt_cli.experiments.outside import Answer
from odt_cli.experiments.outside.code import Outside, code_of, load
from odt_cli.experiments.outside.judging import judge
from odt_cli.experiments.outside.peers import PEERS
from odt_cli.experiments.outside.process import Attempt
from odt_cli.experiments.outside.trees import Predictions, read_model
from odt_cli.fitting.folds import folds
from odt_cli.losses.classes import Brier
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.support.errors import InputError

# The label is x0 xor x1, but for the last row.
VALUES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 3 + [[0, 0]])
XOR = Problem.from_arrays(VALUES, np.array([0, 1, 1, 0] * 3 + [1]))


def split(feature, left=None, right=None):
    return {"feature": feature, "threshold": 0.5, "left": left or {}, "right": right or {}}


BEST = split(0, split(1), split(1))


def verdict(*answers, seconds=None, **options):
    """Each answer is its seconds, its tree and its claims."""
    read = [(moment, Answer(read_model(tree, XOR), *claims)) for moment, tree, *claims in answers]
    return judge(Attempt(read, seconds or answers[-1][0]), XOR, Options(timeout=10, **options))


@pytest.mark.parametrize(
    ("answers", "error", "status"),
    [
        ([(1, BEST, True)], 1, "optimal"),
        ([(1, BEST)], 1, "heuristic"),
        ([(1, BEST), (10.5, BEST, True)], 1, "timeout"),  # a late proof
        ([(1, split(0)), (11.5, BEST, True)], 6, "timeout"),  # a late tree
        ([(1, BEST), (2, split(0), True)], 1, "heuristic"),  # a proof that its own tree disproves
        ([(1, BEST, False, 5.0)], 1, "heuristic"),  # a bound above its own tree
        ([(1, BEST, True, 0.0, None, 32)], 1, "heuristic"),  # a proof over only some thresholds
        ([(1, {"value": 0})], 7, "heuristic"),  # its own value for a leaf is kept, though it is the worse
    ],
)
def test_what_counts_of_an_answer(answers, error, status):
    result = verdict(*answers).result
    assert (result.error, result.objective, result.status) == (error, error, status)
    assert result.lower_bound == (error if status == "optimal" else 0)


@pytest.mark.parametrize(
    ("limit", "fault"),
    [({"depth": 1}, "depth 2"), ({"max_leaves": 3}, "4 leaves"), ({"min_support": 4}, "3 rows")],
)
def test_a_tree_that_breaks_a_limit_does_not_count_but_an_earlier_one_does(limit, fault):
    assert fault in verdict((1, BEST, True), **limit).rejection
    after_a_stump = verdict((1, split(0)), (2, BEST, True), **limit)
    assert not after_a_stump.rejection
    assert (after_a_stump.result.error, after_a_stump.result.status) == (6, "heuristic")


@pytest.mark.parametrize(
    ("tree", "problem", "cause"),
    [
        (split(2), XOR, "from 0 to 1"),
        ({"label": 1}, XOR, "a node has the keys"),
        ({"value": -1}, XOR, "a position from 0 to 1"),
        ({"value": [1.0, 1.0]}, replace(XOR, loss=Brier((0, 1))), "add up to 1"),
        (0.93, XOR, "not float"),
    ],
)
def test_what_is_no_tree_is_refused(tree, problem, cause):
    with pytest.raises(InputError, match=cause):
        read_model(tree, problem)


def test_a_tree_is_found_inside_a_wrapper_only_if_it_gives_the_wrappers_predictions():
    class Wrapper:
        def __init__(self, predict):
            self.inner = DecisionTreeClassifier(max_depth=1).fit(VALUES, XOR.targets)
            self.predict = predict or self.inner.predict

    assert read_model(Wrapper(None), XOR).depth == 1
    assert isinstance(read_model(Wrapper(lambda _: XOR.targets), XOR), Predictions)


def test_the_key_covers_every_file_that_is_imported_and_a_worker_needs_none_of_them(tmp_path, monkeypatch):
    folder = tmp_path / "study"
    (folder / "far_parts").mkdir(parents=True)
    (folder / "far_away.py").write_text("import numpy\ndef f():\n    from far_parts import a\n    return a.N")
    (folder / "far_parts" / "a.py").write_text("N = 1")
    outside = Outside("function", "far_away:f", folder=folder)
    code = code_of(outside)
    assert (set(code.files), code.versions) == ({"far_away.py", "far_parts/a.py"}, {"numpy": np.__version__})
    (folder / "unused.py").touch()
    assert code_of(outside).fingerprint == code.fingerprint
    (folder / "far_parts" / "a.py").write_text("N = 2")
    assert code_of(outside).fingerprint != code.fingerprint

    monkeypatch.setenv("ODT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)  # so that the path is put back
    assert load(outside, code)() == 1
    with pytest.raises(InputError, match="version of numpy"):
        load(outside, replace(code, versions={"numpy": "0"}))


MINE = """
import os, time
from odt_cli.experiments.outside import Answer

STUMP = {"feature": 0, "threshold": 0.5, "left": {}, "right": {}}

def stuck(problem, options):
    yield exact(problem, options)
    time.sleep(1000)

def mute(problem, options):
    time.sleep(1000)

def boasts(problem, options):
    problem.targets[:] = 0
    return Answer({}, optimal=True)

def deep(problem, options):
    return STUMP | {"left": STUMP | {"left": STUMP}}

def fails(problem, options):
    return 1 / 0

def dies(problem, options):
    os._exit(3)

def exact(problem, options):
    return STUMP | {"left": STUMP | {"feature": 1}, "right": STUMP | {"feature": 1}}
"""


def runs_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_a_grid_of_algorithms_that_misbehave(odt, tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    np.savetxt(tmp_path / "xor.txt", np.column_stack([XOR.targets, VALUES]), fmt="%d")
    limits = {"stuck": 3, "mute": 0.1}
    names = ("stuck", "mute", "boasts", "deep", "fails", "dies", "exact")
    (tmp_path / "study.toml").write_text(
        "datasets = ['xor.txt']\n[options]\ndepth = 2\n"
        + "".join(
            f"[algorithms.{name}]\nfunction = 'mine:{name}'\ntimeout = {limits.get(name, 60)}\n"
            for name in names
        )
        + "[algorithms.absent]\nfunction = 'absent:f'\noptional = true"
    )
    result = odt("experiment", tmp_path / "study.toml", "--out", tmp_path / "out", "--jobs", 1)
    assert {
        row["algorithm"]: (row["status"], row["error"]) for row in runs_of(tmp_path / "out/study_runs.csv")
    } == {
        "stuck": ("timeout", "1"),
        "mute": ("timeout", "6"),
        "boasts": ("refuted", "6"),
        "deep": ("rejected", ""),
        "fails": ("failed", ""),
        "dies": ("failed", ""),
        "exact": ("heuristic", "1"),
    }
    assert result.exit_code == 1 and len(list(tmp_path.glob("out/records/*/*.json"))) == 5
    assert all(
        text in result.stderr for text in ("by zero (mine.py, line 22)", "exit code 3", "left out: absent")
    )
    assert all(text in result.stdout for text in ("depth 3, where 2", "mute had no tree", "boasts claimed"))


def test_held_out_scores_are_scikit_learns_on_the_same_folds_and_need_no_files_later(odt, tmp_path):
    random = np.random.default_rng(0)
    values = random.normal(size=(60, 2)).round(3) ** 3
    kinds = random.integers(2, size=60)
    labels = (values[:, 0] + kinds + random.normal(size=60) > 0.5).astype(int)
    lines = [
        f"{'ny'[y]},{n},{a},{b},{'uv'[k]}"
        for n, (y, (a, b), k) in enumerate(zip(labels, values, kinds, strict=True))
    ]
    (tmp_path / "data").mkdir()
    (tmp_path / "data/t.csv").write_text("\n".join(["y,id,a,b,kind", *lines]))
    (tmp_path / "sizes.py").write_text(
        "from odt_cli.experiments.report import Report\n"
        "def report(study):\n    return Report(findings=[f'{len(study.records)} records'])"
    )
    grid = (
        "datasets = [{ file = 'data/*.csv', target = 'y', ignore = ['id'] }]\nfolds = 3\nseeds = 2\n"
        "[options]\ndepth = 1\n[algorithms.cart]\n"
        "[algorithms.tree]\nestimator = 'sklearn.tree:DecisionTreeClassifier'\n"
        "[algorithms.linear]\nestimator = 'sklearn.linear_model:LogisticRegression'\nparams = { C = 10 }"
    )
    (tmp_path / "study.toml").write_text(grid)
    result = odt("experiment", tmp_path / "study.toml", "--out", tmp_path / "out", "--jobs", 1)
    assert result.exit_code == 0 and "linear gave predictions but no tree" in result.stdout

    features = np.column_stack([values, kinds])
    expected = [
        LogisticRegression(C=10).fit(features[training], labels[training]).score(features[rest], labels[rest])
        for seed in (0, 1)
        for training, rest in folds(labels, 3, seed)
    ]
    runs = runs_of(tmp_path / "out/study_runs.csv")
    scores = {
        name: [float(row["test_score"]) for row in runs if row["algorithm"] == name]
        for name in ("cart", "tree", "linear")
    }
    assert scores["linear"] == pytest.approx(expected) and scores["tree"] == scores["cart"]
    [summary] = runs_of(tmp_path / "out/study.csv")
    assert float(summary["linear"]) == pytest.approx(np.mean(expected))
    assert float(summary["sd_linear"]) == pytest.approx(np.std(expected, ddof=1))
    records = [json.loads(path.read_text()) for path in tmp_path.glob("out/records/*/*.json")]
    trees = [record["named_tree"] for record in records if record["tree"]]
    assert len(trees) == 12 and {tree["column"] for tree in trees} <= {"a", "b", "kind"}
    assert not any(str(tmp_path) in json.dumps(record) for record in records)

    (tmp_path / "data/t.csv").unlink()
    (tmp_path / "study.toml").write_text("report = 'sizes'\n" + grid)
    again = odt(
        "experiment", tmp_path / "study.toml", "--from-records", tmp_path / "out", "--out", tmp_path / "again"
    )
    assert again.exit_code == 0 and "18 records" in again.stdout


@pytest.mark.parametrize(
    ("peer", "leaf_cost"),
    [("pystreed", 0), ("pystreed", 3), ("pycontree", 3), ("pytrees", 0), ("imodels", 4)],
)
def test_a_peer_that_is_installed_proves_our_optimum(peer, leaf_cost):
    if not find_spec(PEERS[peer].module):
        pytest.skip(f"needs {peer}")
    random = np.random.default_rng(1)
    values = random.integers(4, size=(80, 3)) * 1.5
    problem = Problem.from_arrays(values, values[:, 0] + values[:, 1] + 2 * random.normal(size=80) > 4.5)
    options = Options(depth=3, leaf_cost=leaf_cost)
    prepared = PEERS[peer].prepare(problem, options)
    prepared.fit()
    answer = prepared.answer()
    result = judge(
        Attempt([(0, replace(answer, tree=read_model(answer.tree, problem)))]), problem, options
    ).result
    assert (result.status, result.objective) == ("optimal", solve(problem, options).objective)
