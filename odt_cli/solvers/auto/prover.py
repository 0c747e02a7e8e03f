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
from odt_cli.kernels.proof import prove_root
from odt_cli.solvers.auto.best_tree import BestTree
from odt_cli.solvers.options import Options
from odt_cli.solvers.spaces.space import Space
from odt_cli.support.memory import cache_bytes

_WORK_FOR_A_SHALLOWER_TREE = 1_000_000  # and a fiftieth of what the proof took
_T = TypeVar("_T")


class Prover:
    def __init__(self, space: Space, best: BestTree, options: Options, leaves: int) -> None:
        self.space, self.best, self.leaves = space, best, leaves
        self.floor = 0
        self.depth = space.depth
        subproblems = (2 * space.n_tests + 2) ** max(0, self.depth - 2) * leaves * options.threads
        cache = new_cache(
            cache_bytes(options.memory, subproblems * BYTES_PER_ENTRY), options.threads, space.stop_flag
        )
        cover = space.cover(np.ones(space.costs.n_rows, bool))
        self.roots: list[Level] = []
        for thread in range(options.threads):
            branch = new_branch(space.depth, space.costs.n_rows)
            search = Search(
                cache=cache,
                incumbent=new_incumbent(best.cost, branch, partial(best.offer_tokens, space)),
                salts=salts(4 + 2 * len(cover)),
                floor_rows=cover[:0],
                floor_at_bit=np.empty(0, np.int64),
                depth=self.depth,
                is_threaded=options.threads > 1,
                is_helper=thread > 0,
                slack=space.slack,
            )
            nodes = space.more_nodes() if thread else space.nodes
            self.roots.append(new_levels(search, nodes, cover, space.leaf_loss)[0])
        if options.threads > 1 and leaves == 1 << self.depth:
            space.share_root([root.node for root in self.roots], self.depth)

    @property
    def lower_bound(self) -> int:
        return min(int(self.best.cost[0]), max(self.floor, *(root.bound for root in self.roots)))

    @property
    def progress(self) -> float:
        return max(root.search.progress for root in self.roots)

    @property
    def work(self) -> int:
        """Done so far by the busiest thread."""
        return max(root.node.rules.work for root in self.roots)

    def use_floor(self) -> None:
        """Bound every node by the loss that no tree can avoid. Finding it takes a while, so it is not done at once."""
        floors = self.space.row_floors()
        self.floor = int(floors.sum())
        if not self.floor:
            return
        floor_rows, floor_at_bit = self.space.cover(floors > 0), floors[self.space.row_of_bit]
        for root in self.roots:
            root.search.floor_rows, root.search.floor_at_bit = floor_rows, floor_at_bit

    def prove(self, work: int) -> bool:
        """Go on with the proof for that much work. It starts again at the root, but the cache remembers."""
        if len(self.roots) > 1:
            divisions = min(self.leaves, (1 << self.depth) - self.leaves + 1)
            claims = np.zeros(divisions * self.space.n_claims, np.int64)
            for root in self.roots:
                root.node.rules.claims = claims
        return all(self.each(work, self._prove_part))

    def _prove_part(self, thread: int) -> bool:
        is_complete = prove_root(self.roots[thread], self.depth, self.leaves, 0, int(self.best.cost[0]))
        for root in () if is_complete else self.roots:
            root.node.rules.work_limit = -1  # the turn ends for all, so that no core waits
        return is_complete

    def seek_shallower(self) -> None:
        """After a proof, spend a little more on an equal tree with fewer levels, which the bounds cut off."""
        root, optimum, depth = self.roots[0], int(self.best.cost[0]), self.best.tree.depth
        if depth > 1:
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
