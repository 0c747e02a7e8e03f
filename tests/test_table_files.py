"""The same table, saved in the ways that people save tables, is read as the same table."""

import csv
import gzip
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from tables import contents, orders, predictions, read, record, refusal, written

from odt_cli.cli import main
from odt_cli.fitting.roles import Roles
from odt_cli.support import memory
from odt_cli.support.errors import InputError
from odt_cli.tables import cells, delimited, limits
from odt_cli.tables.files import read_sheet
from odt_cli.tables.sheet import Reading

FRAME = orders()
CLEAN = FRAME.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)


def saved(**options):
    return FRAME.to_csv(**{"index": False} | options)


def with_amounts(spell, **options):
    return FRAME.assign(amount=FRAME["amount"].map(spell, na_action="ignore")).to_csv(index=False, **options)


def binary(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook_with_a_cover(file):
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"Read me": []}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Orders", index=False, startrow=3, startcol=2)
        book.sheets["Orders"]["C1"] = "Orders of 2024"


def arff():
    kinds = ["string", "REAL", "integer", 'date "yyyy-MM-dd"', "{Köln,'New York',Oslo,'São Paulo'}"]
    kinds += ["{True, False}", "{late, 'on time'}"]
    head = "".join(f"@attribute '{name}' {kind}\n" for name, kind in zip(FRAME, kinds, strict=True))
    return f"% orders\n@RELATION orders\n\n{head}@DATA\n" + saved(
        header=False, quotechar="'", na_rep="?", quoting=csv.QUOTE_NONNUMERIC
    )


WAYS = {
    "semicolons and decimal commas": lambda: saved(sep=";", decimal=","),
    "decimal commas in quotes": lambda: saved(decimal=","),
    "tabs": lambda: saved(sep="\t"),
    "bars": lambda: saved(sep="|"),
    "blanks": lambda: saved(sep=" ", na_rep="NA"),
    "blanks in runs": lambda: saved(sep="|", na_rep="?", quoting=csv.QUOTE_ALL).replace("|", " \t  "),
    "all quoted": lambda: saved(quoting=csv.QUOTE_ALL),
    "single quotes": lambda: saved(quotechar="'"),
    "space after the separator": lambda: saved(sep="|", quoting=csv.QUOTE_NONNUMERIC).replace("|", ", "),
    "trailing separator": lambda: CLEAN.replace("\n", ",\n"),
    "windows": lambda: CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": lambda: CLEAN.replace("\n", "\r"),
    "byte order mark": lambda: CLEAN.encode("utf-8-sig"),
    "utf-16": lambda: saved(sep="\t").encode("utf-16"),
    "decomposed accents": lambda: unicodedata.normalize("NFD", CLEAN),
    "sep line": lambda: "sep=;\n" + saved(sep=";"),
    "title": lambda: "Orders, by day\n\n" + CLEAN,
    "padded title": lambda: "Orders,,,,,,\nExported:,2024-12-01,,,,,\n,,,,,,\n" + CLEAN,
    "comments": lambda: f"# made by a script\n{HEADER}\n# first part\n{BODY}",
    "units under the header": lambda: f"{HEADER}\n,EUR,pieces,,,,\n{BODY}",
    "groups over the header": lambda: f"Who,What,,When,Where,,\n{CLEAN}",
    "blank lines": lambda: "\n" + CLEAN.replace("\n", "\n\n", 5) + "  \n\n",
    "rows of separators": lambda: CLEAN + ",,,,,,\n" * 3,
    "total and source": lambda: CLEAN + "Total,12345.5,77,,,,\n\nSource: the shop\n",
    "two files joined": lambda: FRAME[:50].to_csv(index=False) + FRAME[50:].to_csv(index=False),
    "pandas index": lambda: saved(index=True),
    "R row names": lambda: saved(index=True, index_label=False, na_rep="NA"),
    "other missing marks": lambda: saved(na_rep="#N/A"),
    "dashes for missing": lambda: saved(na_rep="-"),
    "thousands": lambda: with_amounts("{:,.2f}".format),
    "thousands points": lambda: with_amounts(lambda x: f"{x:,.2f}".translate({44: ".", 46: ","}), sep=";"),
    "thousands spaces": lambda: with_amounts(lambda x: f"{x:,.2f}".translate({44: "\u202f", 46: ","})),
    "exponents": lambda: saved(float_format="%.8E"),
    "currency": lambda: with_amounts("${:,.2f}".format),
    "units": lambda: with_amounts("{} kg".format),
    "day first": lambda: saved(date_format="%d/%m/%Y"),
    "month first": lambda: saved(date_format="%m/%d/%y"),
    "dotted dates": lambda: saved(date_format="%d.%m.%Y"),
    "slashed dates": lambda: saved(date_format="%Y/%m/%d"),
    "month names": lambda: saved(date_format="%d-%b-%Y"),
    "long dates": lambda: saved(date_format="%B %d, %Y"),
    "midnight": lambda: saved(date_format="%m/%d/%Y %I:%M %p"),
    "letter case": lambda: (
        CLEAN.replace("True", "TRUE", 9).replace("Oslo", "OSLO ", 3).replace("late", "Late", 2)
    ),
    "excel": lambda: binary(lambda file: FRAME.to_excel(file, index=False)),
    "excel with a cover and a title": lambda: binary(workbook_with_a_cover),
    "parquet": lambda: binary(FRAME.set_axis(np.arange(len(FRAME)) ** 2).to_parquet),
    "parquet with categories": lambda: binary(FRAME.astype({"city": "category", "items": "Int8"}).to_parquet),
    "arff": arff,
}


