"""The memory limit of a container or a Slurm job. Linux enforces both through control groups."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

_NO_LIMIT = 1 << 62  # version 1 writes a huge number, and version 2 writes "max"


@dataclass(frozen=True)
class _Files:
    """What one version of control groups calls things."""

    mount: str
    limit: str
    usage: str
    file_cache: tuple[str, ...]  # in memory.stat: usage that the kernel gives up before it kills


_VERSION_1 = _Files(
    "sys/fs/cgroup/memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_VERSION_2 = _Files("sys/fs/cgroup", "memory.max", "memory.current", ("active_file", "inactive_file"))


def free_in_cgroups(root: Path = Path("/")) -> list[int]:
    """The bytes that are left under each limit on this process."""
    free = []
    for folder, files in _limited_groups(root):
        statistics = dict(line.split() for line in _text(folder / "memory.stat").splitlines())
        used = int(_text(folder / files.usage) or 0) - sum(
            int(statistics.get(key, 0)) for key in files.file_cache
        )
        free.append(max(0, _limit(folder, files) - used))
    return free


@cache
def _limited_groups(root: Path) -> list[tuple[Path, _Files]]:
    """A limit may be on any ancestor of the process's group. In a container only the top one is visible."""
    groups = []
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        files, own = _VERSION_1 if controllers else _VERSION_2, Path(path.lstrip("/"))
        groups += [(root / files.mount / group, files) for group in (own, *own.parents)]
    return [(folder, files) for folder, files in groups if _limit(folder, files) < _NO_LIMIT]


def _limit(folder: Path, files: _Files) -> int:
    text = _text(folder / files.limit)
    return int(text) if text.isdecimal() else _NO_LIMIT


def _text(path: Path) -> str:
    """Empty where there is no such file, as on every other system."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""
