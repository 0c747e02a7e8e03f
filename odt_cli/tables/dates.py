"""Dates and times as people write them."""

import re
import warnings
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.tables.cells import mask

Order = Literal["dmy", "mdy"]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_ZONE = r" ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)"
_YEAR_LAST = r"(?P<first>\d{1,2})(?P<mark>[-/.])(?P<second>\d{1,2})[-/.](?P<year>\d{4}|\d\d)"
_DAYS = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    r"\d{4}-(?:0[1-9]|1[0-2])",
    r"\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|\d{1,2}[-/]\d{1,2}[-/]\d\d|\d\d\.\d\d\.\d\d",  # not versions such as 1.2.10
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- ]{_MONTH},?[- ](?:\d{{4}}|\d\d)|{_MONTH} (?:{_DAY},? )?\d{{4}})",
)
_DATE = rf"(?i)^(?:{'|'.join(_DAYS)})(?:(?:t|,? +){_CLOCK}(?:{_ZONE})?)?$"
_TIME = rf"(?i)^{_CLOCK}$"


def looks_dated(text: str) -> bool:
    return bool(re.match(_DATE, text) or re.match(_TIME, text))


def are_times(text: pa.Array) -> bool:
    """Whether most cells are times of day."""
    return 2 * mask(pc.match_substring_regex(text, _TIME)).sum() > len(text) - text.null_count


def have_zones(text: pa.Array) -> bool:
    return bool(mask(pc.match_substring_regex(text[:100], rf"(?i){_CLOCK}{_ZONE}$")).any())


def parse_times(text: pa.Array) -> pa.Array:
    """As moments of the first day of 1970, with null for other cells."""
    return _parsed(pc.replace_substring_regex(_matching(text, _TIME), "^(.)", r"1970-01-01 \1"))


def parse_dates(text: pa.Array, order: Order | None) -> tuple[pa.Array, Order | None, str | None]:
    """The moments, with null for other cells; the order of day and month; and a cell that leaves it open."""
    text = _matching(text, _DATE)
    year_last = rf"^{_YEAR_LAST}\b"
    parts = pc.extract_regex(text, year_last).drop_null()
    if not len(parts):
        return _parsed(text), order, None
    first, second = (parts.field(name).cast(pa.int64()).to_numpy() for name in ("first", "second"))
    lead = int((first > 12).sum()) - int((second > 12).sum())
    if lead:
        order = "dmy" if lead > 0 else "mdy"
    elif order is None and parts.field("mark")[0].as_py() == ".":
        order = "dmy"
    doubt = None
    if order is None and (first != second).any():
        doubt = text.filter(pc.match_substring_regex(text, year_last))[
            int(np.argmax(first != second))
        ].as_py()
    text = pc.replace_substring_regex(text, year_last, r"\4-\1-\3" if order == "mdy" else r"\4-\3-\1")
    # Years of two digits run from 1969 to 2068, as in POSIX.
    text = pc.replace_substring_regex(text, r"^(69|[7-9]\d)-(\d)", r"19\1-\2")
    text = pc.replace_substring_regex(text, r"^(\d\d)-(\d)", r"20\1-\2")
    return _parsed(text), order, doubt


def unclear_order(name: str, cell: str) -> InputError:
    return InputError(
        f"column {name!r}: {cell!r} may have the day or the month first; "
        "give --dates dmy or --dates mdy, or write the dates as 2024-12-31"
    )


def _matching(text: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(text, pattern), text, None)


def _parsed(text: pa.Array) -> pa.Array:
    """Each way is slower than the last, and gets only the cells that are still unread."""
    import pandas as pd

    cells = pd.Series(text.to_pandas())
    moments: Any = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    for way in (None, "mixed"):
        unread = moments.isna() & cells.notna()
        if unread.any():
            # The parser of last resort would swap an impossible month for the day.
            unread &= ~cells.str.contains(r"^\d{4}[-/.](?:1[3-9]|[2-9]\d)", na=False)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                more = pd.to_datetime(cells[unread], format=way, errors="coerce", utc=True)
            moments = moments.dt.as_unit("us")
            moments[unread] = more.dt.as_unit("us")
    return pa.array(moments)
