"""The best tree so far, as the kernels and the watch both see it."""

import threading
from collections.abc import Callable
from functools import cache

import numpy as np

from odt_cli.kernels.branches import STUMP
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.finishing import simplified, trimmed
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.watch import Watch
from odt_cli.tree.flat import Tree


class BestTree:
    def __init__(self, costs: Costs, max_leaves: int | None, watch: Watch | None) -> None:
        self.costs, self.max_leaves = costs, max_leaves
        self.cost = np.array([NO_COST])  # kernels read it
        self.tree = Tree.leaf()  # as of the last `settle`
        self._n_leaves = 1
        self._watch = watch
        self._lock = threading.Lock()
        self._unsettled: Callable[[], tuple[Tree, int]] | None = None

    def offer_tokens(self, space: Space, cost: int, tokens: np.ndarray) -> None:
        """Called from running kernels, so the tree is only built later."""
        build = cache(lambda: simplified(space.tree(tokens), self.costs, self.max_leaves))
        n_leaves = -int(np.minimum(tokens, 0).sum())
        with self._lock:
            if (cost, n_leaves) < (self.cost[0], self._n_leaves):
                self._unsettled = build
                self._hold(cost, n_leaves, lambda: build()[0], bool((tokens == STUMP).any()))

    def offer_grown(self, space: Space, loss: int, tokens: np.ndarray) -> None:
        """A greedy tree, which may be over the limit on leaves or have leaves that are not worth their cost."""
        if self.max_leaves is None and not self.costs.split:
            self.offer_tokens(space, loss, tokens)
        else:
            self.offer(space.tree(tokens))

    def offer(self, tree: Tree) -> None:
        """Any tree within the depth; it is pruned to fit the other limits. Of equal trees the smaller is kept."""
        self.settle()
        tree, cost = trimmed(tree, self.costs, self.max_leaves)
        if (cost, tree.n_leaves) < (self.cost[0], self._n_leaves):
            self._keep(*simplified(tree, self.costs, self.max_leaves))

    def settle(self) -> None:
        """Build the last tree that a kernel published. No kernel may be running."""
        if self._unsettled:
            self._keep(*self._unsettled())
            self._unsettled = None

    def _keep(self, tree: Tree, cost: int) -> None:
        self.tree = tree
        self._hold(cost, tree.n_leaves, lambda: tree, False)

    def _hold(self, cost: int, n_leaves: int, build: Callable[[], Tree], needs_search: bool) -> None:
        self.cost[0], self._n_leaves = cost, n_leaves
        if self._watch:
            self._watch.offer(self.costs.objective(cost), build, needs_search)
