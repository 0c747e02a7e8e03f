"""What a record says about where it was measured. Nothing here names a host or a person."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import psutil
from llvmlite.binding import get_host_cpu_name


@cache
def hardware() -> dict[str, Any]:
    return {
        "cpu": f"{platform.machine()} {get_host_cpu_name()}",
        "cores": psutil.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "system": platform.system(),
    }


@cache
def machine() -> dict[str, Any]:
    return hardware() | {"python": platform.python_version(), "numba": version("numba")}


def described(machine: dict[str, Any]) -> str:
    return "{cpu}, {cores} cores, {memory_gib} GiB, {system}, Python {python}, numba {numba}".format(
        **machine
    )
