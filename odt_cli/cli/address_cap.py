"""Living under `ulimit -v`. Native libraries abort the process when they cannot reserve address space."""

import os

import psutil

from odt_cli.support.errors import InputError

_LEAST = 1 << 30
# Left alone, Arrow reserves a GiB that it may never use, and OpenBLAS a buffer for each core.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}


def fit_under_address_cap() -> None:
    """Must come before numpy and pyarrow are imported."""
    if not hasattr(psutil, "RLIMIT_AS"):
        return
    cap = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
    if cap == psutil.RLIM_INFINITY:
        return
    if cap < _LEAST:
        raise InputError(
            f"not enough memory: `ulimit -v` allows {cap >> 20:,} MiB, and odt needs at least {_LEAST >> 20:,}"
        )
    for name, value in _FRUGAL.items():
        os.environ.setdefault(name, value)
