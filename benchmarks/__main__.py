"""`python -m benchmarks [SECTION...]`: odt against its targets. Exits with 1 on a miss."""

import argparse
import pkgutil
import sys
import traceback
from pathlib import Path

from benchmarks.harness import ROOT
from benchmarks.pages import gather_headlines, run_section

RESULTS = ROOT / "results" / "benchmarks"

# Each is a function without arguments, as MODULE:NAME. The headlines come in this order.
SECTIONS = {
    "proofs": "proofs:two_classes",
    "proofs-avx2": "proofs:two_classes_with_avx2",
    "constraints": "proofs:other_constraints",
    "small": "proofs:small_problems",
    "depth9": "deep:depth_9",
    "depth7": "deep:depth_7",
    "deep": "deep:against_lds",
    "lds": "lds:speed",
    "numeric": "numeric:proofs",
    "numeric-depth4": "numeric:depth_4",
    "numeric-large": "large_tables:against_baseline",
    "million": "large_tables:million_rows",
    "numeric-deep": "numeric:anytime",
    "tall-table": "tall_table:main",
    "time-limits": "time_limits:large_tables",
    "losses": "losses:against_pystreed",
    "regression": "losses:every_threshold",
    "regression-deep": "losses:deep_regression",
    "leaf-cost": "small_trees:leaf_costs",
    "leaf-limit": "small_trees:leaf_limits",
    "f1": "constraints:f1",
    "fairness": "constraints:fairness",
    "tuning": "tuning:main",
    "fitting": "width.fitting:every_algorithm",
    "goals": "width.goal_fitting:every_goal",
    "default": "width.default:every_goal",
    "exports": "width.exports:every_export",
    "methods": "width.methods:every_method",
    "commands": "width.commands:every_command",
    "reading": "width.reading:every_format",
    "growth": "width.growth:linear",
    "threads": "resources:threads",
    "memory": "resources:memory",
    "startup": "startup:main",
    "itoct": "itoct:race",
    "itoct-rules": "itoct:split_rules",
    "itoct-limits": "itoct:limits",
}
WIDTH = [name for name, place in SECTIONS.items() if place.startswith("width.")]


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Times odt against its peers and targets. Exits with 1 if a target is missed.",
        epilog=f"The sections are {', '.join(SECTIONS)}. width stands for {', '.join(WIDTH)}.",
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="all of them, if none is given")
    parser.add_argument(
        "--out", type=Path, help="a folder for a trial run, which leaves results/ and docs/ as they are"
    )
    given = parser.parse_args()
    wanted = [name for word in given.sections for name in (WIDTH if word == "width" else [word])]
    if unknown := [name for name in wanted if name not in SECTIONS]:
        parser.error(f"no section {', '.join(unknown)}. {parser.epilog}")
    missed = []
    for name in wanted or SECTIONS:
        try:
            page = run_section(
                name, pkgutil.resolve_name(f"benchmarks.{SECTIONS[name]}"), given.out or RESULTS
            )
        except Exception as error:  # a missing peer or file must not cost the hour that the others take
            traceback.print_exc()
            missed.append(f"- {name}: it failed with {type(error).__name__}")
            continue
        missed += [f"- {name}: {text}" for text in page.missed]
        if given.out is None:
            gather_headlines(list(SECTIONS), RESULTS, ROOT / "docs" / "performance.md")
    if missed:
        print("\nMissed:", *missed, sep="\n")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
