"""Free memory under a container's or Slurm's limit, read from a made-up /proc and /sys."""

import pytest

from odt_cli.support import memory
from odt_cli.support.cgroups import free_in_cgroups
from odt_cli.support.errors import InputError

V1, V2 = "sys/fs/cgroup/memory", "sys/fs/cgroup"
SYSTEMS = {
    "a container, version 2": (
        {
            "proc/self/cgroup": "0::/\n",
            f"{V2}/memory.max": "1000\n",
            f"{V2}/memory.current": "700\n",
            f"{V2}/memory.stat": "anon 400\nactive_file 100\ninactive_file 200\n",
        },
        [600],
    ),
    "Slurm, version 2, with the limit on the job and none on its step": (
        {
            "proc/self/cgroup": "0::/slurm/job_7/step_0\n",
            f"{V2}/slurm/job_7/step_0/memory.max": "max\n",
            f"{V2}/slurm/job_7/memory.max": "1000\n",
            f"{V2}/slurm/job_7/memory.current": "1010\n",
        },
        [0],
    ),
    "a container, version 1, that cannot see the group it is said to be in": (
        {
            "proc/self/cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/\n",
            f"{V1}/memory.limit_in_bytes": "1000\n",
            f"{V1}/memory.usage_in_bytes": "500\n",
            f"{V1}/memory.stat": "inactive_file 1\ntotal_inactive_file 50\n",
        },
        [550],
    ),
    "no limit, version 1": (
        {"proc/self/cgroup": "4:memory:/\n", f"{V1}/memory.limit_in_bytes": "9223372036854771712\n"},
        [],
    ),
    "not Linux": ({}, []),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_what_is_left_under_each_limit(system, tmp_path):
    files, free = SYSTEMS[system]
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert free_in_cgroups(tmp_path) == free


def test_the_tightest_limit_decides(monkeypatch):
    monkeypatch.setattr(memory, "free_in_cgroups", lambda: [1 << 40, 20 << 20])
    assert memory.default_memory(2) == 5 << 20
    with pytest.raises(InputError, match="needs 21 MiB more, and 20 are free"):
        memory.require_memory(21 << 20)
