"""Dates and times as people write them."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.tables.cells import mask, matching
from odt_cli.tables.columns import Order

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:[a-z]{3,9},? )?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_ZONE = r" ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)"
_YEAR_LAST = r"^(?P<first>\d{1,2})(?P<mark>[-/.])(?P<second>\d{1,2})[-/.](?P<year>\d{4}|\d\d)"
_SHORT_YEAR = rf"(?i)^(?:\d{{1,2}}[-/.]\d{{1,2}}[-/.]|{_WEEKDAY}{_DAY}[- ]{_MONTH},?[- ])\d\d(?:\D|$)"
_DAYS = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    r"\d{4}-(?:0[1-9]|1[0-2])",
    r"\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|\d{1,2}[-/]\d{1,2}[-/]\d\d|\d\d\.\d\d\.\d\d",  # not versions such as 1.2.10
    rf"{_WEEKDAY}(?:{_DAY}[- ]{_MONTH},?[- ](?:\d{{4}}|\d\d)|{_MONTH} (?:{_DAY},? )?\d{{4}})",
)
_DATE = rf"(?i)^(?:{'|'.join(_DAYS)})(?:(?:t|,? +){_CLOCK}(?:{_ZONE})?)?$"
_TIME = rf"(?i)^{_CLOCK}$"
_DATE_OR_TIME = re.compile(_DATE + "|" + _TIME.removeprefix("(?i)"))
_MOMENT = pa.timestamp("us")


class Dates:
    """The cells that look like dates, and what they show of the order of day and month."""

    def __init__(self, text: pa.Array) -> None:
        self.text = _only(text, _DATE)
        parts = pc.extract_regex(self.text, _YEAR_LAST)
        first, second = (
            pc.struct_field(parts, name).cast(pa.int64()).fill_null(0).to_numpy()
            for name in ("first", "second")
        )
        self.only_as: dict[Order, np.ndarray] = {
            "dmy": (first > 12) & (first <= 31) & (second <= 12),
            "mdy": (second > 12) & (second <= 31) & (first <= 12),
        }
        self.ambiguous = (first != second) & (first <= 12) & (second <= 12)
        self._are_dotted = bool(mask(pc.equal(pc.struct_field(parts, "mark"), ".")).any())

    def evident_order(self) -> Order | None:
        """That of most cells which allow only one. Failing those, dots are written with the day first."""
        day_first, month_first = self.only_as["dmy"], self.only_as["mdy"]
        if day_first.any() or month_first.any():
            return "dmy" if day_first.sum() >= month_first.sum() else "mdy"
        return "dmy" if self._are_dotted else None

    def moments(self, order: Order | None) -> pa.Array:
        """Null for other cells. A year of two digits is in some century; `in_century` chooses which."""
        text = pc.replace_substring_regex(
            self.text, _YEAR_LAST, r"\4-\1-\3" if order == "mdy" else r"\4-\3-\1"
        )
        return _parsed(pc.replace_substring_regex(text, r"^(\d\d)-(\d)", r"20\1-\2"))


def looks_dated(text: str) -> bool:
    return bool(_DATE_OR_TIME.match(text))


def are_times(text: pa.Array) -> bool:
    """Whether most cells are times of day."""
    return 2 * matching(text, _TIME).sum() > len(text) - text.null_count


def have_zones(text: pa.Array) -> bool:
    return bool(matching(text[:100], rf"(?i){_CLOCK}{_ZONE}$").any())


def have_short_years(text: pa.Array) -> np.ndarray:
    return matching(text, _SHORT_YEAR)


def parse_times(text: pa.Array) -> pa.Array:
    """As moments of the first day of 1970, with null for other cells."""
    return _parsed(pc.replace_substring_regex(_only(text, _TIME), "^(.)", r"1970-01-01 \1"))


def parse_in_format(text: pa.Array, date_format: str) -> pa.Array:
    """Null for cells that are not in this format of strptime's."""
    import pandas as pd

    try:
        moments = pd.to_datetime(text.to_pandas(), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error):  # a format that no cell can have, such as one with two years
        return pa.nulls(len(text), _MOMENT)
    return pa.array(moments).cast(_MOMENT, safe=False)


def years_of(moments: pa.Array) -> np.ndarray:
    return pc.year(moments).fill_null(0).to_numpy()


def in_century(moments: pa.Array, is_short: np.ndarray, first_year: int) -> pa.Array:
    """With the marked moments moved by whole centuries into the hundred years from `first_year`."""
    values, years = moments.cast(_MOMENT, safe=False).to_numpy(zero_copy_only=False), years_of(moments)
    shift = np.where(is_short, first_year + (years - first_year) % 100 - years, 0)
    months = values.astype("datetime64[M]")
    return pa.array(
        months + (12 * shift).astype("timedelta64[M]") + (values - months), _MOMENT, from_pandas=True
    )


def _only(text: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(text, pattern), text, None)


def _parsed(text: pa.Array) -> pa.Array:
    """Each way is slower than the last, and gets only the cells that are still unread."""
    import pandas as pd

    # Given an impossible month, the lenient parsers would swap it for the day.
    text = pc.if_else(pc.match_substring_regex(text, r"^\d{4}[-/.](?:1[3-9]|[2-9]\d)"), None, text)
    cells = pd.Series(text.to_pandas())
    moments: Any = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None)
    is_filled = cells.notna().to_numpy()
    if not (moments.isna() & is_filled).any():
        return pa.array(moments)
    values = moments.to_numpy().astype("datetime64[us]")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        unread = np.isnat(values) & is_filled
        values[unread] = pd.to_datetime(cells[unread], errors="coerce", utc=True).dt.tz_localize(None)
        # Before version 3, only this way of pandas' reaches such dates as 9999-12-31.
        for at in np.flatnonzero(np.isnat(values) & is_filled):
            with suppress(ValueError, OverflowError):
                values[at] = pd.Timestamp(cells.iat[at]).to_datetime64()
    return pa.array(values, from_pandas=True)
