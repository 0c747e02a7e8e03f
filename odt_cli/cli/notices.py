"""The package's log messages, as plain lines on standard error."""

import logging
import sys


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: live progress swaps the stream so as to print above itself.
        print(record.getMessage(), file=sys.stderr, flush=True)


_HANDLER = _Notices()


def show_notices() -> None:
    logging.getLogger("odt_cli").addHandler(_HANDLER)
