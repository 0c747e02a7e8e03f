"""`auto`: greedy trees first, then proof and improvement by turns, sharing the best tree.

Turns are measured in work rather than seconds, so on one thread a run that ends in a proof is repeatable.
"""

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.impurity import ENTROPY, GINI
from odt_cli.solvers.auto.best import Best
from odt_cli.solvers.auto.crew import Crew
from odt_cli.solvers.auto.improving import Improver
from odt_cli.solvers.auto.surrogate import sampled
from odt_cli.solvers.costs import whole_costs
from odt_cli.solvers.floor import doomed_rows
from odt_cli.solvers.layout import lay_out
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Watch

TRICKS = Tricks()
_FIRST_TURN = 3_000_000
_MANY_TESTS = 1 << 20
_PREVIEW_ROWS = 10_000
_GROWTH = 1.5
_WORK_A_SECOND = 1e9
_LEAST_SHARE = 0.1  # of a turn, for either side


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    costs = whole_costs(problem, options.leaf_cost, options.min_support)
    leaves = min(options.max_leaves or 1 << options.depth, 1 << options.depth)
    depth, best = min(options.depth, leaves - 1), Best(costs, options.max_leaves, watch)
    if problem.n_rows > 10 * _PREVIEW_ROWS:
        # Sorting a tall table takes seconds, which a short time limit may not have.
        sample = lay_out(
            sampled(costs, _PREVIEW_ROWS, 0, np.random.default_rng(0)), depth, watch.stop_flag, TRICKS
        )
        best.offer(sample.tree(sample.grow(GINI)[1]))
    space = lay_out(costs, depth, watch.stop_flag, TRICKS)
    for criterion in (GINI, ENTROPY):
        best.offer_grown(space, *space.grow(criterion))
    crew = Crew(space, best, options, leaves)
    proved = _take_turns(crew, options, watch)
    best.settle()
    if proved:
        crew.seek_shallower()
        best.settle()
    return Ending(proved)


def _take_turns(crew: Crew, options: Options, watch: Watch) -> bool:
    """True once the best tree is proved optimal."""
    improver = Improver(crew, options)
    # A proof cannot pause inside depth 2, which on a large table takes long; so there improvement goes first.
    turn, share = (_FIRST_TURN, 1.0) if crew.space.n_tests < _MANY_TESTS else (50 * crew.space.n_tests, 0.0)
    spent, knows_floor = 0.0, False
    while not watch.stopped:
        if share and crew.prove(int(turn * share)):
            return True
        crew.best.settle()
        if watch.stopped:
            break
        if TRICKS.floor and not knows_floor:
            crew.set_doomed(doomed_rows(crew.space.costs.problem))
            knows_floor = True
        watch.raise_bound(crew.space.costs.objective(crew.lower_bound))
        spent += turn * share
        share = _proof_share(spent, crew.progress, options.timeout)
        turn = int(turn * _GROWTH)
        if TRICKS.annealing:
            improver.run(int(turn * (1 - share)))
    return False


def _proof_share(spent: float, progress: float, timeout: float) -> float:
    """Most of a turn if the proof looks set to end in time, and less the further off it is."""
    time_over_need = timeout * _WORK_A_SECOND * progress / spent if progress > 0 else 0.0
    return min(max(time_over_need, _LEAST_SHARE), 1 - _LEAST_SHARE)
