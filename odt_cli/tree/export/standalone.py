"""How an exported Python module reads a cell. It carries a copy of this file and of `tables/spellings.py`.

The table reader works on whole columns, with Arrow and pandas, so it cannot be carried along. A cell gets the
value that the reader gives it, or a ValueError; a test holds the two together.
"""

import datetime
import decimal
import math
import numbers
import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from typing import Any

from odt_cli.tables.spellings import BLANKS, MISSING, NO_NUMBER, category_finder, tidy

NEW = object()  # a category that training did not meet

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)? ?(?P<half>[ap]m)?"
_ZONE = r" ?(?:z|utc|gmt|(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)"
_DAYS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?",
    rf"(?P<first>\d\d?)[-/.](?P<next>\d\d?)[-/.]{_YEAR}",
    rf"(?:[a-z]{{3,9}},? )?{_DAY}[- ]{_MONTH},?[- ]{_YEAR}",
    rf"(?:[a-z]{{3,9}},? )?{_MONTH} (?:{_DAY},? )?(?P<year>\d{{4}})",
)
_DATES = [re.compile(rf"{day}(?:(?:t|,? +){_CLOCK}(?:{_ZONE})?)?") for day in _DAYS]
_EPOCH = datetime.datetime(1970, 1, 1)


def read_row(row: dict[Any, Any], readers: dict[str, Callable[[Any], Any]]) -> dict[str, Any]:
    """The value of each tested column, with None for a missing one."""
    values = {}
    for name, read in readers.items():
        key = name if name in row else next((key for key in row if tidy(str(key)) == name), None)
        if key is None:
            raise KeyError(f"the tree needs the column {name!r}; give None if its value is missing")
        cell = row[key]
        is_absent = not isinstance(cell, str) and str(cell) in ("None", "nan", "NaN", "NaT", "<NA>")
        try:
            values[name] = None if is_absent else read(cell)
        except (ValueError, TypeError) as error:
            raise ValueError(f"column {name!r}: cannot read {cell!r} ({error})") from None
    return values


def category(categories: Sequence[str], missing: Collection[str] | None = None) -> Callable[[Any], Any]:
    """A reader that gives the category as training spelt it."""
    find, names = category_finder(categories, missing), [*categories, None, NEW]
    return lambda cell: names[find(cell if isinstance(cell, str) else re.sub(r"\.0$", "", str(cell)))]


def number(
    prefix: str = "",
    suffix: str = "",
    decimal_mark: str = ".",
    is_decimal_open: bool = False,
    has_limits: bool = False,
    is_fraction: bool = False,
    missing: Collection[str] | None = None,
    blanks: Collection[str] = (),
) -> Callable[[Any], Any]:
    """A reader of numbers, and of text as the training file wrote them."""
    codes = {
        float(word) for word in missing or () if _numeral(word, ".", ",") is not None and "," not in word
    }

    def from_text(text: str) -> Any:
        limit = re.match("[<>] ?", text) if has_limits else None
        text = unicodedata.normalize("NFKC", text[limit.end() :] if limit else text).replace("\u2212", "-")
        if is_fraction and text.endswith("%"):
            return float(f"{float(text[:-1].replace(',', '.')) * 0.01:.14e}")
        text = text.replace(prefix.strip(), "", 1).replace(suffix.strip(), "", 1)
        text = re.sub("^- +", "-", re.sub(r"^\( *(.*\d) *\)$", r"-\1", text)).strip()  # (5) is -5
        other_mark = "," if decimal_mark == "." else "."
        value, other_value = (
            _numeral(text, decimal_mark, other_mark),
            _numeral(text, other_mark, decimal_mark),
        )
        if value is None:
            value = other_value
        elif is_decimal_open and other_mark in text and other_value is not None:
            raise ValueError("its mark may be for decimals or for thousands")
        if value is None:
            raise ValueError("it is not a number")
        return math.nextafter(value, -math.inf if limit[0][0] == "<" else math.inf) if limit else value

    def read(cell: Any) -> Any:
        if isinstance(cell, str):
            if _means_missing(cell, missing, blanks):
                return None
            value = from_text(cell.strip(BLANKS))
        elif isinstance(cell, datetime.timedelta):
            value = cell.total_seconds()
        elif isinstance(cell, decimal.Decimal):
            value = _numeral(str(cell), ".", ",")
        else:
            value = operator.index(cell) if isinstance(cell, numbers.Integral) else float(cell)
        return None if value in codes else value

    return read


