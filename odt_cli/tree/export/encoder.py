"""The first step of a scikit-learn Pipeline: a table's own columns as the float32 that its trees read."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from odt_cli.support.errors import InputError
from odt_cli.tables.columns import DAY, Column, Feature
from odt_cli.tables.matching import read_rows
from odt_cli.tables.sheet import Sheet, distinct_names
from odt_cli.tree.model import Model
from odt_cli.tree.split import Split

_LARGEST = np.finfo(np.float32).max
# For moments: how the encoded column is named, and the nanoseconds in its unit.
_UNITS = {
    "date": ("days since 1970", DAY),
    "timestamp": ("days since 1970", DAY),
    "time": ("hours", DAY // 24),
}


@dataclass(frozen=True)
class Float32Test:
    """A node of scikit-learn's: left go the rows with `float32(X[row, column]) <= threshold`."""

    column: int
    threshold: float
    missing_left: bool = False
    is_swapped: bool = False  # its left is the split's right


def as_float32(number: Any) -> Any:
    """The nearest that is finite."""
    return np.clip(np.asarray(number, dtype=np.float64), -_LARGEST, _LARGEST).astype(np.float32)


class _Indicator:
    """A column that is 1 where a test on categories, or for a missing value, holds."""

    def __init__(self, split: Split) -> None:
        self.split, self.feature = split, split.feature
        passing = [*split.categories, "missing"] if split.missing_left else split.categories
        self.name = f"{split.feature.name} is {' or '.join(passing)}"

    def tests(self, position: int) -> dict[Split, Float32Test]:
        return {self.split: Float32Test(position, 0.5, is_swapped=True)}

    def encoded(self, column: Column) -> np.ndarray:
        return self.split.goes_left(column)


class _Measure:
    """A column of numbers or moments. One that rounding would take across a threshold is put just beside it."""

    def __init__(self, splits: list[Split]) -> None:
        self.splits, self.feature = splits, splits[0].feature
        words, self.unit = _UNITS.get(self.feature.kind, ("", 1))
        self.name = f"{self.feature.name} ({words})" if words else self.feature.name
        self.cuts: dict[Any, np.float32] = {}  # by threshold, and as strictly rising as the thresholds
        least = -_LARGEST
        for threshold in sorted({split.threshold or 0 for split in splits}):
            self.cuts[threshold] = np.maximum(as_float32(threshold / self.unit), least)
            if self.cuts[threshold] == _LARGEST:
                raise InputError(
                    f"column {self.feature.name!r} is cut at {threshold}, beyond scikit-learn's float32"
                )
            least = _next_above(self.cuts[threshold])

    def tests(self, position: int) -> dict[Split, Float32Test]:
        return {
            split: Float32Test(position, float(self.cuts[split.threshold]), split.missing_left)
            for split in self.splits
        }

    def encoded(self, column: Column) -> np.ndarray:
        n_passed = np.zeros(len(column.values), np.min_scalar_type(len(self.cuts)))
        for threshold in self.cuts:
            n_passed += ~replace(self.splits[0], threshold=threshold).goes_left(column)
        cuts = np.array(list(self.cuts.values()))
        least, most = np.append(-_LARGEST, _next_above(cuts)), np.append(cuts, _LARGEST)
        values = as_float32(column.values * (column.tick / self.unit))
        np.clip(values, least.take(n_passed), most.take(n_passed), out=values)
        values[column.missing()] = math.nan
        return values


def _next_above(number: Any) -> Any:
    return np.nextafter(number, np.float32(math.inf))


class Encoder(TransformerMixin, BaseEstimator):
    """Reads the columns that `model` tests as its `predict` does."""

    def __init__(self, model: Model, sheet_of: Callable[[Any], Sheet]) -> None:
        self.model = model
        self.sheet_of = sheet_of

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        return "Encoder()"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        rows = read_rows(self.sheet_of(X), self.model.schema)
        names = self.get_feature_names_out()
        matrix = np.zeros((rows.n_rows, len(names)), np.float32, order="F")
        for at, output in enumerate(self._outputs):
            matrix[:, at] = output.encoded(rows.columns[output.feature.name])
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(matrix, index, names, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """scikit-learn wants at least one column, even for a tree that is one leaf."""
        return np.array(distinct_names(output.name for output in self._outputs) or ["constant"], dtype=object)

    def tests(self) -> dict[Split, Float32Test]:
        """Each of the model's splits as a test on the transformed columns."""
        return {
            split: test for at, output in enumerate(self._outputs) for split, test in output.tests(at).items()
        }

    @cached_property
    def _outputs(self) -> list[_Indicator | _Measure]:
        """In the order of the table's columns."""
        outputs: list[_Indicator | _Measure] = []
        with_threshold: dict[Feature, list[Split]] = defaultdict(list)
        for split in dict.fromkeys(filter(None, self.model.splits)):
            if split.threshold is None:
                outputs.append(_Indicator(split))
            else:
                with_threshold[split.feature].append(split)
        outputs += map(_Measure, with_threshold.values())
        return sorted(outputs, key=lambda output: self.model.columns.index(output.feature.name))
