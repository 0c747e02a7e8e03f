"""What a bound from a floating-point solver proves."""

import math
import sys
from dataclasses import dataclass
from typing import Self

import numpy as np

_MOST_UNITS = 1e9  # in the total weight; past this, rounding errors reach the margins below
_UNITS_IN_LIGHTEST = 100


@dataclass(frozen=True)
class Precision:
    """The solver sees weights in multiples of `unit`."""

    unit: float
    whole: bool  # every loss is a whole number of units, so bounds round up and proofs are exact
    trusted: bool = True  # False if the weights lie too far apart for the solver's bounds to be used

    @classmethod
    def of(cls, weights: np.ndarray | None) -> Self:
        if weights is None:
            return cls(1.0, whole=True)
        lightest, total = float(weights.min()), float(weights.sum())
        for unit in (lightest, 1.0):
            if total <= _MOST_UNITS * unit and np.array_equal(np.round(weights / unit) * unit, weights):
                return cls(unit, whole=True)
        unit = lightest / _UNITS_IN_LIGHTEST
        # Below the least normal float, a unit has too few digits to measure with.
        coarsest = max(total / _MOST_UNITS, sys.float_info.min)
        return cls(max(unit, coarsest), whole=False, trusted=unit >= coarsest)

    @property
    def gap(self) -> float:
        """In units: the solver may stop when its tree is this close to its bound."""
        return 0.9 if self.whole else 1e-6

    def proven(self, bound: float) -> float:
        """A safe bound on the loss, from the solver's bound in units."""
        if not (self.trusted and 0 < bound < math.inf):
            return 0.0
        return self.unit * (math.ceil(bound - 0.05) if self.whole else max(0.0, bound - self.gap))

    def meets(self, loss: float, bound: float) -> bool:
        """Whether no tree can do better than `loss`, given that none does better than `bound`."""
        if not self.trusted:
            return loss <= bound
        slack = 0.5 if self.whole else 3 * self.gap
        return loss <= bound + slack * self.unit
