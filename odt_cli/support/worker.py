"""A Python process that runs functions for us, and can be ended at once whatever it is doing.

It is not built on `multiprocessing`: the workers of a pool may not use that, and it runs the user's script
again. Calls travel on the process's standard input, and messages come back on its standard output.
`worker_process.py` is the other end.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from logging import getLogger
from queue import Empty, SimpleQueue
from typing import IO, Any, Literal, Self

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
INTERRUPT = b""  # sent in place of a call

_TICK = 0.01  # seconds between looks at `stopped`
_LENGTH_BYTES = 8


class WorkerDied(Exception):
    """The process crashed, ran out of memory or was ended from outside. The text says how it ended."""


class WorkerStopped(Exception):
    """The process was ended because `stopped()` became true."""


@dataclass(frozen=True)
class Message:
    """A call sends any number that are "told", and then one of the other two kinds."""

    worker: "Worker"
    kind: Literal["told", "returned", "raised"]
    content: Any


class Worker:
    """A context manager. The process takes one call at a time, and ends with its parent.

    What it logs to "odt_cli" is logged here. What it prints goes to standard error, or nowhere if `quiet`.
    Several workers may share one `inbox`, for a caller that waits on them all.
    """

    def __init__(
        self,
        environment: Mapping[str, str] | None = None,
        quiet: bool = False,
        inbox: SimpleQueue[Message] | None = None,
    ) -> None:
        self._inbox = SimpleQueue() if inbox is None else inbox
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "odt_cli.support.worker_process", "quiet" if quiet else "heard"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(environment or {}), "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # A terminal's Ctrl-C is for the parent. The second argument says so on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        # Threads do the reading and the writing, so that a busy process never blocks its caller.
        for relay in (self._send, self._receive):
            threading.Thread(target=relay, name="odt-worker", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def start(self, function: Callable[..., Any] | str, *arguments: Any) -> None:
        """Begin `function(*arguments)`. One given as "module:name" need not be imported here."""
        self._outbox.put(pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL))

    def wait(
        self, stopped: Callable[[], bool] = lambda: False, listen: Callable[[Any], None] = lambda _: None
    ) -> Any:
        """Return or raise what the call does. Until then `listen` gets each thing that it passes to `tell`."""
        while not stopped():
            try:
                message = self._inbox.get(timeout=_TICK)
            except Empty:
                continue
            if message.kind == "returned":
                return message.content
            if message.kind == "raised":
                raise message.content
            listen(message.content)
        self.kill()
        raise WorkerStopped

    def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the running call, once."""
        self._outbox.put(INTERRUPT)

    def kill(self) -> None:
        """End the process, and any that it started."""
        if self.is_alive:
            kill_descendants(self._process.pid)
            self._process.kill()
        self._outbox.put(None)

    def join(self) -> None:
        """After `kill`, wait until the system has taken the process's memory back."""
        self._process.wait()

    def _send(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:  # `_receive` reports a death
            for frame in iter(self._outbox.get, None):
                write_frame(pipe, frame)

    def _receive(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while (frame := read_frame(pipe)) is not None:
                try:
                    kind, content = pickle.loads(frame)
                except Exception as error:
                    kind, content = "raised", error
                if kind == "logged":
                    getLogger(content.name).handle(content)
                else:
                    self._inbox.put(Message(self, kind, content))
        code = self._process.wait()
        cause = f"signal {-code}: {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"
        self._inbox.put(Message(self, "raised", WorkerDied(cause)))


def kill_descendants(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()


def write_frame(pipe: IO[bytes], frame: bytes) -> None:
    pipe.write(len(frame).to_bytes(_LENGTH_BYTES))
    pipe.write(frame)
    pipe.flush()


def read_frame(pipe: IO[bytes]) -> bytes | None:
    """None once the other end is gone."""
    header = pipe.read(_LENGTH_BYTES)
    length = int.from_bytes(header)
    frame = pipe.read(length)
    return frame if len(header) == _LENGTH_BYTES and len(frame) == length else None


class _Parent:
    """The way back from a worker's process, for any of its threads. `worker_process` opens it."""

    pipe: IO[bytes]
    _lock = threading.Lock()

    def send(self, kind: str, content: Any) -> None:
        frame = pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL)
        with self._lock, suppress(OSError):  # the thread that reads calls notices that the parent is gone
            write_frame(self.pipe, frame)


parent = _Parent()


def tell(content: Any) -> None:
    """In a worker's process: pass something to the caller's `listen`."""
    parent.send("told", content)
