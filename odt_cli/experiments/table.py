"""A table of results, apart from any format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Cell:
    value: float | str | None  # None: there is no figure
    best: bool = False
    published: float | None = None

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

    def cells(self) -> list[dict[str, Cell]]:
        return [{column: _cell(row.get(column)) for column in self.columns} for row in self.rows]


def ranked(
    values: Mapping[str, float | None], published: Mapping[str, float] | None = None, highest: bool = False
) -> dict[str, Cell]:
    """Cells for figures that compete. Every one that equals the lowest, or the `highest`, is marked."""
    best = (max if highest else min)((value for value in values.values() if value is not None), default=None)
    return {
        column: Cell(value, value is not None and value == best, (published or {}).get(column))
        for column, value in values.items()
    }


def shown(value: Any) -> str:
    """Whole numbers in full, others to three significant digits."""
    if value is None:
        return "-"
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if value.is_integer() or abs(value) >= 100 else f"{float(f'{value:.3g}'):g}"


def _cell(value: Any) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)
