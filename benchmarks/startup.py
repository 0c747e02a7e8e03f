"""Start-up times against their targets: `python -m benchmarks.startup`. Exits with 1 on a miss."""

import sys

from benchmarks.harness import odt, process

HELP_SECONDS = 0.15
RUN_RATIO = 2.5
ROUNDS = 7

_COMMANDS = {
    "help": lambda: odt("--help"),
    "run": lambda: odt("run", "vote", "--depth", "3"),
    "imports": lambda: process(sys.executable, "-c", "import numba, pandas"),
}


def main() -> int:
    _COMMANDS["run"]()  # fetches and compiles, if need be
    # Taken in turns, so that other load on the machine falls on all alike.
    rounds = [{name: command().seconds for name, command in _COMMANDS.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in _COMMANDS}
    ratio = best["run"] / best["imports"]
    print(f"Best of {ROUNDS}")
    print(f"odt --help              {best['help']:.3f} s  (target: under {HELP_SECONDS} s)")
    print(f"import numba, pandas    {best['imports']:.3f} s")
    print(f"odt run vote --depth 3  {best['run']:.3f} s  {ratio:.2f} times that (target: {RUN_RATIO})")
    return int(best["help"] >= HELP_SECONDS or ratio > RUN_RATIO)


if __name__ == "__main__":
    sys.exit(main())
