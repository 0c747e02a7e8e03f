"""Proof and improvement by turns, sharing the best tree.

Turns are measured in work, never in seconds, and their lengths follow from the options alone. So on one thread a run
that ends in a proof, or at `Options.work_limit`, is repeatable.
"""

import math

from odt_cli.solvers.auto.improving import Improver
from odt_cli.solvers.auto.prover import Prover
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.spaces.list_space import ListSpace
from odt_cli.solvers.watch import Watch

_FIRST_TURN = 3_000_000
_MANY_TESTS = 1 << 20
_GROWTH = 1.5
_WORK_A_SECOND = 1e9
_LEAST_SHARE = 0.1  # of a turn, for either side
_WELL_BEGUN = 0.02  # of a proof
_NEARLY_ALL = 0.99  # of a turn


def prove_and_improve(prover: Prover, options: Options, watch: Watch) -> Ending:
    """Go on until the best tree is proved optimal, the work limit is reached, or the watch says stop."""
    ending = _take_turns(prover, options, watch)
    prover.best.settle()
    if ending.proved:
        prover.seek_shallower()
        prover.best.settle()
    return ending


def _take_turns(prover: Prover, options: Options, watch: Watch) -> Ending:
    improver = Improver(prover, options)
    spent, limit = 0, math.inf if options.work_limit is None else options.work_limit
    # The work that the whole run can expect: from the limit as it was given, not from what is left on the clock.
    horizon = options.timeout * _WORK_A_SECOND if options.work_limit is None else options.work_limit
    turn, share = _FIRST_TURN, 1.0
    if prover.space.n_tests >= _MANY_TESTS:
        # A proof cannot pause inside depth 2, which on a large table takes long; so there improvement goes first.
        turn, share = 50 * prover.space.n_tests, 0.0
    # There one thread goes to the most promising thresholds first, and is soon at the best tree.
    finds_trees_early = isinstance(prover.space, ListSpace) and prover.depth <= 4 and options.threads == 1
    given_to_proof, knows_floor = 0.0, False
    while not watch.stopped:
        work_before = prover.work
        if share and prover.prove(int(min(turn * share, limit - spent))):
            return Ending(proved=True, work=spent + prover.work - work_before)
        spent += prover.work - work_before
        if watch.stopped:
            break
        if prover.space.tricks.floor and not knows_floor:
            prover.use_floor()
            knows_floor = True
        watch.raise_bound(prover.space.costs.lower_bound(prover.lower_bound, prover.leaves))
        given_to_proof += turn * share
        share = _proof_share(given_to_proof, prover.progress, horizon)
        is_in_sight = prover.progress > _WELL_BEGUN and prover.progress * horizon > given_to_proof
        if finds_trees_early and is_in_sight:
            share = _NEARLY_ALL
        turn = int(turn * _GROWTH)
        if prover.space.tricks.annealing and spent < limit:
            spent += improver.run(int(min(turn * (1 - share), limit - spent)))
        if spent >= limit and not watch.stopped:
            return Ending(budget_spent=True, work=spent)
    return Ending(work=spent)


def _proof_share(spent: float, progress: float, horizon: float) -> float:
    """Most of a turn if the proof looks set to end within the horizon, and less the further off it is."""
    horizon_over_need = horizon * progress / spent if progress > 0 else 0.0
    return min(max(horizon_over_need, _LEAST_SHARE), 1 - _LEAST_SHARE)
