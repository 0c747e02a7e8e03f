"""Trees of growing size on one set of training rows, each searched from the one before."""

from dataclasses import replace

import numpy as np

from odt_cli.fitting.bins import Bins, are_few_ranks
from odt_cli.fitting.chance import Guard
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.groupings import many_valued, unordered
from odt_cli.fitting.orders import Outcomes
from odt_cli.fitting.regrouping import Grouping, Run, nodes_with_rows, with_groupings
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.tree.flat import Tree

_GREEDY_DEPTH = 7
_MOST_NODE_GROUPINGS = 32  # in all


class Learner:
    """Its searches see some quantiles of each feature, and the thresholds of a greedy tree."""

    def __init__(self, ordered: Encoded, run: Run, options: Options) -> None:
        """`ordered` holds the training rows, with no feature for a category that has no order."""
        self.ordered, self.run = ordered, run
        columns, problem = ordered.table.columns, ordered.problem()
        guard = Guard(Outcomes.of(problem, np.arange(problem.n_rows)))
        self.wide = many_valued(columns)
        self.groupings: list[Grouping] = [
            (at, ranks) for at in unordered(columns) for ranks in guard.groupings(columns[at])
        ]
        self.n_root_groupings = len(self.groupings)  # those after them are for single nodes
        self._room = _MOST_NODE_GROUPINGS
        self.problem = with_groupings(ordered, self.groupings).problem()
        self._bins = self._few_thresholds(options)
        self._binned = self._bins.of(self.problem.values)
        self._start: Tree | None = None  # in bins

    def search(self, options: Options) -> Result:
        """The result's tree tests the features of `self.problem`. Its claims hold only for the bins."""
        if self._start is not None and self.wide:
            self._regroup(self._start)
        result = self.run(replace(self.problem, values=self._binned, start=self._start), options)
        self._start = result.tree
        return replace(result, tree=self._bins.on_values(result.tree))

    def features_of(self, ordered: Encoded) -> Encoded:
        """Other rows, with the features that the trees test."""
        return with_groupings(ordered, self.groupings)

    def _few_thresholds(self, options: Options) -> Bins:
        values = self.ordered.values
        if are_few_ranks(values).all() or options.algo != "auto":
            return Bins()
        greedy = Options("cart", _GREEDY_DEPTH, min_support=options.min_support)
        tree = self.run(self.problem, greedy).tree
        nodes = [node for node, _ in nodes_with_rows(tree, self.problem.values, np.arange(len(values)))]
        return Bins.around(values, tree.feature[nodes], tree.threshold[nodes])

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
            self._binned = self._bins.of(self.problem.values)
