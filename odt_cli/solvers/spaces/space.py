"""A problem laid out for the kernels, and the way back from their tokens to a tree."""

from abc import ABC, abstractmethod

import numpy as np

from odt_cli.kernels.branches import STUMP, new_branch, tokens_of
from odt_cli.kernels.greedy import Growth, grow
from odt_cli.kernels.impurity import ENTROPY, LOSS, Criterion, new_criterion
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.node import Node, Rules
from odt_cli.solvers.costs import Costs, ErrorCosts
from odt_cli.solvers.floor import shared_sets
from odt_cli.solvers.tricks import Tricks
from odt_cli.support.memory import require_memory
from odt_cli.tree.flat import Tree

_NO_PLAN = np.empty(0, np.int32)
_MOST_FLOOR_SUMS = 1 << 26
_TABULATED_WEIGHT_A_ROW = 16  # past this, a table of entropies takes longer to make than it saves


class Space(ABC):
    """The tests that a search may use, on one kind of node."""

    nodes: list[Node]  # a root and one node for each level below it
    n_tests: int
    n_claims: int  # pieces into which threads divide the root's candidates
    row_of_bit: np.ndarray  # for each bit of a cover its row, or -1

    def __init__(self, costs: Costs, depth: int, stop_flag: np.ndarray, tricks: Tricks) -> None:
        self.costs, self.depth = costs, depth
        self.stop_flag, self.tricks = stop_flag, tricks
        weight = int(costs.influence.sum())
        tabulates = isinstance(costs, ErrorCosts) and weight <= _TABULATED_WEIGHT_A_ROW * costs.n_rows
        self._xlogx = new_criterion(weight).xlogx if tabulates else np.empty(0)
        self._root_sums = costs.sums(np.zeros(costs.n_rows, np.intp), 1)[0]
        self._n_stacks = 0

    @property
    def is_large(self) -> bool:
        """Whether even a greedy tree takes long enough to need stopping."""
        return self.costs.values.size * max(1, len(self._root_sums) // 4) > 1 << 20

    @property
    def leaf_loss(self) -> int:
        """Of a single leaf for all rows."""
        return int(self.costs.losses(self._root_sums[None])[0])

    def row_floors(self) -> np.ndarray:
        """For each row an int64, such that no subtree loses less than the sum over the rows that reach it.

        Equal rows go everywhere together, so one of them carries the loss of them all.
        """
        costs, floors = self.costs, np.zeros(self.costs.n_rows, np.int64)
        rows, sets, examples = shared_sets(costs.values)
        if 0 < len(examples) * len(self._root_sums) <= _MOST_FLOOR_SUMS:
            floors[examples] = costs.losses(costs.sums(sets, len(examples), rows))
        return floors

    @abstractmethod
    def more_nodes(self) -> list[Node]:
        """Like `nodes`, for another thread."""

    @abstractmethod
    def share_root(self, roots: list[Node], depth: int, has_leaf_limit: bool) -> None:
        """Prepare the roots of threads that will search together."""

    @abstractmethod
    def _tree_of(self, tokens: np.ndarray) -> Tree:
        """For tokens that are all tests and leaves."""

    def tree(self, tokens: np.ndarray) -> Tree:
        """Without values. It uses `nodes`, so no search may be running on them."""
        return self._tree_of(self.grow(LOSS, tokens)[1] if (tokens == STUMP).any() else tokens)

    def grow(self, criterion: int, plan: np.ndarray = _NO_PLAN, leaf_cost: int = 0) -> tuple[int, np.ndarray]:
        """The cost and the tokens of the greedy tree. With no `leaf_cost` to prune it, it splits even at zero gain."""
        root = self.nodes[0]
        branch = new_branch(self.depth, root.n_rows)
        growth = Growth(
            branch=branch,
            plan=plan,
            depth=self.depth,
            can_stop=self.is_large and not len(plan),
            leaf_cost=leaf_cost,
        )
        root.rules.criterion.kind = criterion
        loss = grow(root, growth)
        root.rules.criterion.kind = ENTROPY
        return loss, tokens_of(branch)

    def cover(self, is_member: np.ndarray) -> np.ndarray:
        """A mask of rows as a cover."""
        return np.packbits(np.append(is_member, False)[self.row_of_bit], bitorder="little").view(np.int64)

    def _reserve_stack(self, bytes_a_level: int) -> None:
        """Refuse now a stack of nodes that could not be filled later. After a lopsided test, a child is as large."""
        self._n_stacks += 1
        require_memory(self._n_stacks * max(1, self.depth) * bytes_a_level)

    def _new_rules(self, screens: bool = False) -> Rules:
        costs = self.costs
        return Rules(
            loss=costs.kernel_loss(),
            min_support=costs.min_support,
            small_leaf_influence=costs.small_leaf_influence(),
            leaf_cost=costs.leaf_cost,
            screens=screens,
            criterion=Criterion(xlogx=self._xlogx),
            stop_flag=self.stop_flag,
            claims=np.empty(0, np.int64),
            work_limit=NO_COST,
            similarity=self.tricks.similarity,
            subtraction=self.tricks.subtraction,
            deduplication=self.tricks.deduplication,
            shallower_first=self.tricks.shallower_first,
            budget=self.tricks.budget,
            side_bounds=self.tricks.side_bounds,
            light_sides=self.tricks.light_sides,
            outliers=self.tricks.outliers and self.tricks.similarity,
            relaxation=self.tricks.relaxation
            and not costs.terms.min_weight,  # it relaxes only the rows' count
        )
