"""A table as a file holds it: named columns of cells whose kinds are not settled yet."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, Literal

from odt_cli.support.errors import InputError
from odt_cli.support.wording import listed
from odt_cli.tables.columns import Mark, Order, Schema, unnamed
from odt_cli.tables.spellings import tidy

Cells = Any  # a one-dimensional numpy array, or an Arrow array
_SPACING = re.compile(r"[\s_]+")


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. None leaves the matter to the file itself."""

    layout: Literal["table", "itemsets"] | None = None
    separator: str | None = None
    header: bool | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    dates: Order | None = None
    sheet: str | None = None
    first_year: int | None = None  # of the hundred that two digits can name
    missing: tuple[str, ...] | None = None  # the words for a missing value, in place of the usual ones
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()  # columns, each with its categories ascending
    known_names: tuple[str, ...] = ()  # columns that the user has named, which help to find the table
    schema: Schema | None = None  # of the model that the rows are for; then every row counts


@dataclass(frozen=True)
class Declared:
    """What a file's format says about a column whose cells come as text."""

    is_text: bool = False  # each spelling is a value, since the format has a null of its own
    is_number: bool = False
    has_numbers: bool = False  # some cells are typed numbers, here written with a decimal point
    is_percent: bool | None = False  # those are shown as percentages; None if the format does not tell
    date_format: str | None = None  # for strptime; "" where typed dates are here written year first


_NOTHING_DECLARED = Declared()


@dataclass(frozen=True, eq=False)
class Sheet:
    names: list[str]
    cells: Callable[[int], Cells]  # by position, on demand: predicting needs few columns
    n_rows: int
    form: str = "table"  # in words, for the user
    has_header: bool = True
    decimal: Mark | None = "."  # as given, or as most columns have it; None when nothing shows it
    reading: Reading = Reading()
    declarations: Mapping[int, Declared] = field(default_factory=dict)  # by position
    notes: list[str] = field(default_factory=list)
    source: str | None = None  # the file's name in messages; None for a table in memory

    @cached_property
    def _positions(self) -> Mapping[str, int]:
        return _positions_by_name(tuple(self.names))

    def declared(self, position: int) -> Declared:
        return self.declarations.get(position, _NOTHING_DECLARED)

    def find(self, name: str) -> int | None:
        """The column of this name or, failing that, the only one that differs just in case and spacing."""
        if name in self._positions:
            return self._positions[name]
        alike = [position for position, known in enumerate(self.names) if name_key(known) == name_key(name)]
        return alike[0] if len(alike) == 1 else None

    def position(self, given: str, option: str) -> int:
        """The column that an option names, by name or by position from 1."""
        found = self.find(given)
        if found is None and re.fullmatch(r"[0-9]{1,9}", given) and 1 <= int(given) <= len(self.names):
            found = int(given) - 1
        if found is None:
            close = get_close_matches(given, self.names, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"the columns are {listed(self.names, 12)}"
            raise InputError(f"{option}: there is no column {given!r}; {hint}")
        return found

    def positions(self, given: Iterable[str], option: str) -> set[int]:
        return set(self.positions_in_order(given, option))

    def positions_in_order(self, given: Iterable[str], option: str) -> list[int]:
        """Each item is one column, or several with commas between."""
        parts = (
            part for item in given for part in ([item] if self.find(item) is not None else item.split(","))
        )
        return list(dict.fromkeys(self.position(part, option) for part in parts))


class LineError(InputError):
    """A fault in one line of a text file, counted from 1."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


@contextmanager
def naming(source: str | None) -> Iterator[None]:
    """Puts the file's name before the message of any InputError."""
    try:
        yield
    except InputError as error:
        if source is None:
            raise
        raise InputError(f"{source}{', ' if isinstance(error, LineError) else ': '}{error}") from error


@lru_cache(maxsize=4)
def _positions_by_name(names: tuple[str, ...]) -> Mapping[str, int]:
    """Cached, or each `predict` on a few rows of a wide table would spend most of its time here."""
    return {name: position for position, name in enumerate(names)}


def name_key(name: str) -> str:
    return _SPACING.sub(" ", tidy(name)).casefold()


def distinct_names(header: Iterable[str]) -> list[str]:
    """A blank name becomes `column 3`, and the second `age` becomes `age (2)`."""
    wanted = [tidy(name) or unnamed(position) for position, name in enumerate(header)]
    if len(taken := set(wanted)) == len(wanted):
        return wanted
    copies, names = dict.fromkeys(wanted, 0), []
    for name in wanted:
        copies[name] += 1
        while copies[name] > 1 and f"{name} ({copies[name]})" in taken:
            copies[name] += 1
        names.append(name if copies[name] == 1 else f"{name} ({copies[name]})")
    return names
