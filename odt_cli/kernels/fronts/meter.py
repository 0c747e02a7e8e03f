"""The work that a search has done, and whether it must stop."""

from odt_cli.kernels.machine.compiling import inline
from odt_cli.kernels.machine.scalars import peek
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct


class Meter(Struct):
    stop_flag: Span
    work: int  # in units of about a nanosecond
    work_limit: int


@inline
def must_stop(meter: Meter) -> bool:
    return meter.work > meter.work_limit or peek(meter.stop_flag, 0) != 0
