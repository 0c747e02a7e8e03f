"""Live progress on standard error, shown on a terminal only."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from odt_cli.solvers.watch import Watch


class Board:
    """One line for each running search. Off a terminal it shows nothing and rich is not imported."""

    def __init__(self) -> None:
        self._progress = None
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

            self._progress = Progress(
                SpinnerColumn(),
                TextColumn("{task.description}", markup=False),
                BarColumn(bar_width=16),
                TextColumn("{task.fields[state]}"),
                console=Console(stderr=True, soft_wrap=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )

    def __enter__(self) -> "Board":
        if self._progress is not None:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress is not None:
            self._progress.stop()

    @contextmanager
    def line(self, title: str) -> Iterator[Callable[["Watch"], None] | None]:
        """Yields the `progress` argument of `solve`."""
        progress = self._progress
        if progress is None:
            yield None
            return
        task = progress.add_task(title, total=None, state="starting")

        def report(watch: "Watch") -> None:
            limit = watch.timeout if math.isfinite(watch.timeout) else None
            progress.update(task, total=limit, completed=watch.elapsed(), state=describe(watch))

        try:
            yield report
        finally:
            progress.remove_task(task)


def describe(watch: "Watch") -> str:
    if watch.is_paused:
        return "preparing"
    best = "no tree yet" if watch.best is None else f"best error {watch.objective:.8g}"
    return f"{watch.elapsed():.1f} s, {best}, lower bound {watch.lower_bound:.8g}"


@contextmanager
def live_progress(title: str) -> Iterator[Callable[["Watch"], None] | None]:
    """`with live_progress(name) as progress: solve(problem, options, progress)`"""
    with Board() as board, board.line(title) as report:
        yield report
