"""What every way of running tasks side by side has in common."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from odt_cli.support.errors import InputError
from odt_cli.support.worker import WorkerDied

# A long task asks this from time to time. It is true once nobody waits for the answer.
abandoned: ContextVar[Callable[[], bool]] = ContextVar("abandoned", default=lambda: False)


@dataclass(frozen=True)
class Outcome:
    """What became of one task: a value, or one line on why there is none."""

    task: Any
    value: Any = None
    failure: str | None = None
    bad_input: bool = False  # the failure was an InputError
    interrupted: bool = False  # the failure was Ctrl-C


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks run at once."""

    @property
    def slots_per_machine(self) -> int:
        """How many of them share one machine's memory."""

    def run(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Outcome]:
        """`function(task)` for each task, as they finish. A task is drawn only when a slot is free."""


def failed(task: Any, error: BaseException) -> Outcome:
    if isinstance(error, InputError):
        return Outcome(task, failure=str(error), bad_input=True)
    if isinstance(error, KeyboardInterrupt):
        return Outcome(task, failure="interrupted", interrupted=True)
    if isinstance(error, WorkerDied):
        return Outcome(task, failure=f"its worker died ({error})")
    return Outcome(task, failure=": ".join(filter(None, [type(error).__name__, str(error)])))


def available_cores() -> int:
    """The cores that this process may use, under an affinity mask or a container's quota too."""
    from joblib import cpu_count

    return cpu_count()
