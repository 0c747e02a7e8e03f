"""The threads of one search: a stack of levels each, over one cache and one best tree."""

import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

from odt_cli.kernels.branches import new_branch
from odt_cli.kernels.cache import BYTES_PER_ENTRY, new_cache, salts
from odt_cli.kernels.incumbent import new_incumbent
from odt_cli.kernels.levels import Level, Search, new_levels
from odt_cli.kernels.node import ABORTED, Floors
from odt_cli.kernels.proof import prove_root
from odt_cli.solvers.auto.best_tree import BestTree
from odt_cli.solvers.auto.deepening import Deepening
from odt_cli.solvers.options import Options
from odt_cli.solvers.spaces.space import Space
from odt_cli.support.memory import cache_bytes

_WORK_FOR_A_SHALLOWER_TREE = 1_000_000  # and a fiftieth of what the proof took
_T = TypeVar("_T")


class Prover:
    def __init__(self, space: Space, best: BestTree, options: Options, leaves: int) -> None:
        self.space, self.best, self.leaves = space, best, leaves
        self.floor = 0  # of all the rows, once it is in use
        self.progress = 0.0  # about what share of the proof is done
        self.depth = space.depth
        subproblems = (2 * space.n_tests + 2) ** max(0, self.depth - 2) * leaves * options.threads
        cache = new_cache(
            cache_bytes(options.memory, subproblems * BYTES_PER_ENTRY), options.threads, space.stop_flag
        )
        cover = space.cover(np.ones(space.costs.n_rows, bool))
        self._floors = Floors(rows=cover[:0], at_bit=np.empty(0, np.int64))
        self._deepening = Deepening(
            space.costs.leaf_cost if space.tricks.deepening else 0, self.depth, leaves
        )
        self._bound = 0  # from the floor and the finished passes
        self._partial_bound = 0  # from the sides' bounds in an unfinished one
        self._work_of_pass = 0
        self.roots: list[Level] = []
        for thread in range(options.threads):
            branch = new_branch(space.depth, space.costs.n_rows)
            search = Search(
                cache=cache,
                incumbent=new_incumbent(best.cost, branch, partial(best.offer_tokens, space)),
                salts=salts(4 + 2 * len(cover)),
                floors=self._floors,
                depth=self.depth,
                leaves=leaves,
                is_threaded=options.threads > 1,
                is_helper=thread > 0,
            )
            nodes = space.more_nodes() if thread else space.nodes
            self.roots.append(new_levels(search, nodes, cover, space.leaf_loss)[0])
        if options.threads > 1:
            space.share_root([root.node for root in self.roots], self.depth, leaves < 1 << self.depth)

    @property
    def lower_bound(self) -> int:
        return min(int(self.best.cost[0]), max(self._bound, self._partial_bound))

    @property
    def work(self) -> int:
        """Done so far by the busiest thread."""
        return max(root.node.rules.work for root in self.roots)

    def use_floor(self) -> None:
        """Bound every node by the loss that no tree can avoid. Finding it takes a while, so it is not done at once."""
        floors = self.space.row_floors()
        self.floor = int(floors.sum())
        self._bound = max(self._bound, self.floor)
        if not self.floor:
            return
        self._floors.rows, self._floors.at_bit = self.space.cover(floors > 0), floors[self.space.row_of_bit]
        for root in self.roots:
            root.floor = self.floor

    def prove(self, work: int) -> bool:
        """Go on with the proof for that much work, and say whether it is complete.

        It starts again at the root, but the cache remembers.
        """
        end = self.work + work
        while self._bound < (best := int(self.best.cost[0])):
            started, target = self.work, self._deepening.target(self.floor, self._bound, best)
            costs = self._search_below(target, end - started)
            self._work_of_pass += self.work - started
            if ABORTED in costs:
                of_pass = max(root.search.progress for root in self.roots)
                self.progress = of_pass * self._deepening.share_of_proof(target, best)
                self._partial_bound = max(self._partial_bound, *(root.bound for root in self.roots))
                return False
            self._bound = min(costs)
            if self._bound < target:  # then it is the cost of an optimal tree
                return True
            self._deepening.note_pass(self._work_of_pass)
            self._work_of_pass = 0
        return True

    def _search_below(self, target: int, work: int) -> list[int]:
        """Each thread's result, as `prove_root` gives it."""
        self._free_claims()

        def search_part(thread: int) -> int:
            cost = prove_root(self.roots[thread], self.depth, self.leaves, self._bound, target)
            if cost == ABORTED:
                for root in self.roots:
                    root.node.rules.work_limit = -1  # the turn ends for all, so that no core waits
            return cost

        return self.each(work, search_part)

    def _free_claims(self) -> None:
        """Threads claim the root's candidates one by one, so each search from the root needs them all free."""
        if len(self.roots) > 1:
            divisions = min(self.leaves, (1 << self.depth) - self.leaves + 1)
            claims = np.zeros(divisions * self.space.n_claims, np.int64)
            for root in self.roots:
                root.node.rules.claims = claims

    def seek_shallower(self) -> None:
        """After a proof, spend a little more on an equal tree with fewer levels, which the bounds cut off."""
        root, optimum, depth = self.roots[0], int(self.best.cost[0]), self.best.tree.depth
        if depth > 1:
            self._free_claims()
            rules = root.node.rules
            rules.work_limit = rules.work + _WORK_FOR_A_SHALLOWER_TREE + rules.work // 50
            prove_root(root, depth - 1, self.leaves, optimum, optimum + 1)

    def each(self, work: int, task: Callable[[int], _T]) -> list[_T]:
        """Run `task(thread)` on every thread, allowing each that much work."""
        for root in self.roots:
            root.node.rules.work_limit = root.node.rules.work + work
        if len(self.roots) == 1:
            return [task(0)]
        with ThreadPoolExecutor(len(self.roots)) as pool:
            runs = [
                pool.submit(contextvars.copy_context().run, task, thread) for thread in range(len(self.roots))
            ]
            return [run.result() for run in runs]
