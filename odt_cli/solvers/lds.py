"""DL8.5, and LDS-DL8.5's restarts with a growing discrepancy limit."""

import itertools
from collections.abc import Iterator

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.kernels.branches import new_branch, tokens_of
from odt_cli.kernels.cache import BYTES_PER_ENTRY, new_cache, salts
from odt_cli.kernels.discrepancy import Frame, Run, restart
from odt_cli.kernels.incumbent import NO_COST, Incumbent, new_incumbent
from odt_cli.solvers.costs import LeafTerms, error_costs
from odt_cli.solvers.finishing import labelled_with_cost
from odt_cli.solvers.floor import floor
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending
from odt_cli.solvers.spaces.bit_space import BitSpace
from odt_cli.solvers.spaces.threshold_tests import quantile_tests
from odt_cli.solvers.tricks import Tricks
from odt_cli.solvers.watch import Watch
from odt_cli.support.errors import InputError
from odt_cli.support.memory import cache_bytes

THRESHOLDS_A_COLUMN = 32
_SPARE_ENTRIES = 16


def search(problem: Problem, options: Options, watch: Watch) -> Ending:
    costs = error_costs(problem, LeafTerms(min_support=options.min_support))
    if costs is None or costs.group_influence is None:
        raise InputError(
            f"{options.algo} takes class weights, but not weights that differ within a class; use auto"
        )
    tests = quantile_tests(problem.values, THRESHOLDS_A_COLUMN)
    space = BitSpace(costs, tests, options.depth, watch.stop_flag, Tricks(subtraction=False))
    best = np.array([NO_COST])

    def offer(cost: int, tokens: np.ndarray) -> None:
        best[0] = cost
        # Rounded weights may have made the tree seem a little cheaper than it is.
        rounding = 0.0 if costs.is_precise(cost, 1) else costs.rounding(1)
        watch.offer(
            costs.objective(cost) + rounding, lambda: labelled_with_cost(space.tree(tokens), costs)[0]
        )

    unlimited = max(0, sum(len(tests) - above - 1 for above in range(min(options.depth, len(tests)))))
    last = unlimited if options.max_discrepancy is None else min(unlimited, options.max_discrepancy)
    root = _root_frame(
        space, options, watch, new_incumbent(best, new_branch(options.depth, costs.n_rows), offer)
    )
    watch.raise_bound(floor(problem))
    for limit in limits(options.schedule, last):
        error = restart(root, int(best[0]), limit)
        if root.tree[0] and error <= best[0]:
            offer(error, tokens_of(root.tree))
        budget_spent = not root.complete and root.run.calls >= root.run.budget
        if root.complete or budget_spent or watch.stopped:
            break
    details: dict[str, object] = {"discrepancy": limit} if options.algo == "lds" else {}
    if not tests.is_complete:
        details["thresholds"] = f"at most {THRESHOLDS_A_COLUMN} quantiles a column"
    is_exact = best[0] == 0 or (tests.is_complete and costs.is_precise(int(best[0]), 1))
    proved = root.complete and not watch.stopped and is_exact
    return Ending(proved, budget_spent, root.run.calls, details)


def limits(schedule: str | None, last: int) -> Iterator[int]:
    """Each restart's limit. Every schedule ends at `last`; DL8.5, which has none, starts there."""
    limit = last if schedule is None else 0
    for restarts in itertools.count(1):
        yield min(limit, last)
        if limit >= last:
            return
        limit += {"inc": 1, "exp": max(1, limit), "luby": luby(restarts)}[str(schedule)]


def luby(position: int) -> int:
    """1, 1, 2, 1, 1, 2, 4, ...: used as steps, since a deterministic search gains nothing by repeating a limit."""
    size = 1 << (position.bit_length() - 1)
    return size if position == 2 * size - 1 else luby(position - size + 1)


def _root_frame(space: BitSpace, options: Options, watch: Watch, incumbent: Incumbent) -> Frame:
    itemsets = (2 * space.n_tests + 1) ** max(0, options.depth - 1) + _SPARE_ENTRIES
    run = Run(
        cache=new_cache(cache_bytes(options.memory, itemsets * BYTES_PER_ENTRY), 1, watch.stop_flag),
        incumbent=incumbent,
        item_keys=salts(4 * space.n_tests),
        stop_flag=watch.stop_flag,
        sorts=options.heuristic == "gain",
        depth=options.depth,
        budget=NO_COST if options.recursion_budget is None else min(options.recursion_budget, NO_COST),
    )
    frames: list[Frame] = []
    for above, view in enumerate(space.nodes):
        depth, n_rows = options.depth - above, space.costs.n_rows
        frame = Frame(
            run=run,
            node=view,
            depth=depth,
            tree=new_branch(depth, n_rows),
            first_tree=new_branch(depth, n_rows),
        )
        if frames:
            frames[-1].child, frame.parent = frame, frames[-1]
        frames.append(frame)
    return frames[0]
