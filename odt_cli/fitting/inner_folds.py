"""The folds on which the size of a tree is chosen.

They depend on what the rows hold and not on their order, and a row of weight 3 is treated as three equal rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.folds import Folding, folds

FOLDS = 5
MOST_ROWS = 50_000  # a taller table is stood for by a sample
_LEAST_OBSERVATIONS = 20
_ROWS_HELD_OUT = 4_000  # in all folds together, are enough to tell sizes apart
_COARSE = 32  # values of an ordered feature
_MOST_COPIES = 1_000_000


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows of a table as independent draws."""

    encoded: Encoded
    rows: np.ndarray  # one for each draw, in an order that follows from their contents
    folding: Folding | None  # of the draws
    count: float  # of the draws that the table stands for, which may be more than `rows`

    @property
    def weight_of_one(self) -> float:
        weights = self.encoded.table.weights
        return (self.encoded.table.n_rows if weights is None else float(weights.sum())) / self.count

    def folds(self, seed: int) -> Iterator[tuple[Encoded, Encoded]]:
        """The training and the held-out part of each fold; none if there is too little to divide."""
        count = FOLDS if self.folding is None else min(FOLDS, self.folding.most_folds)
        if len(self.rows) < _LEAST_OBSERVATIONS or count < 2:
            return
        every = folds(self.encoded.table.targets[self.rows], count, seed, self.folding)
        wanted = int(np.ceil(count * _ROWS_HELD_OUT / self.encoded.table.n_rows))
        for training, held_out in every[-wanted:]:  # by time, the last have the most to learn from
            yield self._part(training), self._part(held_out)

    def _part(self, draws: np.ndarray) -> Encoded:
        table = self.encoded.table
        drawn = np.bincount(self.rows[draws], minlength=table.n_rows)
        rows = np.flatnonzero(drawn)
        part = self.encoded.take(rows)
        if part.table.weights is None or len(self.rows) == table.n_rows:
            return part
        weights = part.table.weights / np.bincount(self.rows)[rows] * drawn[rows]
        return replace(part, table=replace(part.table, weights=weights))


def observations(encoded: Encoded) -> Observations:
    """Equal rows are separate draws where the columns have so few values that rows repeat by chance.

    Elsewhere they are copies of one draw, and stay in one fold: a tree that memorised them would seem right.
    """
    table = encoded.table
    contents = _fingerprints(encoded)
    targets = table.targets.reshape(table.n_rows, -1)
    rows = np.lexsort([*targets.T, contents])
    if table.folding is not None:
        return Observations(encoded, rows, table.folding.take(rows), table.n_rows)
    if any(len(np.unique(feature)) > _COARSE for feature in encoded.values.T):
        return Observations(encoded, rows, Folding("group", "", contents[rows]), table.n_rows)
    counts = table.row_weights
    if counts is None or (counts % 1).any():
        return Observations(encoded, rows, None, table.n_rows)
    copies = np.ceil(counts * min(1.0, _MOST_COPIES / counts.sum())).astype(np.intp)
    return Observations(encoded, np.repeat(rows, copies[rows]), None, float(counts.sum()))


def sampled(encoded: Encoded, seed: int) -> Encoded:
    if encoded.table.n_rows <= MOST_ROWS:
        return encoded
    return encoded.take(np.sort(np.random.default_rng(seed).choice(encoded.table.n_rows, MOST_ROWS, False)))


def _fingerprints(encoded: Encoded) -> np.ndarray:
    """A number for each row, which two rows share only if no test tells them apart (or by a rare accident)."""
    categories = [column.values for column in encoded.table.columns if column.feature.kind == "category"]
    features = [*encoded.values.T, *categories]
    factors = np.random.default_rng(0).integers(1 << 63, size=len(features), dtype=np.uint64)
    prints = np.zeros(encoded.table.n_rows, np.uint64)
    for feature, factor in zip(features, factors, strict=True):
        # A float's bits are mostly high ones, which a product would push out.
        bits = (feature.astype(np.float64) + 0.0).view(np.uint64)
        prints += (bits ^ bits >> np.uint64(32)) * (factor | np.uint64(1))
    return prints
