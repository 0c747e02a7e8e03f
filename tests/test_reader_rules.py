"""An option beats a declared type, which beats a guess; and nothing is merged or left out in silence."""

import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from tables import contents, meaning, read, record, refusal, written

from odt_cli.fitting.roles import Roles
from odt_cli.support.errors import InputError
from odt_cli.tables.columns import Feature, Schema
from odt_cli.tables.features import read_features
from odt_cli.tables.files import read_sheet
from odt_cli.tables.frames import from_memory
from odt_cli.tables.matching import read_rows
from odt_cli.tables.sheet import Reading

FORTY = [str(2 * number) for number in range(40)]
PERCENT = Schema(("rate", "y"), ("y",), (Feature("rate", "number", suffix="%"),))


def column_and_notes(cells):
    columns, notes = read_features(from_memory(pd.DataFrame({"x": cells}), ["x"]), [0], [])
    return columns[0], " ".join(notes)


def one_column(folder, cells, **reading):
    return read(written(folder, "x;y\n" + "".join(f"{cell};a\n" for cell in cells)), **reading).columns[0]


@pytest.mark.parametrize(
    ("cells", "categories", "note"),
    [
        (["male"] * 20 + ["Male"] * 2, ["male"], "Taken as one value: 'male' and 'Male' in x"),
        (["polish"] * 20 + ["Polish"] * 20, ["Polish", "polish"], "Kept apart"),
        (["male", "female"] * 20 + ["MALE", "FEMALE"] * 10, ["female", "male"], "'female' and 'FEMALE'"),
        (["late"] * 9 + ["late."], ["late", "late."], "Kept apart"),
        (["yes"] * 20 + ["Yes"] * 10, ["yes"], "Taken as one value"),
        (["a", "a ", "a", "b"], ["a", "b"], "look alike: 'a' and 'a ' in x"),
        (["EU", "NA", "EU", None], ["EU"], "Read as missing: 'NA' in x"),
        (pd.Categorical(["", "a", None]), ["a"], "empty text in x"),
        (["01", "02", "12", "12"], ["01", "02", "12"], "leading zeros make a code: x"),
    ],
)
def test_what_is_merged_is_noted(cells, categories, note):
    column, notes = column_and_notes(cells)
    assert list(column.feature.categories) == categories
    assert note in notes and "--" not in notes  # Python has no options


def test_a_slip_of_a_leading_zero_makes_no_code():
    assert meaning(column_and_notes([*FORTY, "007"])[0])[1][-1] == 7


def test_many_words_among_numbers_are_not_merged(tmp_path):
    column, notes = column_and_notes(FORTY + ["refused"] * 20)
    assert (int(column.missing().sum()), notes) == (20, "Read as missing: 'refused' in x")
    for others in (["too low"] * 20, [""] * 20):
        with pytest.raises(InputError, match=r"words among its numbers.*'refused'.*--numeric"):
            one_column(tmp_path, FORTY + ["refused"] * 20 + others)
    assert one_column(tmp_path, FORTY + ["a", "b"] * 20, roles=Roles(numeric=("x",))).missing().sum() == 40


@pytest.mark.parametrize(
    ("cells", "reading", "values"),
    [
        (["1,5", "2,5", "1,234"], {"decimal": "."}, [1.5, 2.5, 1234]),
        (["1", "-999", "-999.0", "", "2.5"], {"missing": ("-999",)}, [1, None, None, None, 2.5]),
        (["NA", "-", "EU", "NA"], {"missing": ("-",)}, ["NA", None, "EU", "NA"]),
        (["13/02/45", "13/02/20"], {"first_year": 1900}, list(pd.to_datetime(["1945-02-13", "1920-02-13"]))),
    ],
)
def test_an_option_beats_a_guess(tmp_path, cells, reading, values):
    assert meaning(one_column(tmp_path, cells, **reading))[1] == values


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,5", "2.5", "2.25", "1,234"], "row 4: '1,234' .*--decimal"),
        ([f"{number}.125" for number in range(1, 40)] + ["2,5"], "row 1: '1.125' .*--decimal"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "row 3: '01/15/2024' cannot have the day first"),
        ([f"13/01/{year:02}" for year in range(100)], "--first-year"),
    ],
)
def test_cells_that_contradict_each_other_are_refused(tmp_path, cells, cause):
    with pytest.raises(InputError, match=cause):
        one_column(tmp_path, cells)


@pytest.mark.parametrize("date_format", ["%d/%m/%y", "%d-%b-%y", "%d.%m.%y %H:%M"])
@pytest.mark.parametrize("years", [range(1970, 2021), range(1925, 2006), range(2020, 2056), [1999, 2001]])
def test_years_of_two_digits_keep_their_order(tmp_path, years, date_format):
    dates = [pd.Timestamp(year, 3, 13) for year in years]
    assert meaning(one_column(tmp_path, [date.strftime(date_format) for date in dates]))[1] == dates


