"""How large a table may be. Each check is made before the work that it guards."""

from odt_cli.support.errors import InputError

MAX_ROWS = 100_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 1_000
MAX_CATEGORIES = 100_000


def check_shape(rows: int, columns: int) -> None:
    for count, most, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > most:
            raise InputError(f"the table has {count:,} {noun}; the limit is {most:,}")
