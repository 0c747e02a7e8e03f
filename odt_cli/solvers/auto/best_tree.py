"""The best tree so far, as the kernels and the watch both see it."""

import threading
from collections.abc import Callable
from functools import cache

import numpy as np

from odt_cli.kernels.branches import STUMP
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.finishing import objective_of, simplified, trimmed
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.watch import Watch
from odt_cli.tree.flat import Tree


class BestTree:
    def __init__(self, costs: Costs, max_leaves: int | None, watch: Watch | None) -> None:
        self._stop_flag = np.zeros(1, np.int64) if watch is None else watch.stop_flag
        self.costs, self.max_leaves = costs, max_leaves
        self.cost = np.array([NO_COST])  # kernels read it
        self.tree = Tree.leaf()  # as of the last `settle`
        self._n_leaves = 1
        self._watch = watch
        self._lock = threading.Lock()
        self._unsettled: Callable[[], tuple[Tree, int]] | None = None

    def offer_tokens(self, space: Space, cost: int, tokens: np.ndarray) -> None:
        """Called from running kernels, so the tree is only built later."""
        build = cache(lambda: simplified(space.tree(tokens), self.costs, self.max_leaves, self._stop_flag))
        n_leaves = -int(np.minimum(tokens, 0).sum())
        with self._lock:
            if (cost, n_leaves) < (self.cost[0], self._n_leaves):
                self._unsettled = build
                self.cost[0], self._n_leaves = cost, n_leaves
                self._announce_unbuilt(cost, n_leaves, lambda: build()[0], bool((tokens == STUMP).any()))

    def offer_grown(self, space: Space, cost: int, tokens: np.ndarray) -> None:
        """A greedy tree, which may be over the limit on leaves."""
        if self.max_leaves is None:
            self.offer_tokens(space, cost, tokens)
        else:
            self.offer(space.tree(tokens))

    def offer(self, tree: Tree) -> None:
        """Any tree within the depth; it is pruned to fit the other limits. Of equal trees the smaller is kept."""
        self.settle()
        tree, cost = trimmed(tree, self.costs, self.max_leaves)
        if (cost, tree.n_leaves) < (self.cost[0], self._n_leaves):
            self._keep(*simplified(tree, self.costs, self.max_leaves, self._stop_flag))

    def settle(self) -> None:
        """Build the last tree that a kernel published. No kernel may be running."""
        if self._unsettled:
            self._keep(*self._unsettled())
            self._unsettled = None

    @property
    def objective(self) -> float:
        """Of `tree`."""
        return objective_of(self.tree, int(self.cost[0]), self.costs)

    def _keep(self, tree: Tree, cost: int) -> None:
        self.tree, self.cost[0], self._n_leaves = tree, cost, tree.n_leaves
        if self._watch:
            self._watch.offer(self.objective, lambda: tree, n_leaves=tree.n_leaves)

    def _announce_unbuilt(
        self, cost: int, n_leaves: int, build: Callable[[], Tree], needs_search: bool
    ) -> None:
        """The watch may be told too high an objective, but never too low a one."""
        costs = self.costs
        if self._watch and costs.objective(cost) <= costs.ceiling:
            rounding = 0.0 if costs.is_precise(cost, n_leaves) else costs.rounding(n_leaves)
            self._watch.offer(costs.objective(cost) + rounding, build, needs_search, n_leaves)
