"""How much memory a search may take."""

import psutil

from odt_cli.support.cgroups import free_in_cgroups
from odt_cli.support.errors import InputError

_USUAL = 2 << 30
_NEGLIGIBLE = 1 << 23


def available_memory() -> int:
    """Bytes that this process can still take, under a container's or a job's limit and an address-space cap too."""
    free = min([psutil.virtual_memory().available, *free_in_cgroups()])
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free = min(free, max(0, cap - process.memory_info().vms))
    return free


def default_memory(searches: int = 1) -> int:
    """The cache size for each of `searches` that run side by side."""
    return max(1, min(_USUAL, available_memory() // (2 * searches)))


def cache_bytes(limit: int | None, needed: int) -> int:
    """What the cache may take, when the search could use no more than `needed`. `limit` is the user's."""
    if limit is not None:
        return min(limit, needed)
    return needed if needed <= _NEGLIGIBLE else min(default_memory(), needed)


def require_memory(needed: int, purpose: str = "the search") -> None:
    """Refuse now what the system would kill later."""
    if needed > _NEGLIGIBLE and needed > (free := available_memory()):
        raise InputError(
            f"not enough memory: {purpose} needs {needed >> 20:,} MiB more, and {free >> 20:,} are free"
        )
