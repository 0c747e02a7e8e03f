"""Summing up seeds and folds, and ranking by what was minimised."""

import math
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from test_experiment_reports import rows_of, study_of
from test_experiment_store import Inline

from odt_cli.datasets.problem import Problem
from odt_cli.experiments import balance, significance
from odt_cli.experiments.config import shipped_grid
from odt_cli.experiments.grid import Algorithm, Grid
from odt_cli.experiments.held_out import held_out_scores
from odt_cli.experiments.latex import as_latex
from odt_cli.experiments.measures import alike_in_time
from odt_cli.experiments.progress import Progress
from odt_cli.experiments.report import report_on
from odt_cli.experiments.runner import load_datasets, run_grid
from odt_cli.experiments.sources import Source
from odt_cli.experiments.store import Store
from odt_cli.experiments.table import Cell, Table, are_equal, ranked
from odt_cli.experiments.table_formats import as_csv, as_terminal
from odt_cli.losses.classes import Errors, LogLoss
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError


def grid_of(*algos, report="errors", **keys):
    return Grid(
        "study", "Study", report, tuple(Algorithm(algo, algo, {"algo": algo}) for algo in algos), **keys
    )


def reported(grid, out: Path):
    return report_on(run_grid(grid, load_datasets([grid])[0], Store.under(out), Inline(), Progress()))


def test_a_grid_ranks_by_what_was_minimised(shared, tmp_path):
    data = (Source(str(shared / "cp4im/heart-cleveland.txt")),)
    report = reported(grid_of("cart", "auto", datasets=data, options={"leaf_cost": 5}), tmp_path)
    [row] = rows_of(as_csv(report.tables[0]))
    assert (row["cart"], row["auto"], row["best"]) == ("74", "72", "auto")


def test_a_grid_says_which_tests_each_algorithm_had(shared, tmp_path):
    grid = grid_of("dl85", "auto", report="profile", datasets=(Source(str(shared / "numeric/bank.txt")),))
    grid = grid.with_options(depth=2)
    text = as_terminal(reported(grid, tmp_path).tables[0])
    assert (
        "dl85 tried only some thresholds (at most 32 quantiles a column)" in text and "ended sooner" in text
    )
    assert "auto tried" not in text
    report = reported(replace(grid, data_settings={"thresholds": 10}), tmp_path)
    assert "no more than 10 thresholds" in as_terminal(report.tables[0])
    assert [row["proved"] for row in rows_of(as_csv(report.tables[1]))] == ["1", "1"]
    assert not any("different optima" in finding for finding in report.findings)


def test_a_summary_marks_no_noise_and_counts_each_dataset_once():
    def figures(run):
        dataset = int(run.dataset)
        noise = 0.02 * (-1) ** run.fold
        scores = {"cart": 0.7 + noise, "c45": 0.701 - noise, "auto": 0.701 + 0.1 * dataset**0.5 + noise / 2}
        return {"test_score": scores[run.column]}

    grid = grid_of("cart", "c45", "auto", report="summary", folds=4, options={"seed": [0, 1]})
    report = report_on(study_of(replace(grid, measures=("test_score",)), list("012345678"), figures))
    means, [ranks], pairs = (rows_of(as_csv(table)) for table in report.tables)
    assert [row["best"] for row in means] == ["", *["auto"] * 8]
    assert float(means[0]["sd_cart"]) == pytest.approx(0.02 * math.sqrt(8 / 7))
    assert [float(ranks[name]) for name in ("n_datasets", "cart", "auto")] == pytest.approx([9, 3, 9.5 / 9])
    assert [(row["wins"], row["ties"], row["losses"]) for row in pairs] == [("0", "0", "9")] * 2 + [
        ("0", "1", "8")
    ]
    assert [float(row["p"]) for row in pairs[1:]] == [2 / 2**9, 2 / 2**8]


@pytest.mark.parametrize(
    ("losses", "title", "best"), [("cost cost", "loss", "auto"), ("errors log", "accuracy", "cart")]
)
def test_held_out_rows_are_ranked_by_the_loss_that_all_minimised(losses, title, best):
    def figures(run):
        at = ["cart", "auto"].index(run.column)
        return {
            "loss": losses.split()[at],
            "test_score": 0.9 - at / 10,
            "test_loss": 2 - at,
            "objective": 2 - at,
        }

    tables = report_on(study_of(grid_of("cart", "auto", report="summary", folds=2), ["a"], figures)).tables
    assert f"held-out {title}" in tables[0].title and rows_of(as_csv(tables[0]))[0]["best"] == best
    [objectives] = [table for table in tables if table.name == "study_objective"]
    assert ("best" in rows_of(as_csv(objectives))[0]) == (title == "loss")


