"""From what a user types, a known name or a path, to a problem."""

import hashlib
from pathlib import Path

import numpy as np

from odt_cli.datasets import builtin, generated, registry
from odt_cli.datasets.plain import read_plain
from odt_cli.datasets.problem import Problem
from odt_cli.datasets.registry import DataUnavailable
from odt_cli.support.errors import InputError

__all__ = ["DataUnavailable", "checksum", "load", "suite"]

_PLAIN_SUFFIXES = ("", ".txt", ".dat")


def load(name_or_path: str) -> Problem:
    """A known name wins over a file of that name, which `./name` reaches."""
    if name_or_path in builtin.NAMES:
        return builtin.build(name_or_path)
    if generated.is_generated(name_or_path):
        return generated.generate(name_or_path)
    if entry := registry.entries().get(name_or_path):
        registry.fetch(entry)
        return read_plain(entry.path)
    path = Path(name_or_path).expanduser()
    if not name_or_path or not path.exists():
        raise InputError(_not_found(name_or_path))
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a dataset")
    if path.suffix.lower() in _PLAIN_SUFFIXES:
        return read_plain(path)
    from odt_cli.fitting.table_problem import load_table

    return load_table(path)


def suite(name: str) -> list[str]:
    if name == "cp4im":
        return list(registry.entries())
    if name == "builtin":
        return list(builtin.SUITE)
    raise InputError(f"unknown suite {name!r}: choose cp4im or builtin")


def checksum(problem: Problem) -> str:
    """A fingerprint of all that a solver sees. The name and the memory layout do not count."""
    digest = hashlib.sha256(repr((problem.values.shape, problem.values.dtype.str, problem.classes)).encode())
    for array in (problem.values, problem.targets, problem.weights):
        if array is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _not_found(text: str) -> str:
    from difflib import get_close_matches

    close = get_close_matches(text.lower(), [*registry.entries(), *builtin.NAMES], n=1)
    hint = f"did you mean {close[0]}?" if close else "`odt data list` shows the known names"
    return f"unknown dataset {text!r}: no such name or file; {hint}"
