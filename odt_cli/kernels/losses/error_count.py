"""Counting errors. A row's kind is its class, its weight is its influence, and the sums are the classes' weights."""

from odt_cli.kernels.losses.interface import add_row, add_rows, loss_of_sums
from odt_cli.kernels.machine.spans import Span
from odt_cli.kernels.machine.structs import Struct


class ErrorCount(Struct):
    pass


@loss_of_sums.register_inline(ErrorCount)
def _loss_of_sums(loss: ErrorCount, sums: Span) -> int:
    total = heaviest = 0
    for label in range(len(sums)):
        total += sums[label]
        heaviest = max(heaviest, sums[label])
    return total - heaviest


@add_row.register_inline(ErrorCount)
def _add_row(loss: ErrorCount, sums: Span, kind: int, influence: int) -> None:
    sums[kind] += influence


@add_rows.register_inline(ErrorCount)
def _add_rows(loss: ErrorCount, sums: Span, rows: Span, kinds: Span, influence: Span) -> int:
    total = 0
    for place in range(len(rows)):
        sums[kinds[rows[place]]] += influence[rows[place]]
        total += influence[rows[place]]
    return total
