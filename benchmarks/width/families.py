"""The families of tables and options that the width benchmark covers."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

SCALES = (1, 10)
_CATEGORY_SIZES = (2, 3, 4, 5, 8, 12, 20, 30)


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    table: pd.DataFrame  # the features, perhaps `weight`, and last `label`
    depth: int  # one that `auto` can prove
    peer: str  # the fastest other solver that proves the same; empty if there is none
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def X(self) -> pd.DataFrame:
        return self.table.drop(columns=["label", "weight"], errors="ignore")

    @property
    def is_binary(self) -> bool:
        return self.name.startswith("0/1")

    def __str__(self) -> str:
        return "{}, {:,} x {:,}".format(self.name, *self.X.shape)


def numbers(n_rows: int, n_columns: int, n_classes: int = 2) -> pd.DataFrame:
    """Five columns bear on the label, two repeat them in part, and the rest are noise."""
    X, y = make_classification(
        n_rows, n_columns, n_informative=5, n_classes=n_classes, flip_y=0.1, random_state=n_rows + n_columns
    )
    return pd.DataFrame(X.round(5)).add_prefix("x").assign(label=y)


def bits(n_rows: int, n_columns: int, n_classes: int = 2) -> pd.DataFrame:
    """Four quantile tests for each column of numbers."""
    table = numbers(n_rows, n_columns // 4, n_classes)
    labels, values = table.pop("label"), table.to_numpy()
    above = values[:, :, None] > np.quantile(values, [0.2, 0.4, 0.6, 0.8], axis=0).T
    return pd.DataFrame(above.reshape(n_rows, -1).view(np.uint8)).add_prefix("x").assign(label=labels)


def with_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """A tenth of the values are missing in every other column."""
    gaps = np.random.default_rng(0).random(table.shape) < 0.1
    gaps[:, 1::2] = gaps[:, -1] = False
    return table.mask(gaps)


def with_categories(
    table: pd.DataFrame, count: int, sizes: tuple[int, ...] = _CATEGORY_SIZES
) -> pd.DataFrame:
    """The first `count` columns become words, whose order says nothing."""
    random, table = np.random.default_rng(0), table.copy()
    for name, size in zip(table.columns[:count], sizes, strict=False):
        words = np.array([f"kind_{code}" for code in random.permutation(size)])
        table[name] = words[pd.qcut(table[name], size, labels=False)]
    return table


def with_weights(table: pd.DataFrame) -> pd.DataFrame:
    weights = np.random.default_rng(0).lognormal(size=len(table))
    return table.drop(columns="label").assign(weight=weights, label=table["label"])


@cache
def families(scale: int) -> list[Family]:
    rows = 1000 * scale
    binary, real = bits(rows, 48), numbers(rows, 8)
    constraints: dict[str, dict[str, Any]] = {
        "support": {"min_support": 10 * scale},
        "class weights": {"class_weight": {0: 1.0, 1: 2.7}},
        "leaf cost": {"leaf_cost": 2.5 * scale},
        "leaf limit": {"max_leaves": 6},
    }
    on_numbers = {"support": "pytrees-exact", "leaf cost": "pycontree"}
    return [
        Family("0/1", binary, 4, "pystreed"),
        Family("0/1, 6 classes", bits(rows, 48, 6), 4, "pystreed"),
        Family("0/1, row weights", with_weights(binary), 4, "pystreed"),
        *(Family(f"0/1, {name}", binary, 4, "pystreed", options) for name, options in constraints.items()),
        Family("0/1, wide", bits(200, 200 * scale), 2, "pystreed"),
        Family("0/1, tall", bits(50 * rows, 32), 3, "pystreed"),
        Family("numbers", real, 3, "pycontree"),
        Family("numbers, 6 classes", numbers(rows, 8, 6), 3, "pycontree"),
        Family("numbers, row weights", with_weights(real), 3, ""),
        *(
            Family(f"numbers, {name}", real, 3, on_numbers.get(name, ""), options)
            for name, options in constraints.items()
        ),
        Family("numbers, wide", numbers(200, 50 * scale), 2, "pycontree"),
        Family("numbers, tall", numbers(20 * rows, 8), 2, "pycontree"),
        Family("missing values", with_gaps(real), 3, "pycontree"),
        Family("categories", with_categories(real, 8), 4, "pystreed"),
        Family(
            "mixed", with_categories(with_gaps(real).fillna({"x0": 0, "x2": 0, "x4": 0}), 5), 3, "pycontree"
        ),
    ]


def shapes(scale: int) -> dict[str, pd.DataFrame]:
    """Tables for reading: a tall one with words and gaps, and a wide one of numbers."""
    tall = with_categories(numbers(20_000 * scale, 16), 6)
    return {"tall": with_gaps(tall).fillna(tall.iloc[:, :6]), "wide": numbers(400, 1000 * scale)}
