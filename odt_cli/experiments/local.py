"""Run tasks on processes of this machine.

`concurrent.futures` would not do: one dead worker breaks its whole pool, and it cannot interrupt a task.
"""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from logging import LogRecord, getLogger
from multiprocessing.connection import wait
from typing import Any, Self

from odt_cli.experiments.executor import Outcome
from odt_cli.experiments.local_worker import INTERRUPT, serve

_TICK = 0.05  # seconds between looks at Ctrl-C


class LocalExecutor:
    """A context manager. Workers start when first needed and serve every `run` until it is left.

    Ctrl-C reaches each running task as one KeyboardInterrupt. `run` starts no further task, yields what
    the running ones return, and then raises KeyboardInterrupt. A second Ctrl-C does not wait for them.
    """

    def __init__(self, jobs: int) -> None:
        self.slots = self.slots_per_machine = jobs
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, Any] = {}
        self._interrupted = False
        self._handlers = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._handlers.close()
        for worker in [*self._idle, *self._busy]:
            worker.end()
        self._idle, self._busy = [], {}

    def run(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Outcome]:
        pending = iter(tasks)
        self._interrupted = False
        with self._handlers:
            self._handlers.enter_context(_on_ctrl_c(self._note_ctrl_c))
            while not self._interrupted:
                for task in islice(pending, self.slots - len(self._busy)):
                    self._start(function, task)
                if not self._busy:
                    break
                yield from self._finished()
            for worker in self._busy:
                worker.send(INTERRUPT)
            while self._busy:
                yield from self._finished()
        if self._interrupted:
            raise KeyboardInterrupt

    def _note_ctrl_c(self, *_: object) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True

    def _start(self, function: Callable[[Any], Any], task: Any) -> None:
        self._idle = [worker for worker in self._idle if worker.process.is_alive()]
        worker = self._idle.pop() if self._idle else _Worker()
        self._busy[worker] = task
        worker.send((function, task))

    def _finished(self) -> Iterator[Outcome]:
        ready = wait([worker.pipe for worker in self._busy], _TICK)
        for worker in [worker for worker in self._busy if worker.pipe in ready]:
            try:
                message = worker.pipe.recv()
            except (EOFError, OSError):
                yield Outcome(self._busy.pop(worker), failure=f"its worker died ({worker.cause_of_death()})")
                continue
            if isinstance(message, LogRecord):
                getLogger(message.name).handle(message)
            else:
                self._idle.append(worker)
                yield replace(message, task=self._busy.pop(worker))


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # forking a process that has threads is unsafe
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs,), daemon=True)
        # Inherited, so that a terminal's Ctrl-C cannot break a worker that is still starting.
        with _on_ctrl_c(signal.SIG_IGN):
            self.process.start()
        theirs.close()

    def send(self, message: Any) -> None:
        with suppress(ConnectionError):  # a death is noticed when the pipe is read
            self.pipe.send(message)

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()

    def cause_of_death(self) -> str:
        self.process.join(1)
        self.end()
        code = self.process.exitcode or 0
        return f"signal {-code}: {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"


@contextmanager
def _on_ctrl_c(handler: Any) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield  # Ctrl-C never comes to this thread
        return
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
