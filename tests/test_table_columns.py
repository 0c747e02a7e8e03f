"""What kind each column is taken for, and what its cells mean."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import contents, meaning, read, written

from odt_cli.fitting.roles import Roles
from odt_cli.support.errors import InputError
from odt_cli.tables import numbers
from odt_cli.tables.cells import text_columns
from odt_cli.tables.files import read_sheet
from odt_cli.tables.frames import from_memory
from odt_cli.tables.kinds import read_column
from odt_cli.tables.settled import read_as
from odt_cli.tables.sheet import Reading

TEN = [str(number) for number in range(10)]


def sheet_of(cells):
    return from_memory(
        pa.table({"x": cells}) if isinstance(cells, pa.Array) else pd.DataFrame({"x": cells}), ["x"]
    )


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2 ", "+3", "\u22124", "NA", "none", "#DIV/0!"], [1, 2, 3, -4, None, None, None]),
        (["9007199254740993", "", "9007199254740992.0"], [2**53 + 1, None, 2**53]),
        (["+9007199254740993", "1"], [2**53 + 1, 1]),
        (["18446744073709551615", "1"], [2**64 - 1, 1]),
        (["1e3", ".5", "5.", "-inf", "1.0e2"], [1000, 0.5, 5, -np.inf, 100]),
        (["1,5", "2.5", "0.5", "1.234"], [1.5, 2.5, 0.5, 1.234]),
        (["1,5", "1.234", "1,234"], [1.5, 1234, 1.234]),
        (["1,23,456", "1'234.5"], [123456, 1234.5]),
        (["$5", "-$1,200.50", "($3)", "7"], [5, -1200.5, -3, 7]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["\uff11\uff12", "3"], [12, 3]),
        ([*TEN, "oops"], [*range(10), None]),
        (pd.array([2**53 + 1, None], "Int64"), [2**53 + 1, None]),
        (np.array([1, "2.5", None, np.nan], dtype=object), [1, 2.5, None, None]),
        (np.array([1, "2.5", pd.NA], dtype=object), [1, 2.5, None]),
        ([decimal.Decimal("1.25"), None], [1.25, None]),
        (pd.to_timedelta(["90s", None]), [90, None]),
        (pd.arrays.SparseArray([0, 2]), [0, 2]),
        (np.array([0.5, 1], np.float16), [0.5, 1]),
    ],
)
def test_numbers(cells, values):
    column = read_column(sheet_of(cells), 0)
    assert meaning(column) == meaning(read_as(column.feature, sheet_of(cells), 0)) == ("number", values)


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["2024-01-31", "9999-12-31", "-"], "date", ["2024-01-31", "9999-12-31", None]),
        (["2024-01-31", "1 Feb 2024", "13/02/2024"], "date", ["2024-01-31", "2024-02-01", "2024-02-13"]),
        (["01.02.2024", "03.04.99"], "date", ["2024-02-01", "1999-04-03"]),
        (["2024-01", "2023-12"], "date", ["2024-01-01", "2023-12-01"]),
        (
            ["2024-01-31T10:00:00+02:00", "2024-01-31T09:00Z"],
            "timestamp",
            ["2024-01-31 08:00", "2024-01-31 09:00"],
        ),
        (["1/31/2024 1:05 PM", "2/1/2024 12:00 AM"], "timestamp", ["2024-01-31 13:05", "2024-02-01"]),
        (
            ["9:30", "14:05:10", "1:00 pm"],
            "time",
            ["1970-01-01 09:30", "1970-01-01 14:05:10", "1970-01-01 13:00"],
        ),
        ([datetime.time(9, 30), None], "time", ["1970-01-01 09:30", None]),
        ([datetime.date(1500, 1, 1), None], "date", ["1500-01-01", None]),
        (
            pd.to_datetime(["2024-01-31 10:00", None]).tz_localize("Etc/GMT-2"),
            "timestamp",
            ["2024-01-31 08:00", None],
        ),
        (pd.period_range("2024-01", periods=2, freq="M"), "date", ["2024-01-01", "2024-02-01"]),
    ],
)
def test_moments(cells, kind, values):
    column = read_column(sheet_of(cells), 0)
    expected = kind, [value and pd.Timestamp(value) for value in values]
    assert meaning(column) == meaning(read_as(column.feature, sheet_of(cells), 0)) == expected


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "2", "3+", "1"], ["1", "2", "3+", "1"]),
        (["5 kg", "300 g", "5 kg"], ["5 kg", "300 g", "5 kg"]),
        (["1st", "2nd", "1st"], ["1st", "2nd", "1st"]),
        (["Na", "None", "-", "NA", "Na"], ["Na", "None", "-", None, "Na"]),
        (["Male", "male", " male", "No", "no", "no"], ["male"] * 3 + ["no"] * 3),
        (["AA", "Aa", "aa", "aa"], ["AA", "Aa", "aa", "aa"]),
        (["1.2.10", "1.2.11", "1.2.10"], ["1.2.10", "1.2.11", "1.2.10"]),
        (["may", "june", "may"], ["may", "june", "may"]),
        (["2024-13-01", "2024-01-01", "2024-01-01"], ["2024-13-01", "2024-01-01", "2024-01-01"]),
        (pd.Categorical([3, 1, None], categories=[1, 2, 3]), ["3", "1", None]),
        (pd.cut([1, 5], [0, 2, 9]), ["(0, 2]", "(2, 9]"]),
        (pd.array([True, None], "boolean"), ["true", None]),
        (np.array([True, False]), ["true", "false"]),
        (pa.array([b"a", b"a", None]), ["a", "a", None]),
        (pa.array([[1], [1]]), ["[1]", "[1]"]),
    ],
)
def test_categories(cells, values):
    column = read_column(sheet_of(cells), 0)
    assert meaning(column) == meaning(read_as(column.feature, sheet_of(cells), 0)) == ("category", values)


def test_categories_are_recognised_after_another_program_rewrote_them():
    feature = read_column(sheet_of(["007", "yes", "Oslo", "Oslo"]), 0).feature
    assert meaning(read_as(feature, sheet_of(["7", "TRUE", "oslo ", "7.0"]), 0))[1] == [
        "007",
        "yes",
        "Oslo",
        "007",
    ]


def test_a_new_word_among_numbers_is_named():
    feature = read_column(sheet_of([*TEN, "oops"]), 0).feature
    with pytest.raises(InputError, match="column 'x', row 3: 'ten' is not a number"):
        read_as(feature, sheet_of(["1", "oops", "ten"]), 0)


def test_later_files_are_read_as_training_was(tmp_path):
    table = read(written(tmp_path, "n;d;y\n1,5;13/02/2024;a\n2;01/03/2024;b\n"))
    later = read_sheet(written(tmp_path, "n;d\n1,234;01/02/2024\n"), Reading())
    number, date = (
        read_as(column.feature, later, at).described(name="x") for at, column in enumerate(table.columns)
    )
    assert (meaning(number)[1], meaning(date)[1]) == ([1.234], [pd.Timestamp("2024-02-01")])


def test_kinds_can_be_overruled(tmp_path):
    path = written(tmp_path, "zip,size,id,y\n10,1,p,0.5\n20,2,q,1.5\n10,3+,r,0.5\n")
    assert contents(read(path, Roles(categorical=("zip,id", "y"), numeric=("2",)))) == (
        {
            "zip": ("category", ["10", "20", "10"]),
            "size": ("number", [1, 2, None]),
            "id": ("category", ["p", "q", "r"]),
        },
        ["0.5", "1.5", "0.5"],
    )


def test_labels_are_merged_and_ordered_as_numbers(tmp_path):
    assert read(written(tmp_path, "x,y\n1,10\n2,9\n3,9.0\n4,9\n")).classes == (9, 10)


@pytest.mark.parametrize(
    ("spell", "values"),
    [("{}".format, range(50)), ('"{},5"'.format, np.arange(50) + 0.5), ("${}".format, range(50))],
)
def test_a_target_of_measurements_is_read_as_numbers(tmp_path, spell, values):
    table = read(written(tmp_path, "x,y\n" + "".join(f"1,{spell(row)}\n" for row in range(50))))
    assert (table.loss.name, table.targets.tolist()) == ("squared", list(values))


def test_a_target_of_names_is_refused(tmp_path):
    with pytest.raises(InputError, match="50 values"):
        read(written(tmp_path, "x,y\n" + "".join(f"1,n{row}\n" for row in range(50))))


@settings(max_examples=200)
@given(
    cells=st.lists(
        st.none() | st.from_regex(r"-?[0-9]{1,20}([.,][0-9]{1,3})?(e-?[0-9])?", fullmatch=True), max_size=14
    ),
    decimal=st.sampled_from([".", ",", None]),
    cut=st.integers(0, 14),
)
def test_the_fast_path_for_numbers_agrees_with_the_careful_one(cells, decimal, cut):
    whole = pa.array(["1,5.", *cells], pa.string())[1:]  # a slice, which shares its neighbour's bytes
    fast = numbers.plain_numbers(pa.chunked_array([whole[:cut], whole[cut:]]), decimal)
    if fast is not None:
        careful = numbers.Numerals(whole).values(decimal or ".")
        assert pa.array(fast, from_pandas=True).to_pylist() == careful.to_pylist()


@pytest.mark.parametrize(("cell", "decimal"), [("15", None), ("1.5", "."), ("-1,5e3", ","), (None, ",")])
@pytest.mark.parametrize("rows", [3, 3000])
def test_plain_numbers_take_the_fast_path(cell, decimal, rows):
    assert numbers.plain_numbers(pa.array(["7"] * rows + [cell]), decimal) is not None


@pytest.mark.parametrize("batch", [1, 1000])
def test_rows_become_columns_in_any_batches(monkeypatch, batch):
    monkeypatch.setattr("odt_cli.tables.cells._CELLS_A_BATCH", batch)
    rows = [[f"{row}-{column}" for column in range(row % 4)] for row in range(50)]
    expected = [[row[column] if column < len(row) else None for row in rows] for column in range(3)]
    assert [column.to_pylist() for column in text_columns(rows, 3)] == expected
