"""Seeded numeric datasets of any size, named `KIND-ROWS`, such as `blobs-1000`."""

import re
import zlib

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.support.errors import InputError

MAX_ROWS = 1_000_000
_FEATURES = 5

Sample = tuple[np.ndarray, np.ndarray]


def _blobs(rows: int, rng: np.random.Generator, features: int = _FEATURES) -> Sample:
    """Three classes, each of three overlapping Gaussian clouds."""
    centres = rng.uniform(0, 10, (9, features))
    cloud = np.arange(rows) % len(centres)
    return centres[cloud] + rng.normal(0, features / _FEATURES, (rows, features)), cloud % 3


def _plane(rows: int, rng: np.random.Generator) -> Sample:
    """Blobs in two features, to be drawn."""
    return _blobs(rows, rng, features=2)


def planted(rows: int, rng: np.random.Generator, features: int = _FEATURES) -> Sample:
    """Uniform rows labelled by a random tree of depth 3, with one label in twenty flipped."""
    low, high = np.zeros((rows, features)), np.ones((rows, features))
    tested, shares = rng.integers(0, features, 7), rng.uniform(0.3, 0.7, 7)
    values = rng.uniform(0, 1, (rows, features))
    node = np.zeros(rows, dtype=np.int64)
    for _ in range(3):
        cell = np.arange(rows), tested[node]
        threshold = low[cell] + shares[node] * (high[cell] - low[cell])
        right = values[cell] > threshold
        low[cell], high[cell] = np.where(right, threshold, low[cell]), np.where(right, high[cell], threshold)
        node = 2 * node + 1 + right
    return values, (node + (rng.random(rows) < 0.05)) % 2


def _slope(rows: int, rng: np.random.Generator) -> Sample:
    """One Gaussian cloud cut in two by a noisy oblique plane: no clusters, and no small tree fits."""
    normal = rng.normal(size=_FEATURES)
    values = rng.normal(size=(rows, _FEATURES))
    return values, (values @ normal / np.linalg.norm(normal) > rng.normal(0, 0.2, rows)).astype(np.int64)


_KINDS = {"blobs": _blobs, "plane": _plane, "planted": planted, "slope": _slope}
_NAME = re.compile(rf"({'|'.join(_KINDS)})-([0-9]{{1,18}})")


def is_generated(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def generate(name: str) -> Problem:
    """The whole name is the seed, so each size is another problem."""
    kind, rows = name.split("-")
    if not 1 <= int(rows) <= MAX_ROWS:
        raise InputError(f"{name}: a generated dataset has from 1 to {MAX_ROWS:,} rows")
    values, labels = _KINDS[kind](int(rows), np.random.default_rng(zlib.crc32(name.encode())))
    return Problem.from_arrays(values.round(4), labels, name=name)
