"""Columns of dates or times in text: what training settles about them, and how later files follow it."""

import datetime
from dataclasses import replace

import numpy as np

from odt_cli.tables import dates
from odt_cli.tables.cells import Words, mask
from odt_cli.tables.columns import POSIX_FIRST_YEAR, Feature, Order
from odt_cli.tables.parsed import Doubt, Parsed
from odt_cli.tables.sheet import Declared, Sheet

_MOST_YEARS_AHEAD = 40  # as when a long loan falls due
_FIRST: dict[Order, str] = {"dmy": "day", "mdy": "month"}
_OTHER_ORDER: dict[Order, Order] = {"dmy": "mdy", "mdy": "dmy"}


def settle_dates(feature: Feature, words: Words, sheet: Sheet, declared: Declared) -> Parsed:
    """For training."""
    text = words.distinct
    is_time = not declared.date_format and dates.are_times(text)
    has_zones = "%z" in declared.date_format if declared.date_format else dates.have_zones(text)
    feature = replace(
        feature,
        kind="time" if is_time else "timestamp",
        suffix=" UTC" if has_zones else "",
        date_format=declared.date_format or "",
    )
    parsed = _parse(feature, words, sheet, declared)
    is_short = short_years(parsed)
    if not is_short.any():
        return parsed
    first_year = sheet.reading.first_year or _likely_first_year(dates.years_of(parsed.values)[is_short] % 100)
    if first_year is None:
        complaint = "may be of either century; give --first-year, or write the years in full"
        return replace(parsed, doubt=Doubt(is_short, complaint))
    values = dates.in_century(parsed.values, is_short, first_year)
    return replace(parsed, feature=replace(parsed.feature, first_year=first_year), values=values)


def follow_dates(feature: Feature, words: Words, sheet: Sheet, declared: Declared) -> Parsed:
    """For a fitted model. The file shows the order of day and month only if training had no such dates."""
    parsed = _parse(feature, words, sheet, declared)
    if not (is_short := short_years(parsed)).any():
        return parsed
    first_year = sheet.reading.first_year or feature.first_year
    return replace(parsed, values=dates.in_century(parsed.values, is_short, first_year))


def short_years(parsed: Parsed) -> np.ndarray:
    """The distinct cells that were read with a year of two digits."""
    is_read = mask(parsed.values.is_valid())
    if parsed.feature.date_format:
        return is_read & ("%y" in parsed.feature.date_format)
    return is_read & dates.have_short_years(parsed.words.distinct)


def _parse(feature: Feature, words: Words, sheet: Sheet, declared: Declared) -> Parsed:
    date_format = feature.date_format if declared.date_format is None else declared.date_format
    if declared.date_format or (date_format and not sheet.reading.dates):
        moments = dates.parse_in_format(words.distinct, date_format)
        # A later file that has training's format in no cell was written by another program.
        if declared.date_format or moments.null_count < len(moments):
            return Parsed(replace(feature, date_format=date_format), words, moments)
    feature = replace(feature, date_format="")
    if feature.kind == "time":
        return Parsed(feature, words, dates.parse_times(words.distinct))
    cells = dates.Dates(words.distinct)
    order = sheet.reading.dates or feature.dates or cells.evident_order()
    moments = cells.moments(order)
    return Parsed(replace(feature, dates=order), words, moments, _doubt(cells, order, feature, sheet))


def _doubt(cells: dates.Dates, order: Order | None, feature: Feature, sheet: Sheet) -> Doubt:
    if order is None:
        remedy = "give --dates dmy or --dates mdy, or write the dates as 2024-12-31"
        return Doubt(cells.ambiguous, f"may have the day or the month first; {remedy}")
    source = "in training" if feature.dates else "in other rows"
    if sheet.reading.dates:
        source = f"--dates {order} says"
    other = _OTHER_ORDER[order]
    remedy = f"correct it, or give --dates {other} if all have the {_FIRST[other]} first"
    return Doubt(cells.only_as[other], f"cannot have the {_FIRST[order]} first, as {source}; {remedy}")


def _likely_first_year(years: np.ndarray) -> int | None:
    """The start of the hundred years that these two-digit ones lie in, or None if nothing shows it.

    That of POSIX, unless it puts some in the future. Then they are the last hundred, unless that would
    cut through the years while a much longer gap lies elsewhere.
    """
    today = datetime.date.today().year
    if (POSIX_FIRST_YEAR + (years - POSIX_FIRST_YEAR) % 100).max() <= today:
        return POSIX_FIRST_YEAR
    past = np.unique(today - (today - years) % 100)
    steps = np.diff(past, append=past[0] + 100)  # the last is the one across this year
    longest = int(steps.max())
    if longest == 1:
        return None
    if 2 * steps[-1] >= longest:
        return today - 99
    # The years after the gap come first. Those before it are a century later, or these a century earlier.
    first_year = int(past[steps.argmax() + 1]) - (longest - 1) // 2
    latest = int(past[steps.argmax()]) + 100
    return first_year if latest <= today + _MOST_YEARS_AHEAD else first_year - 100
