"""Better trees without a proof: annealing, on the problem itself where it can be, otherwise on a surrogate."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from odt_cli.solvers.auto.best_tree import BestTree
from odt_cli.solvers.auto.chains import anneal_from
from odt_cli.solvers.auto.polishing import Polisher
from odt_cli.solvers.auto.prover import Prover
from odt_cli.solvers.auto.surrogate import sampled, tests_near
from odt_cli.solvers.options import Options
from odt_cli.solvers.spaces.bit_space import BitSpace
from odt_cli.support.memory import cache_bytes
from odt_cli.tree.flat import Tree

_SURROGATE_CACHE = 1 << 26
_WORK_A_ROW = 10_000  # a surrogate gets about this much annealing for each of its rows
_FEWEST_ROWS = 8192
_ROUND_OVERHEAD = 3_000_000
_WORK_A_TEST_AT_DEPTH_3 = 3000  # a turn must be this long before subtrees of depth 3 are worth trying
_WORK_A_RUN = 300_000  # of Python
_WORK_TO_BUILD_A_ROW = 500
_FIRST_ROUND_ON_BITS, _FIRST_ROUND_ON_LISTS = 2_000_000, 20_000_000
_RUNS = 3  # a turn
_MOST_ROUNDS = 32  # a turn, on surrogates
_RETURN_SHARE = 0.25  # of rounds, which go back to the best tree
_FRESH_SHARE = 0.2  # of runs, which start from a greedy tree instead of the best


class Improver:
    def __init__(self, prover: Prover, options: Options) -> None:
        self.prover, self.options = prover, options
        self.polisher = Polisher(prover.space)
        # Work allowed but not yet done, since steps in Python cannot be cut to size. It starts in debt by a first
        # round's, so that a short proof is not held up.
        first_round = _FIRST_ROUND_ON_BITS if isinstance(prover.space, BitSpace) else _FIRST_ROUND_ON_LISTS
        self.credit = -first_round - _WORK_TO_BUILD_A_ROW * prover.space.costs.n_rows
        self.extra_leaf_cost = 1.0
        self.last = Tree.leaf()  # where the last round on a surrogate ended

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.options.seed)

    def run(self, work: int) -> int:
        """Returns the work that was really spent."""
        prover, best = self.prover, self.prover.best
        is_bits = isinstance(prover.space, BitSpace)
        least_depth = 4 if is_bits else 3
        if prover.space.is_large:
            least_depth -= 1
        if prover.depth < least_depth:
            return 0  # the proof is the quicker way to a good tree
        self.credit += work
        credit_before = self.credit
        while self.credit > 0 and not prover.space.stop_flag[0] and best.cost[0] > prover.floor:
            best.settle()
            if is_bits and prover.leaves == 1 << prover.depth:
                work_before = prover.work
                anneal_from(prover, self._fresh_or(best.tree), work // _RUNS + 1, self.random)
                share = prover.work - work_before + _WORK_A_RUN
            else:
                # Short rounds refine the thresholds that the next starts from; long ones find better shapes.
                share = int(work / _MOST_ROUNDS ** self.random.uniform(0.2, 1)) + 1
                if best.costs.leaf_cost:  # then the shape matters most, so a round must outweigh its overhead
                    share = max(share, min(work, 2 * _ROUND_OVERHEAD))
                start = self._fresh_or(best.tree if self.random.random() < _RETURN_SHARE else self.last)
                self.last = self._polished(self._annealed_surrogate(start, share), work)
            self.credit -= share
        return credit_before - self.credit

    def _fresh_or(self, tree: Tree) -> Tree:
        return Tree.leaf() if self.random.random() < _FRESH_SHARE else tree

    def _annealed_surrogate(self, start: Tree, work: int) -> Tree:
        prover = self.prover
        is_limited = prover.leaves < 1 << prover.depth
        costs = sampled(
            prover.space.costs,
            max(_FEWEST_ROWS, work // _WORK_A_ROW),
            self.extra_leaf_cost if is_limited else 0.0,
            self.random,
        )
        tests = tests_near(start, costs, self.random)
        space = BitSpace(costs, tests, prover.depth, prover.space.stop_flag, prover.space.tricks)
        space.drop_useless_tests()
        best = BestTree(costs, None, None)
        options = replace(self.options, memory=cache_bytes(self.options.memory, _SURROGATE_CACHE))
        anneal_from(Prover(space, best, options, 1 << prover.depth), start, work, self.random)
        best.settle()
        self.credit -= _ROUND_OVERHEAD + 2 * costs.n_rows * len(tests)
        if is_limited:
            # Steer the cost of a leaf towards trees of about the allowed size; pruning does the rest.
            self.extra_leaf_cost *= 1.6 if best.tree.n_leaves > prover.leaves else 0.7
        return best.tree

    def _polished(self, tree: Tree, work: int) -> Tree:
        best, polisher = self.prover.best, self.polisher
        best.offer(tree)
        if isinstance(self.prover.space, BitSpace):
            return tree
        tree = polisher.with_best_thresholds(tree)
        best.offer(tree)
        # A cost on leaves may keep a tree clear of the last levels, and the annealer has solved its small subtrees.
        ends_early = best.costs.leaf_cost > 0 and tree.depth <= self.prover.depth - 2
        if best.max_leaves is None and not ends_early:
            tree = polisher.with_best_thresholds(polisher.with_optimal_bottom(tree, 2, work))
            best.offer(tree)
            if self.prover.depth > 3 and work > _WORK_A_TEST_AT_DEPTH_3 * self.prover.space.n_tests:
                tree = polisher.with_best_thresholds(polisher.with_optimal_bottom(tree, 3, work // 16))
                best.offer(tree)
        self.credit -= polisher.work
        polisher.work = 0
        return tree
