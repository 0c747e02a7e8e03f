"""Whatever the bytes, a reader gives a table or a model, or else an InputError."""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import orders, written

from odt_cli.fitting.encoding import encode
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.reading import table_in
from odt_cli.fitting.roles import Roles
from odt_cli.fitting.summary import summary
from odt_cli.support.errors import InputError
from odt_cli.tables.columns import Schema
from odt_cli.tables.files import read_sheet
from odt_cli.tables.matching import read_rows
from odt_cli.tables.sheet import Reading
from odt_cli.tree.model_file import as_json, load_model
from odt_cli.tree.show.text import as_dot, as_rules

EXAMPLES = 120
MODEL = (Path(__file__).parent / "samples/model-v1.json").read_bytes()
CELLS = [
    *(
        "",
        "a",
        "B",
        "y",
        "NA",
        "-",
        "0",
        "1",
        "-2",
        "1.5",
        "1,5",
        "1.234",
        "1e999",
        "inf",
        "9" * 25,
        "5 kg",
        "$3",
    ),
    *(
        "2024-01-31",
        "31/01/2024",
        "1/2/03",
        "99/99/99",
        "0000-00-00",
        "1 Feb 2024",
        "12:30",
        "99:99",
        "Total",
    ),
    *("2024-01-31T10:00:00.123456789Z", "9999-12-31", "é", "\u0663", "²", "\0", "(", "0x1f"),
]
MARKS = [
    *",;|\t \n\n\r\"'#%{}\\",
    "@relation r\n",
    "@attribute a ",
    "numeric\n",
    "{a,B}\n",
    "@data\n",
    "sep=",
]


def saved(kind):
    file = io.BytesIO()
    getattr(orders(8), f"to_{kind}")(file, index=False)
    return file.getvalue()


ARFF = b"@relation r\n@attribute 'a b' real\n@attribute y {p,'q r'}\n@data\n1,p\n?,'q r'\n{0 2}\n"
FILES = [saved("csv"), saved("parquet"), saved("excel"), ARFF, b"1 3 9 1\n2 3 0\n" * 5]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def exercise(path):
    """A table that can be fitted can also be read again for predicting, to the same values."""
    try:
        sheet = read_sheet(path, Reading())
        table = table_in(sheet, Roles(), Goal())
    except InputError:
        return
    summary("file", sheet, table, True)
    assert encode(table).values.shape[0] == table.n_rows
    schema = Schema(table.names, (table.target,), tuple(column.feature for column in table.columns))
    again = read_rows(sheet, schema).columns
    with suppress(InputError):
        read_rows(path, schema)
    for column in table.columns if table.n_rows == sheet.n_rows else ():
        twin, present = again[column.feature.name], ~column.missing()
        assert (twin.missing() != present).all()
        assert twin.values[present].tolist() == column.values[present].tolist()


@settings(max_examples=EXAMPLES)
@given(st.lists(st.sampled_from(CELLS + MARKS * 2), max_size=40))
def test_any_text(folder, pieces):
    exercise(written(folder, "".join(pieces)))


@settings(max_examples=EXAMPLES)
@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_column(folder, cells, separator):
    exercise(written(folder, f"x{separator}y\n" + "".join(f'"{cell}"{separator}a\n' for cell in cells * 2)))


@settings(max_examples=EXAMPLES)
@given(
    st.sampled_from(range(len(FILES))),
    st.floats(0, 1),
    st.sampled_from([0, 1, 4, 10**6]),
    st.binary(max_size=4),
)
def test_damaged_files(folder, which, place, lost, patch):
    at = int(place * len(FILES[which]))
    exercise(written(folder, FILES[which][:at] + patch + FILES[which][at + lost :]))


@settings(max_examples=EXAMPLES)
@given(st.lists(st.text("ab,;\"\n' ", max_size=5), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(folder, notes, separator):
    file = io.StringIO()
    rows = [[row, f"n{note}n", row % 2] for row, note in enumerate(notes)]
    csv.writer(file, delimiter=separator).writerows([["id", "note", "y"], *rows])
    sheet = read_sheet(written(folder, file.getvalue()), Reading())
    assert sheet.names == ["id", "note", "y"]
    assert sheet.cells(1).to_pylist() == [row[1] for row in rows]


def places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


@settings(max_examples=3 * EXAMPLES)
@given(
    st.integers(0, len(list(places(json.loads(MODEL)))) - 1),
    st.sampled_from(
        [..., None, True, -1, 0, 10**400, 1e308, float("nan"), "", "time", "category", "\ud800", [], [[]], {}]
    ),
)
def test_damaged_models(folder, place, value):
    document = json.loads(MODEL)
    holder, key = list(places(document))[place]
    if value is ...:
        del holder[key]
    else:
        holder[key] = value
    with suppress(InputError):
        model = load_model(written(folder, json.dumps(document), "model.json"))
        assert (as_dot(model.outline()) + as_rules(model.outline()) + as_json(model)).encode()
        rows = read_rows(written(folder, "amount,placed,city\n20,2024-01-01,Oslo\n,,\n"), model.schema)
        assert len(model.predict(rows.columns, 2)) == 2
