"""The searches of `odt run`: one after another in this process, or side by side in workers."""

import logging
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from odt_cli.cli.progress import Board, Glance
from odt_cli.datasets.problem import Problem
from odt_cli.experiments.executor import Outcome, failed
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.solvers.solve import solve
from odt_cli.solvers.watch import Watch
from odt_cli.support.errors import InputError
from odt_cli.support.escaping import one_line

# The executor carries log records from its workers, so progress travels as such.
_GLANCES = logging.getLogger("odt_cli.glances")


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    problem: Problem
    options: Options
    title: str
    watched: bool


def solve_all(
    problems: dict[str, Problem], options: Options, jobs: int, board: Board
) -> Generator[Outcome, None, None]:
    """Outcomes in the order of `problems`. Ctrl-C is raised after those of the runs that it stopped."""
    jobs = min(jobs, len(problems))
    if jobs > 1 and options.memory is None:
        from odt_cli.support.memory import default_memory

        options = replace(options, memory=default_memory(jobs))
    queue = []
    for number, (name, problem) in enumerate(problems.items(), start=1):
        title = one_line(problem.name) + (f" ({number}/{len(problems)})" if len(problems) > 1 else "")
        queue.append(Job(name, problem, options, title, board.is_live))
    return _side_by_side(queue, jobs, board) if jobs > 1 else _in_turn(queue, board)


def _in_turn(queue: list[Job], board: Board) -> Generator[Outcome, None, None]:
    for job in queue:
        try:
            with board.line(job.title) as progress:
                result = solve(job.problem, job.options, progress)
        except InputError as error:
            yield failed(job, error)
            continue
        yield Outcome(job, result)
        if result.status == "interrupted":
            raise KeyboardInterrupt


def _side_by_side(queue: list[Job], jobs: int, board: Board) -> Generator[Outcome, None, None]:
    from odt_cli.experiments.local import LocalExecutor

    unreported = list(queue)
    finished: dict[Job, Outcome] = {}
    try:
        with _glances_on(board), LocalExecutor(jobs) as executor:
            for outcome in executor.run(_solve_in_worker, queue):
                board.hide(outcome.task.title)
                if outcome.failure != "interrupted":  # stopped before its search began
                    finished[outcome.task] = outcome
                while unreported and unreported[0] in finished:
                    yield finished.pop(unreported.pop(0))
    except KeyboardInterrupt:
        yield from (finished[job] for job in unreported if job in finished)
        raise
    if unreported:  # a worker alone was sent Ctrl-C
        yield from (finished.get(job, Outcome(job, failure="interrupted")) for job in unreported)


def _solve_in_worker(job: Job) -> Result:
    def send(watch: Watch) -> None:
        _GLANCES.warning(job.title, extra={"glance": Glance.at(watch)})

    return solve(job.problem, job.options, send if job.watched else None)


@contextmanager
def _glances_on(board: Board) -> Iterator[None]:
    def divert(record: logging.LogRecord) -> bool:
        board.show(record.msg, record.msg, vars(record)["glance"])
        return False

    _GLANCES.addFilter(divert)
    try:
        yield
    finally:
        _GLANCES.removeFilter(divert)
