"""`python -m benchmarks [SECTION...]`: odt against its targets. Exits with 1 on a miss."""

import sys

import llvmlite.binding

from benchmarks import constraints, deep, harness, lds, losses, numeric, proofs, resources, small_trees
from benchmarks.width import commands, fitting, growth, methods, reading

SECTIONS = {
    "proofs": proofs.two_classes,
    "constraints": proofs.other_constraints,
    "small": proofs.small_problems,
    "depth9": deep.depth_9,
    "depth7": deep.depth_7,
    "deep": deep.against_lds,
    "lds": lds.speed,
    "numeric": numeric.proofs,
    "numeric-deep": numeric.anytime,
    "losses": losses.against_pystreed,
    "regression": losses.every_threshold,
    "regression-deep": losses.deep_regression,
    "leaf-cost": small_trees.leaf_costs,
    "leaf-limit": small_trees.leaf_limits,
    "f1": constraints.f1,
    "fairness": constraints.fairness,
    "fitting": fitting.every_algorithm,
    "methods": methods.every_method,
    "commands": commands.every_command,
    "reading": reading.every_format,
    "growth": growth.linear,
    "threads": resources.threads,
    "memory": resources.memory,
}
WIDTH = ["fitting", "methods", "commands", "reading", "growth"]

wanted = [section for word in sys.argv[1:] for section in (WIDTH if word == "width" else [word])]
if unknown := set(wanted) - set(SECTIONS):
    sys.exit(
        f"No section {', '.join(unknown)}; there are {', '.join(SECTIONS)}, and width for {', '.join(WIDTH)}."
    )
features = llvmlite.binding.get_host_cpu_features()
vectors = [name for name in ("avx512vpopcntdq", "avx512f", "avx2", "neon") if features.get(name)]
print(
    f"CPU: {llvmlite.binding.get_host_cpu_name()}, with {', '.join(vectors) or 'no known vector instructions'}"
)
for section in wanted or SECTIONS:
    SECTIONS[section]()
sys.exit(bool(harness.missed))