# No row is skipped there, and no unit that training did not have is dropped.
REFUSED_AT_PREDICT = {
    "comments": "line 3: '# first part'",
    "units under the header": "row 1: 'EUR'",
    "two files joined": "row 51 repeats the header",
    "currency": "row 1: '$",
    "units": "kg' is not a number",
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return contents(read(written(tmp_path_factory.mktemp("clean"), CLEAN)))


def test_the_clean_file_is_read_as_its_frame(expected):
    columns, labels = expected
    assert labels == FRAME["outcome"].tolist()
    assert columns == {
        "amount": ("number", [None if np.isnan(amount) else amount for amount in FRAME["amount"]]),
        "items": ("number", FRAME["items"].tolist()),
        "placed": ("date", FRAME["placed"].tolist()),
        "city": ("category", FRAME["city"].tolist()),
        "gift": ("category", [str(flag).lower() for flag in FRAME["gift"]]),
    }


@pytest.mark.parametrize("way", WAYS)
def test_other_ways_give_the_same_table_and_tree(way, expected, odt, tmp_path):
    path, model = written(tmp_path, WAYS[way](), "other"), tmp_path / "model.json"
    assert contents(read(path)) == expected
    clean = record(odt("fit", written(tmp_path, CLEAN), "--json", "--depth", 2, "-o", model))
    assert record(odt("fit", path, "--json", "--depth", 2))["tree"] == clean["tree"]
    if way in REFUSED_AT_PREDICT:
        assert REFUSED_AT_PREDICT[way] in refusal(odt("predict", model, path))
    else:
        assert predictions(odt("predict", model, path))[: len(FRAME)] == expected[1]


def test_the_slow_reader_agrees_with_the_fast_one(expected, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_regular", lambda *_: None)
    monkeypatch.setattr(cells, "_CELLS_A_BATCH", 1)
    assert contents(read(written(tmp_path, CLEAN))) == expected


def test_compressed_files_and_standard_input(expected, tmp_path):
    assert contents(read(written(tmp_path, gzip.compress(CLEAN.encode()), "table.csv.gz"))) == expected
    for content in (CLEAN, WAYS["parquet"]()):
        assert record(CliRunner().invoke(main, ["fit", "-", "--json"], input=content))["error"] == 0


def test_no_header(expected, tmp_path):
    columns, labels = contents(read(written(tmp_path, BODY)))
    assert list(columns) == [f"column {position}" for position in range(2, 7)]
    assert (list(columns.values()), labels) == (list(expected[0].values()), expected[1])


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("colour,size,eat\nred,big,yes\nred,small,no\n", ["colour", "size", "eat"], 2),
        ("red,big,yes\nred,small,no\nblue,big,yes\n", ["column 1", "column 2", "column 3"], 3),
        ("0,1,2\n5,6,1\n7,8,0\n", ["0", "1", "2"], 2),
        ("2019,2020,kind\n" + "5,6,a\n7,8,b\n" * 4, ["2019", "2020", "kind"], 8),
        ("a,,a,a (2)\n1,2,3,4\n", ["a", "column 2", "a (3)", "a (2)"], 1),
        ("# x y\n1 0\n2 1\n", ["x", "y"], 2),
        ("#,x,y\n1,5,a\n2,6,b\n", ["#", "x", "y"], 2),
        ("?,,a\n1,2,a\n3,4,b\n", ["column 1", "column 2", "column 3"], 3),
        ("x,y\nabout 3,a\n4,b\n5,a\n6,b\n", ["x", "y"], 4),
        ('x,note,y\n1,"two\nlines, ""quoted""",a\n2,5\'10",b\n', ["x", "note", "y"], 2),
        ('x,note,y\n1,"say \\"a, b\\" now",a\n2,c,b\n', ["x", "note", "y"], 2),
        ("1,5;2,5;a\n3,5;4,5;a\n", ["column 1", "column 2", "column 3"], 2),
        ("day one,day two\n2024-01-01 10:00,2024-01-02 10:00\n", ["day one", "day two"], 1),
        ("x\n1\n\n3\n", ["x"], 3),
        ("1st,2nd,5G\n1,2,0\n2,3,1\n", ["1st", "2nd", "5G"], 2),
        ("x,y\ny,y\nn,n\ny,y\nn,n\n", ["x", "y"], 4),
        ("red,,\nred,1,p\nblue,2,q\n", ["column 1", "column 2", "column 3"], 3),
    ],
)
def test_names_and_rows(tmp_path, content, names, rows):
    sheet = read_sheet(written(tmp_path, content), Reading())
    assert (sheet.names, sheet.n_rows) == (names, rows)


