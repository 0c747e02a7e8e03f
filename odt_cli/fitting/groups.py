"""The two groups of rows that a rule on fairness compares."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from odt_cli.support.errors import OptionError
from odt_cli.support.wording import counted, listed
from odt_cli.tables.columns import Column, Feature


@dataclass(frozen=True)
class Groups:
    feature: Feature
    first: Any  # as the column holds them
    second: Any

    @classmethod
    def in_column(cls, column: Column) -> Self:
        name = column.feature.name
        if gaps := int(column.missing().sum()):
            raise OptionError(
                "fair", f"needs a group for every row, and {name!r} lacks {counted(gaps, 'value')}"
            )
        values = np.unique(column.values).tolist()
        if len(values) != 2:
            found = listed([_spelt(column.feature, value) for value in values])
            raise OptionError("fair", f"compares two groups, and {name!r} has {len(values)}: {found}")
        return cls(column.feature, *values)

    @property
    def words(self) -> str:
        first, second = (_spelt(self.feature, value) for value in (self.first, self.second))
        return f"{self.feature.name} {first} and {second}"


def _spelt(feature: Feature, value: Any) -> str:
    return feature.categories[value] if feature.kind == "category" else f"{value:g}"
