"""What a result claims is true, and is no more than the search covered."""

import itertools
import pkgutil
import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import record, refusal, written

from odt_cli.cli.claim import claim
from odt_cli.cli.destinations import check_destination
from odt_cli.datasets.problem import Problem
from odt_cli.fitting import checked_model, table_search
from odt_cli.losses import rules
from odt_cli.losses.classes import Brier, Errors
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError
from odt_cli.solvers import solve as solve_module
from odt_cli.solvers.check import FalseClaim
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.solve import solve
from odt_cli.support.clock import Clock
from odt_cli.support.errors import InputError
from odt_cli.support.interrupts import ctrl_c_ends_the_time
from odt_cli.tree.flat import LEAF, Tree
from odt_cli.tree.model_file import load_model

X = np.arange(6.0)[:, None]
PROBLEM = Problem.from_arrays(X, np.array([0, 1, 1, 1, 0, 0]))
# x <= 0 -> 0; else x <= 3 -> 1; else 0. It makes no errors, with leaves of 1, 3 and 2 rows.
PERFECT = replace(
    Tree.from_preorder([0, LEAF, 0, LEAF, LEAF], [0, 0, 3, 0, 0]), value=np.array([0, 0, 0, 1, 0])
)
STUMP = replace(Tree.from_preorder([0, LEAF, LEAF], [3, 0, 0]), value=np.array([0, 1, 0]))  # one error


@pytest.fixture
def pretending(monkeypatch):
    """`pretending(tree, objective, ...)` makes every algorithm return that tree with those claims."""

    def install(tree, objective=0.0, bound=0.0, **ending):
        def search(problem, options, watch):
            if tree is not None:
                watch.offer(objective, lambda: tree)
            watch.raise_bound(bound)
            return Ending(**ending)

        monkeypatch.setattr(solve_module, "_search_for", lambda problem, options: search)

    return install


@pytest.mark.parametrize(
    ("allowed", "broken", "fault"),
    [
        ({"depth": 2}, {"depth": 1}, "depth 2"),
        ({"max_leaves": 3}, {"max_leaves": 2}, "3 leaves"),
        ({"min_support": 1}, {"min_support": 2}, "a leaf of 1 rows"),
        ({"min_leaf_share": 1 / 6}, {"min_leaf_share": 0.17}, "of the weight"),
    ],
)
def test_the_check_covers_each_limit(pretending, allowed, broken, fault):
    pretending(PERFECT)
    assert solve(PROBLEM, Options(**allowed)).error == 0
    with pytest.raises(FalseClaim, match=fault):
        solve(PROBLEM, Options(**broken))


def test_the_check_covers_the_rule(pretending):
    def with_share(limit):
        return replace(PROBLEM, rule=rules.max_share(PROBLEM.loss, 1, limit, PROBLEM.targets))

    pretending(PERFECT)
    assert solve(with_share(0.5), Options()).rule_measure == 0.5
    with pytest.raises(FalseClaim, match="does not keep the share"):
        solve(with_share(0.49), Options())


@pytest.mark.parametrize(
    "claims", [{"objective": 0}, {"objective": 2, "bound": 2}, {"objective": 2, "proved": True}]
)
def test_the_check_covers_the_objective_and_the_bound(pretending, claims):
    pretending(STUMP, **claims)
    with pytest.raises(FalseClaim, match="its tree costs 1"):
        solve(PROBLEM, Options())


def test_the_tolerance_is_a_millionth_unless_rows_are_counted(pretending):
    weighted = replace(PROBLEM, weights=np.full(6, 1.0))
    pretending(STUMP, 1 - 1e-7, proved=True)
    assert solve(weighted, Options()).lower_bound == 1
    with pytest.raises(FalseClaim):
        solve(PROBLEM, Options())
    pretending(STUMP, 1 - 1e-5, proved=True)
    with pytest.raises(FalseClaim):
        solve(weighted, Options())


@pytest.mark.parametrize(
    ("bound", "budget_spent", "status"),
    [(1, True, "optimal"), (1, False, "optimal"), (0, True, "budget"), (0, False, "heuristic")],
)
def test_an_objective_at_the_bound_is_optimal(pretending, bound, budget_spent, status):
    pretending(STUMP, 1, bound, budget_spent=budget_spent)
    assert solve(PROBLEM, Options()).status == status


