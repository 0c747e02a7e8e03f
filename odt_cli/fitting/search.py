"""One search on an encoded table, with its claims checked on the table itself."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from odt_cli.datasets.tables.decoding import decode
from odt_cli.datasets.tables.encoding import Encoded
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.solvers.solve import solve
from odt_cli.solvers.watch import Watch
from odt_cli.tree.model import Model

Progress = Callable[[Watch], None] | None

# A generous guess at the time for decoding and recounting, for each row and level.
_FINISHING_SECONDS = 60e-9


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


def search(encoded: Encoded, options: Options, clock: Clock, progress: Progress = None) -> Searched:
    """Takes at most `options.timeout`, and at most what is left on the clock."""
    table = encoded.table
    seconds = min(options.timeout, clock.remaining())
    finishing = min(seconds / 2, _FINISHING_SECONDS * table.n_rows * (options.depth + 2))
    before = clock.elapsed()
    result = solve(encoded.problem(), replace(options, timeout=seconds - finishing), progress)
    clock.refund(max(0.0, clock.elapsed() - before - result.seconds - finishing / 4))
    model = decode(encoded, result.tree)
    wrong = model.predict(table.by_name(), table.n_rows) != table.labels
    error = int(wrong.sum())
    loss = error if table.costs is None else float(table.costs[wrong].sum())
    objective = loss + options.leaf_cost * model.n_leaves
    slack = 1e-9 * (1.0 if table.costs is None else float(table.costs.sum()))
    is_worse = objective > result.objective + slack and not math.isclose(objective, result.objective)
    if is_worse or (
        objective < result.lower_bound - slack and not math.isclose(objective, result.lower_bound)
    ):
        raise AssertionError(
            f"the search found a tree that costs {result.objective}, but on the table it costs {objective}; "
            "please report this"
        )
    bound = objective if result.status == "optimal" else min(result.lower_bound, objective)
    result = replace(result, error=error, objective=objective, lower_bound=bound)
    if encoded.abridged and objective > options.leaf_cost:
        # The proof and the bound hold only for the tests that were searched.
        status = "heuristic" if result.status == "optimal" else result.status
        result = replace(result, status=status, lower_bound=options.leaf_cost)
    return Searched(model, result, error if table.copies is None else float(table.copies[wrong].sum()))
