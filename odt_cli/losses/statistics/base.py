"""The interface through which a tree is shown, saved and asked for answers, whatever its target.

Beside the words of `losses/base.py`, a node's *estimate* is the mean outcome that it expects of new rows. It
is the mean of its training rows, unless the fit drew it towards its parent's.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from odt_cli.losses.base import Loss

_LEAST_DIGITS = 4
_MOST_DIGITS = 15


@dataclass(frozen=True)
class Description:
    """A node in words and colours."""

    prediction: str
    rows: int
    facts: tuple[str, ...]  # about the training rows, such as `late: 80%`
    overview: tuple[str, ...]  # in their place at an inner node, which shows no prediction
    remarks: tuple[str, ...]  # what else led to the prediction, if the facts alone do not explain it
    hue: int  # nodes that predict alike share one
    sureness: float  # from 0 to 1
    mix: tuple[float, ...] = ()  # the share of the rows that belongs to each hue, where rows have one


class Statistics(ABC):
    """Arrays with one entry a node. Nodes are in preorder, so the left child of node i is i + 1.

    `right` is always each node's right child, with a leaf pointing at itself.
    """

    kind: ClassVar[str]

    rows: np.ndarray
    weights: np.ndarray  # of those rows together
    means: np.ndarray  # nodes x outcomes, weighted

    @classmethod
    @abstractmethod
    def of_rows(
        cls,
        loss: Loss,
        targets: np.ndarray,
        weights: np.ndarray | None,
        leaves: np.ndarray,
        right: np.ndarray,
    ) -> Self:
        """From the leaf at which each training row ends."""

    @classmethod
    @abstractmethod
    def of_entries(cls, entries: dict[int, dict[str, Any]], right: np.ndarray) -> Self:
        """From each leaf's `entry`."""

    @abstractmethod
    def entry(self, leaf: int) -> dict[str, Any]:
        """What a saved model keeps of a leaf's rows. Inner nodes follow from their leaves."""

    @abstractmethod
    def descriptions(self, loss: Loss, values: np.ndarray, estimates: np.ndarray) -> list[Description]:
        """One a node."""

    @abstractmethod
    def details(self, loss: Loss, estimates: np.ndarray) -> dict[str, list[float]]:
        """The named columns that may stand beside a prediction, with one entry a node."""

    def contrasts(self) -> np.ndarray:
        """The part of `means` that a test is chosen to tell apart."""
        return self.means

    def _size_entry(self, leaf: int) -> dict[str, Any]:
        rows, weight = int(self.rows[leaf]), float(self.weights[leaf])
        return {"rows": rows} if weight == rows else {"rows": rows, "weight": weight}


def families(right: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each inner node with its two children, after all the nodes below it."""
    for node, right_child in reversed(list(enumerate(right.tolist()))):
        if right_child != node:
            yield node, node + 1, right_child


def added_up(at_leaves: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A copy in which each inner node has the sum of its leaves."""
    sums = at_leaves.copy()
    for node, left_child, right_child in families(right):
        sums[node] = sums[left_child] + sums[right_child]
    return sums


def averaged_up(at_leaves: np.ndarray, weights: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A copy in which each inner node has the weighted mean of its leaves."""
    means = at_leaves.copy()
    for node, left_child, right_child in families(right):
        step = means[right_child] - means[left_child]
        means[node] = means[left_child] + step * (weights[right_child] / weights[node])
    return means


def by_node(at_leaves: dict[int, Any], n_nodes: int, dtype: type = np.float64) -> np.ndarray:
    """An array with these entries at the leaves, and zeros at the other nodes."""
    given: np.ndarray = np.array(list(at_leaves.values()), dtype=dtype)
    array: np.ndarray = np.zeros((n_nodes, *given.shape[1:]), dtype=dtype)
    array[list(at_leaves)] = given
    return array


def is_second_best(outcomes: np.ndarray, choice: int) -> bool:
    """Whether another choice has a higher mean outcome, by more than rounding."""
    return not math.isclose(outcomes[choice], outcomes.max(), rel_tol=1e-12)


def figure(number: float, precision: float = 0.0) -> str:
    """Four digits, or as many more as it takes to show a difference the size of `precision`."""
    if not number or not math.isfinite(number):
        return f"{number + 0.0:g}"
    magnitude = math.floor(math.log10(abs(number)))
    digits = _LEAST_DIGITS
    if 0 < precision < math.inf:
        digits = max(digits, magnitude - math.floor(math.log10(precision)) + 2)
    if magnitude < _MOST_DIGITS:
        digits = max(digits, magnitude + 1)  # 123456 is no longer than 1.235e+05
    return f"{number:.{min(digits, _MOST_DIGITS)}g}"


def rough_figure(number: float) -> str:
    """Three digits."""
    return figure(float(f"{number:.3g}"))
