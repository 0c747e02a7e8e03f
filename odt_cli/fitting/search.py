"""One search on an encoded table, with its claims checked on the table itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from odt_cli.fitting.decoding import decode
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.light_leaves import without_light_leaves
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.solvers.solve import solve
from odt_cli.solvers.watch import Watch
from odt_cli.tree.flat import Tree
from odt_cli.tree.model import Model

Progress = Callable[[Watch], None] | None

# A generous guess at the time for stopping, decoding and recounting, for each row and level.
_FINISHING_SECONDS = 120e-9


class Clock:
    """A time limit shared by several steps. Compilation is not charged."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self._started = time.perf_counter()

    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    def remaining(self) -> float:
        return max(0.0, self.limit - self.elapsed())

    def refund(self, seconds: float) -> None:
        self._started += seconds


@dataclass(frozen=True)
class Searched:
    model: Model
    result: Result  # its error and objective are recounted from `model` on the table's own values
    weighted_error: float  # each row counted as often as its row weight says


def search(
    encoded: Encoded, options: Options, clock: Clock, progress: Progress = None, min_leaf_share: float = 0.0
) -> Searched:
    """Takes at most `options.timeout`, and at most what is left on the clock."""
    table, problem = encoded.table, encoded.problem()
    seconds = min(options.timeout, clock.remaining())
    finishing = min(seconds / 2, _FINISHING_SECONDS * table.n_rows * (options.depth + 2))
    before = clock.elapsed()
    claimed = solve(problem, replace(options, timeout=seconds - finishing), progress)
    # What the solver did not charge is compilation, apart from its own recount.
    clock.refund(max(0.0, clock.elapsed() - before - claimed.seconds - finishing / 8))
    slack = 1e-12 * max(claimed.objective, 0.0 if table.costs is None else float(table.costs.sum()))
    found = _recounted(encoded, claimed, claimed.tree, options)
    if not claimed.lower_bound - slack <= found.result.objective <= claimed.objective + slack:
        raise AssertionError(
            f"the search found a tree that costs {claimed.objective}, but on the table it costs "
            f"{found.result.objective}; please report this"
        )
    if min_leaf_share:
        heavy = without_light_leaves(claimed.tree, problem, min_leaf_share, options.leaf_cost)
        found = _recounted(encoded, claimed, heavy, options)
    objective = found.result.objective
    # A bound holds only for the tests that were searched; but any tree has a leaf.
    bound = options.leaf_cost if encoded.abridged else claimed.lower_bound
    result = replace(found.result, lower_bound=min(bound, objective))
    if claimed.status == "optimal":
        proved = objective <= bound * (1 + 1e-12)
        result = replace(result, lower_bound=objective) if proved else replace(result, status="heuristic")
    return replace(found, result=result)


def _recounted(encoded: Encoded, claimed: Result, tree: Tree, options: Options) -> Searched:
    table, model = encoded.table, decode(encoded, tree)
    wrong = model.predict(table.by_name(), table.n_rows) != table.targets
    error = int(wrong.sum())
    loss = error if table.costs is None else float(table.costs[wrong].sum())
    result = replace(claimed, tree=tree, error=error, objective=loss + options.leaf_cost * model.n_leaves)
    return Searched(model, result, error if table.copies is None else float(table.copies[wrong].sum()))
