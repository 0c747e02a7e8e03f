"""One search on an encoded table, with its claims checked on the table itself."""

from dataclasses import dataclass

from odt_cli.fitting.checked_model import checked_model
from odt_cli.fitting.encoding import Encoded
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.solvers.solve import Progress, solve
from odt_cli.support.clock import Clock
from odt_cli.tree.model import Model


@dataclass(frozen=True)
class Searched:
    model: Model
    result: Result


def search(encoded: Encoded, options: Options, clock: Clock, progress: Progress = None) -> Searched:
    result = solve(encoded.problem(), options, progress, clock)
    return Searched(checked_model(encoded, result.tree)[0], result)
