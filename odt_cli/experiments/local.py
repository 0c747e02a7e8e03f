"""Run tasks on processes of this machine.

`concurrent.futures` would not do: one dead worker breaks its whole pool, and it cannot interrupt a task.
"""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Self

from odt_cli.experiments.executor import Outcome, failed
from odt_cli.support.worker import Message, Worker, WorkerDied

_TICK = 0.05  # seconds between looks at Ctrl-C


class LocalExecutor:
    """A context manager. Workers start when first needed and serve every `run` until it is left.

    Ctrl-C reaches each running task as one KeyboardInterrupt. `run` starts no further task, yields what
    the running ones return, and then raises KeyboardInterrupt. A second Ctrl-C does not wait for them.
    """

    def __init__(self, jobs: int) -> None:
        self.slots = self.slots_per_machine = jobs
        self._inbox: SimpleQueue[Message] = SimpleQueue()
        self._idle: list[Worker] = []
        self._busy: dict[Worker, Any] = {}
        self._interrupted = False
        self._handlers = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._handlers.close()
        for worker in [*self._idle, *self._busy]:
            worker.kill()
            worker.join()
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
                worker.interrupt()
            while self._busy:
                yield from self._finished()
        if self._interrupted:
            raise KeyboardInterrupt

    def _note_ctrl_c(self, *_: object) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True

    def _start(self, function: Callable[[Any], Any], task: Any) -> None:
        self._idle = [worker for worker in self._idle if worker.is_alive]
        worker = self._idle.pop() if self._idle else Worker(inbox=self._inbox)
        self._busy[worker] = task
        worker.start(function, task)

    def _finished(self) -> Iterator[Outcome]:
        try:
            message = self._inbox.get(timeout=_TICK)
        except Empty:
            return
        if message.worker not in self._busy:  # it died while it was idle
            return
        task = self._busy.pop(message.worker)
        if isinstance(message.content, WorkerDied):
            message.worker.kill()
        else:
            self._idle.append(message.worker)
        yield Outcome(task, message.content) if message.kind == "returned" else failed(task, message.content)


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
