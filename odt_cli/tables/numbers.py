"""Numbers as people write them: either decimal mark, thousands marks, and a unit beside each."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.tables.cells import mask

Mark = Literal[".", ","]


def _pattern(decimal: str, thousands: str) -> str:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:{thousands}\d{{2,3}})*{thousands}\d{{3}}|[1-9]\d{{0,2}}(?:[ '\u2019]\d{{3}})+"
    )
    body = rf"(?:{grouped}|\d+)(?:{decimal}\d*)?|{decimal}\d+"
    return rf"^[+-]?(?:(?:{body})(?:[eE][+-]?\d+)?|(?i:inf|infinity))$".replace(r"\u2019", "\u2019")


_WITH_POINT, _WITH_COMMA = _pattern(r"\.", ","), _pattern(",", r"\.")
_PLAIN = re.compile(r"(?:[-+]?[\d.,]++(?:[eE][-+]?\d++)?(?: |$))*+")
_TO_WHOLE = (pc.CastOptions(pa.int64()), pc.CastOptions(pa.uint64()))
_TO_FLOAT = (pc.CastOptions(pa.float64()),)
_TRIAL = 256  # cells
_CURRENCY = "$€£¥₹₩₽"
_WITH_UNIT = re.compile(
    rf"[-+(]?([{_CURRENCY}] ?|[A-Z]{{3}} )?-?[\d.,' ]*\d(?:[eE][+-]?\d+)?"
    rf"( ?(?:[%{_CURRENCY}]|°?[^\W\d_][\w/]{{0,9}}|°))?\)?"
)


def looks_numeric(text: str) -> bool:
    return bool(re.match(_WITH_POINT, text) or (len(text) < 60 and _WITH_UNIT.fullmatch(_ascii(text))))


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """The mark that most of those cells use which can be read in only one way."""
    bare = [cell.strip(f" %{_CURRENCY}") for cell in cells if "," in cell or "." in cell]
    lead = sum(bool(re.match(_WITH_COMMA, cell)) - bool(re.match(_WITH_POINT, cell)) for cell in bare)
    return None if not lead else "," if lead > 0 else "."


def plain_numbers(text: Any, decimal: Mark | None) -> Any | None:
    """The fast path: the whole column, if Arrow can read all of it as it stands.

    A cast is slow on each cell that fails, so a few cells choose the casts, and more try them out.
    """
    first = " ".join(filter(None, text[:8].to_pylist()))
    if not len(text) or not _PLAIN.fullmatch(first):
        return None
    if decimal == "," and (swapped := _with_points(text)) is not None:
        text, first, decimal = swapped, first.replace(",", "."), "."
    casts = (*(() if "." in first else _TO_WHOLE), *(_TO_FLOAT if decimal == "." else ()))
    for cast in casts:
        try:
            if len(text) > 4 * _TRIAL:
                pc.call_function("cast", [text[:_TRIAL]], cast)
            numbers = pc.call_function("cast", [text], cast)
        except pa.ArrowInvalid:
            continue
        if pa.types.is_integer(numbers.type):
            return numbers
        floats = numbers.to_numpy(zero_copy_only=False)
        # Whole numbers that only their spelling kept from the first casts must not be rounded.
        return None if np.fmax.reduce(np.abs(floats), initial=0) >= 2**53 else floats
    return None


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


def usual_unit(text: pa.Array) -> tuple[str, str]:
    """What stands before and after the numbers. Letters count only if nearly every number has them."""
    sample = (_ascii(cell) for cell in text[:200].drop_null().to_pylist() if len(cell) < 60)
    units = Counter((found[1] or "", found[2] or "") for found in map(_WITH_UNIT.fullmatch, sample) if found)
    for unit, count in units.most_common(2):
        if any(unit) and (not re.search(r"\w", "".join(unit)) or count >= 0.9 * units.total()):
            return unit
    return "", ""


def parse_numbers(
    text: pa.Array, decimal: Mark | None, unit: tuple[str, str]
) -> tuple[pa.Array, Mark, str | None]:
    """The numbers, with null for other cells; their decimal mark; and any cell whose meaning is open."""
    text = _bare(text, unit)
    point, comma = (mask(pc.match_substring_regex(text, pattern)) for pattern in (_WITH_POINT, _WITH_COMMA))
    lead = int(comma.sum()) - int(point.sum())
    mark = decimal if not lead else "," if lead > 0 else "."
    doubt = None if mark else _doubtful(text.filter(pa.array(point & comma)))
    by_comma = comma if mark == "," else comma & ~point
    digits = pc.replace_substring_regex(text, "[, '\u2019]|^\\+", "")
    if by_comma.any():
        swapped = pc.replace_substring(pc.replace_substring_regex(text, "[. '\u2019]|^\\+", ""), ",", ".")
        digits = pc.if_else(pa.array(by_comma), swapped, digits)
    digits = pc.if_else(pa.array(point | comma), pc.replace_substring_regex(digits, r"\.0*$", ".0"), None)
    whole = plain_numbers(pc.replace_substring_regex(digits, r"\.0$", ""), None)
    return digits.cast(pa.float64()) if whole is None else whole, mark or ".", doubt


def unclear_mark(name: str, cell: str) -> InputError:
    return InputError(
        f"column {name!r}: the mark in {cell!r} may be for decimals or for thousands; "
        "give the decimal mark with --decimal point or --decimal comma"
    )


def _doubtful(either: pa.Array) -> str | None:
    """With no other evidence 1.234 is a decimal, unless it stands among whole numbers."""
    marked = either.filter(pc.match_substring_regex(either, "[.,]"))
    if len(marked) and (len(marked) < len(either) or "," in marked[0].as_py()):
        return marked[0].as_py()
    return None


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
