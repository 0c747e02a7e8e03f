"""Live progress on standard error, shown on a terminal only."""

import math
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from odt_cli.support import compilations

if TYPE_CHECKING:
    from odt_cli.solvers.watch import Watch


class SearchState(NamedTuple):
    """A search at one moment, in a form that can be sent between processes."""

    seconds: float = 0.0
    limit: float = math.inf
    best: float = math.inf
    lower_bound: float = 0.0
    paused: bool = True
    compiling: str = ""

    @classmethod
    def at(cls, watch: "Watch") -> Self:
        if compiling := compilations.progress():
            return cls(compiling=compiling)
        return cls(watch.elapsed(), watch.timeout, watch.objective, watch.lower_bound, watch.is_paused)

    def __str__(self) -> str:
        if self.paused:
            return self.compiling or "preparing"
        if math.isinf(self.best):
            return f"{self.seconds:.1f} s, no tree yet"
        return f"{self.seconds:.1f} s, best {self.best:.8g}, lower bound {self.lower_bound:.8g}"


class ProgressLines:
    """One line for each running search. Off a terminal it shows nothing and rich is not imported."""

    def __init__(self) -> None:
        self.is_live = sys.stderr.isatty()
        self._tasks: dict[Hashable, Any] = {}
        if self.is_live:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

            self._progress = Progress(
                SpinnerColumn(),
                TextColumn("{task.description}", markup=False),
                BarColumn(bar_width=12),
                TextColumn("{task.fields[state]}"),
                console=Console(stderr=True, soft_wrap=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )

    def __enter__(self) -> Self:
        if self.is_live:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.is_live:
            self._progress.stop()

    def show(self, key: Hashable, title: str, state: SearchState) -> None:
        if not self.is_live:
            return
        if key not in self._tasks:
            self._tasks[key] = self._progress.add_task(title, total=None, state=str(state))
        limit = state.limit if math.isfinite(state.limit) else None
        self._progress.update(self._tasks[key], total=limit, completed=state.seconds, state=str(state))

    def hide(self, key: Hashable) -> None:
        if key in self._tasks:
            self._progress.remove_task(self._tasks.pop(key))

    @contextmanager
    def line(self, title: str) -> Iterator[Callable[["Watch"], None] | None]:
        """Yields the `progress` argument of `solve`."""
        key = object()
        self.show(key, title, SearchState())
        try:
            yield (lambda watch: self.show(key, title, SearchState.at(watch))) if self.is_live else None
        finally:
            self.hide(key)


@contextmanager
def live_progress(title: str) -> Iterator[Callable[["Watch"], None] | None]:
    """`with live_progress(name) as progress: solve(problem, options, progress)`"""
    with ProgressLines() as lines, lines.line(title) as report:
        yield report
