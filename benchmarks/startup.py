"""Start-up times against their targets: `python -m benchmarks.startup`. Exits with 1 on a miss."""

import subprocess
import sys
import time
from pathlib import Path

HELP_SECONDS = 0.15
RUN_RATIO = 2.5
ROUNDS = 7

_ODT = str(Path(sys.executable).with_name("odt"))
_COMMANDS = {
    "help": [_ODT, "--help"],
    "run": [_ODT, "run", "vote", "--depth", "3"],
    "imports": [sys.executable, "-c", "import numba, pandas"],
}


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> int:
    seconds(_COMMANDS["run"])  # fetches and compiles, if need be
    # Taken in turns, so that other load on the machine falls on all alike.
    rounds = [{name: seconds(command) for name, command in _COMMANDS.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in _COMMANDS}
    ratio = best["run"] / best["imports"]
    print(f"Best of {ROUNDS}")
    print(f"odt --help              {best['help']:.3f} s  (target: under {HELP_SECONDS} s)")
    print(f"import numba, pandas    {best['imports']:.3f} s")
    print(f"odt run vote --depth 3  {best['run']:.3f} s  {ratio:.2f} times that (target: {RUN_RATIO})")
    return int(best["help"] >= HELP_SECONDS or ratio > RUN_RATIO)


if __name__ == "__main__":
    sys.exit(main())
