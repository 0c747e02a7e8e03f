"""The fronts of subtrees of any depth, kept small by least tilted costs.

The levels above the last two are few, and are searched here in Python.
"""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from odt_cli.kernels.fronts.front import NO_PART, POINT
from odt_cli.solvers.constrained.effort import UNLIMITED, Effort
from odt_cli.solvers.constrained.fronts import Buffers, Front, Limits, Sketch, Test
from odt_cli.solvers.constrained.ledger import Ledger, Tilt
from odt_cli.solvers.constrained.two_levels import Tests, TwoLevels
from odt_cli.solvers.options import Options
from odt_cli.support.memory import cache_bytes
from odt_cli.tree.flat import LEAF, Tree

_WORK_A_STEP = 20_000  # of Python
_BYTES_AN_ENTRY = 250


@dataclass(frozen=True)
class Totals:
    """Over the rows of a node."""

    losses: np.ndarray  # for each choice
    tilted: np.ndarray
    least_sum: int  # of the negative amounts
    most_sum: int  # of the positive ones

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.losses + other.losses,
            self.tilted + other.tilted,
            self.least_sum + other.least_sum,
            self.most_sum + other.most_sum,
        )


@dataclass(frozen=True, eq=False)
class Free:
    """Any subtree on these rows within a depth and a number of leaves."""

    rows: np.ndarray  # in rising order
    totals: Totals
    depth: int
    leaves: int
    least: int  # a lower bound on the tilted cost


@dataclass(frozen=True, eq=False)
class Fixed:
    """The subtrees with one given test at the top."""

    totals: Totals
    test: Test
    left: "Family"
    right: "Family"
    least: int


Family = Free | Fixed


