"""A table of results, apart from any format."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Cell:
    value: float | str | None  # None: there is no figure
    best: bool = False
    published: float | None = None
    spread: float | None = None  # the standard deviation, where the value is a mean

    @property
    def difference(self) -> float | None:
        if self.published is None or not isinstance(self.value, int | float):
            return None
        return self.value - self.published


@dataclass(frozen=True)
class Table:
    """`name` is the stem of its files. A row maps columns to cells or to plain values."""

    name: str
    title: str
    columns: dict[str, str]  # CSV name: heading
    rows: list[dict[str, Any]]
    notes: list[str] = field(default_factory=list)
    marking: str = "the best of a row"  # what a mark means

    def cells(self) -> list[dict[str, Cell]]:
        return [{column: _cell(row.get(column)) for column in self.columns} for row in self.rows]


def are_equal(first: float, second: float) -> bool:
    """Sums of floats may differ in their last digits."""
    return math.isclose(first, second, rel_tol=1e-11)


def ranked(
    values: Mapping[str, float | None],
    published: Mapping[str, float] | None = None,
    highest: bool = False,
    alike: Callable[[float, float], bool] | None = None,
) -> dict[str, Cell]:
    """Cells for figures that compete. Every one that equals the lowest, or the `highest`, is marked.

    For figures with noise in them, `alike` says whether two cannot be told apart. Those that are like the best
    are then marked too, unless that is all of them.
    """
    known = {column: value for column, value in values.items() if value is not None}
    best = (max if highest else min)(known.values(), default=0.0)
    marked = {column for column, value in known.items() if (alike or are_equal)(value, best)}
    if alike and len(marked) == len(values) > 1:
        marked = set()
    return {
        column: Cell(value, column in marked, (published or {}).get(column))
        for column, value in values.items()
    }


def tally(pairs: Sequence[tuple[float, float]]) -> str:
    """How the first of each pair stands to the second, in words."""
    lower, higher = sum(a < b for a, b in pairs), sum(a > b for a, b in pairs)
    return f"lower in {lower}, equal in {len(pairs) - lower - higher} and higher in {higher}"


def shown(value: Any) -> str:
    """Whole numbers in full, others to three significant digits."""
    if value is None:
        return "-"
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if value.is_integer() or abs(value) >= 100 else f"{float(f'{value:.3g}'):g}"


def shown_with_spread(value: float, spread: float) -> str:
    """Both to the place of the larger one's third digit."""
    size = max(abs(value), spread)
    places = max(0, 2 - math.floor(math.log10(size))) if 0 < size < math.inf else 0
    return f"{value:.{places}f} ± {spread:.{places}f}"


def _cell(value: Any) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)