def test_lds_at_the_floor_is_optimal_though_it_was_cut_short(odt, shared):
    words = "--algo", "lds", "--depth", "9", "--recursion-budget", "200000", "--json"
    found = record(odt("run", shared / "cp4im/soybean.txt", *words))
    assert (found["error"], found["lower_bound"], found["status"]) == (2, 2, "optimal")
    assert (
        found["calls"] >= 200_000
    )  # the paper's tables count calls, so the search itself does not stop early


@pytest.mark.parametrize(
    ("loss", "targets", "leaf", "objective", "error"),
    [
        (Errors(("a", "b")), [0, 1, 1, 1], {"label": "b"}, 1, 1),
        (Brier(("a", "b")), [0, 1, 1, 1], {"label": "b", "probabilities": [0.25, 0.75]}, 1.5, 1),
        (SquaredError(), [0.0, 2, 2, 4], {"value": 2}, 8, None),
        (Regret(("a", "b")), [[5.0, 0], [0, 1], [0, 1], [-2, -1]], {"label": "a"}, 3, None),
    ],
)
def test_a_search_that_found_nothing_gives_the_best_leaf(pretending, loss, targets, leaf, objective, error):
    pretending(None)
    problem = Problem(X[:4], np.array(targets), loss)
    found = solve(problem, Options()).record(problem, Options())
    assert [found[key] for key in ("loss", "tree", "objective", "error")] == [
        loss.name,
        leaf,
        objective,
        error,
    ]


def test_the_table_is_checked_too(odt, tmp_path, monkeypatch):
    decode = checked_model.decode

    def misplaced(encoded, tree):
        model = decode(encoded, tree)
        return replace(model, splits=(replace(model.splits[0], threshold=0.5), *model.splits[1:]))

    monkeypatch.setattr(checked_model, "decode", misplaced)
    with pytest.raises(FalseClaim, match="own columns"):
        odt("fit", written(tmp_path, pd.DataFrame({"x": [0.0, 7, 2, 3], "y": list("abab")})), "--depth", "1")


def test_a_search_on_a_shared_clock_is_told_the_users_limit(monkeypatch):
    told = []

    def search(problem, options, watch):
        told.append((options.timeout, watch.timeout))
        return Ending()

    monkeypatch.setattr(solve_module, "_search_for", lambda problem, options: search)
    solve(PROBLEM, Options(timeout=60), clock=Clock(7))
    assert told == [(60, pytest.approx(7, abs=1))]


def test_a_fit_hands_on_the_users_limit_untouched(odt, tmp_path, monkeypatch):
    told = []
    monkeypatch.setattr(table_search, "solve", lambda *given: told.append(given[1].timeout) or solve(*given))
    odt(
        "fit",
        written(tmp_path, pd.DataFrame({"x": [5, 7, 2], "y": list("aba")})),
        "--depth",
        "2",
        "--timeout",
        "9",
    )
    assert told == [9]


@pytest.mark.parametrize(
    "step",
    [
        "solvers.solve.recount",
        "fitting.regrouping.with_groupings",
        "fitting.fit.without_tiny_leaves",
        "fitting.checked_model.decode",
        "fitting.fit.nested",
        "tree.model_file.save_model",
        "fitting.scores.training_scores",
    ],
)
def test_ctrl_c_outside_a_search_keeps_the_tree(odt, towns, tmp_path, monkeypatch, step):
    original, calls = pkgutil.resolve_name(f"odt_cli.{step}"), itertools.count(1)
    interrupted_call = 2 if step.endswith("with_groupings") else 1  # its first comes before any search

    def interrupted(*given):
        if next(calls) == interrupted_call:
            signal.raise_signal(signal.SIGINT)
        return original(*given)

    monkeypatch.setattr(f"odt_cli.{step}", interrupted)
    result = odt("fit", towns, "--target", "noisy", "--depth", "2", "-o", tmp_path / "model.json")
    assert result.exit_code == 130 and "Training accuracy" in result.stdout
    assert load_model(tmp_path / "model.json").n_leaves > 1
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_second_ctrl_c_does_not_wait():
    clock = Clock()
    with ctrl_c_ends_the_time(clock):
        signal.raise_signal(signal.SIGINT)
        assert clock.remaining() == 0
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    "weights", [(1e20, 1, 1, 9), (1e18, 3, 1, 9), (1e-300, 1e10, 1, 9), (1e10, 1e-300, 2e-300, 9e-300)]
)
def test_claims_hold_for_any_weights(odt, tmp_path, weights):
    """A stump on a leaves row 3 with row 0, and one on b leaves rows 1 and 2 with it."""
    frame = pd.DataFrame({"a": [0, 1, 1, 0], "b": [0, 0, 0, 1], "w": weights, "y": [0, 1, 1, 1]})
    found = record(odt("fit", written(tmp_path, frame), "--weight", "w", "--depth", "1", "--json"))
    best = min(min(weights[0], weights[3]), min(weights[0], weights[1] + weights[2]))
    assert found["lower_bound"] <= best * (1 + 1e-6)
    assert found["status"] != "optimal" or found["objective"] == pytest.approx(best, rel=1e-6, abs=0)


