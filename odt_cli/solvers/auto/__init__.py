"""`auto`: greedy trees first, then proof and improvement by turns, sharing the best tree.

Turns are measured in work rather than seconds, so on one thread a run that ends in a proof is repeatable.
"""

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.impurity import ENTROPY, GINI
from odt_cli.solvers.auto.best import Best
from odt_cli.solvers.auto.crew import Crew
from odt_cli.solvers.auto.improving import Improver
from odt_cli.solvers.costs import whole_costs
from odt_cli.solvers.floor import doomed_rows
from odt_cli.solvers.layout import lay_out
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Watch

TRICKS = Tricks()
_FIRST_TURN = 2_000_000
_GROWTH = 1.5
_WORK_A_SECOND = 1e9
_PESSIMISM = (
    30  # early in a proof the cache is cold and bounds are few, so it looks this much longer than it is
)
_MINOR_SHARE = 0.12


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    costs = whole_costs(problem, options.leaf_cost, options.min_support)
    leaves = min(options.max_leaves or 1 << options.depth, 1 << options.depth)
    space = lay_out(costs, min(options.depth, leaves - 1), watch.stop_flag, TRICKS)
    best = Best(costs, options.max_leaves, watch)
    crew = Crew(space, best, options, leaves)
    for criterion in (GINI, ENTROPY):
        best.offer_grown(space, *space.grow(criterion))
    improver = None
    turn, proof_share, spent = _FIRST_TURN, 1.0, 0.0
    while not watch.stopped:
        proved = crew.prove(int(turn * proof_share))
        best.settle()
        if proved:
            return Ending(proved=True)
        if watch.stopped:
            break
        if not spent and TRICKS.floor:
            crew.set_doomed(doomed_rows(costs.problem))
        watch.raise_bound(costs.objective(crew.lower_bound))
        spent += turn * proof_share
        in_reach = spent < crew.progress * _PESSIMISM * options.timeout * _WORK_A_SECOND
        proof_share = 1 - _MINOR_SHARE if in_reach else _MINOR_SHARE
        turn = int(turn * _GROWTH)
        if TRICKS.annealing:
            improver = improver or Improver(crew, options)
            improver.run(int(turn * (1 - proof_share)))
            best.settle()
    best.settle()
    return Ending()
