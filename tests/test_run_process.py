"""`odt run` as a real process on a terminal: live progress and Ctrl-C."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

pty = pytest.importorskip("pty")

ENDLESS = ["--algo", "lds", "--depth", "8", "--timeout", "inf"]
SEARCHING = r"[^\r\n]* s, best (\d+), lower bound \d+"
PATIENCE = 240  # seconds: enough to compile on a busy machine


class Terminal:
    """Standard error is a terminal, and Ctrl-C goes to the whole process group, as a terminal sends it."""

    def __init__(self, words, environment):
        self.screen = ""
        self._terminal, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "odt_cli", "run", *map(str, words)],
            stdout=subprocess.PIPE,
            stderr=theirs,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
            env={**os.environ, "TERM": "xterm", "COLUMNS": "120", **environment},
        )
        os.close(theirs)

    def _read(self):
        with suppress(OSError):
            if select.select([self._terminal], [], [], 0.02)[0]:
                self.screen += os.read(self._terminal, 1 << 16).decode(errors="replace")

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self.screen)):
            assert time.monotonic() < deadline and self.process.poll() is None, self.screen
            self._read()
        return found

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)
        output = self.process.communicate(timeout=60)[0]
        self._read()
        assert self.process.returncode == 130 and "Traceback" not in self.screen, self.screen
        return output

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)


@pytest.fixture
def start():
    terminals = []

    def start(*words, **environment):
        terminals.append(Terminal(words, environment))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


def test_ctrl_c_prints_the_best_tree_and_runs_no_more(start, hard_file):
    terminal = start(hard_file, "tic-tac-toe", *ENDLESS)
    terminal.wait_for(SEARCHING)
    output = terminal.ctrl_c()
    assert "interrupted" in output and " -> " in output and "tic-tac-toe" not in output
    assert "1 of 2 datasets were not run" in terminal.screen


def test_ctrl_c_keeps_the_best_tree_of_every_job(start, hard_file, tmp_path):
    twin = shutil.copy(hard_file, tmp_path / "twin.txt")
    terminal = start(hard_file, twin, "tic-tac-toe", *ENDLESS, "--jobs", 2, "--json")
    shown = {name: int(terminal.wait_for(name + SEARCHING)[1]) for name in ("hard", "twin")}
    children = psutil.Process(terminal.process.pid).children()
    records = [json.loads(line) for line in terminal.ctrl_c().splitlines()]
    assert [(record["dataset"], record["status"]) for record in records] == [
        ("hard", "interrupted"),
        ("twin", "interrupted"),
    ]
    assert all(record["leaves"] > 1 and record["error"] <= shown[record["dataset"]] for record in records)
    for child in psutil.wait_procs(children, timeout=2)[1]:
        assert child.status() == psutil.STATUS_ZOMBIE


def test_ctrl_c_during_compilation_prints_a_tree(start, hard_file, tmp_path):
    terminal = start(hard_file, *ENDLESS, "--json", ODT_CACHE=str(tmp_path))
    terminal.wait_for("Compiling")
    assert json.loads(terminal.ctrl_c())["status"] == "interrupted"


def test_a_killed_worker_costs_only_its_own_run(start, hard_file, tmp_path):
    twin = shutil.copy(hard_file, tmp_path / "twin.txt")
    terminal = start(hard_file, twin, *ENDLESS, "--jobs", 2, "--json")
    for name in ("hard", "twin"):
        terminal.wait_for(name + SEARCHING)
    workers = [
        c for c in psutil.Process(terminal.process.pid).children() if "worker_process" in str(c.cmdline())
    ]
    min(workers, key=lambda worker: (worker.create_time(), worker.pid)).kill()
    terminal.wait_for(r"hard\.txt: its worker died")
    assert json.loads(terminal.ctrl_c())["dataset"] == "twin"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(("mib", "code", "said"), [(200, 2, "needs at least"), (1024, 0, ""), (1600, 0, "")])
def test_an_address_space_cap_is_refused_or_kept_to(tmp_path, mib, code, said):
    table = tmp_path / "table.csv"
    table.write_text("size,kind\n1,small\n2,small\n8,large\n9,large\n")
    capped = ["sh", "-c", f'ulimit -v {mib << 10}; exec "$@"', "sh", sys.executable, "-m", "odt_cli"]
    done = subprocess.run([*capped, "fit", table, "--algo", "cart"], capture_output=True, text=True)
    assert done.returncode == code and said in done.stderr, done.stderr
