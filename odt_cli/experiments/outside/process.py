"""Run an outside algorithm in a process of its own, which is killed if it goes past the time limit.

The process is never given the held-out rows' targets, and what it hands back is judged elsewhere.
"""

import copy
import faulthandler
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.experiments.outside import Answer, NotApplicable, Prepared
from odt_cli.experiments.outside.code import Code, Outside, load
from odt_cli.experiments.outside.estimators import prepare_estimator
from odt_cli.experiments.outside.trees import read_model
from odt_cli.solvers.options import Options
from odt_cli.support.errors import InputError
from odt_cli.support.worker import ONE_THREAD, Worker, WorkerStopped, tell

_PATIENCE = 300  # seconds for each step that is not charged: importing, compiling a peer, predicting
_MOST_IDLE = 6  # processes
_LONGEST_ALARM = 1e8  # seconds
_END = object()


def cutoff(options: Options) -> float:
    """An algorithm that stops at the limit needs a moment to hand its tree over. Ours get as long."""
    return options.timeout + max(0.2, options.timeout / 10)


@dataclass(frozen=True)
class Job:
    outside: Outside
    code: Code
    problem: Problem
    options: Options
    held_out: np.ndarray | None  # features


@dataclass
class Attempt:
    """What an algorithm handed in, each with the seconds charged by then. Its trees have been read."""

    answers: list[tuple[float, Answer]] = field(default_factory=list)
    seconds: float = 0.0
    refusal: str | None = None  # why it does not apply


@dataclass(frozen=True)
class _ClockChange:
    seconds: float
    is_running: bool


# Importing scikit-learn takes longer than most fits, so a process that ended its run well serves the next.
_idle: list[tuple[Hashable, Worker]] = []
_idle_lock = threading.Lock()


def attempt(job: Job, abandoned: Callable[[], bool]) -> Attempt:
    """Raises InputError if the algorithm fails, and WorkerDied if its process does."""
    found, key = Attempt(), (job.outside, job.code.fingerprint, job.options.threads)
    deadline, is_charged = time.monotonic() + _PATIENCE, False

    def listen(message: _ClockChange | Answer) -> None:
        nonlocal deadline, is_charged
        if isinstance(message, Answer):
            found.answers.append((found.seconds, message))
            return
        found.seconds, is_charged = message.seconds, message.is_running
        deadline = time.monotonic() + (cutoff(job.options) - message.seconds if is_charged else _PATIENCE)

    worker = _idle_worker(key) or Worker(dict.fromkeys(ONE_THREAD, str(job.options.threads)))
    try:
        worker.start(_run, job)
        found.refusal = worker.wait(lambda: time.monotonic() > deadline or abandoned(), listen)
    except WorkerStopped:
        if abandoned():
            raise KeyboardInterrupt from None
        if not is_charged:
            raise InputError(f"it took over {_PATIENCE} s to load or to predict") from None
        return replace(found, seconds=cutoff(job.options))
    except BaseException:
        worker.kill()
        raise
    _keep_idle(key, worker)
    return found


def _idle_worker(key: Hashable) -> Worker | None:
    with _idle_lock:
        for position, (its_key, worker) in enumerate(_idle):
            if its_key == key and worker.is_alive:
                return _idle.pop(position)[1]
    return None


def _keep_idle(key: Hashable, worker: Worker) -> None:
    with _idle_lock:
        _idle.append((key, worker))
        if len(_idle) > _MOST_IDLE:
            _idle.pop(0)[1].kill()


# The rest runs in the algorithm's process.


def _run(job: Job) -> str | None:
    """Tells each answer. Returns why the algorithm does not apply, if it does not."""
    try:
        for answer in _answers(load(job.outside, job.code), job):
            model = None if answer.tree is None else read_model(answer.tree, job.problem, job.held_out)
            tell(_plain(answer, model))
    except NotApplicable as refusal:
        return str(refusal) or "it does not apply"
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:  # its own class may not exist in the parent
        raise InputError(described(error, job.code.files)) from None
    return None


def described(error: BaseException, own_files: Iterable[str]) -> str:
    """One line, with the place in the user's own files if the error passed through them."""
    text = ": ".join(filter(None, [type(error).__name__, " ".join(str(error).split())]))
    names = {Path(name).name for name in own_files}
    frames = [each for each in traceback.extract_tb(error.__traceback__) if Path(each.filename).name in names]
    return f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else text


def _plain(answer: Answer, model: Any) -> Answer:
    calls, thresholds = (None if count is None else int(count) for count in (answer.calls, answer.thresholds))
    return Answer(model, bool(answer.optimal), float(answer.lower_bound), calls, thresholds)


def _answers(target: Any, job: Job) -> Iterator[Answer]:
    stopwatch = _Stopwatch(cutoff(job.options))
    problem = copy.deepcopy(job.problem)  # the algorithm may write to it
    if job.outside.kind == "function":
        with stopwatch.running():
            returned = target(problem, job.options, **job.outside.params)
        steps = returned if isinstance(returned, Iterator) else iter([returned])
        while True:
            with stopwatch.running():
                step = next(steps, _END)
            if step is _END:
                return
            yield step if isinstance(step, Answer) else Answer(step)
    prepared: Prepared
    if job.outside.kind == "peer":
        prepared = target(problem, job.options, **job.outside.params)
    else:
        prepared = prepare_estimator(target, problem, job.options, **job.outside.params)
    with stopwatch.running():
        prepared.fit()
    yield prepared.answer()


class _Stopwatch:
    """Charges the algorithm for its own steps, and not for our reading of its trees."""

    def __init__(self, limit: float) -> None:
        self._limit, self._seconds = limit, 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        if self._limit < _LONGEST_ALARM:
            # If the parent has been killed, this ends the process, even in code that holds the interpreter's lock.
            faulthandler.dump_traceback_later(self._limit + 60, exit=True)
        tell(_ClockChange(self._seconds, is_running=True))
        started = time.perf_counter()
        try:
            yield
        finally:
            self._seconds += time.perf_counter() - started
            faulthandler.cancel_dump_traceback_later()
            tell(_ClockChange(self._seconds, is_running=False))
