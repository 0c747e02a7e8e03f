"""Start-up times against their targets: the first fit on a machine, and every command after it."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import headline, note, odt, process, show, target
from benchmarks.inputs import FOLDER

HELP_SECONDS = 0.15
RUN_RATIO = 2.5
COMPILE_SECONDS = 15
ROUNDS = 7
COLD_ROUNDS = 2

_COMMANDS = {
    "odt --help": lambda: odt("--help"),
    "import numba, pandas": lambda: process(sys.executable, "-c", "import numba, pandas"),
    "odt run vote --depth 3": lambda: odt("run", "vote", "--depth", "3"),
}


def main() -> None:
    _first_fits()
    _later_commands()


def _first_fits() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for table, column in _tables(Path(folder)):
            for size in ((), ("--depth", "3")):
                words = "--target", column, *size
                cold, warm = map(
                    min, zip(*(_cold_and_warm(table, *words) for _ in range(COLD_ROUNDS)), strict=True)
                )
                rows.append(
                    {
                        "odt fit": " ".join((table.name, *words)),
                        "first run, s": cold,
                        "second run, s": warm,
                        "compiling, s": cold - warm,
                    }
                )
    show("The first fit on a machine", rows)
    note(f"One thread, from an empty ODT_CACHE. Best of {COLD_ROUNDS}; compiling is the difference.\n")
    longest = max(row["compiling, s"] for row in rows)
    target(
        f"the first fit compiles for at most {COMPILE_SECONDS} s: {longest:.1f} s", longest <= COMPILE_SECONDS
    )
    headline("Compiling, in the first `odt fit` on a machine", "", f"at most {longest:.0f} s")


def _tables(folder: Path) -> list[tuple[Path, str]]:
    """Each with its target. Numbers beside categories need both layouts of the kernels."""
    random = np.random.default_rng(0)
    size = 500
    columns = {"age": random.uniform(18, 80, size).round(1), "income": random.lognormal(10, 1, size).round()}
    table = pd.DataFrame(columns | {"region": random.choice(["north", "south", "east", "west"], size)})
    signal = (table["age"] > 40) + 1.0 * (table["region"] == "north") + random.normal(0, 0.7, size)
    table.assign(buys=np.where(signal > 1, "yes", "no")).to_csv(folder / "classes.csv", index=False)
    table.assign(spends=signal.round(3)).to_csv(folder / "numbers.csv", index=False)
    titanic = FOLDER.absolute() / "tables" / "titanic.csv"
    generated = [(folder / "classes.csv", "buys"), (folder / "numbers.csv", "spends")]
    return [(titanic, "survived"), *generated] if titanic.exists() else generated


def _cold_and_warm(table: Path, *words: str) -> tuple[float, float]:
    command = Path(sys.executable).with_name("odt"), "fit", table, *words, "--threads", "1"
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (process(*command, environment=os.environ | {"ODT_CACHE": cache}) for _ in range(2))
    if "Compiling" not in cold.notices or "Compiling" in warm.notices:
        sys.exit(f"Only the first run should compile:\n{cold.notices}\n{warm.notices}")
    return cold.seconds, warm.seconds


def _later_commands() -> None:
    _COMMANDS["odt run vote --depth 3"]()  # fetches and compiles, if need be
    # Taken in turns, so that other load on the machine falls on all alike.
    rounds = [{name: command().seconds for name, command in _COMMANDS.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in _COMMANDS}
    show(f"Later commands, best of {ROUNDS}", [{"command": name, "seconds": best[name]} for name in best])
    for_help, for_imports, for_run = best.values()
    target(f"odt --help in under {HELP_SECONDS} s", for_help < HELP_SECONDS)
    ratio = for_run / for_imports
    target(
        f"a small run in at most {RUN_RATIO} times the time of the imports: {ratio:.2f}", ratio <= RUN_RATIO
    )
