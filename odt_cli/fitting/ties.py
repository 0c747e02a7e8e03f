"""Of equal trees, prefer one without tiny leaves.

Where a leaf makes a choice, many trees tie. The subtrees around a tiny leaf are solved again with a higher
minimum support, and replaced if that costs nothing.
"""

from dataclasses import replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.regrouping import Run, Searched
from odt_cli.losses.classes import CostMatrix, Errors
from odt_cli.solvers.check import ROUNDING, recount
from odt_cli.solvers.options import Options
from odt_cli.tree.flat import LEAF, Tree

# A leaf is tiny if it has fewer rows than this, and less than this share of an average leaf's.
_TINY_ROWS = 20
_TINY_SHARE = 0.25
_HEIGHTS = (2, 3)  # of the subtrees that are solved again
_MOST_SEARCHES = 8
_LEAST_WORK, _MOST_WORK = 5_000_000, 100_000_000  # for each: that of the first search, within these limits


def without_tiny_leaves(searched: Searched, run: Run) -> Searched:
    """The objective, the bound and the status stay as they are."""
    problem, options, result = searched.encoded.problem(), searched.options, searched.result
    can_tie = isinstance(problem.loss, Errors | CostMatrix) and problem.rule is None
    # A cost on leaves already rules out those that are not worth having.
    if not can_tie or options.algo != "auto" or result.status != "optimal" or options.leaf_cost:
        return searched
    if options.min_leaf_share or result.tree.n_leaves == 1:
        return searched
    work = int(np.clip(result.work, _LEAST_WORK, _MOST_WORK))
    mender = _Mender(problem, Options(work_limit=work, memory=options.memory), run, result.tree.n_leaves)
    tree = result.tree
    for height in sorted({min(height, options.depth) for height in _HEIGHTS}):
        tree = mender.mended(tree, options.depth - height, height)
    if mender.was_interrupted:
        result = replace(result, status="interrupted")
    if tree is not result.tree:
        result = replace(result, tree=tree, error=recount(problem, options, tree).error)
    return replace(searched, result=result, tree=tree)


class _Mender:
    def __init__(self, problem: Problem, options: Options, run: Run, n_leaves: int) -> None:
        self.problem, self.options, self.run = problem, options, run
        self.tiny = min(_TINY_ROWS, _TINY_SHARE * problem.n_rows / n_leaves)
        self.searches_left = _MOST_SEARCHES
        self.was_interrupted = False

    def mended(self, tree: Tree, level: int, height: int) -> Tree:
        """With better subtrees at that level. The last goes first, so that the others' nodes stay in place."""
        leaves = tree.apply(self.problem.values)
        counts = np.bincount(leaves, minlength=tree.n_nodes)
        is_tiny = (tree.feature == LEAF) & (counts < self.tiny)
        tops = np.flatnonzero((tree.levels() == level) & (tree.feature != LEAF))
        for top in reversed(tops.tolist()):
            end = tree.end(top)
            if self.searches_left and is_tiny[top:end].any():
                rows = np.flatnonzero((leaves >= top) & (leaves < end))
                old = tree.subtree(top)
                new = self._fullest(old, self.problem.take(rows), height)
                tree = tree if new is old else tree.grafted(top, new)
        return tree

    def _fullest(self, tree: Tree, problem: Problem, depth: int) -> Tree:
        """Raise the least rows in a leaf for as long as an equal tree, with no more leaves, can be found."""
        loss = problem.loss.total(tree.predict(problem.values), problem.targets, problem.weights)
        support = _fewest_rows(tree, problem) + 1
        while self.searches_left:
            self.searches_left -= 1
            result = self.run(problem, replace(self.options, depth=depth, min_support=support))
            if result.status == "interrupted":
                self.searches_left, self.was_interrupted = 0, True
            if result.objective > loss * (1 + ROUNDING) or result.tree.n_leaves > tree.n_leaves:
                break
            tree = result.tree
            fewest = _fewest_rows(tree, problem)
            if fewest >= self.tiny or tree.n_leaves == 1:
                break
            support = fewest + 1 + fewest // 2
        return tree


def _fewest_rows(tree: Tree, problem: Problem) -> int:
    counts = np.bincount(tree.apply(problem.values))
    return int(counts[counts > 0].min())
