"""The runner and the store, with the runs carried out in this process."""

import json
import shutil
import socket
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from odt_cli.datasets.plain import read_plain
from odt_cli.experiments import machine, measure, runner, store
from odt_cli.experiments.executor import Outcome
from odt_cli.experiments.grid import Algorithm, Grid
from odt_cli.experiments.progress import Progress
from odt_cli.experiments.record import decoded, objective_at
from odt_cli.experiments.reports.figure4 import outline_in
from odt_cli.experiments.sources import Source
from odt_cli.experiments.store import Store
from odt_cli.experiments.study import stored_study
from odt_cli.fitting import named
from odt_cli.fitting.dataset import Dataset
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.support.errors import InputError
from odt_cli.tree.recount import misclassified
from odt_cli.tree.show.outline import outline_of

GRID = Grid(
    "study",
    "Study",
    "errors",
    (
        Algorithm("lds", "LDS", {"algo": "lds", "max_discrepancy": [1, 2]}),
        Algorithm("dl85", "DL8.5", {"algo": "dl85"}, budget_from="lds"),
    ),
    datasets=(Source("tic-tac-toe"),),
)
PROBLEM = named.load("tic-tac-toe")


class Inline:
    slots, slots_per_machine = 1, 4

    def __init__(self, spoil=lambda outcome: outcome):
        self.spoil, self.ran = spoil, []

    def run(self, function, tasks):
        for task in tasks:
            self.ran.append(task.options)
            yield self.spoil(Outcome(task, function(task)))


def conduct(out, grid=GRID, problem=PROBLEM, **behaviour):
    executor, progress = Inline(**behaviour), Progress()
    study = runner.run_grid(
        grid, {"tic-tac-toe": {None: Dataset(problem)}}, Store.under(out), executor, progress
    )
    assert progress.done == progress.total == len(study.records) + len(study.failures)
    return study, executor.ran


def stored(out):
    return {path: path.read_bytes() for path in out.glob("records/*/*.json")}


def test_a_second_run_reuses_every_record_and_budgets_come_from_lds(tmp_path):
    first, ran = conduct(tmp_path)
    assert [options.recursion_budget for options in ran[2:]] == [
        first.records[r]["calls"] for r in first.runs[:2]
    ]
    second, ran = conduct(tmp_path)
    assert not ran and second.records == first.records == stored_study(GRID, first.folder).records


@pytest.mark.parametrize("change", ["data", "options", "solver", "hardware"])
def test_nothing_is_reused_after_a_change_and_nothing_is_lost(tmp_path, monkeypatch, change):
    conduct(tmp_path)
    before, grid, problem = stored(tmp_path), GRID, PROBLEM
    if change == "data":
        problem = replace(PROBLEM, targets=PROBLEM.targets[::-1].copy())
    elif change == "options":
        grid = GRID.with_options(timeout=61)
    elif change == "solver":
        for module in (runner, measure):
            monkeypatch.setattr(module, "solver_version", lambda: "another")
    else:
        monkeypatch.setattr(store, "hardware", lambda: {"cpu": "another"})
    assert len(conduct(tmp_path, grid, problem)[1]) == 4
    assert before.items() < stored(tmp_path).items()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_clone_measures_afresh_beside_the_committed_records(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    conduct(ours)
    for words in (["init", "-q"], ["add", "."], ["checkout-index", "-a", f"--prefix={theirs}/"]):
        subprocess.run(["git", *words], cwd=ours, check=True)
    committed = stored(theirs)
    assert len(committed) == len(conduct(theirs)[1]) == 4
    assert committed.items() < stored(theirs).items()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda _: b"",
        lambda _: b"[\xff",
        lambda _: b"{}",
        lambda text: text.replace(b'"rows":958', b'"rows":"many"'),
    ],
)
def test_a_damaged_record_is_reported_once_and_run_again(tmp_path, caplog, damage):
    conduct(tmp_path)
    path = min(stored(tmp_path))
    path.write_bytes(damage(path.read_bytes()))
    assert len(conduct(tmp_path)[1]) == 1
    assert caplog.messages == [f"{path} is truncated or damaged; it will be run again"]
    assert decoded(path.read_bytes())["algo"] == "dl85"


