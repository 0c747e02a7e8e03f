"""`solve(problem, options)`: run one algorithm against the clock and check what it claims."""

import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from importlib import import_module

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.base import Loss
from odt_cli.losses.classes import Errors
from odt_cli.losses.names import LOSS_NAMES
from odt_cli.losses.rules import Rule
from odt_cli.solvers.check import ROUNDING, check_claim, recount
from odt_cli.solvers.constrained.supported import is_constrained
from odt_cli.solvers.light_leaves import UNAWARE, without_light_leaves
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending, Result, Status
from odt_cli.solvers.watch import Found, Stopped, Watch
from odt_cli.support import compilations
from odt_cli.support.clock import Clock
from odt_cli.support.errors import OptionError
from odt_cli.support.interrupts import ctrl_c_ends_the_time
from odt_cli.support.memory import require_memory
from odt_cli.support.pauses import uncharged
from odt_cli.tree.flat import Tree

Progress = Callable[[Watch], None] | None

# Each module has `search(problem, options, watch) -> Ending`.
_MODULES = {"auto": "auto", "cart": "greedy", "c45": "greedy", "dl85": "lds", "lds": "lds", "itoct": "itoct"}
_COMPILER_BYTES = 500 << 20  # of address space, for numba and its threads
_TICK = 0.1  # seconds between progress reports

# What finishing takes, from benchmarks/time_limits.py and tall_table.py.
_SECONDS_A_ROW_AND_LEVEL = 1e-7
_SECONDS_A_LEAF = 1.5e-4
_NEGLIGIBLE = 0.1  # seconds; a small run keeps nothing back, so that a short limit is spent on the search
_USUAL_LEAVES = 64


def solve(
    problem: Problem, options: Options, progress: Progress = None, clock: Clock | None = None
) -> Result:
    """The best tree found within `options.timeout`, and within what is left on a shared `clock`.

    The search itself is told `options.timeout` alone, so that what it does never depends on the time that
    earlier steps took. Ctrl-C does not raise: it ends the search with the status `interrupted`.
    """
    check_algorithm(problem.loss, problem.rule, options.algo)
    if options.min_leaf_share and options.algo in UNAWARE:
        free = solve(problem, replace(options, min_leaf_share=0.0), progress, clock)
        return without_light_leaves(problem, options, free)
    clock = clock or Clock()
    with clock.paused():
        search = _search_for(problem, options)
    watch = Watch(min(options.timeout, clock.remaining()), options.checkpoints, clock)
    outcome: Future[Ending] = Future()

    def work() -> None:
        uncharged.set(watch.paused)
        compilations.minimised.set(LOSS_NAMES.get(problem.loss.name, problem.loss.name))
        try:
            outcome.set_result(search(problem, options, watch))
        except Stopped:
            outcome.set_result(Ending())
        except BaseException as error:
            outcome.set_exception(error)

    # After an earlier Ctrl-C this search has no time, but it still gets to its first tree.
    is_after_ctrl_c = clock.was_interrupted

    def is_interrupted() -> bool:
        return clock.was_interrupted and not is_after_ctrl_c

    def time_left() -> float:
        # A first tree is worth half of the time limit, even if finishing it then runs over.
        most_kept_back = watch.timeout if watch.best else watch.timeout / 2
        return watch.remaining() - min(_finishing_time(problem, options, watch), most_kept_back)

    with ctrl_c_ends_the_time(clock):
        # Compiled code does not see Ctrl-C, so it runs on another thread and polls the stop flag.
        threading.Thread(target=work, name="odt-search", daemon=True).start()
        reason = _supervise(outcome, watch, progress, time_left, is_interrupted)
        if outcome.done():
            ending = outcome.result()
        else:
            ending = Ending()
            watch.best_at = {}  # earlier trees may need the memory of the search that was left behind
        result = _checked(problem, options, watch, ending, reason)
    return replace(result, status="interrupted") if is_interrupted() else result


def check_algorithm(loss: Loss, rule: Rule | None, algo: str) -> None:
    """Refuse an algorithm that cannot minimise this loss, or obey this rule."""
    if is_constrained(loss, rule) and algo != "auto":
        asked = "minimise the loss f1" if rule is None else f"keep the {rule.words}"
        raise OptionError("algo", f"{algo} cannot {asked}; use auto")
    if not isinstance(loss, Errors) and algo not in ("auto", "cart"):
        raise OptionError("algo", f"{algo} only counts errors, and the loss is {loss.name}; use auto or cart")


