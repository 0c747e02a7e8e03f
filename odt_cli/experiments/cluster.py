"""Run tasks on a Dask cluster."""

import logging
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, Self
from uuid import uuid4

from odt_cli.experiments.executor import Outcome, abandoned, failed
from odt_cli.support.errors import InputError

try:
    import distributed
    from distributed.comm import get_address_host
except ImportError as error:
    raise InputError("--scheduler needs Dask: pip install distributed") from error

_PATIENCE = 10  # seconds for the scheduler to answer
_TICK = 1.0  # seconds between looks for workers that have joined or left


class ClusterExecutor:
    """A context manager. It hands out one task for each worker thread, so none is timed in a crowd."""

    def __init__(self, address: str) -> None:
        self._address = address
        # Dask logs a lost connection with tracebacks; we say it in one line.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=_PATIENCE)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
        self._count_slots()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.close()  # which cancels what is still running

    def run(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Outcome]:
        pending = iter(tasks)
        running: dict[distributed.Future, Any] = {}
        while True:
            self._await_workers()
            for task in islice(pending, max(0, self.slots - len(running))):
                running[self._submit(function, task)] = task
            if not running:
                return
            with suppress(TimeoutError, distributed.CancelledError):
                distributed.wait(list(running), _TICK, return_when="FIRST_COMPLETED")
            for future in [future for future in running if future.done()]:
                yield _outcome(future, running.pop(future))

    def _submit(self, function: Callable[[Any], Any], task: Any) -> distributed.Future:
        # The data rides with the task. Scattered data would be lost with the worker that held it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_Attempt(function, task), key=f"odt-{uuid4().hex}")

    def _await_workers(self) -> None:
        self._count_slots()
        if not self.slots:
            logging.getLogger("odt_cli").warning("waiting for a worker: dask worker %s", self._address)
        while not self.slots:
            time.sleep(_TICK)
            self._count_slots()

    def _count_slots(self) -> None:
        try:
            if self._client.status != "running":
                raise ConnectionError
            workers = self._client.nthreads()
        except OSError as error:
            raise InputError(f"lost the Dask scheduler at {self._address}; run again to resume") from error
        threads: Counter[str] = Counter()
        for worker, count in workers.items():
            threads[get_address_host(worker)] += count
        self.slots = threads.total()
        self.slots_per_machine = max(threads.values(), default=1)


class _Attempt:
    """A callable of our own, so that Dask does not look into the task for keys of its graph."""

    def __init__(self, function: Callable[[Any], Any], task: Any) -> None:
        self.function, self.task = function, task

    def __call__(self) -> Outcome:
        worker = distributed.get_worker()
        state = worker.state.tasks[worker.get_current_task()]
        abandoned.set(lambda: state.state == "cancelled")
        try:
            return Outcome(None, self.function(self.task))
        except Exception as error:
            return failed(None, error)


def _outcome(future: distributed.Future, task: Any) -> Outcome:
    try:
        return replace(future.result(), task=task)
    except distributed.KilledWorker:
        return Outcome(task, failure="every worker that tried it died")
    except (Exception, distributed.CancelledError) as error:
        return failed(task, error)
