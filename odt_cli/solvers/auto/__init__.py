"""`auto`: greedy trees first, then proof and improvement by turns."""

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.impurity import ENTROPY, GINI
from odt_cli.solvers.auto.best_tree import BestTree
from odt_cli.solvers.auto.prover import Prover
from odt_cli.solvers.auto.surrogate import sampled
from odt_cli.solvers.auto.turns import take_turns
from odt_cli.solvers.costs import whole_costs
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.spaces.layout import lay_out
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Watch

TRICKS = Tricks()
_PREVIEW_ROWS = 10_000


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    costs = whole_costs(problem, options.leaf_cost, options.min_support)
    leaves = min(options.max_leaves or 1 << options.depth, 1 << options.depth)
    depth, best = min(options.depth, leaves - 1), BestTree(costs, options.max_leaves, watch)
    if problem.n_rows > 10 * _PREVIEW_ROWS:
        # Sorting a tall table takes seconds, which a short time limit may not have.
        sample = lay_out(
            sampled(costs, _PREVIEW_ROWS, 0, np.random.default_rng(0)), depth, watch.stop_flag, TRICKS
        )
        best.offer(sample.tree(sample.grow(GINI)[1]))
    space = lay_out(costs, depth, watch.stop_flag, TRICKS)
    for criterion in (GINI, ENTROPY):
        best.offer_grown(space, *space.grow(criterion))
    prover = Prover(space, best, options, leaves)
    proved = take_turns(prover, options, watch)
    best.settle()
    if proved:
        prover.seek_shallower()
        best.settle()
    return Ending(proved)