class FrontSearch:
    def __init__(
        self, ledger: Ledger, tilt: Tilt, options: Options, effort: Effort, tests: Callable[[], Tests]
    ) -> None:
        self.tilt, self.buffers = tilt, Buffers(ledger, tilt, effort)
        self._ledger, self._options, self._effort, self._tests = ledger, options, effort, tests
        self._known: dict[tuple[bytes, int, int, bool], int] = {}

    @cached_property
    def _two_levels(self) -> TwoLevels:
        return TwoLevels(self._ledger, self.tilt, self._tests(), self.buffers, self._effort)

    @cached_property
    def _most_known(self) -> int:
        return cache_bytes(self._options.memory, 1 << 29) // _BYTES_AN_ENTRY

    def all_trees(self, least: int) -> Free:
        depth = self._options.depth
        rows = np.arange(self._ledger.n_rows, dtype=np.int32)
        return Free(
            rows,
            self._totals(rows),
            *_binding(depth, self._options.max_leaves or 1 << depth, len(rows)),
            least,
        )

    def trees_like(self, tree: Tree, levels: int) -> Family:
        """The trees that differ from this one only in its labels and in its subtrees of at most that many levels."""
        is_limited = (self._options.max_leaves or UNLIMITED) < 1 << self._options.depth
        height = np.zeros(tree.n_nodes, int)
        for node in reversed(tree.splits()):
            height[node] = 1 + max(height[node + 1], height[tree.right[node]])

        def family(node: int, rows: np.ndarray, depth: int) -> Family:
            if height[node] <= levels:
                leaves = (tree.end(node) - node + 1) // 2 if is_limited else 1 << levels
                return self._free(rows, min(depth, levels), leaves)
            test = int(tree.feature[node]), tree.threshold[node]
            left, right = self._sides(rows, test)
            return self._fixed(
                test, family(node + 1, left, depth - 1), family(tree.right[node], right, depth - 1)
            )

        return family(0, np.arange(self._ledger.n_rows, dtype=np.int32), self._options.depth)

    def growing_fronts(self, family: Family, limits: Limits) -> Iterator[Front]:
        """The family's front after each top test; the last is complete. Between two, `limits` may be tightened."""
        if isinstance(family, Free) and 1 <= family.depth <= 2:
            yield self._two_levels.front(family.rows, family.leaves, limits)
            self._effort.spend(_WORK_A_STEP)
            return
        sources: list[tuple[Test, Front, Front] | None] = []

        def sketch(point: np.void) -> Sketch:
            if point["left"] == NO_PART:
                return Sketch(bool(point["right"]))
            source = sources[point["origin"]]
            assert source is not None
            test, left, right = source
            return Sketch(test=test, sides=(left.sketch(point["left"]), right.sketch(point["right"])))

        points = self._leaf_points(family.totals, limits)
        yield Front(points, sketch)
        for fixed in [family] if isinstance(family, Fixed) else self._open_tests(family, limits):
            if fixed.least <= limits.most_tilted and (sides := self._side_fronts(fixed, limits)):
                points = self.buffers.merged(points, *sides, len(sources), limits)
                is_used = (points["origin"] == len(sources)).any()
                sources.append((fixed.test, *sides) if is_used else None)
                yield Front(points, sketch)
            self._effort.spend(3 * _WORK_A_STEP)

    def _front(self, family: Family, limits: Limits) -> Front:
        for front in self.growing_fronts(family, limits):
            last = front
        return last

    def _leaf_points(self, totals: Totals, limits: Limits) -> np.ndarray:
        """A leaf's point has in `right` whether it gives the rule's choice."""
        ledger, choice = self._ledger, self._ledger.choice
        self._effort.spend(_WORK_A_STEP)
        losses, costs = totals.losses.tolist(), totals.tilted.tolist()
        giving = totals.least_sum + totals.most_sum, losses.pop(choice), costs.pop(choice), LEAF, NO_PART, 1
        withholding = 0, min(losses), min(costs), LEAF, NO_PART, 0
        points = sorted(point for point in (giving, withholding) if limits.admit(*point[:3]))
        if len(points) == 2:
            (low_sum, low_loss, *_), (high_sum, high_loss, *_) = points
            if low_sum == high_sum or (not ledger.is_two_sided and low_loss <= high_loss):
                points.pop()
        return np.array(points, POINT)

    def _side_fronts(self, fixed: Fixed, limits: Limits) -> tuple[Front, Front] | None:
        """The right side's limits are the tighter, for the left side's front is then known."""
        most_loss, most_tilted = limits.most_loss - self._ledger.split, limits.most_tilted - self.tilt.split
        least_sum, most_sum = fixed.right.totals.least_sum, fixed.right.totals.most_sum
        left = self._front(
            fixed.left,
            Limits(
                limits.low - most_sum, limits.high - least_sum, most_loss, most_tilted - fixed.right.least
            ),
        )
        if not len(points := left.points):
            return None
        right_limits = Limits(
            limits.low - int(points["sum"][-1]),
            limits.high - int(points["sum"][0]),
            most_loss - int(points["loss"].min()),
            most_tilted - int(points["tilted"].min()),
        )
        return left, self._front(fixed.right, right_limits)

    def _open_tests(self, free: Free, limits: Limits) -> Iterator[Fixed]:
        """Each top test and division of the leaves whose least tilted cost is within the limit, the least first."""
        if free.depth == 0:
            return
        rows, depth, most_a_side = free.rows, free.depth - 1, 1 << (free.depth - 1)
        found = []
        for left_leaves in range(max(1, free.leaves - most_a_side), min(free.leaves - 1, most_a_side) + 1):
            leaves = left_leaves, free.leaves - left_leaves
            for feature in range(self._ledger.values.shape[1]):
                bisected = self._open_thresholds(rows, feature, depth, leaves, limits.most_tilted)
                found += [(least, (feature, threshold), leaves) for least, threshold in bisected]
        seen = set()
        for least, test, leaves in sorted(found):
            if least > limits.most_tilted:
                return
            sides = list(zip(self._sides(rows, test), leaves, strict=True))
            key = frozenset((_digest(side), most) for side, most in sides)
            if key not in seen:
                seen.add(key)
                yield self._fixed(test, *(self._free(side, depth, most) for side, most in sides))

    def _open_thresholds(
        self, rows: np.ndarray, feature: int, depth: int, leaves: tuple[int, int], most_tilted: int
    ) -> Iterator[tuple[int, float]]:
        """Those whose relaxed cost is within the limit, with that cost.

        A solved threshold bounds all others: more rows never cost less, and a row adds at most its influence.
        Intervals are halved whatever the limit is, so that a search with a wider one meets the same rows again.
        """
        ledger, column = self._ledger, self._ledger.values[:, feature][rows]
        self._effort.spend(2 * _WORK_A_STEP + 50 * len(rows))
        order = np.argsort(column, kind="stable")
        column, ordered = column[order], rows[order]
        ends = np.flatnonzero(column[1:] != column[:-1])  # of the left sides
        if ledger.has_support:
            weight = np.cumsum(ledger.weights[ordered])
            ends = ends[
                (np.minimum(ends + 1, len(rows) - ends - 1) >= ledger.least_rows)
                & (np.minimum(weight[ends], weight[-1] - weight[ends]) >= ledger.least_weight)
            ]
        influence = np.cumsum(self.tilt.influence[ordered])[ends]
        left, right = np.zeros((2, len(ends)), np.int64)
        most_below = most_tilted - self.tilt.split
        intervals = [(0, len(ends))]
        while intervals:
            start, stop = intervals.pop()
            if start == stop or (left[start:stop] + right[start:stop]).min() > most_below:
                continue
            middle = (start + stop) // 2
            threshold = column[ends[middle]]
            on_left, on_right = (
                self._least(side, depth, most, is_relaxed=True)
                for side, most in zip(self._sides(rows, (feature, threshold)), leaves, strict=True)
            )
            if on_left + on_right <= most_below:
                yield on_left + on_right + self.tilt.split, threshold
            if stop - start > 1:
                near, moved = slice(start, stop), influence[start:stop] - influence[middle]
                left[near] = np.maximum(left[near], on_left + np.minimum(moved, 0))
                right[near] = np.maximum(right[near], on_right - np.maximum(moved, 0))
                intervals += [(start, middle), (middle + 1, stop)]

    def _sides(self, rows: np.ndarray, test: Test) -> tuple[np.ndarray, np.ndarray]:
        feature, threshold = test
        goes_left = self._ledger.values[:, feature][rows] <= np.float64(threshold)
        return rows.compress(goes_left), rows.compress(~goes_left)

    def _totals(self, rows: np.ndarray) -> Totals:
        self._effort.spend(_WORK_A_STEP + 20 * len(rows))
        amounts = self._ledger.amounts[rows]
        losses, tilted = (table[rows].sum(axis=0) for table in (self._ledger.losses, self.tilt.costs))
        return Totals(losses, tilted, int(np.minimum(amounts, 0).sum()), int(np.maximum(amounts, 0).sum()))

    def _free(self, rows: np.ndarray, depth: int, leaves: int) -> Free:
        return Free(
            rows,
            self._totals(rows),
            *_binding(depth, leaves, len(rows)),
            self._least(rows, depth, leaves, False),
        )

    def _fixed(self, test: Test, left: Family, right: Family) -> Fixed:
        return Fixed(
            left.totals + right.totals, test, left, right, left.least + right.least + self.tilt.split
        )

    def _least(self, rows: np.ndarray, depth: int, leaves: int, is_relaxed: bool) -> int:
        """A lower bound on the tilted cost, all but exact; if `is_relaxed`, with leaves of any size."""
        depth, leaves = _binding(depth, leaves, len(rows))
        self._effort.spend(_WORK_A_STEP + 10 * len(rows))
        if depth == 0:
            return int(self.tilt.costs[rows].sum(axis=0).min())
        key = _digest(rows), depth, leaves, is_relaxed or not self._ledger.has_support
        if key not in self._known:
            if depth <= 2:
                least = self._two_levels.least(rows, leaves, is_relaxed)
            else:
                least = self._least_by_auto(rows, depth, leaves, is_relaxed)
            self._effort.spend()  # a search that was cut short is not remembered
            if len(self._known) >= self._most_known:
                self._known.clear()
            self._known[key] = least
        return self._known[key]

    def _least_by_auto(self, rows: np.ndarray, depth: int, leaves: int, is_relaxed: bool) -> int:
        limit = leaves if leaves < min(1 << depth, len(rows)) else None
        options = replace(self._options, depth=depth, max_leaves=limit, threads=1)
        if is_relaxed:
            options = replace(options, min_support=1, min_leaf_share=0.0)
        solved = self._effort.solve(*self.tilt.for_auto(rows, options), UNLIMITED)
        return self.tilt.least_from_auto(solved.bound)


def _binding(depth: int, leaves: int, n_rows: int) -> tuple[int, int]:
    """The same limits on depth and leaves, each as low as the other allows."""
    depth = max(0, min(depth, leaves - 1, n_rows - 1))
    return depth, min(leaves, 1 << depth)


def _digest(rows: np.ndarray) -> bytes:
    return hashlib.sha256(rows.data).digest()
