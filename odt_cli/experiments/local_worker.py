"""The life of one worker process of the local executor."""

import _thread
import logging
import os
import pickle
import signal
import threading
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from odt_cli.experiments.executor import Outcome, failed

INTERRUPT = None  # sent in place of a task


class _Outbox(QueueHandler):
    """The way to the parent, for outcomes and for notices from any thread."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__(SimpleQueue())
        self._pipe = pipe
        self._sending = threading.Lock()

    def enqueue(self, message: Any) -> None:
        with self._sending:
            self._pipe.send(message)


class _CtrlC:
    """Breaks into a task once, though both the terminal and the parent may pass Ctrl-C on."""

    def __init__(self) -> None:
        self.pressed = False
        self.armed = False

    def __call__(self, *_: object) -> None:
        self.pressed = True
        if self.armed:
            self.armed = False
            raise KeyboardInterrupt


def serve(pipe: Connection) -> None:
    inbox: SimpleQueue[bytes] = SimpleQueue()
    outbox, ctrl_c = _Outbox(pipe), _CtrlC()
    signal.signal(signal.SIGINT, ctrl_c)
    logging.getLogger("odt_cli").addHandler(outbox)
    threading.Thread(target=_listen, args=(pipe, inbox, ctrl_c), daemon=True).start()
    while True:
        outbox.enqueue(_attempt(inbox.get(), ctrl_c))


def _listen(pipe: Connection, inbox: SimpleQueue[bytes], ctrl_c: _CtrlC) -> None:
    interrupt = pickle.dumps(INTERRUPT)
    while True:
        try:
            message = pipe.recv_bytes()
        except (EOFError, OSError):
            os._exit(1)  # the parent is gone, and a search must not outlive it
        if message == interrupt:
            _thread.interrupt_main()
        else:
            ctrl_c.pressed = False
            inbox.put(message)


def _attempt(message: bytes, ctrl_c: _CtrlC) -> Outcome:
    try:
        try:
            ctrl_c.armed = True
            if ctrl_c.pressed:
                raise KeyboardInterrupt
            function, task = pickle.loads(message)
            return Outcome(None, function(task))
        finally:
            ctrl_c.armed = False
    except KeyboardInterrupt:
        return Outcome(None, failure="interrupted")
    except Exception as error:
        return failed(None, error)
