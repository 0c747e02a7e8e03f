"""The search of an encoded table at a given size, told as one search even if it took several rounds."""

from dataclasses import replace

from odt_cli.datasets.problem import Problem
from odt_cli.fitting import regrouping
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.regrouping import Searched
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result
from odt_cli.solvers.solve import Progress, solve
from odt_cli.support.clock import Clock
from odt_cli.support.interrupts import ctrl_c_ends_the_time


def search_table(encoded: Encoded, options: Options, clock: Clock, progress: Progress = None) -> Searched:
    """The result's seconds, trace and checkpoints are read on `clock`."""
    trace: list[tuple[float, float]] = []
    checkpoints: dict[float, float] = {}

    def run(problem: Problem, limits: Options) -> Result:
        start = clock.elapsed()
        moments = {moment: max(0.0, moment - start) for moment in options.checkpoints}
        result = solve(problem, replace(limits, checkpoints=tuple(moments.values())), progress, clock)
        for moment, since_start in moments.items():
            # An earlier round's tree stands until this round has one that is as good.
            best = min((value for seconds, value in result.trace if seconds <= since_start), default=None)
            if not trace or (best is not None and best <= trace[-1][1]):
                checkpoints[moment] = dict(result.checkpoints)[since_start]
        for seconds, objective in result.trace:
            if not trace or objective < trace[-1][1]:
                trace.append((start + seconds, objective))
        return result

    with ctrl_c_ends_the_time(clock):
        searched = regrouping.search(encoded, options, run, clock)
    result = replace(
        searched.result, seconds=clock.elapsed(), trace=trace, checkpoints=list(checkpoints.items())
    )
    if clock.was_interrupted:
        result = replace(result, status="interrupted")
    return replace(searched, result=result)
