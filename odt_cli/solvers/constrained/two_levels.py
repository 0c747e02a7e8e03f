"""Subtrees of at most two levels, which a kernel solves."""

import numpy as np

from odt_cli.kernels.fronts import sums
from odt_cli.kernels.fronts.front import NO_PART
from odt_cli.kernels.fronts.shallow import MOST_SOLVED, SOLVED, ShallowNode, explore
from odt_cli.kernels.fronts.stumps import LABELLINGS, Side
from odt_cli.kernels.fronts.sums import FLAGS_A_WORD, Columns
from odt_cli.kernels.machine.spans import allocate
from odt_cli.kernels.machine.vectors import LANES
from odt_cli.solvers.constrained.effort import Effort
from odt_cli.solvers.constrained.fronts import Buffers, Front, Limits, Sketch, Test
from odt_cli.solvers.constrained.ledger import Ledger, Tilt

_MOST_FLAGS_A_COLUMN = 12


def bytes_needed(ledger: Ledger) -> int:
    """At most, as if all values were distinct unless they are bytes."""
    n_tests = min(ledger.n_rows, 256**ledger.values.itemsize) * ledger.values.shape[1]
    return 8 * ledger.values.size + n_tests * (24 + 3 * 8 * (sums.OTHERS + 2 * ledger.n_choices))


class Tests:
    """Every threshold of every column, numbered and packed as `kernels.fronts.sums` describes."""

    def __init__(self, values: np.ndarray, effort: Effort) -> None:
        flagged: list[Test] = []
        ranked: list[tuple[int, np.ndarray]] = []
        for feature, column in enumerate(values.T):
            effort.spend(20 * len(column))
            distinct = np.unique(column)
            if len(distinct) - 1 <= _MOST_FLAGS_A_COLUMN:
                flagged += [(feature, threshold) for threshold in distinct[:-1]]
            else:
                ranked.append((feature, distinct))

        self.n_flags, n_words = len(flagged), -(-len(flagged) // FLAGS_A_WORD)
        goes_left = np.zeros((n_words * FLAGS_A_WORD, len(values)), bool)
        for test, (feature, threshold) in enumerate(flagged):
            goes_left[test] = values[:, feature] <= threshold
        packed = np.packbits(goes_left, axis=0, bitorder="little")
        self.flags = np.ascontiguousarray(packed.T).ravel().view(np.int64)

        self.first_rank = np.cumsum([len(goes_left), *(len(distinct) for _, distinct in ranked)])
        self.ranks = np.empty((len(values), len(ranked)), np.int32)
        for at, (feature, distinct) in enumerate(ranked):
            effort.spend(100 * len(values))
            self.ranks[:, at] = self.first_rank[at] + np.searchsorted(distinct, values[:, feature])
        self._flagged, self._ranked = flagged, ranked

    def __getitem__(self, test: int) -> Test:
        if test < self.n_flags:
            return self._flagged[test]
        at = int(np.searchsorted(self.first_rank, test, "right")) - 1
        feature, distinct = self._ranked[at]
        return feature, distinct[test - self.first_rank[at]]


class TwoLevels:
    def __init__(self, ledger: Ledger, tilt: Tilt, tests: Tests, buffers: Buffers, effort: Effort) -> None:
        self._ledger, self._tests = ledger, tests
        numbers = _channels(ledger, tilt)
        n_tests, n_rows = int(tests.first_rank[-1]), ledger.n_rows
        columns = Columns(
            meter=effort.meter,
            numbers=numbers.ravel(),
            n_all_rows=n_rows,
            flags=tests.flags,
            n_flags=tests.n_flags,
            n_words=len(tests.flags) // n_rows,
            ranks=tests.ranks.ravel(),
            n_ranked=tests.ranks.shape[1],
            first_rank=tests.first_rank,
            stride=-(-n_tests // LANES) * LANES,
            own_ranks=allocate(tests.ranks.size, np.int32),
            own_first_rank=np.empty_like(tests.first_rank),
            own_test=allocate(n_tests, np.int32),
            general_test=np.arange(n_tests + 1, dtype=np.int32),
        )
        self._sides = whole, left, right = [
            Side(
                columns=columns,
                sums=allocate(len(numbers) * columns.stride, np.int64),
                totals=np.zeros(len(numbers), np.int64),
                front=buffers.new(),
                n_others=ledger.n_choices - 1,
                may_split=True,
            )
            for _ in range(3)
        ]
        self._node = ShallowNode(
            whole=whole,
            left=left,
            right=right,
            rows=allocate(n_rows, np.int32),
            members=allocate(n_rows, np.int32),
            solved=np.empty(MOST_SOLVED, SOLVED),
        )
        self._set_support(ledger.has_support)

    def least(self, rows: np.ndarray, leaves: int, is_relaxed: bool) -> int:
        """The least tilted cost; if `is_relaxed`, with leaves of any size."""
        self._explore(rows, leaves, False, self._ledger.has_support and not is_relaxed)
        return self._node.whole.least

    def front(self, rows: np.ndarray, leaves: int, limits: Limits) -> Front:
        buffer = self._node.whole.front
        limits.impose(buffer)
        self._explore(rows, leaves, True, self._ledger.has_support)
        return Front(buffer.points[: buffer.size].copy(), self._sketch)

    def _explore(self, rows: np.ndarray, leaves: int, wants_front: bool, has_support: bool) -> None:
        node = self._node
        if has_support != node.whole.has_support:
            self._set_support(has_support)
        node.rows[: len(rows)], node.n_rows, node.wants_front = rows, len(rows), wants_front
        explore(node, leaves)

    def _set_support(self, has_support: bool) -> None:
        for side in self._sides:
            side.has_support = has_support
            side.least_rows = self._ledger.least_rows if has_support else 1
            side.least_weight = self._ledger.least_weight if has_support else 0

    def _sketch(self, point: np.void) -> Sketch:
        if point["left"] == NO_PART:
            return self._stump(point["origin"])
        sides = self._stump(point["left"]), self._stump(point["right"])
        return Sketch(test=self._tests[point["origin"]], sides=sides)

    def _stump(self, origin: int) -> Sketch:
        test, labelling = divmod(origin, LABELLINGS)
        if test == 0:
            return Sketch(labelling == 1)
        return Sketch(test=self._tests[test - 1], sides=(Sketch(labelling == 1), Sketch(labelling == 2)))


def _channels(ledger: Ledger, tilt: Tilt) -> np.ndarray:
    choice, n_others = ledger.choice, ledger.n_choices - 1
    numbers = np.empty((sums.OTHERS + 2 * n_others, ledger.n_rows), np.int64)
    numbers[sums.INFLUENCE], numbers[sums.AMOUNT] = tilt.influence, ledger.amounts
    numbers[sums.GIVEN_LOSS], numbers[sums.GIVEN_TILTED] = ledger.losses[:, choice], tilt.costs[:, choice]
    numbers[sums.WEIGHT], numbers[sums.ROWS] = ledger.weights, 1
    numbers[sums.OTHERS :] = np.vstack(
        [np.delete(costs, choice, axis=1).T - costs[:, choice] for costs in (tilt.costs, ledger.losses)]
    )
    return numbers
