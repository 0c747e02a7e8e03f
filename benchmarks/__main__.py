"""`python -m benchmarks [SECTION...]`: the solvers against their targets. Exits with 1 on a miss."""

import sys

import llvmlite.binding

from benchmarks import deep, harness, lds, numeric, proofs, resources, width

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
    "width": width.solvers,
    "threads": resources.threads,
    "memory": resources.memory,
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"No section {', '.join(unknown)}; there are {', '.join(SECTIONS)}.")
features = llvmlite.binding.get_host_cpu_features()
vectors = [name for name in ("avx512vpopcntdq", "avx512f", "avx2", "neon") if features.get(name)]
print(
    f"CPU: {llvmlite.binding.get_host_cpu_name()}, with {', '.join(vectors) or 'no known vector instructions'}"
)
for section in sys.argv[1:] or SECTIONS:
    SECTIONS[section]()
sys.exit(bool(harness.missed))
