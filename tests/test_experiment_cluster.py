"""A real Dask scheduler and two workers, all on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from experiment_tasks import act, eventually, linger

from odt_cli.support.errors import InputError

distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("odt_cli.experiments.cluster")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
TIMED = {"seconds", "trace", "reciprocal_area", "log_area", "finished", "cache_limit", "jobs"}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The workers run in a folder of their own, where the grid's relative paths lead nowhere."""
    folder = tmp_path_factory.mktemp("cluster")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[:2])),
        "DASK_TEMPORARY_DIRECTORY": str(folder),
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0",
    }
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
            process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(end, process)

        def announced():
            with suppress(OSError, ValueError):
                return json.loads((folder / "scheduler.json").read_text())["address"]

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        eventually(announced)
        start("worker", announced(), "--nworkers", "2", "--nthreads", "1", "--memory-limit", "0")
        with distributed.Client(announced(), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield announced()


def end(process):
    children = psutil.Process(process.pid).children(recursive=True)
    for each in [process, *children]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()


def untimed(out):
    records = {path.name: json.loads(path.read_text()) for path in out.glob("records/*/*.json")}
    return {name: {key: record[key] for key in set(record) - TIMED} for name, record in records.items()}


def test_a_cluster_gives_the_records_of_a_local_run(odt, address, hard_file, tmp_path, monkeypatch):
    monkeypatch.chdir(hard_file.parent)
    for out, where in (("local", ["--jobs", 2]), ("cluster", ["--scheduler", address])):
        assert odt("table3", hard_file.name, "tic-tac-toe", "--out", tmp_path / out, *where).exit_code == 0
    assert len(untimed(tmp_path / "local")) == 16
    assert untimed(tmp_path / "cluster") == untimed(tmp_path / "local")
    assert (tmp_path / "cluster/table3.csv").read_text() == (tmp_path / "local/table3.csv").read_text()


def test_an_outside_algorithm_travels_to_workers_that_lack_its_file(odt, address, tmp_path, monkeypatch):
    source = "def leaf(problem, options):\n    return {'value': 0}"
    (tmp_path / "mine.py").write_text(source)
    (tmp_path / "study.toml").write_text(
        "datasets = ['tic-tac-toe']\n[algorithms.mine]\nfunction = 'mine:leaf'"
    )
    submit = cluster.ClusterExecutor._submit

    def without_the_file(*arguments):
        (tmp_path / "mine.py").unlink()
        return submit(*arguments)

    monkeypatch.setattr(cluster.ClusterExecutor, "_submit", without_the_file)
    assert (
        odt("experiment", tmp_path / "study.toml", "--out", tmp_path, "--scheduler", address).exit_code == 0
    )
    assert [record["error"] for record in untimed(tmp_path).values()] == [626]


def test_a_task_stops_when_its_command_is_gone(address, tmp_path):
    path = tmp_path / "running"

    def tasks():
        yield path
        eventually(path.exists)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), cluster.ClusterExecutor(address) as executor:
        assert (executor.slots, executor.slots_per_machine) == (2, 2)
        list(executor.run(linger, tasks()))
    eventually(lambda: not path.exists(), 30)


def test_a_dead_or_failing_worker_costs_only_its_own_task(address):
    with cluster.ClusterExecutor(address) as executor:
        outcomes = {
            each.task: each.value or each.failure for each in executor.run(act, ["refuse", 1, 2, "die", 3])
        }
    assert outcomes == {"refuse": "no good", 1: 12, 2: 6, "die": "every worker that tried it died", 3: 4}


def test_no_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.2)
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        cluster.ClusterExecutor("tcp://127.0.0.1:9")
