"""Checks on where a command is told to write."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from odt_cli.support.atomic import check_writable
from odt_cli.support.errors import InputError


def check_destination(output: str | None, *inputs: str | None) -> None:
    """`inputs` are all the files that the command reads; `-` is standard input, which may be a file too."""
    if output is None:
        return
    check_writable(output)
    if Path(output).is_file() and any(_is_same_file(output, given) for given in inputs if given):
        raise InputError(f"writing to {output} would destroy the input; choose another name")


def _is_same_file(output: str, given: str) -> bool:
    with suppress(OSError, ValueError, AttributeError):  # no such file, or no standard input
        read = os.fstat(sys.stdin.fileno()) if given == "-" else Path(given).expanduser().stat()
        return os.path.samestat(read, Path(output).stat())
    return False