def test_a_later_file_that_contradicts_the_decimal_mark_is_refused(tmp_path):
    schema = Schema(("w", "v", "y"), ("y",), (Feature("w", "number"),))
    for new in ("w;v\n1,125;a\n2,5;b\n", "w;v\n1,125;2,5\n"):
        with pytest.raises(InputError, match=r"row 1: '1,125' .*--decimal"):
            read_rows(written(tmp_path, new), schema)
        assert read_rows(written(tmp_path, new), schema, Reading(decimal=",")).columns["w"].values[0] == 1.125


def test_typed_numbers_settle_no_decimal_mark(tmp_path):
    feature = (
        read(written(tmp_path, pd.DataFrame({"w": [0.5, 9.0], "y": "a"}).to_parquet())).columns[0].feature
    )
    schema = Schema(("w", "y"), ("y",), (feature,))
    with pytest.raises(InputError, match=r"row 1: '1,125' .*--decimal"):
        read_rows(written(tmp_path, "w;y\n1,125;a\n"), schema)
    assert read_rows(written(tmp_path, 'w,y\n"1,125",a\n'), schema).columns["w"].values[0] == 1125


@pytest.mark.parametrize("cells", [["2024-01-01T10:00+02:00"], pd.to_datetime(["2024-01-01T10:00+02:00"])])
def test_a_time_zone_that_training_lacked_gets_a_note(cells):
    sheet = from_memory(pd.DataFrame({"at": cells}), ["at"])
    for suffix, n_notes in (("", 1), (" UTC", 0)):
        schema = Schema(("at",), (), (Feature("at", "timestamp", suffix=suffix),))
        assert len(read_rows(sheet, schema).notes) == n_notes


def test_order(odt, tmp_path):
    path = written(tmp_path, "size,y\n" + "S,a\nXL,b\nM,a\nl,b\nNA,b\n" * 2)
    result = odt("fit", path, "--depth", 1, "--order", "size=XS,S,M,L,XL")
    assert "size <= M -> a" in result.stdout and "'l' to 'L' in size" in result.stderr
    assert "Read as missing: 'NA' in size" in result.stderr
    assert "row 2: 'XL' is not among the values of --order" in refusal(
        odt("fit", path, "--order", "size=S,M,L")
    )
    assert "two or more different values" in refusal(odt("fit", path, "--order", "size=S,S"))
    assert "may test" in refusal(odt("fit", path, "--order", "y=a,b"))


def test_parquet_types_beat_spellings(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ["NA", None, "yes", "Yes"] * 3,
            "digits": ["1", "2", "10", "1.0"] * 3,
            "day": ["2024-01-31", None, "2024-02-01", "2024-02-02"] * 3,
            "grade": pd.Categorical(["low", "high", None, "low"] * 3, ["low", "mid", "high"], ordered=True),
            "shop": pd.Categorical([3, 1, 2, 3] * 3),
            "y": ["NA", "null", "0.5", "NA"] * 3,
        }
    )
    table = read(written(tmp_path, frame.to_parquet(row_group_size=5)))
    columns, labels = contents(table)
    assert {name: (kind, values[:4]) for name, (kind, values) in columns.items() if name != "day"} == {
        "text": ("category", ["NA", None, "yes", "Yes"]),
        "digits": ("category", ["1", "2", "10", "1.0"]),
        "grade": ("category", ["low", "high", None, "low"]),
        "shop": ("category", ["3", "1", "2", "3"]),
    }
    assert (columns["day"][0], labels) == ("date", frame["y"].tolist())
    assert (table.columns[3].feature.is_ordered, table.columns[3].feature.categories) == (
        True,
        ("low", "mid", "high"),
    )