def test_a_record_of_a_later_release_is_refused_and_kept(tmp_path):
    conduct(tmp_path)
    path = min(stored(tmp_path))
    path.write_text('{"record_version": 2}')
    with pytest.raises(InputError, match="version 2 record"):
        conduct(tmp_path)
    assert path.read_text() == '{"record_version": 2}'


@pytest.mark.parametrize("fate", ["interrupted", "crashed", "its own worker died"])
def test_an_unfinished_run_is_not_stored_and_costs_only_its_follower(tmp_path, fate):
    def spoil(outcome):
        if outcome.task.options.max_discrepancy != 1:
            return outcome
        if fate == "crashed":
            return Outcome(outcome.task, failure=fate)
        ending = {"status": fate} if fate == "interrupted" else {"status": "budget", "failure": fate}
        return replace(outcome, value=outcome.value | ending)

    study, _ = conduct(tmp_path, spoil=spoil)
    assert list(study.failures.values()) == [fate, "the run that sets its budget failed"]
    assert len(stored(tmp_path)) == 2 == len(conduct(tmp_path)[1])


def test_equal_runs_are_made_once(tmp_path):
    twins = tuple(Algorithm(key, key, {"algo": "c45"}) for key in "ab")
    study, ran = conduct(tmp_path, replace(GRID, algorithms=twins))
    assert (len(ran), len(study.records)) == (1, 2)


def test_a_worker_with_other_solver_code_refuses(tmp_path, monkeypatch):
    monkeypatch.setattr(measure, "solver_version", lambda: "another")
    with pytest.raises(InputError, match="other solver code"):
        conduct(tmp_path)


def test_a_record_has_its_share_of_memory_and_names_no_host_or_path(tmp_path, monkeypatch):
    monkeypatch.setattr(measure, "default_memory", lambda jobs: (1 << 26) // jobs)
    study, _ = conduct(tmp_path, problem=replace(PROBLEM, name=str(tmp_path / "file.txt")))
    assert {record["cache_limit"] for record in study.records.values()} == {1 << 24}
    for content in stored(tmp_path).values():
        assert b"/" not in content and socket.gethostname() not in json.loads(content)["machine"].values()


def test_a_record_names_the_processor_that_was_compiled_for(monkeypatch):
    host = machine.hardware.__wrapped__()
    monkeypatch.setattr("numba.config.CPU_NAME", "nehalem")
    assert machine.hardware.__wrapped__()["cpu"].endswith(" nehalem") and "nehalem" not in host["cpu"]


def test_a_stored_tree_is_drawn_as_the_solvers_own(tmp_path):
    study, _ = conduct(tmp_path)
    tree = solve(PROBLEM, Options("lds", max_discrepancy=1)).tree
    assert outline_in(study.records[study.runs[0]]) == outline_of(tree, PROBLEM)


def test_a_version_1_record_opens_whole():
    content = (Path(__file__).parent / "samples" / "record-v1.json").read_bytes()
    record = decoded(content)
    assert json.loads(content).items() <= record.items()
    assert (record["dataset"], record["status"], objective_at(record, 30)) == ("tic-tac-toe", "optimal", 282)
    assert outline_in(record).description.rows == 958


def test_the_committed_records_open_and_their_trees_have_their_errors(shared):
    paths = sorted((Path(__file__).parents[1] / "results" / "records").glob("*/*.json"))
    records = [decoded(path.read_bytes()) for path in paths]
    problems = {path.stem: read_plain(path) for path in (shared / "cp4im").glob("*.txt")}
    on_cp4im = [record for record in records if record["dataset"] in problems]
    assert len(on_cp4im) > 400
    for record in on_cp4im:
        problem = problems[record["dataset"]]
        labels = np.array(problem.classes)[problem.targets]
        assert misclassified(record["tree"], problem.values, labels).sum() == record["error"]
