"""`solve(problem, options)`: run one algorithm against the clock and check what it claims."""

import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from importlib import import_module

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Ending, Result, Status
from odt_cli.solvers.watch import Found, Stopped, Watch
from odt_cli.support.memory import require_memory
from odt_cli.support.pauses import uncharged
from odt_cli.tree.flat import Tree
from odt_cli.tree.recount import misclassified

# Each module has `search(problem, options, watch) -> Ending`.
_MODULES = {"auto": "auto", "cart": "greedy", "c45": "greedy", "dl85": "lds", "lds": "lds", "itoct": "itoct"}
_COMPILER_BYTES = 500 << 20  # of address space, for numba and its threads
_TICK = 0.1  # seconds between progress reports


def solve(problem: Problem, options: Options, progress: Callable[[Watch], None] | None = None) -> Result:
    """The best tree found. Ctrl-C does not raise: it ends the search with the status `interrupted`."""
    if "numba" not in sys.modules:
        require_memory(_COMPILER_BYTES, "loading the compiler")  # LLVM aborts the process when it runs out
    search = import_module(f"odt_cli.solvers.{_MODULES[options.algo]}").search
    watch = Watch(options.timeout - _finishing_time(problem, options), options.checkpoints)
    outcome: Future[Ending] = Future()

    def work() -> None:
        uncharged.set(watch.paused)
        try:
            outcome.set_result(search(problem, options, watch))
        except Stopped:
            outcome.set_result(Ending())
        except BaseException as error:
            outcome.set_exception(error)

    # Compiled code does not see Ctrl-C, so it runs on another thread and polls the stop flag.
    threading.Thread(target=work, name="odt-search", daemon=True).start()
    reason = _supervise(outcome, watch, progress)
    if outcome.done():
        return _checked(problem, options, watch, outcome.result(), reason)
    watch.best_at = {}  # earlier trees may need the memory of the search that was left behind
    return _checked(problem, options, watch, Ending(), reason)


def _finishing_time(problem: Problem, options: Options) -> float:
    """On a tall table, labelling the last tree takes long enough to be kept back from the time limit."""
    seconds = 3e-8 * problem.n_rows * (options.depth + 2)
    return min(seconds, options.timeout / 4) if seconds > 0.05 else 0.0


def _supervise(
    outcome: Future[Ending], watch: Watch, progress: Callable[[Watch], None] | None
) -> Status | None:
    """Wait for the search. Returns why it was stopped, if it was."""
    reason: Status | None = None
    while True:
        try:
            if wait([outcome], _TICK if reason else min(_TICK, max(watch.remaining(), 1e-3))).done:
                return reason
            if reason == "interrupted" and (watch.is_paused or not (watch.best and watch.best.needs_search)):
                return reason  # a step that cannot be stopped, such as a compilation, is left behind
            if reason is None and watch.remaining() == 0:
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
    error, objective = _recount(problem, options, tree)
    slack = 1e-9 * max(objective, 0.0 if problem.weights is None else float(problem.weights.mean()))
    claimed = best.objective if best else math.inf
    least = claimed if ending.proved else watch.lower_bound
    if not least - slack <= objective <= claimed + slack:
        raise AssertionError(
            f"{options.algo} claimed {claimed} with a bound of {least}, "
            f"but its tree costs {objective}; please report this"
        )
    at_bound = math.isclose(objective, watch.lower_bound, rel_tol=1e-12)
    status: Status
    if reason == "interrupted":
        status = reason
    elif ending.proved:
        status = "optimal"
    elif ending.budget_spent:
        status = "budget"
    else:
        status = reason or ("optimal" if at_bound else "heuristic")
    return Result(
        tree=tree,
        error=error,
        objective=objective,
        lower_bound=objective if ending.proved or at_bound else min(watch.lower_bound, objective),
        status=status,
        seconds=seconds,
        calls=ending.calls,
        trace=list(watch.trace) or [(seconds, objective)],
        checkpoints=[
            (moment, _recount(problem, options, _tree(problem, found))[0])
            for moment, found in watch.best_at.items()
        ],
        details=ending.details,
    )


def _tree(problem: Problem, found: Found | None) -> Tree:
    if found:
        return found.build()
    leaf = Tree.leaf()
    leaves = leaf.apply(problem.values)
    return leaf.relabelled(leaf.class_totals(leaves, problem.targets, problem.n_classes, problem.weights))


def _recount(problem: Problem, options: Options, tree: Tree) -> tuple[int, float]:
    wrong = misclassified(tree.to_dict(range(problem.n_classes)), problem.values, problem.targets)
    error = int(wrong.sum())
    loss = error if problem.weights is None else float(problem.weights[wrong].sum())
    return error, loss + options.leaf_cost * tree.n_leaves
