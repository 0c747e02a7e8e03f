"""A table's columns as a fitted model sees them."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from odt_cli.tables.spellings import MISSING

Kind = Literal["number", "category", "date", "timestamp", "time"]
Mark = Literal[".", ","]  # the decimal one
Order = Literal["dmy", "mdy"]
MOMENTS = ("date", "timestamp", "time")
SECOND = 10**9  # nanoseconds
DAY = 86_400 * SECOND
POSIX_FIRST_YEAR = 1969


@dataclass(frozen=True)
class Feature:
    """What is remembered of a column, so that later files are read and shown in the same way."""

    name: str
    kind: Kind
    has_missing: bool = False  # among the training rows
    categories: tuple[str, ...] = ()
    is_ordered: bool = False  # the categories stand in ascending order, and are cut by thresholds
    prefix: str = ""  # the unit, as it was written around the numbers
    suffix: str = ""
    decimal: Mark = "."
    is_decimal_open: bool = False  # training did not show the mark, as when its numbers were typed
    dates: Order | None = None
    blanks: tuple[str, ...] = ()  # words among the numbers or dates, which count as missing
    missing: tuple[str, ...] | None = None  # the user's words for a missing value; None is the usual ones
    has_thousands: bool = False  # training wrote thousands with the other mark, as in 1,234.5
    has_limits: bool = False  # training had such cells as <0.5 and >100: just under and just over
    is_fraction: bool = False  # training had a workbook's percentages, so the text 90% is 0.9
    first_year: int = POSIX_FIRST_YEAR  # of the hundred that two digits can name
    date_format: str = ""  # as the training file declared it, in the notation of strptime
    spellings: tuple[
        str, ...
    ] = ()  # some cells that differed from their category in more than case and spaces

    @property
    def missing_words(self) -> tuple[str, ...]:
        return MISSING if self.missing is None else self.missing


@dataclass(frozen=True)
class Schema:
    """What a fitted model asks of a table."""

    names: tuple[str, ...]  # all of the training table's columns, in order
    outputs: tuple[str, ...]  # the target or the rewards, which new rows need not have
    features: tuple[Feature, ...]  # the columns to read

    @property
    def has_header(self) -> bool:
        """Whether the training table had one."""
        return any(name != unnamed(position) for position, name in enumerate(self.names))

    def layouts(self) -> tuple[list[str], list[str]]:
        """What the columns of a table with no header may be: all of training's, or all but the outputs."""
        return list(self.names), [name for name in self.names if name not in self.outputs]


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers keep their own dtype, so nothing is rounded, and moments are whole ticks since 1970.

    A category is its position in `feature.categories`. One past the end is a missing value, and
    two past it a category that the model has not met.
    """

    feature: Feature
    values: np.ndarray
    gaps: np.ndarray | None = None  # where whole numbers and moments are missing; floats use NaN
    tick: int = 1  # nanoseconds

    def missing(self) -> np.ndarray:
        if self.feature.kind == "category":
            return self.values == len(self.feature.categories)
        if self.values.dtype.kind == "f":
            return np.isnan(self.values)
        return np.zeros(len(self.values), dtype=bool) if self.gaps is None else self.gaps

    def is_new(self) -> np.ndarray:
        """Where it has a category that the model has not met."""
        if self.feature.kind != "category":
            return np.zeros(len(self.values), dtype=bool)
        return self.values > len(self.feature.categories)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(
            self.feature, self.values[rows], None if self.gaps is None else self.gaps[rows], self.tick
        )

    def described(self, **changes: object) -> Self:
        return replace(self, feature=replace(self.feature, **changes))  # type: ignore[arg-type]


def unnamed(position: int) -> str:
    """The name of a column that has no heading."""
    return f"column {position + 1}"
