"""Random tables with every kind of column, each cell both as a file writes it and as a database holds it."""

import datetime as dt
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

AWKWARD_NAMES = (
    *("select", 'say "when"', "it's", "back`tick", "a]b[c", "back\\slash", "50%", "x; DROP TABLE t; --"),
    *("größe", "名前", "a.b", "{}", "/* not */ this", '""" triple', "?", ":name", "$1", "two\nlines", "2024"),
    *("order by", "leaf", "row"),
)
AWKWARD_WORDS = (
    "O'Brien",
    'a "b"',
    "back\\",
    "%_",
    "'); --",
    "{}",
    "two\nlines",
    "Zürich",
    "Київ",
    "Straße",
)
EPOCH = dt.datetime(1970, 1, 1)


@dataclass(frozen=True)
class Kind:
    sql_type: str
    draw: Callable[[np.random.Generator], Any]  # a typed value
    write: Callable[[Any], str] = str
    later: tuple[Any, ...] = ()  # values that only new rows have


def one_of(*choices):
    return lambda rng: choices[rng.integers(len(choices))]


def _moment(rng, unit="seconds", span=10**8):
    return dt.datetime(2021, 1, 1) + dt.timedelta(**{unit: int(rng.integers(span))})


def _day(rng):
    return _moment(rng, "days", 900).date()


def _cents(rng):
    return int(rng.integers(-300_000, 300_000)) / 100


def _dollars(value):
    return f"${value:,.2f}" if value >= 0 else f"(${-value:,.2f})"


KINDS = {
    "float": Kind("DOUBLE", lambda rng: round(rng.normal(), 1), later=(math.inf, -math.inf, 1e300, math.nan)),
    "tiny": Kind("DOUBLE", lambda rng: round(rng.normal(), 2) / 2**40),
    "whole": Kind("BIGINT", lambda rng: int(rng.integers(-5, 30)), later=(2**62, -(2**62))),
    "percent": Kind("DOUBLE", lambda rng: int(rng.integers(1000)) / 10, lambda value: f"{value:g}%"),
    "dollars": Kind("DOUBLE", _cents, _dollars),
    "comma": Kind("DOUBLE", _cents, lambda value: f"{value:.2f} kg".replace(".", ",")),
    "day": Kind("DATE", _day),
    "day first": Kind("DATE", _day, lambda value: f"{value:%d/%m/%Y}"),
    "month first": Kind("DATE", _day, lambda value: f"{value:%m/%d/%y}"),
    "month name": Kind("DATE", _day, lambda value: f"{value:%d %b %Y}"),
    "timestamp": Kind("TIMESTAMP", _moment, dt.datetime.isoformat),
    "close moments": Kind("TIMESTAMP", lambda rng: _moment(rng, "milliseconds", 5000)),
    "zoned": Kind(
        "TIMESTAMPTZ",
        lambda rng: _moment(rng, "minutes", 3000).replace(tzinfo=dt.UTC),
        lambda value: value.astimezone(dt.timezone(dt.timedelta(hours=-3.5))).isoformat(),
    ),
    "time": Kind("TIME", lambda rng: _moment(rng, "minutes", 1440).time(), lambda value: f"{value:%I:%M %p}"),
    "city": Kind(
        "VARCHAR",
        one_of(
            "Oslo", "Oslo", "oslo", " Oslo", "Rome", "Rome", "ROME", "Rome\t", "New\xa0York", "Lima", "NA"
        ),
        later=("oSLO ", "lima", "new york", "Bern", "", " ", "n/a", "NULL", "nULL", "?", "Na"),
    ),
    "awkward": Kind(
        "VARCHAR",
        one_of(*AWKWARD_WORDS),
        later=("o'brien", "ZÜRICH", "КИЇВ", "київ", "STRASSE", "Zu\u0308rich", "%", "x_"),
    ),
    "case matters": Kind("VARCHAR", one_of("aa", "Aa", "AA", "Na", "K"), later=("aA", "NA", "na", "nA", "k")),
    "yes": Kind("VARCHAR", one_of("Yes", "No"), later=("Y", "n", "TRUE", "false", "1", "0", "1.0", "maybe")),
    "boolean": Kind("BOOLEAN", one_of(True, False)),
    "code": Kind(
        "VARCHAR",
        one_of("007", "012", "0", "100", "A1"),
        later=("7", "7.0", "00007", "12.00", "00", "0.0", "0100", "10", "70", "a1", "0A1"),
    ),
    "ordered": Kind("VARCHAR", one_of("small", "medium", "large", "huge"), later=("SMALL", "tiny")),
}


@dataclass(frozen=True)
class MixedTable:
    kinds: dict[str, Kind]  # by the column's name
    typed: list[dict[str, Any]]
    written: pd.DataFrame

    def with_value(self, name, value):
        """Every row, with this value in one column."""
        return [row | {name: value} for row in self.typed]


def mixed_table(rng, kinds, n_rows=120):
    names = [AWKWARD_NAMES[at] for at in rng.permutation(len(AWKWARD_NAMES))[: len(kinds)]]
    typed, written = {}, {}
    for name, kind_name in zip(names, kinds, strict=True):
        kind, share_missing = KINDS[kind_name], rng.choice([0, 0.2])
        typed[name] = [None if rng.random() < share_missing else kind.draw(rng) for _ in range(n_rows)]
        cells = [one_of("", "NA", "?")(rng) if value is None else kind.write(value) for value in typed[name]]
        written[name] = pd.Series(cells, dtype=object)
        if kind_name == "ordered":
            written[name] = pd.Categorical(typed[name], ["small", "medium", "large", "huge"], ordered=True)
    rows = [dict(zip(names, values, strict=True)) for values in zip(*typed.values(), strict=True)]
    return MixedTable(dict(zip(names, map(KINDS.get, kinds), strict=True)), rows, pd.DataFrame(written))


def beside(threshold, sql_type):
    """The values of this type that lie at a threshold, and nearest to it on either side."""
    if sql_type == "DOUBLE":
        return [math.nextafter(threshold, -math.inf), float(threshold), math.nextafter(threshold, math.inf)]
    if sql_type == "BIGINT":
        return [math.floor(threshold), math.floor(threshold) + 1]
    moment = EPOCH + dt.timedelta(milliseconds=threshold // 10**6)
    step = dt.timedelta(days=1) if sql_type == "DATE" else dt.timedelta(milliseconds=1)
    convert = {
        "DATE": dt.datetime.date,
        "TIME": dt.datetime.time,
        "TIMESTAMP": lambda value: value,
        "TIMESTAMPTZ": lambda value: value.replace(tzinfo=dt.UTC),
    }[sql_type]
    return [convert(value) for value in (moment - step, moment, moment + step)]
