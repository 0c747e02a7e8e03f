"""Proof and improvement by turns, sharing the best tree.

Turns are measured in work rather than seconds, so on one thread a run that ends in a proof is repeatable.
"""

from odt_cli.solvers.auto.improving import Improver
from odt_cli.solvers.auto.prover import Prover
from odt_cli.solvers.options import Options
from odt_cli.solvers.watch import Watch

_FIRST_TURN = 3_000_000
_MANY_TESTS = 1 << 20
_GROWTH = 1.5
_WORK_A_SECOND = 1e9
_LEAST_SHARE = 0.1  # of a turn, for either side


def take_turns(prover: Prover, options: Options, watch: Watch) -> bool:
    """True once the best tree is proved optimal."""
    improver = Improver(prover, options)
    # A proof cannot pause inside depth 2, which on a large table takes long; so there improvement goes first.
    turn, share = (
        (_FIRST_TURN, 1.0) if prover.space.n_tests < _MANY_TESTS else (50 * prover.space.n_tests, 0.0)
    )
    spent, knows_floor = 0.0, False
    while not watch.stopped:
        if share and prover.prove(int(turn * share)):
            return True
        prover.best.settle()
        if watch.stopped:
            break
        if prover.space.tricks.floor and not knows_floor:
            prover.use_floor()
            knows_floor = True
        watch.raise_bound(prover.space.costs.objective(prover.lower_bound))
        spent += turn * share
        share = _proof_share(spent, prover.progress, options.timeout)
        turn = int(turn * _GROWTH)
        if prover.space.tricks.annealing:
            improver.run(int(turn * (1 - share)))
    return False


def _proof_share(spent: float, progress: float, timeout: float) -> float:
    """Most of a turn if the proof looks set to end in time, and less the further off it is."""
    time_over_need = timeout * _WORK_A_SECOND * progress / spent if progress > 0 else 0.0
    return min(max(time_over_need, _LEAST_SHARE), 1 - _LEAST_SHARE)
