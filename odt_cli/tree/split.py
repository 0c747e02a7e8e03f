"""One test on one of a table's own columns: which rows it sends left, and how it reads."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from odt_cli.tables.columns import Column, Feature
from odt_cli.tree.round_thresholds import DAY, moment_text, number_text
from odt_cli.tree.show.outline import Wording

Rows = np.ndarray | slice


@dataclass(frozen=True)
class Split:
    """Left go the values up to `threshold`, or the listed `categories`; with neither, no value does."""

    feature: Feature
    missing_left: bool
    threshold: int | float | None = None  # nanoseconds since 1970 for a moment
    categories: tuple[str, ...] = ()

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

    def wording(self, may_be_missing: bool) -> Wording:
        if self.threshold is None and not self.categories:
            return self.feature.name, "is missing", "is present"
        left, right = self._category_labels() if self.categories else self._threshold_labels()
        if may_be_missing and self.missing_left:
            left += " or missing"
        elif may_be_missing:
            right += ", or is missing" if self.categories else " or missing"
        return self.feature.name, left, right

    def _threshold_labels(self) -> tuple[str, str]:
        assert self.threshold is not None
        kind = self.feature.kind
        if kind == "number":
            shown = number_text(self.threshold)
        else:
            day, clock = moment_text(int(self.threshold)).split("T")
            clock = clock.removesuffix(":00")
            whole_day = kind == "date" and self.threshold % DAY == 0
            shown = clock if kind == "time" else day if whole_day else f"{day} {clock}"
        shown = f"{self.feature.prefix}{shown}{self.feature.suffix}"
        return f"<= {shown}", f"> {shown}"

    def _category_labels(self) -> tuple[str, str]:
        if len(self.categories) > 1:
            listed = "{" + ", ".join(map(_quoted, self.categories)) + "}"
            return f"is in {listed}", f"is not in {listed}"
        name = _quoted(self.categories[0])
        if len(self.feature.categories) == 2:
            other = next(known for known in self.feature.categories if known != self.categories[0])
            return f"is {name}", f"is {_quoted(other)}"
        return f"is {name}", f"is not {name}"


def _float_at_most(threshold: int | float) -> np.float64:
    """A float64, so that narrower columns are widened and the threshold is never rounded up."""
    nearest = float(threshold)
    return np.float64(nearest if nearest <= threshold else math.nextafter(nearest, -math.inf))


def _quoted(category: str) -> str:
    """Quotes go round a name that could be taken for part of the sentence."""
    confusing = re.search(r"[,{}]| (or|and) |^(not|in) |^(missing|present)$", category)
    return f'"{category}"' if confusing else category
