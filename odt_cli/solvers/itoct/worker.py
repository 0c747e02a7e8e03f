"""The loop's process: a job comes on standard input, and messages leave on standard output."""

import os
import pickle
import sys
import threading
import traceback
from typing import Any

from odt_cli.solvers.itoct.loop import iterate
from odt_cli.solvers.itoct.process import WorkerDied


def main() -> None:
    outbox = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # so that nothing printed lands among the messages

    def tell(kind: str, content: Any) -> None:
        try:
            pickle.dump((kind, content), outbox)
            outbox.flush()
        except OSError:
            os._exit(1)

    try:
        job = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        tell("ending", iterate(job, tell))
    except MemoryError:
        tell("failure", WorkerDied("it ran out of memory"))
    except Exception:
        tell("failure", RuntimeError(f"itoct failed; please report this\n{traceback.format_exc()}"))


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