def test_missing_words_beat_declared_types(tmp_path):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({"n": [1, -999, 5], "c": ["a", "-999", "a"], "y": ["p"] * 3}), file)
    columns, _ = contents(read(written(tmp_path, file.getvalue()), missing=("-999",)))
    assert columns == {"n": ("number", [1, None, 5]), "c": ("category", ["a", None, "a"])}


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("numeric", ["007", "010", "?"], [7, 10, None]),
        ("string", ["NA", " ? ", "NA"], ["NA", None, "NA"]),
        ("{p q}", ["p", "q", "?"], ["p", "q", None]),
        ("date", ["2020-01-02T03:00:00"], [pd.Timestamp("2020-01-02 03:00")]),
        (
            '''date "dd 'of' MMM yy"''',
            ["'02 of Jan 45'", "'02 of Jan 98'"],
            list(pd.to_datetime(["1945-01-02", "1998-01-02"])),
        ),
        ("date yyyyMMdd", ["20200102"], [pd.Timestamp("2020-01-02")]),
    ],
)
def test_arff_types_beat_spellings(tmp_path, kind, cells, values):
    text = f"@attribute x {kind}\n@attribute y {{a}}\n@data\n" + "".join(f"{cell},a\n" for cell in cells)
    assert meaning(read(written(tmp_path, text)).columns[0])[1] == values


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2020-13-45,a", "not a date in the format"),
        ("2020-01-02,a {5}", "row weights"),
        ("'2020-01-02,a", "a quote"),
    ],
)
def test_bad_arff_rows(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        read(written(tmp_path, f"@attribute x date yyyy-MM-dd\n@attribute y {{a}}\n@data\n{row}\n"))


def test_percentages_in_open_document(tmp_path):
    def cell(value, kind, repeats=1):
        typed = f'office:value="{value}"' if kind != "string" else ""
        about = f'table:number-columns-repeated="{repeats}" office:value-type="{kind}" {typed}'
        return f"<table:table-cell {about}><text:p>{value}</text:p></table:table-cell>"

    rows = [cell("a", "string", 2) + cell("rate", "string"), cell(1, "float", 2) + cell(0.07, "percentage")]
    spaces = " ".join(
        f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="one">{body}</table:table>'
        archive.writestr(
            "content.xml", f"<office:document-content {spaces}>{table}</office:document-content>"
        )
    assert read_rows(written(tmp_path, file.getvalue()), PERCENT).columns["rate"].values.tolist() == [7]


def test_numbers_typed_as_text_in_a_workbook(tmp_path):
    def column(cells):
        pd.DataFrame({"x": cells, "y": "a"}).to_excel(path := tmp_path / "book.xlsx", index=False)
        return meaning(read(path).columns[0])[1]

    assert column([1.125, None, "1.783", "2.018,25", 7]) == [1.125, None, 1783, 2018.25, 7]
    assert column([1.125, "2,5", "n/a"]) == [1.125, 2.5, None]
    with pytest.raises(InputError, match="--decimal"):
        column([1.125, "1.783"])


def test_percentages_in_a_table_away_from_the_corner(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"n": [1, 2], "rate": [None, 0.57]}).to_excel(book, index=False, startrow=3, startcol=2)
        book.sheets["Sheet1"]["D6"].number_format = "0.0%"
    assert meaning(read_rows(path, PERCENT).columns["rate"])[1] == [None, 57]


def test_fractions_for_percentages_get_a_note():
    def notes(rates):
        return read_rows(from_memory(np.array(rates)[:, None], ["rate"]), PERCENT).notes

    assert "0.9 is read as 0.9%" in notes([0.25, 0.9])[0]
    assert notes([0.25, 90]) == []


def test_a_sheet_that_only_describes_the_target_is_passed_over(odt, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        about = pd.DataFrame({"column": ["loan", "x"], "meaning": ["Whether granted", "Income"]})
        about.to_excel(book, sheet_name="About", index=False)
        pd.DataFrame({"x": [1, 5, 9], "loan": ["a", "a", "b"]}).to_excel(book, sheet_name="Data", index=False)
    model = tmp_path / "model.json"
    assert record(odt("fit", path, "--target", "loan", "--depth", 1, "--json", "-o", model))["rows"] == 3
    assert odt("predict", model, path).stdout.split() == ["prediction", "a", "a", "b"]


@pytest.mark.parametrize(
    ("name", "numbers", "is_kept"),
    [
        ("PassengerId", range(892, 900), False),
        ("S. No.", range(1, 6), False),
        ("lfd", range(1, 41), False),
        ("id", [3, 1, 2, 4], True),
        ("dose", range(40), True),
        ("paid", range(1, 9), True),
    ],
)
def test_row_numbers(tmp_path, name, numbers, is_kept):
    table = read(written(tmp_path, pd.DataFrame({name: numbers, "x": 0.5, "y": "a"})))
    assert (name in table.by_name()) == is_kept


def test_comments_inside_a_table_are_counted_or_refused(tmp_path):
    rows = "1,2,a\n" * 10
    sheet = read_sheet(written(tmp_path, f"x,z,y\n{rows}# second part\n{rows}"), Reading())
    assert (sheet.n_rows, sheet.notes) == (20, ["Skipped 1 comment line in the table (first: line 12)"])
    with pytest.raises(InputError, match="line 12: this and 6 more lines may be comments or rows"):
        read(written(tmp_path, f"x,z,y\n{rows}" + "# 1,2\n" * 7 + rows))
