"""What all commands share: a light start, and one line for every failure."""

import errno
import os
import subprocess
import sys
from dataclasses import fields
from importlib.metadata import version

import click
import pytest

from odt_cli.cli import main
from odt_cli.cli.run import run
from odt_cli.solvers.options import Options

ODT = [sys.executable, "-m", "odt_cli"]


def imported_by(*words):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", *ODT[1:], *words], capture_output=True, text=True, check=True
    )
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}


@pytest.mark.parametrize("words", [["--help"], ["run", "--help"], ["data", "fetch", "--help"]])
def test_help_imports_nothing_heavy(words):
    modules = imported_by(*words)
    assert "click" in modules and not modules & {"numpy", "numba", "rich", "pooch"}


def test_a_plain_run_imports_only_what_it_needs():
    modules = imported_by("run", "tic-tac-toe", "--algo", "c45")
    assert "numpy" in modules and not modules & {"pandas", "sklearn", "pooch", "matplotlib", "rich"}


@pytest.mark.parametrize("name", main.list_commands(click.Context(main)))
def test_every_listed_command_exists(odt, name):
    assert f"\n  {name} " in odt().stdout
    assert odt(name, "--help").stdout.startswith(f"Usage: odt {name}")


def test_version(odt):
    assert odt("--version").stdout == f"odt {version('odt-cli')}\n"


def test_run_has_every_solver_option():
    public = {field.name for field in fields(Options)} - {"min_leaf_share", "work_limit"}
    assert public <= {option.name for option in run.params}


@pytest.mark.parametrize(
    ("error", "code", "line"),
    [
        (
            PermissionError(errno.EACCES, "Permission denied", "/some/where"),
            2,
            "/some/where: Permission denied",
        ),
        (MemoryError(), 2, "out of memory"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_a_failure_is_one_line(odt, monkeypatch, error, code, line):
    def fail():
        raise error

    monkeypatch.setattr("odt_cli.datasets.registry.entries", fail)
    result = odt("data", "list")
    assert (result.exit_code, result.stderr) == (code, f"Error: {line}\n")


@pytest.mark.parametrize("words", [["--help"], ["run", "tic-tac-toe", "--algo", "c45"]])
def test_a_closed_pipe_is_one_line(words):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([*ODT, *words], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert process.returncode == 141
    assert process.stderr.endswith("Error: the output was closed before all of it was written\n")
    assert "Traceback" not in process.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        process = subprocess.run([*ODT, "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, process.stderr) == (2, "Error: No space left on device\n")
