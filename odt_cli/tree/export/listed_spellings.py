"""The cells that a test on categories sends left, as lists that SQL can look a cell up in.

The reader's own `category_finder` judges every spelling, so the rule is not written again here.
"""

import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count, product

from odt_cli.tables.spellings import TRUTH, category_finder, without_zero_decimals
from odt_cli.tree.split import Split

_DECIMALS = ("", ".0", ".00")  # as a database may write a whole number
_WIDEST_ZERO = 5


@dataclass(frozen=True)
class ListedSpellings:
    """A trimmed cell goes left if it is in one of the first three lists and is no exception."""

    exact: list[str]
    lower_case: list[str]  # to look up the cell in lower case
    unpadded: list[str]  # to look up the cell without its leading zeros
    exceptions: list[str]


def listed_spellings(split: Split) -> ListedSpellings:
    feature = split.feature
    find, listed = category_finder(feature.categories, feature.missing), set(split.categories)
    sides = [*(name in listed for name in feature.categories), split.missing_left, False]

    def goes_left(cell: str) -> bool:
        return sides[find(cell)]

    # Only these are matched exactly. All other cells that differ just in case, or just in padding, go one way.
    special = {"", *feature.categories, *feature.missing_words}
    known = {*special, *(spelling.strip(" ") for spelling in feature.spellings)}
    rewritten = {cell for name in split.categories for cell in _rewritings(name)}
    unpadded = {
        number + decimals
        for number in filter(None, map(_unpadded, split.categories))
        if goes_left(next(cell for zeros in count(1) if (cell := "0" * zeros + number) not in special))
        for decimals in _DECIMALS
    }
    left = {cell for cell in known | rewritten if goes_left(cell) and cell.lstrip("0") not in unpadded}
    casings = {cell.lower(): _ordinary_casing(cell, special) for cell in left}
    lower_case = {cell for cell, casing in casings.items() if casing is not None and goes_left(casing)}
    return ListedSpellings(
        # Databases differ in how they lower letters beyond ASCII, and SQLite does not.
        exact=sorted(cell for cell in left if cell.lower() not in lower_case or not _is_easily_lowered(cell)),
        lower_case=sorted(lower_case),
        unpadded=sorted(unpadded),
        exceptions=sorted(
            cell
            for cell in special
            if not goes_left(cell) and (cell.lower() in lower_case or cell.lstrip("0") in unpadded)
        ),
    )


def _rewritings(name: str) -> Iterator[str]:
    """Spellings that other programs may give a category. Some may belong to another, or to none."""
    yield from (name.lower(), name.upper(), name.title(), unicodedata.normalize("NFD", name))
    plain = without_zero_decimals(name)
    if plain.lstrip("-").isdigit():
        bare = plain.lstrip("0") or "0"
        yield from (number + decimals for number in (plain, bare) for decimals in _DECIMALS)
        if bare == "0":  # without its zeros it would be a blank, so it has to be listed with them
            yield from ("0" * width for width in range(1, _WIDEST_ZERO + 1))
        plain = bare
    if truth := TRUTH.get(plain.lower()):
        yield from (word for word in TRUTH if TRUTH[word] == truth)
        yield f"{truth}.0"


def _unpadded(name: str) -> str:
    """The digits of a whole number above zero, without zeros before them. Empty for any other name."""
    plain = without_zero_decimals(name)
    return plain.lstrip("0") if plain.isdigit() else ""


def _ordinary_casing(cell: str, special: Collection[str]) -> str | None:
    """The cell in a mix of cases that is not special, if there is one."""
    letters = (sorted({letter, letter.lower(), letter.upper()}) for letter in cell)
    return next((casing for casing in map("".join, product(*letters)) if casing not in special), None)


def _is_easily_lowered(cell: str) -> bool:
    return all(letter.isascii() or letter == letter.lower() for letter in cell)