def _search_for(problem: Problem, options: Options) -> Callable[[Problem, Options, Watch], Ending]:
    if "numba" not in sys.modules:
        require_memory(_COMPILER_BYTES, "loading the compiler")  # LLVM aborts the process when it runs out
    module = "constrained" if is_constrained(problem.loss, problem.rule) else _MODULES[options.algo]
    return import_module(f"odt_cli.solvers.{module}").search


def _finishing_time(problem: Problem, options: Options, watch: Watch) -> float:
    """The one reserve: what it will take to build the best tree, recount it and tell it in a table's terms."""
    n_leaves = (watch.best and watch.best.n_leaves) or min(2**options.depth, _USUAL_LEAVES)
    levels = min(options.depth, 1.5 * math.log2(n_leaves))
    seconds = _SECONDS_A_ROW_AND_LEVEL * problem.n_rows * (levels + 2) + _SECONDS_A_LEAF * n_leaves
    return seconds if seconds > _NEGLIGIBLE else 0.0


def _supervise(
    outcome: Future[Ending],
    watch: Watch,
    progress: Progress,
    time_left: Callable[[], float],
    is_interrupted: Callable[[], bool],
) -> Status | None:
    """Wait for the search. Returns why it was stopped, if it was."""
    reason: Status | None = None
    while True:
        try:
            if wait([outcome], _TICK if reason else min(_TICK, max(time_left(), 1e-3))).done:
                return reason
            if reason == "interrupted" and (watch.is_paused or not (watch.best and watch.best.needs_search)):
                return reason  # a step that cannot be stopped, such as a compilation, is left behind
            if is_interrupted():
                raise KeyboardInterrupt
            if reason is None and time_left() <= 0:
                reason = "timeout"
                watch.stop()
            elif progress:
                progress(watch)
        except KeyboardInterrupt:
            reason = "interrupted"
            watch.stop()
        except BaseException:
            watch.stop()
            raise


def _checked(
    problem: Problem, options: Options, watch: Watch, ending: Ending, reason: Status | None
) -> Result:
    best = watch.best  # a search that was left behind may still be offering trees
    tree = _tree(problem, best)
    seconds = watch.elapsed()
    counted = recount(problem, options, tree)
    objective, claimed = counted.objective, best.objective if best else math.inf
    check_claim(problem, options, objective, claimed if ending.proved else watch.lower_bound, claimed)
    # No loss is negative, and every tree has a leaf.
    bound = max(watch.lower_bound, options.leaf_cost)
    proved = ending.proved or objective <= bound * (1 + ROUNDING)
    return Result(
        tree=tree,
        error=counted.error,
        objective=objective,
        lower_bound=objective if proved else bound,
        status=_status(proved, ending, reason),
        seconds=seconds,
        calls=ending.calls,
        trace=list(watch.trace) or [(seconds, objective)],
        checkpoints=[
            (moment, _checkpoint(problem, options, found)) for moment, found in watch.best_at.items()
        ],
        details=ending.details,
        rule_measure=counted.rule_measure,
        work=ending.work,
    )


def _status(proved: bool, ending: Ending, reason: Status | None) -> Status:
    if reason == "interrupted":
        return reason
    if proved:
        return "optimal"
    if ending.budget_spent:
        return "budget"
    return reason or "heuristic"


def _checkpoint(problem: Problem, options: Options, found: Found | None) -> float:
    counted = recount(problem, options, _tree(problem, found))
    return counted.objective if counted.error is None else counted.error


def _tree(problem: Problem, found: Found | None) -> Tree:
    if found:
        return found.build()
    if problem.rule is not None:
        choice = problem.rule.leaf_value(problem.loss, problem.targets, problem.weights)
        return replace(Tree.leaf(), value=np.array([choice]))
    at_root = np.zeros(problem.n_rows, dtype=np.intp)
    return replace(Tree.leaf(), value=problem.loss.leaf_values(problem.targets, problem.weights, at_root, 1))
