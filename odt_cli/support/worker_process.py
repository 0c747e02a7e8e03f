"""The life of the process behind a `Worker`."""

import _thread
import logging
import os
import pickle
import pkgutil
import signal
import sys
import threading
import traceback
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import IO, Any

from odt_cli.support.worker import INTERRUPT, WorkerDied, kill_descendants, parent, read_frame


class _LogToParent(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        parent.send("logged", record)


class _CtrlC:
    """Breaks into a call once, and never into the code between two calls."""

    def __init__(self) -> None:
        self.pressed = False
        self.armed = False

    def __call__(self, *_: object) -> None:
        self.pressed = True
        if self.armed:
            self.armed = False
            raise KeyboardInterrupt


def serve(quiet: bool) -> None:
    # The pipes move off the standard streams. Nothing printed can then land among the messages, and no thread
    # blocks on standard input, which on Windows hangs the loading of scipy's libraries (numpy issue 24290).
    from_parent, parent.pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere if quiet else 2, 1)
    calls: SimpleQueue[bytes] = SimpleQueue()
    ctrl_c = _CtrlC()
    signal.signal(signal.SIGINT, ctrl_c)
    logging.getLogger("odt_cli").addHandler(_LogToParent(SimpleQueue()))
    threading.Thread(target=_listen, args=(from_parent, calls, ctrl_c), daemon=True).start()
    while True:
        kind, content = _attempt(calls.get(), ctrl_c)
        sys.stdout.flush()
        parent.send(kind, content)


def _listen(pipe: IO[bytes], calls: SimpleQueue[bytes], ctrl_c: _CtrlC) -> None:
    while (frame := read_frame(pipe)) is not None:
        if frame == INTERRUPT:
            _thread.interrupt_main()
        else:
            ctrl_c.pressed = False
            calls.put(frame)
    try:  # the parent is gone, and no work may outlive it
        kill_descendants(os.getpid())
    finally:
        os._exit(1)


def _attempt(call: bytes, ctrl_c: _CtrlC) -> tuple[str, Any]:
    try:
        try:
            ctrl_c.armed = True
            if ctrl_c.pressed:
                raise KeyboardInterrupt
            function, arguments = pickle.loads(call)
            if isinstance(function, str):
                function = pkgutil.resolve_name(function)
            return "returned", function(*arguments)
        finally:
            ctrl_c.armed = False
    except MemoryError:
        return "raised", WorkerDied("it ran out of memory")
    except (Exception, KeyboardInterrupt) as error:
        error.add_note(f"In the worker's process:\n{traceback.format_exc()}")
        return "raised", error


if __name__ == "__main__":
    serve(quiet=sys.argv[1] == "quiet")
