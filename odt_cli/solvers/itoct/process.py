"""Run the loop in a process of its own.

HiGHS looks at its clock and its interrupt flag only between steps that can take many seconds, and the
clustering libraries never do. Ending a process is at once, whatever it is doing.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from odt_cli.solvers.itoct.job import Job

_TICK = 0.01  # seconds between looks at the stop flag
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerDied(Exception):
    """The process ran out of memory or was ended from outside."""


def messages(job: Job, stopped: Callable[[], bool]) -> Generator[tuple[str, Any], None, None]:
    """What the loop tells, until `stopped()`. The process ends when the generator is closed."""
    # Not `multiprocessing`: the workers of a pool may not use it, and it runs the user's script again.
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", "odt_cli.solvers.itoct.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # Ctrl-C is for the parent
    )
    inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
    threading.Thread(target=_relay, args=(job, worker, inbox), name="odt-itoct", daemon=True).start()
    try:
        while not stopped():
            try:
                kind, content = inbox.get(timeout=_TICK)
            except Empty:
                continue
            if kind == "failure":
                raise content
            yield kind, content
    finally:
        worker.kill()


def _relay(job: Job, worker: subprocess.Popen[bytes], inbox: SimpleQueue[tuple[str, Any]]) -> None:
    assert worker.stdin and worker.stdout
    with suppress(EOFError, OSError, pickle.UnpicklingError), worker.stdin, worker.stdout:
        pickle.dump(job, worker.stdin, pickle.HIGHEST_PROTOCOL)
        worker.stdin.flush()
        while True:
            inbox.put(pickle.load(worker.stdout))
    inbox.put(("failure", WorkerDied(f"its process ended with code {worker.wait()}")))
