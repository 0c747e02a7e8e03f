"""What a kernel is for, in a user's words."""

from collections.abc import Callable, Iterable
from typing import Any

from odt_cli.kernels.machine.structs import StructType

# By the module or package under `kernels/`. Any other entry is small, and prepares for one of these.
PARTS = {
    "greedy": "greedy trees",
    "proof": "the exact search",
    "annealing": "the improvement of deep trees",
    "discrepancy": "DL8.5 and LDS",
    "fronts": "the search under a rule",
}
COLUMNS = {"BitNode": "columns with few values", "ListNode": "numeric columns"}


def part_of(function: Callable[..., Any]) -> str:
    return PARTS.get(function.__module__.removeprefix("odt_cli.kernels.").partition(".")[0], "the set-up")


def columns_of(args: Iterable[Any]) -> str:
    """The layout that is among the arguments or their fields, if any."""
    for struct in (arg for arg in args if isinstance(arg, StructType)):
        if words := COLUMNS.get(struct.struct.__name__) or columns_of(struct.kinds):
            return words
    return ""
