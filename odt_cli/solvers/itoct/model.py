"""The MILP of one partition, and the passage between its solutions and trees.

The nodes that choose a test form a full tree, numbered level by level. Each cluster sends a flow of at most 1
from the root, along sides that its representative may take, to a leaf of its label. The columns are the
nodes' tests, then the nodes' flows. Every coefficient of a constraint is 1 or -1.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from odt_cli.solvers.itoct.clusters import Clusters
from odt_cli.solvers.itoct.menu import branching_menu, deciding_menu
from odt_cli.tree.flat import LEAF, Tree


class Model:
    """Minimise `cost @ x + offset` with `matrix @ x >= 0`, but for the first `n_nodes` rows, which are 1."""

    def __init__(self, clusters: Clusters, depth: int) -> None:
        self.clusters = clusters
        self.n_nodes = 2**depth - 1
        self.n_upper = self.n_nodes // 2
        self.menus = [branching_menu(clusters)] * self.n_upper if self.n_upper else []
        self.menus += [deciding_menu(clusters)] * (self.n_nodes - self.n_upper)
        self.starts = np.cumsum([0, *map(len, self.menus)])
        self.matrix = self._constraints()
        self.offset = float(clusters.weight.sum())
        self.cost = np.zeros(self.matrix.shape[1])
        self.cost[self.starts[-1] :][: len(clusters)] = -clusters.weight
        # Points follow one path, and then the best tests of the last level are whole by themselves.
        points = np.array_equal(clusters.low, clusters.high)
        self.n_binaries = int(self.starts[self.n_upper if points and self.n_upper else -1])

    def _constraints(self) -> sparse.csr_array:
        rules = {menu: menu.rules() for menu in set(self.menus)}
        one_test = sparse.block_diag([rules[menu][0] for menu in self.menus])
        rising = sparse.block_diag([rules[menu][1] for menu in self.menus])
        # Rows for the flow into each child, then for the flow out of each node of the last level.
        allowed = sparse.block_diag(
            [sparse.vstack([menu.left, menu.right]) for menu in self.menus[: self.n_upper]]
            + [menu.left + menu.right for menu in self.menus[self.n_upper :]]
        )
        node = sparse.eye_array(self.n_nodes, format="csr")
        limited = sparse.vstack([node[1:], node[self.n_upper :]])
        passed_on = node[1::2] + node[2::2] - node[: self.n_upper]
        each = sparse.eye_array(len(self.clusters))
        blocks = [
            [one_test, None],
            [rising, None],
            [allowed, -sparse.kron(limited, each, format="coo")],
            [None, sparse.kron(passed_on, each, format="coo")],
        ]
        return sparse.block_array(blocks, format="csr")

    def tree(self, solution: np.ndarray) -> Tree:
        """The full tree that a solution stands for. Infinite thresholds send everything one way."""
        nodes = []
        pending = [(0, self.clusters.weight)]
        while pending:
            node, arriving = pending.pop()
            menu = self.menus[node]
            if self.starts[node] < self.n_binaries:
                test = menu.decode(solution[self.starts[node] : self.starts[node + 1]])
            else:
                test = menu.best(arriving, arriving)
            nodes.append((menu.feature[test], menu.threshold[test], 0))
            if node < self.n_upper:
                left, right = (arriving * (side @ menu.encode(test)) for side in (menu.left, menu.right))
                pending += [(2 * node + 2, right), (2 * node + 1, left)]
            else:
                nodes += [(LEAF, 0.0, label) for label in menu.labels[test]]
        feature, threshold, label = map(np.array, zip(*nodes, strict=True))
        return replace(Tree.from_preorder(feature, threshold), value=label)

    def solution(self, tree: Tree, routes: np.ndarray) -> np.ndarray:
        """A solution that serves every cluster with a route in `tree`, which may be shallower."""
        tests, flows = [], np.zeros((self.n_nodes, len(self.clusters)))
        flows[0] = routes[0]
        source = [0]  # for each of our nodes, the node of `tree` that it copies
        for node, menu in enumerate(self.menus):
            sides = [flows[node], flows[node]]
            if node < self.n_upper:
                copied = source[node]
                if tree.feature[copied] == LEAF:
                    source += [copied, copied]
                    sides[1] = np.zeros_like(sides[0])
                else:
                    source += [copied + 1, tree.right[copied]]
                    sides = [flows[node] * routes[child] for child in source[-2:]]
                flows[2 * node + 1 : 2 * node + 3] = sides
            tests.append(menu.encode(menu.best(*sides)))
        return np.concatenate([*tests, flows.ravel()])
