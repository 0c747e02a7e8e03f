"""Fronts as Python sees them, with the way back from a point to its tree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from odt_cli.kernels.fronts.front import ONE_SIDED, POINT, merge_fronts
from odt_cli.kernels.fronts.front import Front as FrontBuffer
from odt_cli.kernels.machine.spans import allocate
from odt_cli.solvers.constrained.effort import Effort
from odt_cli.solvers.constrained.ledger import UNBOUNDED, Ledger, Tilt
from odt_cli.tree.flat import LEAF

_MOST_POINTS = 1 << 18
Test = tuple[int, float]  # a feature and a threshold


@dataclass(frozen=True)
class Sketch:
    """A tree whose leaves only say whether they give the rule's choice."""

    gives: bool = False
    test: Test = (LEAF, 0.0)
    sides: tuple["Sketch", ...] = ()


@dataclass
class Limits:
    """A subtree outside these is part of no tree that is sought."""

    low: int
    high: int
    most_loss: int
    most_tilted: int

    def admit(self, total: int, loss: int, tilted: int) -> bool:
        return self.low <= total <= self.high and loss <= self.most_loss and tilted <= self.most_tilted

    def impose(self, buffer: FrontBuffer) -> None:
        buffer.low, buffer.high = self.low, self.high
        buffer.most_loss, buffer.most_tilted = self.most_loss, min(self.most_tilted, UNBOUNDED)


class Front:
    def __init__(self, points: np.ndarray, sketch_of: Callable[[np.void], Sketch]) -> None:
        self.points, self._sketch_of = points, sketch_of

    def sketch(self, position: int) -> Sketch:
        return self._sketch_of(self.points[position])


class Buffers:
    """The memory in which kernels build fronts, for one tilt."""

    def __init__(self, ledger: Ledger, tilt: Tilt, effort: Effort) -> None:
        self._ledger, self._tilt, self._effort = ledger, tilt, effort
        self._all: list[FrontBuffer] = []
        self._union, self._left, self._right = self.new(), self.new(False), self.new(False)

    @property
    def has_overflowed(self) -> bool:
        """If so the fronts still hold true trees, but prove nothing."""
        return any(buffer.has_overflowed for buffer in self._all)

    def new(self, has_room: bool = True) -> FrontBuffer:
        ledger = self._ledger
        buffer = FrontBuffer(
            meter=self._effort.meter,
            points=allocate(_MOST_POINTS if has_room else 0, POINT),
            width=ledger.high - ledger.low if ledger.is_two_sided else ONE_SIDED,
            split_loss=ledger.split,
            split_tilted=self._tilt.split,
            low=-UNBOUNDED,
            high=UNBOUNDED,
        )
        self._all.append(buffer)
        return buffer

    def merged(
        self, points: np.ndarray, left: Front, right: Front, origin: int, limits: Limits
    ) -> np.ndarray:
        """`points` and the trees made of both fronts, whose `left` and `right` are positions in those."""
        union = self._union
        union.points[: len(points)], union.size = points, len(points)
        limits.impose(union)
        for buffer, front in ((self._left, left), (self._right, right)):
            buffer.points, buffer.size = front.points.copy(), len(front.points)
            buffer.points["origin"] = np.arange(buffer.size)
        merge_fronts(union, self._left, self._right, origin)
        return union.points[: union.size].copy()
