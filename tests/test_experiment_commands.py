"""The experiment commands from end to end."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest
from experiment_tasks import eventually

from odt_cli.cli import experiment_run
from odt_cli.experiments.config import shipped_grid


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def records(out):
    return {path: path.read_bytes() for path in out.glob("records/*/*.json")}


@contextmanager
def started(*words):
    with subprocess.Popen(
        [sys.executable, "-m", "odt_cli", *map(str, words)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def config(tmp_path_factory, hard_file):
    """Runs that end by budget, so that their errors do not depend on the clock."""
    path = tmp_path_factory.mktemp("config") / "study.toml"
    path.write_text(
        f"datasets = [{json.dumps(str(hard_file))}]\n[options]\ndepth = [5, 6, 7]\nseed = [0, 1]\n"
        "timeout = inf\nrecursion_budget = 300_000\n[algorithms.dl85]\n[algorithms.lds]"
    )
    return path


@pytest.fixture(scope="module")
def undisturbed(config):
    with started("experiment", config, "--out", config.parent, "--jobs", 1) as process:
        assert process.wait() == 0, process.stderr.read()
    return (config.parent / "study.csv").read_text()


def test_a_grid_killed_with_sigkill_resumes_to_the_same_table(odt, config, undisturbed, tmp_path):
    words = ("experiment", config, "--out", tmp_path, "--jobs", 1)
    with started(*words) as process:
        eventually(lambda: len(records(tmp_path)) >= 2)
        os.killpg(process.pid, signal.SIGKILL)
    kept = records(tmp_path)
    assert 2 <= len(kept) < 12
    resumed = odt(*words)
    assert resumed.exit_code == 0 and f"12 of 12 runs done ({len(kept)} were stored)" in resumed.stderr
    assert (tmp_path / "study.csv").read_text() == undisturbed
    assert kept.items() < records(tmp_path).items()


def test_two_commands_share_a_folder(odt, config, undisturbed, tmp_path):
    words = ("experiment", config, "--out", tmp_path, "--jobs", 1)
    with started(*words) as first, started(*words) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert len(records(tmp_path)) == 12
    assert (tmp_path / "study.csv").read_text() == undisturbed


def test_ctrl_c_stores_only_the_finished_runs(hard_file, tmp_path):
    config = tmp_path / "study.toml"
    config.write_text("suite = 'builtin'\n[algorithms.lds]\ndepth = [1, 9]\ntimeout = inf")
    with started("experiment", config, hard_file, "--out", tmp_path, "--jobs", 1) as process:
        eventually(lambda: records(tmp_path))
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
        said = process.stderr.read()
    assert "the same command resumes" in said and "Traceback" not in said
    assert [json.loads(content)["depth"] for content in records(tmp_path).values()] == [1]


def test_table3_matches_the_paper_and_is_drawn_again_without_data(odt, shared, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("ODT_DATA", str(shared / "cp4im"))
        assert odt("table3", "--out", tmp_path, "--jobs", 1).exit_code == 0
    ours, papers = rows_of(tmp_path / "table3.csv"), rows_of(shared / "reference" / "paper_table3.csv")
    assert list(ours[0])[:5] == list(papers[0])
    pairs = list(zip(ours, papers, strict=True))
    differing = {
        (row["dataset"], row["discrepancy"], k) for row, paper in pairs for k in paper if row[k] != paper[k]
    }
    assert differing <= {("mushroom", "4", "dl85"), ("ionosphere", "4", "lds")}

    folder, again = min(records(tmp_path)).parent, tmp_path / "again"
    for command in ("table3", "figure4"):
        assert odt(command, "--from-records", folder, "--out", again).exit_code == 0
    assert rows_of(again / "table3.csv") == ours
    assert (again / "figure4.png").exists() and not (again / "records").exists()


def test_the_only_machines_records_are_found_and_several_are_named(odt, tmp_path):
    out, again = tmp_path / "out", tmp_path / "again"
    command = ("table3", "tic-tac-toe", "--limits", 1, "--depth", 2)
    assert odt(*command, "--jobs", 1, "--out", out).exit_code == 0
    for folder in (out, out / "records"):
        assert odt(*command, "--from-records", folder, "--out", again).exit_code == 0
        assert rows_of(again / "table3.csv") == rows_of(out / "table3.csv")
    ours = min(records(out)).parent
    theirs = shutil.copytree(ours, out / "records" / "theirs")
    result = odt(*command, "--from-records", out / "records", "--out", again)
    assert result.exit_code == 2 and str(ours) in result.stderr and str(theirs) in result.stderr


def test_table2_takes_its_limits_from_the_flag_in_one_run(odt, tmp_path):
    result = odt("table2", "tic-tac-toe", "--depth", 4, "--timeouts", "50,0", "--out", tmp_path, "--jobs", 1)
    assert result.exit_code == 0 and len(records(tmp_path)) == 6
    at_once, late = rows_of(tmp_path / "table2.csv")
    assert (at_once["time_limit"], at_once["lds_inc"]) == ("0", "332")
    assert (late["time_limit"], late["lds_inc"], late["best"]) == ("50", "137", "dl85 lds_inc lds_exp auto")


def test_reproduce_answers_the_questions_and_links_only_to_files_that_exist(odt, tmp_path, monkeypatch):
    def tiny(name, quick):
        grid = shipped_grid("table2" if name == "itoct" else name, quick).on(["tic-tac-toe"])
        return replace(grid, name=name).with_options(depth=[2] if name == "profile" else 2, timeout=60)

    monkeypatch.setattr(experiment_run, "shipped_grid", tiny)
    result = odt("reproduce", "--quick", "--out", tmp_path, "--jobs", 1)
    assert result.exit_code == 0
    page = (tmp_path / "README.md").read_text()
    assert all(f"## Q{number}." in page for number in (1, 2, 3)) and "quick version" in page
    assert "at or below CART, C4.5 and DL8.5 on 1 of 1 dataset" in page and str(tmp_path) not in page
    pictures = {line.partition("(")[2][:-1] for line in page.splitlines() if line.startswith("![")}
    assert (
        pictures == {path.name for path in tmp_path.glob("*.png")}
        and len(pictures) == 5
        and "LDS Luby" in page
    )


@pytest.mark.parametrize("command", ["table2", "table3", "profile", "figure4", "anytime", "reproduce"])
def test_without_the_papers_data_the_ways_to_get_it_are_named(odt, tmp_path, command):
    result = odt(command, "--out", tmp_path / "out")
    assert result.exit_code == 2 and not (tmp_path / "out").exists()
    assert all(way in result.stderr for way in ("odt data fetch --from", "ODT_DATA", "--suite builtin"))


def test_a_users_own_files_are_not_overwritten(odt, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert "would be lost" in odt("reproduce", "--out", tmp_path).stderr
    table = "x,y\n1,a\n2,b\n"
    (tmp_path / "study.csv").write_text(table)
    (tmp_path / "study.toml").write_text("datasets = ['study.csv']\n[algorithms.cart]")
    assert "would be overwritten" in odt("experiment", tmp_path / "study.toml", "--out", tmp_path).stderr
    assert ((tmp_path / "README.md").read_text(), (tmp_path / "study.csv").read_text()) == ("mine", table)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["table2", "tic-tac-toe", "--timeouts", "1,-2"], "not negative"),
        (["profile", "tic-tac-toe", "--depths", "3,x"], "whole numbers"),
        (["table3", "tic-tac-toe", "--depth", "21"], "from 0 to 20"),
        (["table3", "--jobs", "2", "--scheduler", "tcp://127.0.0.1:9"], "--jobs does not apply"),
        (["table3", "--from-records", "."], "holds no record"),
        (["table3", "tic-tac-toe", "--out", "file/inside"], "cannot write"),
        (["experiment", "absent.toml"], "cannot read absent.toml"),
        (["experiment", "."], "cannot read ."),
        (["experiment", "peers", "--measure", "secnds"], "did you mean 'seconds'"),
    ],
)
def test_bad_usage_is_one_line_before_any_run(odt, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    result = odt(*words)
    assert result.exit_code == 2 and cause in result.stderr and result.stderr.count("\n") == 1
    assert os.listdir(tmp_path) == ["file"]
