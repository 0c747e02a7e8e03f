"""A fingerprint of the code that decides what a run returns."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


@cache
def solver_version() -> str:
    sources = [*_PACKAGE.glob("kernels/**/*.py"), *_PACKAGE.glob("solvers/**/*.py")]
    sources += _PACKAGE.glob("losses/*.py")
    sources += [_PACKAGE / "tree" / name for name in ("flat.py", "pruning.py", "recount.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:16]
