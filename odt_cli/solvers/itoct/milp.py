"""The MILP of one partition, and the passage between its solutions and trees.

The nodes that choose a test form a full tree, numbered level by level. Each cluster sends a flow of at most 1
from the root, along sides that its representative may take, to a leaf of its label. The columns are the
nodes' tests, then the nodes' flows. Every coefficient of a constraint is 1 or -1.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from odt_cli.solvers.itoct.clusters import Clusters
from odt_cli.solvers.itoct.node_tests import branching_tests, deciding_tests
from odt_cli.tree.flat import LEAF, Tree


class Milp:
    """Minimise `cost @ x + offset` with `matrix @ x >= 0`, but for the first `n_nodes` rows, which are 1."""

    def __init__(self, clusters: Clusters, depth: int) -> None:
        self.clusters = clusters
        self.n_nodes = 2**depth - 1
        self.n_upper = self.n_nodes // 2
        self.node_tests = [branching_tests(clusters)] * self.n_upper if self.n_upper else []
        self.node_tests += [deciding_tests(clusters)] * (self.n_nodes - self.n_upper)
        self.starts = np.cumsum([0, *map(len, self.node_tests)])
        self.matrix = self._constraints()
        self.offset = float(clusters.weight.sum())
        self.cost = np.zeros(self.matrix.shape[1])
        self.cost[self.starts[-1] :][: len(clusters)] = -clusters.weight
        # Points follow one path, and then the best tests of the last level are whole by themselves.
        points = np.array_equal(clusters.low, clusters.high)
        self.n_binaries = int(self.starts[self.n_upper if points and self.n_upper else -1])

    def _constraints(self) -> sparse.csr_array:
        rules = {tests: tests.rules() for tests in set(self.node_tests)}
        one_test = sparse.block_diag([rules[tests][0] for tests in self.node_tests])
        rising = sparse.block_diag([rules[tests][1] for tests in self.node_tests])
        # Rows for the flow into each child, then for the flow out of each node of the last level.
        allowed = sparse.block_diag(
            [sparse.vstack([tests.left, tests.right]) for tests in self.node_tests[: self.n_upper]]
            + [tests.left + tests.right for tests in self.node_tests[self.n_upper :]]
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
            tests = self.node_tests[node]
            if self.starts[node] < self.n_binaries:
                test = tests.decode(solution[self.starts[node] : self.starts[node + 1]])
            else:
                test = tests.best(arriving, arriving)
            nodes.append((tests.feature[test], tests.threshold[test], 0))
            if node < self.n_upper:
                left, right = (arriving * (side @ tests.encode(test)) for side in (tests.left, tests.right))
                pending += [(2 * node + 2, right), (2 * node + 1, left)]
            else:
                nodes += [(LEAF, 0.0, label) for label in tests.labels[test]]
        feature, threshold, label = map(np.array, zip(*nodes, strict=True))
        return replace(Tree.from_preorder(feature, threshold), value=label)

    def solution(self, tree: Tree, routes: np.ndarray) -> np.ndarray:
        """A solution that serves every cluster with a route in `tree`, which may be shallower."""
        chosen, flows = [], np.zeros((self.n_nodes, len(self.clusters)))
        flows[0] = routes[0]
        source = [0]  # for each of our nodes, the node of `tree` that it copies
        for node, tests in enumerate(self.node_tests):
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
            chosen.append(tests.encode(tests.best(*sides)))
        return np.concatenate([*chosen, flows.ravel()])
