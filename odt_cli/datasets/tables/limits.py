"""How large a table may be. Each check is made before the work that it guards."""

from odt_cli.errors import InputError
from odt_cli.solvers.memory import available_memory

MAX_ROWS = 100_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_CATEGORIES = 100_000

_TRIVIAL = 1 << 24  # bytes; asking the system would take longer than a small fit


def check_shape(rows: int, columns: int) -> None:
    for count, most, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > most:
            raise InputError(f"the table has {count:,} {noun}; the limit is {most:,}")


def check_memory(needed: int, purpose: str) -> None:
    if needed > _TRIVIAL and needed > (free := available_memory()):
        raise InputError(
            f"{purpose} needs about {needed >> 20:,} MB of memory and {free >> 20:,} MB are free; "
            "use fewer rows or columns"
        )
