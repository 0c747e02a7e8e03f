"""A grid's progress on standard error: a live line on a terminal, and a line now and then in a log."""

import logging
import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from odt_cli.experiments.progress import Progress
from odt_cli.support.escaping import one_line

_TICK = 0.5
_LOG_EVERY = 15.0  # seconds at least


def summary(progress: Progress) -> str:
    if not progress.total:
        return "looking for stored runs"
    line = f"{one_line(progress.name)}: {progress.done} of {progress.total} runs done"
    if progress.reused:
        line += f" ({progress.reused} were stored)"
    if not progress.left:
        return line
    seconds = progress.seconds_left()
    # A limit of years is as good as none, and too much for timedelta.
    return f"{line}, at most {timedelta(seconds=math.ceil(seconds))} left" if seconds < 1e9 else line


@contextmanager
def displayed(progress: Progress) -> Iterator[Progress]:
    with (_live if sys.stderr.isatty() else _logged)(progress):
        yield progress
    logging.getLogger("odt_cli").warning(summary(progress))


@contextmanager
def _live(progress: Progress) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def lines() -> Text:
        now, runs = time.monotonic(), progress.left.copy().items()
        running = [f"  {one_line(run)}: {now - since:.0f} s" for run, since in runs if since is not None]
        return Text("\n".join([summary(progress), *running[:8]]))

    console = Console(stderr=True, soft_wrap=True)
    with Live(get_renderable=lines, console=console, transient=True, redirect_stdout=False):
        yield


@contextmanager
def _logged(progress: Progress) -> Iterator[None]:
    finished = threading.Event()

    def log() -> None:
        done, due = None, 0.0
        while not finished.wait(_TICK):
            if progress.total and progress.done != done and time.monotonic() >= due:
                done, due = progress.done, time.monotonic() + _LOG_EVERY
                logging.getLogger("odt_cli").warning(summary(progress))

    thread = threading.Thread(target=log, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