def test_the_tests_agree_with_scipy_and_with_worked_figures():
    table = np.random.default_rng(0).normal(size=(12, 3)) + np.array([0, 0.5, 1])
    scores = [dict(zip("abc", row, strict=True)) for row in table]
    ranking = significance.ranking([*scores, {"a": 0.0}], "abcd", are_equal)  # d has no figure anywhere
    assert (ranking.n_datasets, list(ranking.mean_ranks)) == (12, list("abc"))
    assert ranking.friedman_p == stats.friedmanchisquare(*table.T).pvalue
    assert significance.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    # t is 4.24 for independent runs, and 2.83 for 5 folds; 2.78 is the bar. With 4 folds it is 2.6.
    assert [significance.differ([1, 2, 3, 4, 5], [0] * 5, folds) for folds in (None, 5, 4)] == [
        True,
        True,
        False,
    ]


def test_no_best_is_marked_on_noise():
    def marked(*seconds):
        return [cell.best for cell in ranked(dict(enumerate(seconds)), alike=alike_in_time).values()]

    assert marked(0.0017, 0.0021, 0.0019) == marked(50, 52, 54) == [False] * 3
    assert marked(50, 52, 60) == [True, True, False]


def test_an_algorithm_without_proofs_leaves_the_others_their_mean_ratios():
    def figures(run):
        status = "heuristic" if run.column == "cart" else "optimal"
        return {"seconds": {"lds": 3.0}.get(run.column, 1.0), "status": status, "objective": 7}

    report = report_on(study_of(grid_of("cart", "dl85", "lds", report="profile"), ["a", "b"], figures))
    assert [row["mean_ratio"] for row in rows_of(as_csv(report.tables[1]))] == ["", "1", "3"]


def test_anytime_sums_up_seeds_with_a_band():
    grid = shipped_grid("anytime").with_options(timeout=10, seed=[0, 1])
    report = report_on(study_of(grid, ["a"], lambda run: {"trace": [[1 + 2 * run.options.seed, 0]]}))
    row = rows_of(as_csv(report.tables[0]))[0]
    assert (float(row["auto"]), float(row["sd_auto"])) == pytest.approx((2, math.sqrt(2)))
    assert len(report.figures["anytime"].axes[0].collections) == 6


def test_balance_compares_the_two_sides_of_the_root():
    leaf = {"label": 0}
    stump = {"left": leaf, "right": leaf}
    lopsided = {"left": {"left": stump, "right": stump}, "right": leaf}
    assert [balance.balance(tree) for tree in (leaf, stump, lopsided)] == [1, 1, 0.25]


@pytest.mark.parametrize(
    ("loss", "targets", "values", "score", "mean_loss"),
    [
        (Errors((0, 1)), [0, 1, 1], [0, 0, 1], 3 / 4, 1 / 4),
        (F1((0, 1), 1), [0, 1, 1], [0, 0, 1], 4 / 5, 1 / 5),
        (LogLoss((0, 1)), [0, 1, 1], [[1.0, 0], [1, 0], [0, 1]], 3 / 4, math.log(1e15) / 4),
        (SquaredError(), [0.0, 2, 3], [1, 2, 3], 1 - 1 / 6, 1 / 4),
        (Regret(("a", "b")), [[1.0, 2], [5, 3], [0, 1]], [0, 0, 1], 2, 1 / 4),
    ],
)
def test_held_out_scores_weigh_the_rows(loss, targets, values, score, mean_loss):
    problem = Problem(np.zeros((3, 1)), np.array(targets), loss, np.array([1.0, 1, 2]))
    scores = held_out_scores(np.array(values), problem)
    assert (scores["test_score"], scores["test_loss"]) == pytest.approx((score, mean_loss))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_tables_of_any_size_fit_the_page(layout, tmp_path):
    def table(name, n_rows, n_columns):
        columns = {f"c{at}": f"[Algorithm_{at} & co" for at in range(n_columns)}
        row = dict.fromkeys(columns, Cell(0.9531, best=True, spread=0.02))
        rows = [row | {"dataset": f"[a_{number}%"} for number in range(n_rows)]
        return as_latex(Table(name, "R² #1", {"dataset": "Dataset"} | columns, rows))

    body = table("a b", 3, 2) + table("long", 100, 5) + table("wide", 3, 20) + table("empty", 0, 2)
    preamble = rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs,graphicx}}"
    (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}x{body}\end{{document}}")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0 and "Overfull" not in run.stdout and "too large" not in run.stdout, run.stdout
    assert (tmp_path / "paper.aux").read_text().count(r"\newlabel{tab:") == 4
    assert body.count("0.953") == 3 * 2 + 100 * 5 + 3 * 20
