"""A table as a file holds it: named columns of cells whose kinds are not settled yet."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Literal

from odt_cli.support.errors import InputError
from odt_cli.support.wording import listed

Cells = Any  # a one-dimensional numpy array, or an Arrow array


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. None leaves the matter to the file itself."""

    layout: Literal["table", "itemsets"] | None = None
    separator: str | None = None
    header: bool | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    first_year: int | None = None  # of the hundred that two digits can name
    missing: tuple[str, ...] | None = None  # the words for a missing value, in place of the usual ones
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()  # columns, each with its categories ascending
    known_names: tuple[str, ...] = ()  # a row that holds one of these is the header


@dataclass(frozen=True, eq=False)
class Sheet:
    names: list[str]
    cells: Callable[[int], Cells]  # by position, on demand: predicting needs few columns
    n_rows: int
    form: str = "table"  # in words, for the user
    has_header: bool = True
    decimal: Literal[".", ","] | None = "."  # None when nothing in the file settles it
    dates: Literal["dmy", "mdy"] | None = None
    notes: list[str] = field(default_factory=list)
    source: str | None = None  # the file's name in messages; None for a table in memory

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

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
        """Each item is one column, or several with commas between."""
        parts = (
            part for item in given for part in ([item] if self.find(item) is not None else item.split(","))
        )
        return {self.position(part, option) for part in parts}


@contextmanager
def naming(source: str | None) -> Iterator[None]:
    """Puts the file's name before the message of any InputError."""
    try:
        yield
    except InputError as error:
        if source is None:
            raise
        raise InputError(f"{source}: {error}") from error


def tidy(text: str) -> str:
    """Without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip().strip("\0\ufeff\u200b")


def name_key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", tidy(name)).casefold()


def unnamed(position: int) -> str:
    return f"column {position + 1}"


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
