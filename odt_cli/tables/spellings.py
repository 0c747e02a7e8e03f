"""Which spellings of a cell mean the same.

This file imports only the standard library, since a tree exported as Python carries a copy of it.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence

# Missing in any column, as an empty cell is. Case matters: Na is sodium.
MISSING = (
    *("", "?", "NA", "na", "N/A", "n/a", "N/a", "#N/A", "<NA>", "NaN", "nan", "NAN"),
    *("NaT", "NULL", "null", "Null", r"\N"),
)
# Missing among numbers and dates, in any case. Elsewhere they may well be categories.
NO_NUMBER = (
    *("none", "nil", "missing", "unknown", "n.a.", "-", "--", "\u2013", "\u2014", ".", ".."),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
BLANKS = " \t\r\n\0\xa0\u202f\u3000\ufeff\u200b\x1a"
TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), "1"),
    **dict.fromkeys(("false", "f", "no", "n", "0"), "0"),
}
_WHOLE = re.compile(r"\+?(-?[0-9]+)(?:[.,](?:00?|0{4,}))?")  # three zeros may be thousands


def tidy(text: str) -> str:
    """Without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip().strip(BLANKS)


def without_zero_decimals(spelling: str) -> str:
    """7 for 7.0 and +7."""
    whole = _WHOLE.fullmatch(spelling)
    return whole[1] if whole else spelling


def category_finder(
    categories: Sequence[str], missing: Collection[str] | None = None
) -> Callable[[str | None], int]:
    """The function from a cell to its position in `categories`. One past the end is missing, two past it new.

    An exact spelling wins, even over a word for a missing value. Then come ever looser spellings, as other
    programs rewrite cells; each counts only if it leaves a single category to choose from.
    """
    exact = {name: position for position, name in enumerate(categories)}
    missing_words = {"", *(MISSING if missing is None else missing)}
    looser: dict[Callable[[str], str], dict[str, list[int]]] = {}  # made when needed: most cells are exact

    def holders(key: Callable[[str], str]) -> dict[str, list[int]]:
        if key not in looser:
            by_spelling: dict[str, list[int]] = {}
            for position, name in enumerate(categories):
                by_spelling.setdefault(key(name), []).append(position)
            looser[key] = by_spelling
        return looser[key]

    def find(cell: str | None) -> int:
        spelling = tidy(cell or "")
        if spelling in exact:
            return exact[spelling]
        if spelling in missing_words:
            return len(categories)
        for key in (without_zero_decimals, _caseless, _as_rewritten):
            if len(found := holders(key).get(key(spelling), [])) == 1:
                return found[0]
        return len(categories) + 1

    return find


def _caseless(spelling: str) -> str:
    return without_zero_decimals(spelling).casefold()


def _as_rewritten(spelling: str) -> str:
    """A spreadsheet writes 007 as 7, and a database TRUE as 1."""
    spelling = _caseless(spelling)
    spelling = (spelling.lstrip("0") or "0") if spelling.isdigit() else spelling
    return TRUTH.get(spelling, spelling)
