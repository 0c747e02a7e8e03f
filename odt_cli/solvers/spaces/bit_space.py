"""A list of tests as packed bits. The rows of each class must weigh the same."""

from functools import cached_property

import numpy as np

from odt_cli.kernels.bits import shallow  # noqa: F401  (it registers its kernel)
from odt_cli.kernels.bits.bit_node import WORD, BitNode, Block, new_bit_nodes, pack
from odt_cli.kernels.bits.candidates import tidy_root
from odt_cli.kernels.machine.vectors import LANES
from odt_cli.kernels.node import Node
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.spaces.threshold_tests import Tests, is_binary
from odt_cli.solvers.tricks import Tricks
from odt_cli.support.memory import require_memory
from odt_cli.tree.flat import LEAF, Tree

_SLACK = 1  # rows
_BLOCK_BYTES = 1 << 24


class BitSpace(Space):
    def __init__(self, costs: Costs, tests: Tests, depth: int, stop_flag: np.ndarray, tricks: Tricks) -> None:
        super().__init__(costs, depth, stop_flag, tricks)
        problem = costs.problem
        self.tests, self.n_tests = tests, len(tests)
        self._class_rows = np.bincount(problem.targets, minlength=problem.n_classes)
        self._rows_by_class = np.argsort(
            problem.targets.astype(np.min_scalar_type(problem.n_classes)), kind="stable"
        )
        require_memory(problem.n_rows * len(tests) // 2)  # the root twice over, and about as much below it
        self.nodes = self._new_views(len(tests))
        self.n_claims = self.nodes[0].workspace.stride
        self.slack = int(_SLACK * costs.row.mean())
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

    def more_nodes(self) -> list[Node]:
        first = self.nodes[0]
        views = self._new_views(first.workspace.stride)
        for name in ("words", "ones", "weight"):
            getattr(views[0], name)[:] = getattr(first, name)
        views[0].n_candidates = first.n_candidates
        return self._ready_for_proof(views)

    def _ready_for_proof(self, views: list[BitNode]) -> list[BitNode]:
        root = views[0]
        root.records_pairs = self.depth > 2 and len(root.pairs) > 0
        root.workspace.root_candidates = self._root_columns
        return views

    def share_root(self, roots: list[Node], depth: int) -> None:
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
        starts = self.nodes[0].class_start * WORD
        rows = np.full(-(-starts[-1] // 128) * 128, -1)
        padding = starts[:-1] - (np.cumsum(self._class_rows) - self._class_rows)
        rows[np.arange(len(self._rows_by_class)) + np.repeat(padding, self._class_rows)] = self._rows_by_class
        return rows

    @cached_property
    def _root_columns(self) -> np.ndarray:
        root = self.nodes[0]
        n_words = root.class_start[-1]
        columns = np.zeros((max(1, self.n_tests), len(self.row_of_bit) // WORD), np.int32)
        words = root.words.reshape(-1, root.workspace.stride)[:n_words]
        columns[: self.n_tests, :n_words] = words[:, : self.n_tests].T
        return columns.reshape(-1).view(np.int64)

    def _new_views(self, width: int) -> list[BitNode]:
        assert self.costs.by_class is not None
        return new_bit_nodes(self._new_rules(), self._class_rows, self.costs.by_class, width, self.depth)

    def _pack(self) -> None:
        values, tests = self.costs.problem.values, self.tests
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
                rows_by_class=self._rows_by_class,
            )
            pack(self.nodes[0], block)
