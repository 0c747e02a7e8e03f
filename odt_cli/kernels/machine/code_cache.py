"""Compiled code on disk: a folder for each version of the kernels, and in it a file for each symbol.

A file is read whole, and one that is missing or damaged is made again. So anything here may be deleted at any time.
"""

import gzip
import hashlib
import logging
import os
import pickle
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
from platformdirs import user_cache_path

from odt_cli.kernels.machine.linking import Code, processor
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError

_KEPT_UNUSED = 30 * 24 * 3600  # seconds
_DIGITS = 16


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:_DIGITS]


def read(symbol: str) -> Code | None:
    try:
        return pickle.loads(gzip.decompress((_folder() / symbol).read_bytes()))  # gzip has a checksum
    except (OSError, EOFError, zlib.error):
        return None


def write(symbol: str, code: Code) -> None:
    try:
        write_atomically(_folder() / symbol, gzip.compress(pickle.dumps(code)))
    except InputError:
        _warn_of_folder()
    _remove_unused_folders()


@contextmanager
def sole_writer(symbol: str) -> Iterator[None]:
    """Parallel first runs wait here for one compilation, and then read it. Other symbols compile side by side."""
    from filelock import FileLock

    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # with no lock, the worst is to compile twice
            _folder().mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(_folder() / f"{symbol}.lock"))
        yield


@cache
def _warn_of_folder() -> None:
    logging.getLogger("odt_cli").warning(
        f"Compiled code cannot be written to {_folder()}, so every run compiles. "
        "Make room there, or set ODT_CACHE to a folder that you can write to."
    )


@cache
def _folder() -> Path:
    """Named after all that the code depends on. Its time of change is that of its last use."""
    kernels = Path(__file__).parents[1]
    sources = [*sorted(kernels.rglob("*.py")), kernels.parent / "tree" / "flat.py"]
    text = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    versions = numba.__version__, llvmlite.__version__, sys.version
    name = digest(text, versions, processor(), bool(numba.config.BOUNDSCHECK))
    folder = Path(os.environ.get("ODT_CACHE") or user_cache_path("odt")) / "compiled" / name
    with suppress(OSError):
        os.utime(folder)
    return folder


@cache
def _remove_unused_folders() -> None:
    with suppress(OSError):
        for folder in _folder().parent.glob("[0-9a-f]" * _DIGITS):
            if folder.stat().st_mtime < time.time() - _KEPT_UNUSED:
                shutil.rmtree(folder, ignore_errors=True)
