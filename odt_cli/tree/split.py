"""One test on one of a table's own columns, and which rows it sends left."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from odt_cli.tables.columns import Column, Feature

Rows = np.ndarray | slice


@dataclass(frozen=True)
class Split:
    """Left go the values up to `threshold`, or the listed `categories`; with neither, no value does.

    A cut of ordered categories lists those up to it. A category that training did not meet goes right.
    """

    feature: Feature
    missing_left: bool
    threshold: int | float | None = None  # nanoseconds since 1970 for a moment
    categories: tuple[str, ...] = ()
    above: int | float | None = None  # the least training value past the threshold, if known and finite

    def on(self, column: Column) -> Callable[[Rows], np.ndarray]:
        """The function that tells which of some rows go left."""
        values, gaps = column.values, column.gaps
        if self.feature.kind == "category":
            listed = set(self.categories)
            sides = np.array(
                [*(name in listed for name in column.feature.categories), self.missing_left, False]
            )
            return lambda rows: sides.take(values[rows])
        if self.threshold is None:
            return lambda rows: column.take(rows).missing()
        if values.dtype.kind == "f":
            limit = _float_at_most(self.threshold)
            # NaN fails every comparison.
            return (
                (lambda rows: ~(values[rows] > limit))
                if self.missing_left
                else lambda rows: values[rows] <= limit
            )
        whole = math.floor(self.threshold) // column.tick
        if gaps is None:
            return lambda rows: values[rows] <= whole
        if self.missing_left:
            return lambda rows: (values[rows] <= whole) | gaps[rows]
        return lambda rows: (values[rows] <= whole) & ~gaps[rows]


def _float_at_most(threshold: int | float) -> np.float64:
    """A float64, so that narrower columns are widened and the threshold is never rounded up."""
    nearest = float(threshold)
    return np.float64(nearest if nearest <= threshold else math.nextafter(nearest, -math.inf))
