"""One test on one of a table's own columns, and which rows it sends left."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odt_cli.tables.columns import Column, Feature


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

    def goes_left(self, column: Column) -> np.ndarray:
        """For each row of a column that was read as `feature` says."""
        values, gaps = column.values, column.gaps
        if self.feature.kind == "category":
            return self._left_by_code.take(values)
        if self.threshold is None:
            return column.missing()
        if values.dtype.kind == "f":
            limit = self._float32_threshold if values.dtype == np.float32 else self._float_threshold
            return ~(values > limit) if self.missing_left else values <= limit  # NaN fails every comparison
        is_below = values <= math.floor(self.threshold) // column.tick
        if gaps is None:
            return is_below
        return is_below | gaps if self.missing_left else is_below & ~gaps

    @cached_property
    def _left_by_code(self) -> np.ndarray:
        listed = set(self.categories)
        return np.array([*(name in listed for name in self.feature.categories), self.missing_left, False])

    @cached_property
    def _float_threshold(self) -> np.float64:
        """A float64, so that narrower columns are widened and the threshold is never rounded up."""
        assert self.threshold is not None
        nearest = float(self.threshold)
        return np.float64(nearest if nearest <= self.threshold else math.nextafter(nearest, -math.inf))

    @cached_property
    def _float32_threshold(self) -> np.float32:
        """The largest that goes left, so that a float32 column need not be widened."""
        with np.errstate(over="ignore"):
            nearest = np.float32(self._float_threshold)
        return nearest if nearest <= self._float_threshold else np.nextafter(nearest, np.float32(-np.inf))