def moment(
    is_time: bool = False,
    order: str | None = None,
    first_year: int = 1969,
    date_format: str = "",
    missing: Collection[str] | None = None,
    blanks: Collection[str] = (),
) -> Callable[[Any], Any]:
    """A reader that gives nanoseconds since 1970, in UTC if the cell has a zone; for a time, since midnight."""

    def in_century(year: int) -> int:
        return first_year + (year - first_year) % 100

    def read(cell: Any) -> Any:
        if isinstance(cell, str) and _means_missing(cell, missing, blanks):
            return None
        text = str(cell).strip(BLANKS)
        if date_format and isinstance(cell, str):
            try:
                declared = datetime.datetime.strptime(text, date_format)
                text = str(
                    declared.replace(year=in_century(declared.year)) if "%y" in date_format else declared
                )
            except ValueError:
                pass  # another program may have written it
        text = f"1970-01-01 {text}" if is_time else text
        found = next(filter(None, (pattern.fullmatch(text.lower()) for pattern in _DATES)), None)
        if found is None:
            raise ValueError("write it as 23:59:00" if is_time else "write it as 2024-12-31")
        parts = found.groupdict()
        year = in_century(int(parts["year"])) if len(parts["year"]) == 2 else int(parts["year"])
        return _nanoseconds(datetime.datetime(year, *_month_and_day(parts, order)), parts)

    return read


def _means_missing(cell: str, missing: Collection[str] | None, blanks: Collection[str]) -> bool:
    text = cell.strip(BLANKS)
    if missing is None:
        return text in MISSING or text in blanks or text.lower() in NO_NUMBER
    return not text or text in missing or text in blanks


def _numeral(text: str, decimal_mark: str, thousands_mark: str) -> Any:
    """None if the text is no number with these marks."""
    point, group = re.escape(decimal_mark), re.escape(thousands_mark)
    whole = rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{2,3}})*{group}\d{{3}}|(?:[ '\u2019]\d{{3}})+)|\d+"
    pattern = rf"[+-]?(?:(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:e[+-]?\d+)?|inf|infinity)"
    if not re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE):
        return None
    digits = re.sub(f"[{group} '\u2019]", "", text).replace(decimal_mark, ".")
    without_decimals = re.fullmatch(r"([+-]?\d{1,20})(?:\.0*)?", digits)
    return int(without_decimals[1]) if without_decimals else float(digits)


def _month_and_day(parts: dict[str, Any], order: str | None) -> tuple[int, int]:
    if "first" not in parts:
        month = parts["month"]
        return _MONTHS.index(month) + 1 if month in _MONTHS else int(month), int(parts["day"] or 1)
    first, second = int(parts["first"]), int(parts["next"])
    if order is None and first != second and max(first, second) <= 12:
        raise ValueError("it may have the day or the month first; write it as 2024-12-31")
    is_day_first = first > 12 if order is None else order == "dmy"
    return (second, first) if is_day_first else (first, second)


def _nanoseconds(day: datetime.datetime, parts: dict[str, Any]) -> int:
    hour, minute, second, zone_hours, zone_minutes = (
        int(parts[name] or 0) for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    zone = datetime.timedelta(hours=zone_hours, minutes=zone_minutes)
    since = day.replace(hour=hour, minute=minute, second=second) - _EPOCH
    since += zone if parts["sign"] == "-" else -zone
    return since // datetime.timedelta(seconds=1) * 10**9 + int((parts["fraction"] or "").ljust(9, "0")[:9])
