"""Numbers as people write them: either decimal mark, thousands marks, and a unit beside each."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.tables.cells import mask, matching, nulled
from odt_cli.tables.columns import Mark


def _pattern(decimal: str, thousands: str) -> str:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:{thousands}\d{{2,3}})*{thousands}\d{{3}}|[1-9]\d{{0,2}}(?:[ '\u2019]\d{{3}})+"
    )
    body = rf"(?:{grouped}|\d+)(?:{decimal}\d*)?|{decimal}\d+"
    return rf"^[+-]?(?:(?:{body})(?:[eE][+-]?\d+)?|(?i:inf|infinity))$".replace(r"\u2019", "\u2019")


_WITH_MARK: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(_pattern(r"\.", ",")),
    ",": re.compile(_pattern(",", r"\.")),
}
OTHER_MARK: dict[Mark, Mark] = {".": ",", ",": "."}
LIMIT = "^[<>] ?"  # a laboratory's limit of detection
_PLAIN = re.compile(r"(?:[-+]?[\d.,]++(?:[eE][-+]?\d++)?(?: |$))*+")
_TO_WHOLE = (pc.CastOptions(pa.int64()), pc.CastOptions(pa.uint64()))
_TO_FLOAT = (pc.CastOptions(pa.float64()),)
_LARGE = pa.large_string()
_TRIAL = 256  # cells
_CURRENCY = "$€£¥₹₩₽"
_WITH_UNIT = re.compile(
    rf"[-+(]?([{_CURRENCY}] ?|[A-Z]{{3}} )?-?[\d.,' ]*\d(?:[eE][+-]?\d+)?"
    rf"( ?(?:[%{_CURRENCY}]|°?[^\W\d_][\w/]{{0,9}}|°))?\)?"
)


class Numerals:
    """Cells without their unit, and the decimal marks with which each is a number."""

    def __init__(self, text: pa.Array, unit: tuple[str, str] = ("", "")) -> None:
        self.text = _bare(text, unit)
        self.fits = {mark: matching(self.text, regex.pattern) for mark, regex in _WITH_MARK.items()}

    def only_with(self, mark: Mark) -> np.ndarray:
        return self.fits[mark] & ~self.fits[OTHER_MARK[mark]]

    def evident_mark(self) -> Mark | None:
        """The mark of most of the cells that can be read in only one way."""
        return _leader(int(self.only_with(",").sum()) - int(self.only_with(".").sum()))

    def with_thousands(self, mark: Mark) -> np.ndarray:
        """The cells that hold a thousands mark, if `mark` is the decimal one."""
        return self.fits[mark] & mask(pc.match_substring(self.text, OTHER_MARK[mark]))

    def ambiguous(self) -> np.ndarray:
        """The cells, such as 1,234, whose value depends on the mark."""
        either = self.fits["."] & self.fits[","]
        return either & matching(self.text, "[.,]") if either.any() else either

    def values(self, mark: Mark) -> pa.Array:
        """Null for cells that are no number. `mark` decides only the ambiguous ones."""
        by_comma = self.fits[","] if mark == "," else self.only_with(",")
        digits = pc.replace_substring_regex(self.text, "[, '\u2019]|^\\+", "")
        if by_comma.any():
            ungrouped = pc.replace_substring_regex(self.text, "[. '\u2019]|^\\+", "")
            digits = pc.if_else(pa.array(by_comma), pc.replace_substring(ungrouped, ",", "."), digits)
        digits = pc.if_else(pa.array(self.fits["."] | self.fits[","]), digits, None)
        whole = _cast(pc.replace_substring_regex(digits, r"\.0*$", ""), _TO_WHOLE)
        return digits.cast(pa.float64()) if whole is None else whole


def looks_numeric(text: str) -> bool:
    return bool(_WITH_MARK["."].match(text) or (len(text) < 60 and _WITH_UNIT.fullmatch(_ascii(text))))


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """As `Numerals.evident_mark`, for a few cells with any units."""
    bare = [cell.strip(f" %{_CURRENCY}") for cell in cells if "," in cell or "." in cell]
    n_fitting = {mark: len(list(filter(regex.match, bare))) for mark, regex in _WITH_MARK.items()}
    return _leader(n_fitting[","] - n_fitting["."])


def plain_numbers(text: Any, decimal: Mark | None, missing: Collection[str] = ()) -> Any | None:
    """The fast path: the whole column, if Arrow can read it as it stands and none of it may be a code."""
    if not len(text):
        return None
    first = list(filter(None, text[:8].to_pylist()))
    if not _PLAIN.fullmatch(sample := " ".join(first)):
        sample = " ".join(cell for cell in first if cell not in missing)
        if not _PLAIN.fullmatch(sample):
            return None
    elif (numbers := _plain(text, sample, decimal)) is not None:
        return numbers
    return _plain(nulled(text, missing), sample, decimal) if missing else None


def usual_unit(text: pa.Array) -> tuple[str, str]:
    """What stands before and after the numbers. Letters count only if nearly every number has them."""
    sample = (_ascii(cell) for cell in text[:200].drop_null().to_pylist() if len(cell) < 60)
    units = Counter((found[1] or "", found[2] or "") for found in map(_WITH_UNIT.fullmatch, sample) if found)
    for unit, count in units.most_common(2):
        if any(unit) and (not re.search(r"\w", "".join(unit)) or count >= 0.9 * units.total()):
            return unit
    return "", ""


def _leader(lead_of_commas: int) -> Mark | None:
    if not lead_of_commas:
        return None
    return "," if lead_of_commas > 0 else "."


def _plain(text: Any, sample: str, decimal: Mark | None) -> Any | None:
    if decimal == "," and (swapped := _with_points(text)) is not None:
        text, sample, decimal = swapped, sample.replace(",", "."), "."
    numbers = _cast(text, (*(() if "." in sample else _TO_WHOLE), *(_TO_FLOAT if decimal == "." else ())))
    if numbers is None:
        return None
    if pa.types.is_integer(numbers.type):
        return None if _has_leading_zeros(text) else numbers
    floats = numbers.to_numpy(zero_copy_only=False)
    # Whole numbers that only their spelling kept from the first casts must not be rounded.
    return None if np.fmax.reduce(np.abs(floats), initial=0) >= 2**53 else floats


def _cast(text: Any, casts: Iterable[pc.CastOptions]) -> Any | None:
    """By the first cast that works. One is slow on each cell that fails, so a few cells try it out."""
    for cast in casts:
        try:
            if len(text) > 4 * _TRIAL:
                pc.call_function("cast", [text[:_TRIAL]], cast)
            return pc.call_function("cast", [text], cast)
        except pa.ArrowInvalid:
            continue
    return None


def _has_leading_zeros(text: Any) -> bool:
    """Told from the bytes, which is several times as fast as Arrow's functions."""
    offset_format: Any = "q" if text.type == _LARGE else "i"
    for chunk in text.chunks if isinstance(text, pa.ChunkedArray) else [text]:
        _, offsets, characters = chunk.buffers()
        starts = np.frombuffer(offsets, offset_format)[chunk.offset : chunk.offset + len(chunk) + 1]
        if starts[-1] - starts[0] > len(chunk) - chunk.null_count:  # or each is a single digit
            firsts = np.frombuffer(characters, np.uint8).take(starts[:-1], mode="clip")
            if ((firsts == ord("0")) & (starts[1:] - starts[:-1] > 1)).any():
                return True
    return False


def _with_points(text: Any) -> pa.Array | None:
    """Its commas made points, unless it has points. Done on the bytes: Arrow goes cell by cell, and slowly."""
    text = text.cast(pa.large_string())
    packed = pa.concat_arrays(text.chunks if isinstance(text, pa.ChunkedArray) else [text])
    valid, offsets, characters = packed.buffers()
    if b"." in (content := characters.to_pybytes()):
        return None
    return pa.Array.from_buffers(
        packed.type, len(packed), [valid, offsets, pa.py_buffer(content.replace(b",", b"."))]
    )


def _bare(text: pa.Array, unit: tuple[str, str]) -> pa.Array:
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pa.array([cell and _ascii(cell) for cell in text.to_pylist()], text.type)
    for part in filter(None, map(str.strip, unit)):
        text = pc.replace_substring(text, part, "", max_replacements=1)
    text = pc.replace_substring_regex(text, r"^\( *(.*\d) *\)$", r"-\1")  # an accountant's minus
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(text, "^- +", "-"))


def _ascii(cell: str) -> str:
    """Full-width digits, unusual spaces and the typographic minus become the usual ones."""
    return unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
