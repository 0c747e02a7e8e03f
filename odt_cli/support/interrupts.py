"""Ctrl-C as a request to finish, so that it cannot lose a tree whichever step it lands in."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from odt_cli.support.clock import Clock


@contextmanager
def ctrl_c_ends_the_time(clock: Clock) -> Iterator[None]:
    """The first Ctrl-C leaves no time on the clock, and marks it as interrupted. A second raises as usual.

    A program's own handler is left in place, as is that of an enclosing block.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def on_ctrl_c(*_: object) -> None:
        if clock.was_interrupted:
            raise KeyboardInterrupt
        clock.was_interrupted = True

    signal.signal(signal.SIGINT, on_ctrl_c)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