def test_options_overrule_the_file(odt, tmp_path):
    path = written(tmp_path, "рост:вес:y\n1:2,500:a\n3:700:b\n".encode("cp1251"))
    words = ["--json", "--separator", ":", "--encoding", "cp1251", "--ignore", "рост"]
    assert "--decimal" in refusal(odt("fit", path, *words))
    assert record(odt("fit", path, *words, "--decimal", "comma"))["tree"]["left"]["label"] == "a"
    assert record(odt("fit", path, *words, "--decimal", "point"))["tree"]["left"]["label"] == "b"
    numbered = written(tmp_path, "10,20\n1,0\n2,1\n")
    assert [record(odt("fit", numbered, "--json", flag))["rows"] for flag in ("--header", "--no-header")] == [
        2,
        3,
    ]
    book = written(tmp_path, binary(workbook_with_a_cover), "book.xlsx")
    assert record(odt("fit", book, "--json", "--sheet", "orders"))["rows"] == len(FRAME)
    assert "only About, Orders" in refusal(odt("fit", book, "--sheet", "Sales"))


def test_short_rows_are_filled_and_counted(tmp_path):
    path = written(tmp_path, "y,a,b\np,1,2\nq,3\np,5,6\n")
    assert "1 line had too few cells (first: line 3)" in read_sheet(path, Reading()).notes[0]
    assert contents(read(path, Roles(target="y")))[0]["b"] == ("number", [2, None, 6])


def test_sparse_arff(tmp_path):
    head = "@relation r\n@attribute a numeric\n@attribute b {p,'q, r'}\n@attribute y {0,1}\n@data\n"
    table = read(written(tmp_path, head + "{0 2.5, 1 'q, r'}\n{2 1} % remark\n{}\n"))
    assert contents(table) == (
        {"a": ("number", [2.5, 0, 0]), "b": ("category", ["q, r", "p", "p"])},
        [0, 1, 0],
    )


def test_itemset_lists(odt, tmp_path):
    path, model = (
        written(tmp_path, "1 3 9 1\n2 3 0\n1 9 1\n2 4 5 0\n" * 3, "items.txt"),
        tmp_path / "model.json",
    )
    assert (
        record(odt("fit", path, "--json", "--ignore", "item 1,item 2", "-o", model))["tree"]["column"]
        == "item 9"
    )
    assert predictions(odt("predict", model, path)) == list("1010" * 3)
    assert predictions(odt("predict", model, written(tmp_path, "1 3 0\n", "new.txt"))) == ["0"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        ("a,b\n", "no rows"),
        ("a\n1\n2\n", "at least one other column"),
        ("a,b\n1,\n2,\n", "every row has"),
        ("a,b\n1,x\n2,y,z\n3,x\n", "line 3: it has 3 cells"),
        ('a,b\n1,"x\n2,y\n3,x\n', "line 2: a quote"),
        ('a,b\n1,"x\n2,"y\n3,x\n', "line 2: a quote"),
        ('a,b\n1,x\n2,"y', "line 3: a quote"),
        ("a b c\n1 2 x\n3 y\n5 6 x\n", "line 3: it has 2 cells"),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "--dates"),
        ("a;b\n1.234;x\n999;y\n", "--decimal"),
        ('[{"a": 1}]', "JSON"),
        (bytes(range(256)) * 4, "not text"),
        (b"PK\x03\x04 and no more", "workbook"),
        (b"PAR1\0\0\0", "Parquet"),
        ("@relation r\n@attribute a numeric\n", "@data"),
        ("@relation r\n@attribute a numeric\n@attribute y {p}\n@data\n1,p\n2\n", "line 6: it has 1 values"),
    ],
)
def test_bad_files_are_refused_with_their_cause(odt, tmp_path, content, cause):
    assert cause in refusal(odt("fit", written(tmp_path, content)))


