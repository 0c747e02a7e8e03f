"""Trees of growing size on one set of training rows, each searched from the one before."""

from dataclasses import replace

import numpy as np

from odt_cli.fitting.chance import Guard
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.groupings import many_valued, unordered
from odt_cli.fitting.orders import Outcomes
from odt_cli.fitting.regrouping import Grouping, Run, nodes_with_rows, with_groupings
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.tree.flat import Tree

_FEW_THRESHOLDS = 16  # of a feature, are all kept
_QUANTILES = 12  # of a feature, at most
_QUANTILE_TESTS = 200  # of all features together
_GREEDY_DEPTH = 7
_MOST_NODE_GROUPINGS = 32  # in all


class Learner:
    """A short search gains more from good shapes than from fine thresholds, so it sees only a few of those.

    They are some quantiles of each feature, and the thresholds of a greedy tree.
    """

    def __init__(self, ordered: Encoded, run: Run, options: Options) -> None:
        """`ordered` holds the training rows, with no feature for a category that has no order."""
        self.ordered, self.run = ordered, run
        columns, problem = ordered.table.columns, ordered.problem()
        guard = Guard(Outcomes.of(problem, np.arange(problem.n_rows)))
        self.wide = many_valued(columns)
        self.groupings: list[Grouping] = [
            (at, ranks) for at in unordered(columns) for ranks in guard.groupings(columns[at])
        ]
        self._room = _MOST_NODE_GROUPINGS
        self.problem = with_groupings(ordered, self.groupings).problem()
        self.thresholds = self._thresholds(options)
        self._binned = self._bins()
        self._start: Tree | None = None  # in bins

    def search(self, options: Options) -> Result:
        """The result's tree tests the features of `self.problem`. Its claims hold only for the bins."""
        if self._start is not None and self.wide:
            self._regroup(self._start)
        result = self.run(replace(self.problem, values=self._binned, start=self._start), options)
        self._start = tree = result.tree
        threshold = tree.threshold.copy()
        for node in tree.splits():
            if (kept := self.thresholds.get(tree.feature[node])) is not None:
                threshold[node] = kept[int(threshold[node])]
        return replace(result, tree=replace(tree, threshold=threshold))

    def features_of(self, ordered: Encoded) -> Encoded:
        """Other rows, with the features that the trees test."""
        return with_groupings(ordered, self.groupings)

    def _thresholds(self, options: Options) -> dict[int, np.ndarray]:
        """Those that are kept, for each feature that is not yet a few small ranks."""
        values = self.ordered.values
        are_ranks = (values.max(axis=0) <= _FEW_THRESHOLDS) & (values.dtype.kind == "u")
        if are_ranks.all() or options.algo != "auto":
            return {}
        greedy = Options("cart", _GREEDY_DEPTH, min_support=options.min_support)
        tree = self.run(self.problem, greedy).tree
        nodes = [node for node, _ in nodes_with_rows(tree, self.problem.values, np.arange(len(values)))]
        count = int(np.clip(_QUANTILE_TESTS // np.count_nonzero(~are_ranks), 1, _QUANTILES))
        places = np.arange(1, count + 1) * len(values) // (count + 1)
        thresholds = {}
        for at in np.flatnonzero(~are_ranks).tolist():
            column = np.sort(values[:, at]).astype(np.float64)
            wanted = distinct = column[np.append(True, column[1:] != column[:-1])]
            if len(distinct) > _FEW_THRESHOLDS + 1:
                wanted = np.append(column[places], tree.threshold[nodes][tree.feature[nodes] == at])
            thresholds[at] = _midpoints_above(wanted, distinct)
        return thresholds

    def _bins(self) -> np.ndarray:
        if not self.thresholds:
            return self.problem.values
        binned = np.empty(self.problem.values.shape, np.uint8, order="F")
        for feature, column in enumerate(self.problem.values.T):
            kept = self.thresholds.get(feature)
            binned[:, feature] = column if kept is None else np.searchsorted(kept, column)
        return binned

    def _regroup(self, tree: Tree) -> None:
        """Add the groupings that beat chance on the rows of one of the tree's nodes."""
        columns = self.ordered.table.columns
        added: list[Grouping] = []
        known = {(at, ranks.tobytes()) for at, ranks in self.groupings}
        for node, rows in nodes_with_rows(tree, self._binned, np.arange(self.problem.n_rows)):
            if node == 0 or len(added) >= self._room:
                continue
            guard = Guard(Outcomes.of(self.problem, rows))
            for at in self.wide:
                ranks = guard.best_grouping(columns[at])
                if ranks is not None and (at, ranks.tobytes()) not in known:
                    known.add((at, ranks.tobytes()))
                    added.append((at, ranks))
        if added:
            self.groupings += added
            self._room -= len(added)
            self.problem = self.features_of(self.ordered).problem()
            self._binned = self._bins()


def _midpoints_above(thresholds: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """The same tests, each once and halfway between two values, where it suits held-out rows best."""
    above = np.unique(np.searchsorted(distinct, thresholds, side="right"))
    above = above[(above > 0) & (above < len(distinct))]
    low, high = distinct[above - 1], distinct[above]
    middle = low / 2 + high / 2
    return np.where((low <= middle) & (middle < high), middle, low)
