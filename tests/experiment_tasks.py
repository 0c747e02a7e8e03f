"""Tasks for the executor tests. Workers import this module, so it is kept light."""

import logging
import os
import signal
import time
from pathlib import Path

from odt_cli.experiments.executor import abandoned
from odt_cli.support.errors import InputError
from odt_cli.support.worker import tell


def act(task):
    if task == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if task == "refuse":
        raise InputError("no good")
    if task == "notice":
        logging.getLogger("odt_cli").warning("from a worker")
    return os.getpid() if task in ("pid", "notice") else 12 // task


def linger(path):
    """Announce itself in a file, and go on until it is interrupted or abandoned."""
    try:
        Path(path).write_text(str(os.getpid()))
        while not abandoned.get()():
            time.sleep(0.01)
    except KeyboardInterrupt:
        time.sleep(0.2)  # a second KeyboardInterrupt would show here
        return "best so far"
    Path(path).unlink()


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def count_up(last):
    """Tell each number, with noise on standard output between them. Without a `last`, hang in compiled code."""
    for number in range(last or 3):
        print("noise")
        tell(number)
    return "done" if last else sum(range(10**15))
