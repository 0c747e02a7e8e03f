"""One run, as a worker carries it out. The task brings its data: no shared file system is assumed."""

from dataclasses import dataclass, replace

from odt_cli.datasets.problem import Problem
from odt_cli.experiments.executor import abandoned
from odt_cli.experiments.machine import machine
from odt_cli.experiments.record import Record, key, measurements
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve
from odt_cli.solvers.version import solver_version
from odt_cli.solvers.watch import Watch
from odt_cli.support.errors import InputError
from odt_cli.support.memory import default_memory


@dataclass(frozen=True)
class Task:
    problem: Problem
    options: Options
    identity: Record
    jobs: int  # searches that share the worker's machine

    @property
    def key(self) -> str:
        return key(self.identity)


def measure(task: Task) -> Record:
    if solver_version() != task.identity["solver_version"]:
        raise InputError("the worker has other solver code than this command; install one version everywhere")
    options = replace(task.options, memory=task.options.memory or default_memory(task.jobs))
    result = solve(task.problem, options, _stop_if_abandoned)
    setting = {"machine": machine(), "jobs": task.jobs, "cache_limit": options.memory}
    return measurements(task.problem, options, result) | task.identity | setting


def _stop_if_abandoned(_: Watch) -> None:
    if abandoned.get()():
        raise KeyboardInterrupt  # `solve` takes it for Ctrl-C
