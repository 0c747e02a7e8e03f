"""`auto`: greedy trees first, then proof and improvement by turns."""

from dataclasses import replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.impurity import ENTROPY, GINI
from odt_cli.solvers.auto.best_tree import BestTree
from odt_cli.solvers.auto.precision import finer_costs, is_proof_precise
from odt_cli.solvers.auto.prover import Prover
from odt_cli.solvers.auto.surrogate import sampled
from odt_cli.solvers.auto.turns import prove_and_improve
from odt_cli.solvers.costs import Costs, ErrorCosts, LeafTerms, whole_costs
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.spaces.layout import lay_out
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Watch
from odt_cli.tree.flat import Tree

TRICKS = Tricks()
_PREVIEW_ROWS = 10_000
_FEW_LEVELS = 4  # whose nodes are quicker to make than to rule out


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    leaves = min(options.max_leaves or 1 << options.depth, 1 << options.depth)
    depth = min(options.depth, leaves - 1)
    costs, start = whole_costs(problem, LeafTerms.of(problem, options)), problem.start
    # Each better tree shows more finely what matters, so the numbers may be worth rounding again; mostly they are not.
    work = 0
    while True:
        best = BestTree(costs, options.max_leaves, watch)
        space = _lay_out_and_grow(costs, depth, start, best, watch)
        finer = None if watch.stopped else finer_costs(best, leaves, before_proof=True)
        if finer is None:
            space.depth = _affordable_depth(space.depth, int(best.cost[0]), costs)
            prover = Prover(space, best, options, min(leaves, 1 << space.depth))
            work_left = None if options.work_limit is None else max(0, options.work_limit - work)
            ending = prove_and_improve(prover, replace(options, work_limit=work_left), watch)
            work += ending.work
            ending = replace(ending, work=work)
            if not ending.proved:
                return ending
            finer = finer_costs(best, leaves, before_proof=False)
        if finer is None:
            break
        costs, start = finer, best.tree
    if is_proof_precise(best, leaves):
        return ending
    watch.raise_bound(costs.lower_bound(int(best.cost[0]), leaves))
    return Ending(work=work)


def _affordable_depth(depth: int, cost: int, costs: Costs) -> int:
    """A limit that no tree of that cost or less can reach, if it is below `depth`. Each level takes time to set up."""
    return min(depth, cost // costs.leaf_cost + 1) if costs.leaf_cost and TRICKS.budget else depth


def _lay_out_and_grow(costs: Costs, depth: int, start: Tree | None, best: BestTree, watch: Watch) -> Space:
    has_start = start is not None and start.depth <= depth
    if costs.leaf_cost and depth > _FEW_LEVELS:
        bare_leaf = costs.losses(costs.sums(np.zeros(costs.n_rows, np.intp), 1))[0]
        depth = _affordable_depth(depth, int(bare_leaf), costs)
    if start is not None and has_start:
        best.offer(start)
    elif costs.n_rows > 10 * _PREVIEW_ROWS:
        # Sorting a tall table takes seconds, which a short time limit may not have.
        sample = lay_out(
            sampled(costs, _PREVIEW_ROWS, 0, np.random.default_rng(0)), depth, watch.stop_flag, TRICKS
        )
        best.offer(sample.tree(sample.grow(GINI)[1]))
    space = lay_out(costs, depth, watch.stop_flag, TRICKS)
    for criterion in (GINI, ENTROPY) if isinstance(costs, ErrorCosts) else (GINI,):
        best.offer_grown(space, *space.grow(criterion, leaf_cost=costs.leaf_cost))
    return space
