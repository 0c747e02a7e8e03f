"""A table predicts the same whole, row by row, and in each format that is read."""

import csv
import gzip
import io
from dataclasses import dataclass, replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from tables import meaning, predictions, read, record, written

from odt_cli.tables.frames import from_memory
from odt_cli.tables.matching import read_rows
from odt_cli.tree.model_file import load_model

# Each invites a wrong guess when it leads a row, or stands alone.
FIRMS = [
    "Total",
    "#1",
    "North",
    "'Round Midnight",
    "Fallin'",
    "Mills of the Valley",
    "a;b",
    "Smith, J",
    "rate",
    "Köln",
]
CODES = ["007", "010", "250", "900"]
NAMES = ["firm", "weight", "rate", "born", "code", "count"]


def values(rng, n_rows):
    frame = pd.DataFrame(
        {
            "firm": rng.choice(FIRMS, n_rows),
            "weight": rng.integers(1, 160, n_rows) / 8,  # such as 1.125, which reads in two ways
            "rate": rng.integers(0, 200, n_rows) / 2,
            "born": pd.to_datetime(
                {
                    "year": rng.integers(1940, 1999, n_rows),
                    "month": rng.integers(1, 13, n_rows),
                    "day": rng.integers(1, 17, n_rows),
                }
            ),
            "code": rng.choice(CODES, n_rows),
            "count": rng.integers(1, 5000, n_rows),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.15)


def rows_of(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


@dataclass(frozen=True)
class Habits:
    """How the training file's author writes."""

    separator: str
    decimal: str
    date_format: str
    missing: str
    has_header: bool

    def text(self, frame):
        marks = str.maketrans(".,", ",." if self.decimal == "," else ".,")
        spell = {
            "weight": lambda weight: f"{weight:.3f}".translate(marks),
            "rate": lambda rate: f"{rate:g}%".translate(marks),
            "born": lambda born: born.strftime(self.date_format),
            "count": lambda count: f"{count:,.0f}".translate(marks),
        }
        file = io.StringIO()
        writer = csv.writer(file, delimiter=self.separator)
        writer.writerows([frame.columns] if self.has_header else [])
        for row in rows_of(frame):
            cells = zip(frame.columns, row, strict=True)
            writer.writerow(
                [self.missing if cell is None else spell.get(name, str)(cell) for name, cell in cells]
            )
        return file.getvalue()


def workbook(frame, names):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(names)
    for at, row in enumerate(rows_of(frame.assign(rate=frame["rate"] / 100)), start=2):
        book.active.append(row)
        book.active.cell(at, 1 + NAMES.index("rate")).number_format = "0.0%"
        book.active.cell(at, 1 + len(NAMES), "a worksheet keeps no row that is wholly empty")
    book.active.cell(1, 1 + len(NAMES), "remark")
    book.save(file)
    return file.getvalue()


def arff(frame, names):
    def quoted(cell):
        return "'" + cell.replace("'", "\\'") + "'"

    nominal = ["{" + ",".join(map(quoted, cells)) + "}" for cells in (FIRMS, CODES)]
    kinds = [nominal[0], "real", "real", 'date "yyyy-dd-MM"', nominal[1], "integer"]
    spell = [quoted, str, str, lambda born: born.strftime("%Y-%d-%m"), quoted, str]
    lines = [
        "@relation new",
        *(f"@attribute '{name}' {kind}" for name, kind in zip(names, kinds, strict=True)),
        "@data",
    ]
    for row in rows_of(frame):
        lines.append(
            ",".join("?" if cell is None else way(cell) for way, cell in zip(spell, row, strict=True))
        )
    return "\n".join(lines)


def sources(frame, habits, names, folder):
    yield "as in training", written(folder, habits.text(frame))
    yield "other separator", written(folder, replace(habits, separator="|").text(frame))
    yield "no header", written(folder, replace(habits, has_header=False).text(frame))
    yield "packed UTF-16", written(folder, gzip.compress(habits.text(frame).encode("utf-16")), "new.csv.gz")
    yield "Excel", written(folder, workbook(frame, names), "new.xlsx")
    yield "ARFF", written(folder, arff(frame, names), "new.arff")
    yield "Parquet", written(folder, frame.set_axis(names, axis=1).to_parquet(), "new.parquet")
    yield "pandas", from_memory(frame, names)


@pytest.mark.parametrize("seed", range(8))
def test_whole_row_by_row_and_in_each_format(odt, tmp_path, seed):
    rng = np.random.default_rng(seed)
    habits = Habits(
        separator=";,\t"[seed % 3],
        decimal=",."[seed % 2],
        date_format=rng.choice(["%d/%m/%y", "%m/%d/%y", "%m/%d/%Y", "%d-%b-%y"]),
        missing=rng.choice(["", "NA"]),
        has_header=seed % 4 < 3,
    )
    training = values(rng, 80).assign(y=rng.choice(["p", "q", "r"], 80))
    path, model_file = written(tmp_path, habits.text(training), "training.csv"), tmp_path / "model.json"
    record(odt("fit", path, "--depth", 4, "--algo", "cart", "--json", "-o", model_file))
    model, features = load_model(model_file), tuple(column.feature for column in read(path).columns)
    names = [feature.name for feature in features]
    every_column = replace(model.schema, features=features)

    new = values(rng, 4)
    expected = read_rows(from_memory(new, names), every_column).columns
    assert [meaning(column)[1] for column in expected.values()] == list(
        map(list, zip(*rows_of(new), strict=True))
    )
    labels = [model.classes[at] for at in model.predict(expected, len(new))]
    for part in (slice(None), *(slice(row, row + 1) for row in range(len(new)))):
        for way, source in sources(new[part], habits, names, tmp_path):
            found = read_rows(source, every_column).columns
            for name in names:
                assert meaning(found[name]) == meaning(expected[name].take(part)), (way, name)
            if way != "pandas":
                assert predictions(odt("predict", model_file, source)) == labels[part], way
