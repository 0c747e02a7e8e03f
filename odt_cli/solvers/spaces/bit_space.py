"""A list of tests as packed bits. The costs must have a `group_influence`."""

from functools import cached_property

import numpy as np

from odt_cli.kernels.bits.bit_node import WORD, BitNode
from odt_cli.kernels.bits.candidates import tidy_root
from odt_cli.kernels.bits.splitting import Block, pack
from odt_cli.kernels.machine.vectors import LANES
from odt_cli.kernels.node import Node
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.costs.summed import SummedCosts
from odt_cli.solvers.spaces.bit_nodes import new_bit_nodes
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.spaces.threshold_tests import Tests, is_binary
from odt_cli.solvers.tricks import Tricks
from odt_cli.tree.flat import LEAF, Tree

_BLOCK_BYTES = 1 << 24


class BitSpace(Space):
    def __init__(self, costs: Costs, tests: Tests, depth: int, stop_flag: np.ndarray, tricks: Tricks) -> None:
        super().__init__(costs, depth, stop_flag, tricks)
        assert costs.group_influence is not None
        n_groups = len(costs.group_influence)
        self.tests, self.n_tests = tests, len(tests)
        self._n_first_tests = len(tests)  # before any is dropped: it sets the nodes' stride
        self._group_rows = np.bincount(costs.groups, minlength=n_groups)
        self._rows_by_group = np.argsort(costs.groups.astype(np.min_scalar_type(n_groups)), kind="stable")
        self.nodes = self._new_nodes(len(tests))
        self.n_claims = self.nodes[0].workspace.stride
        self._pack()

    def drop_useless_tests(self) -> None:
        """Keep one test of each set that splits the rows alike. The searches of `auto` need this done."""
        root = self.nodes[0]
        tidy_root(root)
        kept = root.test[: root.n_candidates]
        self.tests = Tests(self.tests.feature[kept], self.tests.threshold[kept], self.tests.is_complete)
        self.n_tests = len(kept)
        kept[:] = np.arange(len(kept))
        self._ready_for_proof(self.nodes)

    def row_floors(self) -> np.ndarray:
        if isinstance(self.costs, SummedCosts) and self.costs.merged_into is not None:
            return np.zeros(self.costs.n_rows, np.int64)  # equal rows are one already
        return super().row_floors()

    def more_nodes(self) -> list[Node]:
        first = self.nodes[0]
        nodes = self._new_nodes(self._n_first_tests)
        for name in ("words", "ones", "side_sums"):
            getattr(nodes[0], name)[:] = getattr(first, name)
        nodes[0].n_candidates = first.n_candidates
        return self._ready_for_proof(nodes)

    def _ready_for_proof(self, nodes: list[BitNode]) -> list[BitNode]:
        root = nodes[0]
        root.records_pairs = self.depth > 2 and len(root.pairs) + len(root.short_pairs) > 0
        root.workspace.root_columns = self._root_columns
        return nodes

    def share_root(self, roots: list[Node], depth: int, has_leaf_limit: bool) -> None:
        if has_leaf_limit:
            return  # a side's bound then depends on its share of the leaves
        bounds = np.zeros_like(roots[0].own_bound)
        for root in roots:
            root.workspace.shared_bound = bounds

    def tokens_of(self, tree: Tree, node: int = 0) -> list[int]:
        """The tree in this space's tests. One that is not among them is replaced by the nearest, or ends its branch."""
        same_feature = np.flatnonzero(self.tests.feature == tree.feature[node])
        if not len(same_feature):
            return [LEAF]
        test = same_feature[np.abs(self.tests.threshold[same_feature] - tree.threshold[node]).argmin()]
        return [test, *self.tokens_of(tree, node + 1), *self.tokens_of(tree, tree.right[node])]

    def _tree_of(self, tokens: np.ndarray) -> Tree:
        is_test = tokens != LEAF
        features, thresholds = np.full(len(tokens), LEAF), np.zeros(len(tokens))
        features[is_test] = self.tests.feature[tokens[is_test]]
        thresholds[is_test] = self.tests.threshold[tokens[is_test]]
        return Tree.from_preorder(features, thresholds)

    @cached_property
    def row_of_bit(self) -> np.ndarray:  # type: ignore[override]
        rows = np.full(-(-self.nodes[0].group_start[-1] * WORD // 128) * 128, -1)
        rows[self._bit_of_row(self.nodes[0])] = self._rows_by_group
        return rows

    @cached_property
    def _root_columns(self) -> np.ndarray:
        root = self.nodes[0]
        n_words = root.group_start[-1]
        columns = np.zeros((max(1, self.n_tests), len(self.row_of_bit) // WORD), np.int32)
        words = root.words.reshape(-1, root.workspace.stride)[:n_words]
        columns[: self.n_tests, :n_words] = words[:, : self.n_tests].T
        return columns.reshape(-1).view(np.int64)

    def _new_nodes(self, n_candidates: int) -> list[BitNode]:
        costs = self.costs
        self._reserve_stack(costs.n_rows * n_candidates // 4)  # the root is kept by test as well
        rules = self._new_rules(screens=isinstance(costs, SummedCosts) and self.tricks.screen_first)
        nodes = new_bit_nodes(rules, costs, self._group_rows, n_candidates, self.depth)
        nodes[0].sums[:] = self._root_sums
        if len(nodes[0].kinds):
            nodes[0].kinds[self._bit_of_row(nodes[0])] = costs.kinds[self._rows_by_group]
        return nodes

    def _bit_of_row(self, root: BitNode) -> np.ndarray:
        """For the rows in the order of their groups."""
        padding = root.group_start[:-1] * WORD - (np.cumsum(self._group_rows) - self._group_rows)
        return np.arange(self.costs.n_rows) + np.repeat(padding, self._group_rows)

    def _pack(self) -> None:
        values, tests = self.costs.values, self.tests
        as_they_are = tests.is_complete and len(tests) == values.shape[1] and is_binary(values)
        width = max(1, len(tests) if as_they_are else max(1, _BLOCK_BYTES // len(values) // LANES) * LANES)
        for first in range(0, len(tests), width):
            chosen = slice(first, first + width)
            cells = values if as_they_are else (values[:, tests.feature[chosen]] > tests.threshold[chosen])
            cells = np.ascontiguousarray(cells).view(np.uint8)
            block = Block(
                cells=cells.reshape(-1),
                width=cells.shape[1],
                first_candidate=first,
                rows_by_group=self._rows_by_group,
            )
            pack(self.nodes[0], block)
