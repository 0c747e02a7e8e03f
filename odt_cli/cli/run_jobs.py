"""The searches of `odt run`: one after another in this process, or side by side in workers."""

import logging
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from odt_cli.cli.progress import ProgressLines, SearchState
from odt_cli.experiments.executor import Outcome, failed
from odt_cli.fitting.dataset import Dataset
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.solvers.watch import Watch
from odt_cli.support.escaping import one_line

# The executor carries log records from its workers, so progress travels as such.
_PROGRESS_LOG = logging.getLogger("odt_cli.progress")


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    dataset: Dataset
    options: Options
    title: str
    watched: bool


def solve_all(
    datasets: dict[str, Dataset], options: Options, jobs: int, lines: ProgressLines
) -> Generator[Outcome, None, None]:
    """Outcomes in the order of `datasets`. Ctrl-C is raised after those of the runs that it stopped."""
    jobs = min(jobs, len(datasets))
    if jobs > 1 and options.memory is None:
        from odt_cli.support.memory import default_memory

        options = replace(options, memory=default_memory(jobs))
    queue = []
    for number, (name, dataset) in enumerate(datasets.items(), start=1):
        title = one_line(dataset.problem.name) + (f" ({number}/{len(datasets)})" if len(datasets) > 1 else "")
        queue.append(Job(name, dataset, options, title, lines.is_live))
    return _side_by_side(queue, jobs, lines) if jobs > 1 else _in_turn(queue, lines)


def _in_turn(queue: list[Job], lines: ProgressLines) -> Generator[Outcome, None, None]:
    for job in queue:
        try:
            with lines.line(job.title) as progress:
                solved, result = job.dataset.solve(job.options, progress)
        except Exception as error:  # whatever it is, the other datasets still run
            yield failed(job, error)
            continue
        yield Outcome(job, (solved, result))
        if result.status == "interrupted":
            raise KeyboardInterrupt


def _side_by_side(queue: list[Job], jobs: int, lines: ProgressLines) -> Generator[Outcome, None, None]:
    from odt_cli.experiments.local import LocalExecutor

    unreported = list(queue)
    finished: dict[Job, Outcome] = {}
    try:
        with _progress_shown_on(lines), LocalExecutor(jobs) as executor:
            for outcome in executor.run(_solve_in_worker, queue):
                lines.hide(outcome.task.title)
                if not outcome.interrupted:  # stopped before its search began
                    finished[outcome.task] = outcome
                while unreported and unreported[0] in finished:
                    yield finished.pop(unreported.pop(0))
    except KeyboardInterrupt:
        yield from (finished[job] for job in unreported if job in finished)
        raise
    if unreported:  # a worker alone was sent Ctrl-C
        yield from (finished.get(job, failed(job, KeyboardInterrupt())) for job in unreported)


def _solve_in_worker(job: Job) -> tuple[Dataset, Result]:
    def send(watch: Watch) -> None:
        _PROGRESS_LOG.warning(job.title, extra={"state": SearchState.at(watch)})

    return job.dataset.solve(job.options, send if job.watched else None)


@contextmanager
def _progress_shown_on(lines: ProgressLines) -> Iterator[None]:
    def divert(record: logging.LogRecord) -> bool:
        lines.show(record.msg, record.msg, vars(record)["state"])
        return False

    _PROGRESS_LOG.addFilter(divert)
    try:
        yield
    finally:
        _PROGRESS_LOG.removeFilter(divert)
