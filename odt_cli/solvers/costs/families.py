"""The numbers of each kind of row, for the three families of `kernels/losses/families.py`.

A family is given each kind's `weights`, its `totals` (the weight times its coordinates) and how many rows are of that
kind. A kind's base is its own gain, so that alone in a leaf it loses nothing.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from odt_cli.kernels.losses import families as kernels
from odt_cli.kernels.machine.structs import Struct
from odt_cli.solvers.costs.units import WIDE, common_unit, power_of_two_unit

_ROOMY = 1 << 60
_EPSILON = 2.0**-53


@dataclass(frozen=True)
class Exact:
    base: np.ndarray  # int64, by kind
    sums: np.ndarray  # int64, kinds x sums
    struct: Struct
    unit: float  # of cost, to the user
    gain_cost: float  # one unit of the gain of `sums`, in units of cost
    row_rounding: float
    leaf_rounding: float
    noise: int = 0


@dataclass(frozen=True)
class Coarse:
    """For any set of rows: gain(exact sums) <= gain(these sums) * gain_scale + the sum of their `margins`.

    That includes the errors of computing it in floats.
    """

    sums: np.ndarray
    gain_scale: float
    margins: np.ndarray


class Family(ABC):
    def __init__(self, totals: np.ndarray, weights: np.ndarray, counts: np.ndarray, ceiling: float) -> None:
        self.totals, self.weights, self.counts, self.ceiling = totals, weights, counts, ceiling

    @staticmethod
    def simplified(coordinates: np.ndarray, weights: np.ndarray, ceiling: float) -> np.ndarray:
        """Coordinates of a smaller range, under which every tree within the ceiling loses what it did."""
        return coordinates

    @abstractmethod
    def influence(self) -> np.ndarray:
        """The most that a row of each kind can add to an optimum."""

    @abstractmethod
    def exact(self, total_influence: float, leaf_cost: float) -> Exact: ...

    @abstractmethod
    def own_gains(self, sums: np.ndarray) -> np.ndarray:
        """The gain of each kind alone in a leaf."""

    @abstractmethod
    def coarse(self, sums: np.ndarray, most: int, epsilon: float) -> Coarse:
        """With totals of about `most` at most, for floats that round by `epsilon`."""

    def _shift(self, numbers: np.ndarray, most: int) -> int:
        """The low bits to drop, so that no total of any rows' numbers is above `most`."""
        largest = float(np.max(self.counts @ np.abs(numbers).astype(np.float64)))
        return max(0, math.ceil(math.log2(max(largest, 1) / most)))


class Linear(Family):
    """A leaf makes the one choice whose losses add up to the least. Coordinates are a row's loss for each choice."""

    @staticmethod
    def simplified(coordinates: np.ndarray, weights: np.ndarray, ceiling: float) -> np.ndarray:
        return coordinates - coordinates.min(axis=1, keepdims=True)

    def _regrets(self) -> np.ndarray:
        """No tree within the ceiling incurs a regret above it, however far above."""
        return np.minimum(self.totals - self.totals.min(axis=1, keepdims=True), 2 * self.ceiling)

    def influence(self) -> np.ndarray:
        return self._regrets().max(axis=1)

    def exact(self, total_influence: float, leaf_cost: float) -> Exact:
        regrets = self._regrets()
        unit, is_exact = common_unit(np.append(regrets, leaf_cost), total_influence)
        whole = np.rint(regrets / unit).astype(np.int64)
        sums = whole[:, :1] - whole[:, 1:] if whole.shape[1] > 1 else np.zeros_like(whole)
        rounding = 0.0 if is_exact else unit
        return Exact(whole[:, 0], sums, kernels.Linear(), unit, 1.0, rounding * self.counts.sum(), rounding)

    def own_gains(self, sums: np.ndarray) -> np.ndarray:
        return np.maximum(sums.max(axis=1), 0).astype(np.float64)

    def coarse(self, sums: np.ndarray, most: int, epsilon: float) -> Coarse:
        shift = self._shift(sums, most)
        rounded_up = -(-sums >> shift)
        return Coarse(rounded_up, 2.0**shift, 8 * epsilon * self.own_gains(rounded_up) * 2.0**shift)


