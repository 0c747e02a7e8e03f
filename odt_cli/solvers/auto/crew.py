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
from odt_cli.solvers.auto.best import Best
from odt_cli.solvers.memory import cache_bytes
from odt_cli.solvers.options import Options
from odt_cli.solvers.space import Space

_AFTERTHOUGHT = 1_000_000
_T = TypeVar("_T")


class Crew:
    def __init__(self, space: Space, best: Best, options: Options, leaves: int) -> None:
        self.space, self.best, self.leaves = space, best, leaves
        self.floor = 0
        self.depth = space.depth
        subproblems = (2 * space.n_tests + 2) ** max(0, self.depth - 2) * leaves * options.threads
        cache = new_cache(
            cache_bytes(options, subproblems * BYTES_PER_ENTRY), options.threads, space.stop_flag
        )
        cover = space.cover(np.ones(space.costs.problem.n_rows, bool))
        self.roots: list[Level] = []
        for thread in range(options.threads):
            branch = new_branch(space.depth, space.costs.problem.n_rows)
            search = Search(
                cache=cache,
                incumbent=new_incumbent(best.cost, branch, partial(best.offer_tokens, space)),
                salts=salts(4 + 2 * len(cover)),
                doomed=cover[:0],
                bit_weight=space.costs.row[:0],
                depth=self.depth,
                is_threaded=options.threads > 1,
                is_helper=thread > 0,
                slack=space.slack,
            )
            self.roots.append(new_levels(search, space.more_nodes() if thread else space.nodes, cover)[0])
        if options.threads > 1 and leaves == 1 << self.depth:
            space.share_root([root.node for root in self.roots], self.depth)

    @property
    def lower_bound(self) -> int:
        return min(int(self.best.cost[0]), max(self.floor, *(root.bound for root in self.roots)))

    @property
    def progress(self) -> float:
        return max(root.search.progress for root in self.roots)

    def set_doomed(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        space = self.space
        is_doomed = np.zeros(len(space.costs.row), bool)
        is_doomed[rows] = True
        self.floor = int(space.costs.row[rows].sum())
        doomed, bit_weight = space.cover(is_doomed), space.costs.row[space.row_of_bit]
        for root in self.roots:
            root.search.doomed, root.search.bit_weight = doomed, bit_weight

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
            rules.work_limit = rules.work + _AFTERTHOUGHT + rules.work // 50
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
