"""A small table with every kind of column, and shorthand for the tests of users' tables."""

import csv
import io
import json

import numpy as np
import pandas as pd

from odt_cli.fitting.goal import Goal
from odt_cli.fitting.reading import table_in
from odt_cli.fitting.roles import Roles
from odt_cli.tables.columns import MOMENTS
from odt_cli.tables.files import read_sheet
from odt_cli.tables.sheet import Reading


def orders(rows=120, seed=0):
    """The label is a tree of depth 2 on the amount, the date and the city."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "customer": [f"Müller, no. {row}" for row in range(rows)],
            "amount": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(1, 12_000, rows) / 4),
            "items": rng.integers(1, 9, rows),
            "placed": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), unit="D"),
            "city": rng.choice(["Köln", "New York", "Oslo", "São Paulo"], rows),
            "gift": rng.random(rows) < 0.5,
        }
    )
    late = np.where(
        frame["amount"] > 1500, frame["placed"] > "2024-06-15", frame["city"].isin(["Köln", "Oslo"])
    )
    return frame.assign(outcome=np.where(late, "late", "on time"))


def written(folder, content, name="table.csv"):
    path = folder / name
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path, roles=None, **reading):
    return table_in(read_sheet(path, Reading(**reading)), roles or Roles(), Goal())


def meaning(column):
    """A column's kind and values, with None where one is missing."""
    kind, values = column.feature.kind, column.values.tolist()
    if kind == "category":
        values = [(*column.feature.categories, None, "(new)")[code] for code in values]
    elif kind in MOMENTS:
        values = [pd.Timestamp(np.datetime64(value * column.tick // 1000, "us")) for value in values]
    gaps = column.missing().tolist()
    return kind, [None if gap else value for value, gap in zip(values, gaps, strict=True)]


def contents(table):
    """The meaning of each column, and then the labels."""
    found = {column.feature.name: meaning(column) for column in table.columns}
    return found, [table.classes[label] for label in table.targets]


def record(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def predictions(result):
    assert result.exit_code == 0, result.stderr
    return [row["prediction"] for row in csv.DictReader(io.StringIO(result.stdout))]


def refusal(result):
    """The one line that says why."""
    assert (result.exit_code, result.stdout) == (2, "")
    line = result.stderr.splitlines()[-1]
    assert line.startswith("Error: ")
    return line
