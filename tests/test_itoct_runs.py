"""ItOCT as users meet it: through `solve`, with its own process, and in a grid."""

import _thread
import csv
import json
from dataclasses import replace

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from exhaustive import optimum

from odt_cli.cli import main
from odt_cli.experiments.config import shipped_grid
from odt_cli.experiments.reports import itoct as reports
from odt_cli.experiments.study import Study
from odt_cli.fitting.named import checksum, load
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.support.errors import InputError


def workers():
    found = []
    for child in psutil.Process().children():
        try:
            if "odt_cli.support.worker_process" in child.cmdline():
                found.append(child)
        except psutil.NoSuchProcess:
            continue
    return found


def once_improved(action):
    """A progress callback that acts once, when the worker has found a tree."""
    pending = [action]
    return lambda watch: pending.pop()() if pending and len(watch.trace) > 1 else None


def test_free_proves_raw_iris_at_depth_2():
    problem, options = load("iris-raw"), Options("itoct", 2, representatives="free")
    record = json.loads(json.dumps(solve(problem, options).record(problem, options), allow_nan=False))
    assert (record["error"], record["lower_bound"], record["status"]) == (6, 6, "optimal")
    last = record["iterations"][-1]
    assert last["bound"] == last["best_error"] == 6 and last["clusters"] < 75
    assert 0 < last["binaries"] < last["variables"] and last["constraints"] > 0 and last["error"] >= 6


def test_weights_decide_the_tree():
    problem = load("plane-30")
    weighted = replace(problem, weights=np.random.default_rng(0).uniform(0.1, 9, 30))
    result = solve(weighted, Options("itoct", 2))
    assert result.status == "optimal" and result.objective == pytest.approx(optimum(weighted, 2))


def test_binary_features():
    problem = load("tic-tac-toe").take(np.arange(0, 958, 25))
    result = solve(problem, Options("itoct", 2, partition="linkage"))
    assert (result.status, result.error) == ("optimal", optimum(problem, 2))


def test_fixed_ends_as_a_heuristic():
    result = solve(load("iris-raw"), Options("itoct", 2, representatives="fixed"))
    assert (result.status, result.lower_bound) == ("heuristic", 0)


@pytest.mark.parametrize(("name", "depth"), [("iris-raw", 0), ("blobs-1", 3), ("blobs-3", 3)])
def test_a_greedy_tree_that_cannot_be_beaten_needs_no_model(name, depth):
    result = solve(load(name), Options("itoct", depth))
    assert (result.status, result.details["iterations"]) == ("optimal", [])


@pytest.mark.parametrize("timeout", [0.05, 1.5])
def test_a_timeout_leaves_no_process_and_no_worse_a_tree_than_greedy(timeout):
    problem = load("slope-2000")
    result = solve(problem, Options("itoct", 3, timeout, partition="none"))
    assert result.status == "timeout" and result.error <= solve(problem, Options("cart", 3)).error
    assert not psutil.wait_procs(workers(), timeout=10)[1]


def test_ctrl_c_returns_the_best_tree():
    result = solve(load("slope-1000"), Options("itoct", 2, 20), once_improved(_thread.interrupt_main))
    assert result.status == "interrupted" and result.error < result.trace[0][1]
    assert "iterations" in result.details
    assert not psutil.wait_procs(workers(), timeout=10)[1]


def test_the_best_tree_outlives_the_worker(caplog):
    result = solve(load("slope-1000"), Options("itoct", 2, 20), once_improved(lambda: workers()[0].kill()))
    assert result.status == "budget" and result.error < result.trace[0][1]
    assert "its process ended" in caplog.text and "signal 9" in result.details["failure"]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"min_support": 2}, "min-support"),
        ({"partition": "none", "clusters": 5}, "clusters does not apply"),
        ({"depth": 20}, "too large"),
        ({"depth": 12, "partition": "none"}, "too large: 150 clusters"),
    ],
)
def test_refusals(choices, message):
    with pytest.raises(InputError, match=message):
        solve(load("iris-raw"), Options("itoct", **choices))


@pytest.mark.parametrize("kind", ["blobs", "plane", "planted", "slope"])
def test_generated_datasets_repeat(kind):
    problem = load(f"{kind}-200")
    assert problem.n_rows == 200 and np.bincount(problem.targets).min() > 20
    assert checksum(problem) == checksum(load(f"{kind}-200"))
    with pytest.raises(InputError, match="from 1 to"):
        load(f"{kind}-0")


def test_the_report_times_each_setting_against_the_moment_that_the_direct_milp_had_its_error(tmp_path):
    grid = shipped_grid("itoct").with_options(depth=2)
    study = Study(grid, grid.runs(["data"]), tmp_path)
    traces = {
        "direct": [[0, 90], [1, 80]],
        "fixed": [[0, 90], [0.2, 85], [0.4, 70]],
        "kmeans": [[0, 90], [0.9, 80]],
        "tree": [[0, 90], [3, 80], [4, 75]],
        "free": [[0, 90]],
    }
    for run in study.runs:
        if trace := traces.get(run.column):
            figures = dict.fromkeys(("error", "objective"), trace[-1][1])
            bound = 7 if run.column == "free" else 0
            study.records[run] = figures | {"trace": trace, "rows": 1000, "seconds": 5, "lower_bound": bound}
    assert reports.scores(study) == {
        "fixed": reports.Score(cases=1, lower=1, higher=0, sooner=1, later=0, better_bound=0),
        "kmeans": reports.Score(cases=1, lower=0, higher=0, sooner=0, later=0, better_bound=0),
        "tree": reports.Score(cases=1, lower=1, higher=0, sooner=0, later=1, better_bound=0),
        "free": reports.Score(cases=1, lower=0, higher=1, sooner=0, later=1, better_bound=1),
    }
    _, [to_match], [to_final], _ = (table.cells() for table in reports.report(study).tables)
    assert [to_match[column].value for column in traces] == [1, 0.4, 0.9, 3, None]
    assert [to_final[column].value for column in traces] == [1, 0.4, 0.9, 4, 0]


def test_the_shipped_grid_gives_every_run_the_same_limit():
    assert len({run.options.timeout for run in shipped_grid("itoct").runs(["data"])}) == 1


def test_the_shipped_grid_writes_its_table_and_picture(tmp_path):
    arguments = ["experiment", "itoct", "plane-20", "--quick", "--timeout", "30", "--jobs", "1"]
    result = CliRunner().invoke(main, [*arguments, "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    [row] = csv.DictReader((tmp_path / "itoct.csv").read_text().splitlines())
    assert {int(row[column]) for column in ("direct", "paper_free", "itoct", "auto")} == {
        optimum(load("plane-20"), 2)
    }
    for picture in ("partitions", "times", "iterations"):
        assert (tmp_path / f"itoct_{picture}.png").read_bytes().startswith(b"\x89PNG")
