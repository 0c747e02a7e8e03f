import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from experiment_tasks import act, eventually, linger

from odt_cli.experiments.local import LocalExecutor


def test_a_dead_or_failing_worker_costs_only_its_own_task():
    with LocalExecutor(2) as executor:
        outcomes = {each.task: each for each in executor.run(act, [1, "die", 2, 0, "refuse", 3, 4])}
    assert {task: each.value for task, each in outcomes.items() if not each.failure} == {
        1: 12,
        2: 6,
        3: 4,
        4: 3,
    }
    assert "died (signal 9" in outcomes["die"].failure
    assert outcomes[0].failure.startswith("ZeroDivisionError") and not outcomes[0].bad_input
    assert outcomes["refuse"].failure == "no good" and outcomes["refuse"].bad_input


def test_workers_are_kept_between_runs_pass_notices_on_and_end_with_the_executor(caplog):
    with LocalExecutor(1) as executor:
        pids = {each.value for task in ("pid", "notice") for each in executor.run(act, [task])}
    assert len(pids) == 1 and not psutil.pid_exists(pids.pop())
    assert caplog.messages == ["from a worker"]


@pytest.mark.parametrize("from_a_terminal", [False, True])
def test_ctrl_c_hands_back_what_the_running_tasks_return(tmp_path, from_a_terminal):
    paths = [tmp_path / name for name in "abc"]

    def press():
        eventually(lambda: all(path.exists() and path.read_text() for path in paths[:2]))
        workers = [int(path.read_text()) for path in paths[:2]] * from_a_terminal
        for pid in [*workers, os.getpid()]:
            os.kill(pid, signal.SIGINT)

    handler, values = signal.getsignal(signal.SIGINT), []
    threading.Thread(target=press, daemon=True).start()
    with pytest.raises(KeyboardInterrupt), LocalExecutor(2) as executor:
        values.extend(outcome.value for outcome in executor.run(linger, paths))
    assert values == ["best so far"] * 2
    assert not paths[2].exists()
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_worker_does_not_outlive_a_killed_parent(tmp_path):
    path = tmp_path / "pid"
    program = (
        "from experiment_tasks import linger; from odt_cli.experiments.local import LocalExecutor;"
        f"list(LocalExecutor(1).run(linger, [{str(path)!r}]))"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=Path(__file__).parent) as parent:
        try:
            eventually(lambda: path.exists() and path.read_text())
            worker = psutil.Process(int(path.read_text()))
        finally:
            parent.kill()

    def gone():
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    eventually(gone, 20)
