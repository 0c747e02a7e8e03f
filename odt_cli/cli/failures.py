"""How every command fails: one line on standard error, and an exit code."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from odt_cli.support.errors import InputError

CRASHED = 1
BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141  # what a shell reports of a program that SIGPIPE ended


@contextmanager
def one_line_failures() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()  # a full disk must show here, not while Python shuts down
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        hint = f" (see `{error.ctx.command_path} --help`)" if error.ctx else ""
        _fail(error.format_message() + hint, BAD_INPUT)
    except InputError as error:
        _fail(str(error), BAD_INPUT)
    except BrokenPipeError:
        _fail("the output was closed before all of it was written", CLOSED_PIPE)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}", BAD_INPUT)
    except MemoryError as error:
        _fail("out of memory" + (f": {error}" if str(error) else ""), BAD_INPUT)
    except KeyboardInterrupt:
        _fail("interrupted", INTERRUPTED)


def _fail(message: str, code: int) -> NoReturn:
    with suppress(OSError):
        click.echo(f"Error: {' '.join(message.splitlines())}", err=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # What cannot be written is dropped, or Python would complain of it again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise SystemExit(code)