@pytest.fixture
def towns(tmp_path):
    """Half of 40 towns are `high`, so one test makes no errors; the label `noisy` follows nothing."""
    random = np.random.default_rng(0)
    town, high = random.integers(0, 40, 400), random.permutation(40) % 2
    frame = pd.DataFrame({"town": [f"town {at}" for at in town], "noisy": random.integers(0, 2, 400)})
    return written(tmp_path, frame.assign(y=np.array(["low", "high"])[high[town]]))


@pytest.mark.parametrize("command", ["fit", "run"])
def test_one_grouping_of_many_categories_is_found(odt, towns, command):
    found = record(odt(command, towns, "--depth", "1", "--json"))
    assert (found["error"], found["status"], found.get("uncovered", [])) == (0, "optimal", [])


@pytest.mark.parametrize("command", ["fit", "run"])
def test_a_claim_names_the_columns_that_it_does_not_cover(odt, towns, command):
    printed = odt(command, towns, "--depth", "2", "--target", "noisy").stdout
    assert "only some groupings of the categories of town;" in printed


@pytest.mark.parametrize("command", ["fit", "run"])
def test_a_claim_says_which_tests_the_algorithm_had(odt, tmp_path, command):
    random = np.random.default_rng(0)
    path = written(tmp_path, pd.DataFrame({"x": random.random(200), "y": random.integers(0, 2, 200)}))
    printed = odt(command, path, "--algo", "dl85", "--depth", "1").stdout
    assert "heuristic" in printed and "dl85 tries at most 32 quantiles a column" in printed


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "no tree of depth 3 or less makes fewer errors"),
        (
            {"status": "timeout", "lower_bound": 2},
            "the time limit ended the search; no tree of depth 3 or less makes fewer than 2 errors",
        ),
        (
            {"depth": 20, "leaf_cost": 2, "objective": 9},
            "no tree of any depth up to 20 costs less than 9 (errors, plus 2 a leaf)",
        ),
        (
            {"loss": "squared", "error": None, "status": "heuristic", "lower_bound": 0},
            "the search ended without a proof; this tree costs 5 (squared error)",
        ),
        (
            {"chosen": {}, "status": "budget", "loss": "brier", "objective": 2004.321, "lower_bound": 27},
            "the search used up its budget; this tree is not proved optimal, and costs 2004.3 (Brier loss)",
        ),
        ({"loss": "brier"}, "no tree of depth 3 or less costs less than 5 (Brier loss)"),
        (
            {"max_leaves": 4, "rule": {"words": "recall of yes at least 95%"}},
            "no tree of depth 3 or less with at most 4 leaves that keeps the recall of yes at least 95% "
            "makes fewer errors",
        ),
    ],
)
def test_the_words_of_a_claim(changes, words):
    proved = {"loss": "errors", "depth": 3, "error": 5, "objective": 5, "lower_bound": 5, "status": "optimal"}
    assert claim(proved | {"seconds": 1} | changes).split(" s): ")[1] == words


def test_the_output_never_replaces_an_input(odt, tmp_path, monkeypatch):
    table = written(tmp_path, pd.DataFrame({"x": [5, 7, 2], "y": list("aba")}))
    other = written(tmp_path, pd.read_csv(table), "other.csv")
    (tmp_path / "link.json").symlink_to(table)
    monkeypatch.setenv("HOME", str(tmp_path))
    for words in (
        (table, "-o", table),
        (table, "-o", tmp_path / "link.json"),
        (f"~/{table.name}", "-o", table),
        (other, "--test", table, "-o", table),
    ):
        assert "would destroy the input" in refusal(odt("fit", *words))
    with table.open() as redirected, pytest.raises(InputError, match="would destroy the input"):
        monkeypatch.setattr("sys.stdin", redirected)
        check_destination(str(table), "-")