def test_missing_files_and_folders(odt, tmp_path):
    assert "No such file" in refusal(odt("fit", tmp_path / "none.csv"))
    assert "directory" in refusal(odt("fit", tmp_path))


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="100,001 columns; the limit is 100,000"):
        read(written(tmp_path, ",".join(["1"] * 100_001)))
    with pytest.raises(InputError, match="1,001 classes; the limit is 1,000"):
        read(written(tmp_path, "x,y\n" + "".join(f"1,c{row % 1001}\n" for row in range(3003))))
    with pytest.raises(InputError, match="100,001 categories; the limit is 100,000"):
        read(
            written(tmp_path, "x,y\n" + "".join(f"c{row},a\n" for row in range(100_001))),
            Roles(categorical=("x",)),
        )
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    for way in ("tabs", "blank lines", "excel", "parquet", "arff"):
        with pytest.raises(InputError, match="rows; the limit is 100"):
            read(written(tmp_path, WAYS[way]()))


def test_data_too_large_for_memory_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 20 << 20)
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(100 << 20)
    bomb = written(tmp_path, gzip.compress(b"1,2\n" * (20 << 20), 1), "bomb.csv.gz")
    for path in (tmp_path / "large.csv", bomb):
        with pytest.raises(InputError, match="not enough memory: reading it"):
            read(path)


@pytest.mark.parametrize(
    ("name", "target", "rows"),
    [
        ("titanic.csv", "survived", 891),
        ("penguins_raw.csv", "Species", 344),
        ("bank-original.csv", "y", 4521),
        ("hypothyroid.arff", "Class", 3772),
        ("cp4im-hepatitis.txt", "label", 137),
    ],
)
def test_real_files_fit_as_they_are(odt, shared, tmp_path, name, target, rows):
    path, model = shared / "tables" / name, tmp_path / "model.json"
    found = record(odt("fit", path, "--target", target, "--depth", 2, "--json", "-o", model))
    lines = path.read_text().splitlines()
    if name.endswith(".csv"):
        truth = pd.read_csv(path, sep=None, engine="python")[target].astype(str)
    else:
        truth = [line.replace(",", " ").split()[-1] for line in lines if line.strip() and line[0] not in "%@"]
    assert (found["rows"], found["status"]) == (rows, "optimal")
    assert (np.array(predictions(odt("predict", model, path))) != np.array(truth)).sum() == found["error"]


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}])
def test_a_very_wide_table_is_found_below_many_titles(tmp_path, options):
    rng = np.random.default_rng(0)
    frame = (
        pd.DataFrame(rng.normal(size=(40, 1200)).round(2))
        .add_prefix("x")
        .assign(y=rng.choice(["a", "b"], 40))
    )
    titled = "# A remark\n" * 40 + frame.to_csv(index=False, **options)
    columns, labels = contents(read(written(tmp_path, titled)))
    assert labels == frame.pop("y").tolist()
    assert columns == {name: ("number", values.tolist()) for name, values in frame.items()}


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("comment", ["# COLUMN name:   Planet's name", "# a, b; c", "% note", "##", "// a b"])
@pytest.mark.parametrize("lines", [20, 400])
def test_comments_may_outnumber_the_rows(tmp_path, separator, comment, lines):
    text = FRAME[:12].to_csv(index=False, sep=separator)
    clean = contents(read(written(tmp_path, text)))
    assert contents(read(written(tmp_path, f"{comment}\n" * lines + text))) == clean


@pytest.mark.parametrize("mark", ["#", "# "])
def test_cells_that_begin_like_comments_are_data(tmp_path, mark):
    rows = "".join(f"{mark}{'abc'[row % 3]}f,{row},{'xy'[row % 2]}\n" for row in range(300))
    table = read(written(tmp_path, f"Colours\ncolour,size,kind\n{rows}"))
    assert (table.names, table.n_rows) == (("colour", "size", "kind"), 300)
