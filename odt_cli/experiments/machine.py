"""What a record says about where it was measured. Nothing here names a host or a person."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import psutil
from llvmlite.binding import get_host_cpu_name


@cache
def hardware() -> dict[str, Any]:
    """The processor is the one that the kernels are compiled for, which numba can be told is not the host's."""
    from numba import config

    facts = {
        "cpu": f"{platform.machine()} {config.CPU_NAME or get_host_cpu_name()}",
        "cores": psutil.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "system": platform.system(),
    }
    return facts if config.CPU_FEATURES is None else facts | {"cpu_features": config.CPU_FEATURES}


@cache
def machine() -> dict[str, Any]:
    return hardware() | {"python": platform.python_version(), "numba": version("numba")}


def described(machine: dict[str, Any]) -> str:
    return "{cpu}, {cores} cores, {memory_gib} GiB, {system}, Python {python}, numba {numba}".format(
        **machine
    )
