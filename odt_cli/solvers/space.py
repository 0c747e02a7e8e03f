"""A problem laid out for the kernels, and the way back from their tokens to a tree."""

from abc import ABC, abstractmethod

import numpy as np

from odt_cli.kernels.impurity import Criterion, new_criterion
from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.node import Node, Rules
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.tricks import Tricks
from odt_cli.tree.flat import LEAF, Tree


class Space(ABC):
    """The tests that a search may use, on one kind of node."""

    n_tests: int
    n_claims: int  # pieces into which threads divide the root's candidates
    row_of_bit: np.ndarray  # for each bit of a cover its row, or -1

    def __init__(
        self, costs: Costs, depth: int, min_support: int, stop_flag: np.ndarray, tricks: Tricks
    ) -> None:
        self.costs, self.depth, self.min_support = costs, depth, min(min_support, costs.problem.n_rows)
        self.stop_flag, self.tricks = stop_flag, tricks
        self._xlogx = new_criterion(int(costs.row.sum())).xlogx

    @property
    def is_large(self) -> bool:
        """Whether even a greedy tree takes long enough to need stopping."""
        return self.costs.problem.values.size > 1 << 20

    @abstractmethod
    def new_nodes(self) -> list[Node]:
        """A root and the nodes below it, for one thread."""

    @abstractmethod
    def tree(self, tokens: np.ndarray) -> Tree:
        """Without labels."""

    def share_root(self, roots: list[Node]) -> None:  # noqa: B027
        """Let threads that work on one division of leaves see each other's bounds, if nodes of this kind can."""

    def cover(self, is_member: np.ndarray) -> np.ndarray:
        """A mask of rows as a cover."""
        return np.packbits(np.append(is_member, False)[self.row_of_bit], bitorder="little").view(np.int64)

    def _new_rules(self) -> Rules:
        return Rules(
            min_support=self.min_support,
            split_cost=self.costs.split,
            criterion=Criterion(xlogx=self._xlogx),
            stop_flag=self.stop_flag,
            claims=np.empty(0, np.int64),
            work_limit=NO_COST,
            similarity=self.tricks.similarity,
            subtraction=self.tricks.subtraction,
            deduplication=self.tricks.deduplication,
            shallower_first=self.tricks.shallower_first,
        )


def tree_of_tests(tokens: np.ndarray, feature: np.ndarray, threshold: np.ndarray) -> Tree:
    """The tree whose tokens number the tests `feature[i] <= threshold[i]`."""
    is_test = tokens != LEAF
    features, thresholds = np.full(len(tokens), LEAF), np.zeros(len(tokens))
    features[is_test], thresholds[is_test] = feature[tokens[is_test]], threshold[tokens[is_test]]
    return Tree.from_preorder(features, thresholds)
