"""Folds for cross-validation: stratified, by group or by time."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from odt_cli.support.errors import InputError
from odt_cli.tables.columns import MOMENTS, Column

Fold = tuple[np.ndarray, np.ndarray]  # the training rows and the held-out rows


@dataclass(frozen=True, eq=False)
class Folding:
    """Rows with equal keys stay together. By time, a fold is also trained only on earlier keys."""

    kind: Literal["group", "time"]
    column: str
    keys: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, keys=self.keys[rows])

    @property
    def most_folds(self) -> int:
        distinct = len(np.unique(self.keys))
        return distinct if self.kind == "group" else distinct - 1  # the earliest rows are never held out


def folding_from(kind: Literal["group", "time"], column: Column) -> Folding:
    feature = column.feature
    if kind == "time" and feature.kind not in ("number", *MOMENTS) and not feature.is_ordered:
        raise InputError(f"--time needs dates, numbers or an ordered category, and {feature.name!r} is text")
    if gaps := int(column.missing().sum()):
        raise InputError(f"--{kind} needs a value on every row, and {feature.name!r} lacks {gaps}")
    return Folding(kind, feature.name, np.unique(column.values, return_inverse=True)[1])


def folds(targets: np.ndarray, count: int, seed: int, folding: Folding | None = None) -> list[Fold]:
    """Every class, or range of a number, is dealt out evenly, as far as the groups allow."""
    if folding is not None and folding.kind == "time":
        period = _periods(folding.keys, count + 1)
        return [(np.flatnonzero(period < at), np.flatnonzero(period == at)) for at in range(1, count + 1)]
    random = np.random.default_rng(seed)
    if folding is None:
        fold = _dealt(_strata(targets, count), count, random)
    else:
        fold = _dealt_by_group(folding.keys, _strata(targets, count), count, random)
    return [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in range(count)]


def _strata(targets: np.ndarray, count: int) -> np.ndarray:
    """A row's class, its best action, or the part of the range in which its number lies."""
    if targets.ndim == 2:
        return targets.argmax(axis=1)
    if targets.dtype.kind != "f":
        return targets
    return np.searchsorted(np.sort(targets), targets) // max(count, len(targets) // 10)


def _dealt(strata: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    shuffled = random.permutation(len(strata))
    fold = np.empty(len(strata), dtype=np.intp)
    fold[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % count
    return fold


def _dealt_by_group(
    keys: np.ndarray, strata: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """The largest groups go first, to the folds in one order and then back, so that the folds stay even."""
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    order = np.lexsort([random.random(len(sizes)), np.bincount(group, strata) / sizes, -sizes])
    there_and_back = np.append(np.arange(count), np.arange(count)[::-1])
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[order] = np.resize(there_and_back, len(sizes))
    return fold[group]


def _periods(keys: np.ndarray, count: int) -> np.ndarray:
    """That many periods in a row, of about equal size and none empty."""
    _, moment, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    starts = np.searchsorted(np.cumsum(sizes), len(keys) * np.arange(1, count) / count) + 1
    # With its position subtracted, a start may not fall, and must leave a moment for each later period.
    positions = np.arange(1, count)
    starts = np.maximum.accumulate((starts - positions).clip(0, len(sizes) - count)) + positions
    return np.searchsorted(starts, moment, side="right")
