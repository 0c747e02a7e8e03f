"""Checks on where a command is told to write."""

from pathlib import Path

from odt_cli.support.atomic import check_writable
from odt_cli.support.errors import InputError


def check_destination(output: str | None, *inputs: str | None) -> None:
    if output is None:
        return
    check_writable(output)
    for given in filter(None, inputs):
        if Path(output).is_file() and Path(given).exists() and Path(output).samefile(given):
            raise InputError(f"writing to {output} would destroy the input; choose another name")