class Quadratic(Family):
    """A leaf loses the squared distances from its rows' points to their mean. A row's coordinates are its point."""

    @staticmethod
    def simplified(coordinates: np.ndarray, weights: np.ndarray, ceiling: float) -> np.ndarray:
        if coordinates.shape[1] > 1:
            return coordinates
        # Two rows of weight w or more that lie g apart lose w g² / 2 or more in one leaf. No tree within the ceiling
        # puts rows together across a wider gap than this one, so an outlier can be moved in to that distance.
        line, widest = coordinates[:, 0], math.sqrt(4 * ceiling / float(weights.min()))
        if np.ptp(line) > widest:
            distinct, rank = np.unique(line, return_inverse=True)
            line = np.append(0.0, np.cumsum(np.minimum(np.diff(distinct), widest)))[rank]
        line = line - line[0]
        return (line - np.average(line, weights=weights))[:, None]

    def _points(self) -> np.ndarray:
        return self.totals / self.weights[:, None]

    def influence(self) -> np.ndarray:
        """A leaf's mean lies among the points, so a new row adds at most its squared distance to the farthest."""
        points = self._points()
        if points.shape[1] == 1:
            return self.weights * np.maximum(points - points.min(), points.max() - points)[:, 0] ** 2
        squares = (points**2).sum(axis=1)
        if points.min() >= 0:  # as shares of classes are; then no two points are at an obtuse angle
            return self.weights * (squares + squares.max())
        return self.weights * (np.sqrt(squares) + math.sqrt(squares.max())) ** 2

    def exact(self, total_influence: float, leaf_cost: float) -> Exact:
        points, n_dimensions, n_rows = self._points(), self.totals.shape[1], float(self.counts.sum())
        weight_unit, are_weights_exact = common_unit(self.weights, float(self.counts @ self.weights))
        weights = np.maximum(np.rint(self.weights / weight_unit), 1)
        totals = points * weights[:, None]
        total_unit = power_of_two_unit(float(np.max(self.counts @ np.abs(totals))), _ROOMY)
        sums = np.column_stack([weights, np.rint(totals / total_unit)]).astype(np.int64)
        gains = self.own_gains(sums)
        base_unit = power_of_two_unit(float(self.counts @ gains), _ROOMY)
        unit, gain_worth = power_of_two_unit(total_influence, WIDE), total_unit**2 * weight_unit
        # Rounding moves a point by at most half a unit in each dimension, and a weight by at most one unit.
        diameter, noise = float(np.linalg.norm(np.ptp(points, axis=0))), (n_dimensions + 8) * 2 * _EPSILON
        of_points = n_rows * weight_unit * total_unit * diameter * math.sqrt(n_dimensions)
        of_weights = 0.0 if are_weights_exact else n_rows * weight_unit * diameter**2
        of_floats = 4 * noise * float(self.counts @ gains) * gain_worth
        return Exact(
            base=np.floor(gains / base_unit).astype(np.int64),
            sums=sums,
            struct=kernels.Quadratic(
                gain_unit=1 / base_unit, base_unit=base_unit * gain_worth / unit, noise=noise
            ),
            unit=unit,
            gain_cost=gain_worth / unit,
            row_rounding=of_points + of_weights + of_floats + n_rows * base_unit * gain_worth,
            leaf_rounding=unit,
            noise=2 + int(of_floats / unit / 16),
        )

    def own_gains(self, sums: np.ndarray) -> np.ndarray:
        return (sums[:, 1:].astype(np.float64) ** 2).sum(axis=1) / sums[:, 0]

    def coarse(self, sums: np.ndarray, most: int, epsilon: float) -> Coarse:
        """The gain is the maximum over means c of 2 c·S - |c|² W, and the best c lies among the points."""
        weights, totals = sums[:, 0], sums[:, 1:]
        weight_shift, total_shift = self._shift(weights, most), self._shift(totals, most)
        coarse_weights = np.maximum(weights >> weight_shift, 1)
        coarse_totals = totals + (1 << total_shift >> 1) >> total_shift
        coarse, scale = np.column_stack([coarse_weights, coarse_totals]), 4.0**total_shift / 2.0**weight_shift
        points = totals / weights[:, None]
        of_totals = 2 * np.abs((coarse_totals << total_shift) - totals) @ np.abs(points).max(axis=0)
        of_weights = np.maximum((coarse_weights << weight_shift) - weights, 0) * (points**2).sum(axis=1).max()
        of_floats = (sums.shape[1] + 12) * epsilon * self.own_gains(coarse) * scale
        return Coarse(coarse, scale, of_totals + of_weights + of_floats)


class Entropy(Family):
    """A leaf loses its weight times the entropy of its classes. Coordinates are 1 at a row's class and 0 elsewhere."""

    def influence(self) -> np.ndarray:
        """A row of weight w adds the most to a leaf of weight V that lacks its class: (V + w) H(w / (V + w))."""
        total = max(float(self.counts @ self.weights), float(self.weights.max()))
        return self.weights * (1 + math.log(total) - np.log(self.weights))

    def exact(self, total_influence: float, leaf_cost: float) -> Exact:
        total, n_classes = float(self.counts @ self.weights), self.totals.shape[1]
        weight_unit, is_exact = common_unit(self.totals.ravel(), total)
        by_class = np.rint(self.totals / weight_unit).astype(np.int64)
        sums = np.column_stack([by_class.sum(axis=1), by_class])
        gains = self.own_gains(sums)
        base_unit = power_of_two_unit(max(1.0, -float(self.counts @ gains)), _ROOMY)
        unit, noise = power_of_two_unit(total_influence, WIDE), (n_classes + 16) * 2 * _EPSILON
        of_weights = (
            0.0 if is_exact else float(self.counts @ np.count_nonzero(self.totals, axis=1)) * 64 * weight_unit
        )
        of_floats = 4 * noise * total * (1 + math.log(n_classes))
        return Exact(
            base=np.floor(gains / base_unit).astype(np.int64),
            sums=sums,
            struct=kernels.Entropy(
                gain_unit=1 / base_unit, base_unit=base_unit * weight_unit / unit, noise=noise
            ),
            unit=unit,
            gain_cost=weight_unit / unit,
            row_rounding=of_weights + of_floats + float(self.counts.sum()) * base_unit * weight_unit,
            leaf_rounding=unit,
            noise=2 + int(of_floats / unit / 16),
        )

    def own_gains(self, sums: np.ndarray) -> np.ndarray:
        return (sums[:, 1:] * np.log(np.maximum(sums[:, 1:], 1) / np.maximum(sums[:, :1], 1))).sum(axis=1)

    def coarse(self, sums: np.ndarray, most: int, epsilon: float) -> Coarse:
        """Less weight never loses more, so the weights are rounded down."""
        shift, n_classes = self._shift(sums[:, 0], most), sums.shape[1] - 1
        by_class = sums[:, 1:] >> shift
        of_floats = (n_classes + 16) * (1 + math.log(n_classes)) * epsilon * sums[:, 0]
        return Coarse(np.column_stack([by_class.sum(axis=1), by_class]), 2.0**shift, of_floats)


FAMILIES: dict[str, type[Family]] = {"linear": Linear, "quadratic": Quadratic, "entropy": Entropy}
