"""Small files that invite a wrong guess, each with its right result. They are in tests/cases."""

import csv
import io
from pathlib import Path

import pandas as pd
import pytest
from tables import meaning, predictions, read, record, refusal

from odt_cli import OptimalTreeClassifier

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def fit(odt, tmp_path):
    """Fits a case, and saves the model for `predict`."""
    return lambda name, *words: odt(
        "fit", CASES / name, "--depth", 3, "--json", "-o", tmp_path / "model.json", *words
    )


@pytest.fixture
def predict(odt, tmp_path):
    return lambda name, *words: odt("predict", tmp_path / "model.json", CASES / name, *words)


@pytest.mark.parametrize(
    ("training", "new", "answers"),
    [
        ("words.csv", "words-new.csv", ["good", "bad", "bad"]),
        ("age.csv", "age-total.csv", ["young", "old", "old"]),
        ("age.csv", "age-sparse-last.csv", ["old", "young", ...]),
        ("age.csv", "age-sparse-first.csv", [..., "old", "young"]),
        ("age.csv", "age-hash.csv", ["young", "old", "old"]),
        ("age.csv", "age-one-column.csv", ["young", ..., "old", ..., ...]),
        ("commas.csv", "commas-new.csv", ["lo", "hi"]),
        ("percent.csv", "percent.xlsx", pd.read_csv(CASES / "percent.csv")["y"].tolist()),
        ("percent.xlsx", "percent.csv", pd.read_csv(CASES / "percent.csv")["y"].tolist()),
    ],
)
def test_predict_guesses_nothing_that_training_settled(fit, predict, training, new, answers):
    """`...` is the answer for a missing value."""
    assert record(fit(training))["error"] == 0
    found = predictions(predict(new))
    assert [... if answer is ... else label for label, answer in zip(found, answers, strict=True)] == answers


@pytest.mark.parametrize(
    ("training", "new", "words", "cause"),
    [
        ("age.csv", "age-extra-cell.csv", [], "line 2: it has 5 cells"),
        (
            "dates.csv",
            "dates-stray.csv",
            [],
            "row 3: '13/01/2024' cannot have the month first, as in training",
        ),
        (
            "dates.csv",
            "dates-stray.csv",
            ["--dates", "mdy"],
            "row 3: '13/01/2024' cannot have the month first",
        ),
    ],
)
def test_predict_refuses_with_the_row(fit, predict, training, new, words, cause):
    record(fit(training))
    assert cause in refusal(predict(new, *words))


@pytest.mark.parametrize(
    ("name", "words", "rows", "classes", "notice"),
    [
        ("thousands.csv", [], 30, 2, "pack (6 values)"),
        ("thousands-label.csv", [], 15, 3, "1,000 (5)"),
        ("codes.csv", [], 20, 3, "icd (4 values)"),
        ("codes.csv", ["--categorical", "icd"], 20, 3, "icd (4 values)"),
        ("label-na.csv", [], 20, 2, "Read as missing: 'NA' in region (--missing"),
        ("label-na.csv", ["--missing", ""], 30, 3, "NA (10)"),
        ("declared-na.arff", [], 30, 2, "region (3 values, 10 missing)"),
        ("declared-na-class.arff", [], 30, 3, "null (10)"),
        ("declared-case.arff", [], 25, 2, "g (3 values)"),
        ("declared-date.arff", [], 48, 2, "Dates: d"),
        ("postcodes.csv", [], 20, 2, "Categories: zip (4 values)"),
        ("detection-limits.csv", [], 440, 2, "just under or just over the number, for < and >: conc"),
        ("two-digit-years.csv", [], 59, 2, "1940 to 1998 in born"),
        ("hash-rows.csv", ["--target", "y"], 30, 2, "10 lines had too few cells"),
        ("apostrophes.csv", [], 16, 2, "16 rows"),
        ("short-header.csv", [], 20, 2, "one name too few"),
        ("trailing-comma.arff", [], 10, 2, "Numbers: x"),
        ("blanks.arff", [], 10, 2, "Numbers: x"),
        ("second-sheet.xlsx", ["--target", "loan"], None, 2, "Target: loan"),
        ("row-counter.csv", [], 60, 2, "Left out, as row numbers: Row"),
    ],
)
def test_no_row_or_distinction_is_lost(fit, predict, name, words, rows, classes, notice):
    result = fit(name, *words)
    found = record(result)
    assert notice in result.stderr
    assert f"with {classes} classes" in result.stderr
    assert found["rows"] == (rows or len(pd.read_excel(CASES / name, sheet_name=1, engine="calamine")))
    if name not in ("hash-rows.csv", "apostrophes.csv", "short-header.csv", "row-counter.csv"):
        assert found["error"] == 0
    assert len(predictions(predict(name))) >= found["rows"]


def column_of(name):
    return meaning(read(CASES / name).columns[0])[1]


def test_a_declared_date_format_is_used():
    assert column_of("declared-date.arff")[:3] == list(
        pd.to_datetime(["2020-01-01", "2020-02-01", "2020-03-01"])
    )


def test_limits_of_detection_stay_apart_and_in_order():
    values = sorted(set(column_of("detection-limits.csv")))
    assert 0.4999 < values[0] < 0.5 and values[1:-1] == list(range(1, 41)) and 100 < values[-1] < 100.001


def test_years_of_two_digits_stay_in_order():
    assert [born.year for born in column_of("two-digit-years.csv")] == list(range(1940, 1999))


def test_a_slip_does_not_overrule_an_option(fit):
    assert "row 25: '13/01/2024' cannot have the month first" in refusal(
        fit("dates-slip.csv", "--dates", "mdy")
    )


def test_a_row_counter_is_not_tested_unless_asked_for(fit):
    assert "Row" not in str(record(fit("row-counter.csv"))["tree"])
    assert record(fit("row-counter.csv", "--numeric", "Row"))["tree"]["column"] == "Row"


def test_labels_are_escaped_only_where_a_spreadsheet_would_run_them(fit, predict):
    labels = [row["y"] for row in csv.DictReader(io.StringIO((CASES / "signed-labels.csv").read_text()))]
    record(fit("signed-labels.csv"))
    assert predictions(predict("signed-labels.csv", "--exact")) == labels
    escaped = {"=1+1": "'=1+1", "@a": "'@a"}
    assert predictions(predict("signed-labels.csv")) == [escaped.get(label, label) for label in labels]


@pytest.mark.parametrize(("one", "other"), [("NA", None), ("abc", "ABC"), ("1", "1,000"), ("1", "1.0")])
def test_pandas_categories_are_kept_apart(one, other):
    X, y = pd.DataFrame({"x": pd.Categorical([one] * 10 + [other] * 10 + ["EU"] * 5)}), [0] * 10 + [1] * 15
    assert OptimalTreeClassifier(3).fit(X, y).predict(X).tolist() == y


def test_ordered_pandas_categories_are_cut_by_thresholds():
    X = pd.DataFrame({"grade": pd.Categorical(list("ABCDEFG") * 10, ordered=True)})
    fitted = OptimalTreeClassifier(1).fit(X, X["grade"] >= "E")
    assert fitted.train_error_ == 0
    assert "grade <= D" in fitted.export()
