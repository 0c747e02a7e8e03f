"""`odt predict`: finding the rows, and what is written for each."""

import csv
import io

import pandas as pd
import pytest
from tables import predictions, record, refusal, written

TRAINING = "id,age,city,y\n" + "".join(
    f"c{row},{3 * row},{('Lyon', 'San Remo')[row % 2]},{'old' if row > 9 else 'young'}\n" for row in range(20)
)
BY_CITY = "city,size,y\n" + "Lyon,s,p\nSan Remo,s,q\nLyon,m,p\nSan Remo,m,q\n" * 2


@pytest.fixture
def predict(odt, tmp_path):
    def predict(new, *words, training=TRAINING, fitting=()):
        model = tmp_path / "model.json"
        record(odt("fit", written(tmp_path, training), "--depth", 1, "--json", "-o", model, *fitting))
        return odt("predict", model, written(tmp_path, new, "new"), *words)

    return predict


def table(result):
    assert result.exit_code == 0, result.stderr
    return list(csv.reader(io.StringIO(result.stdout)))


def test_kept_columns_come_through_as_written(predict):
    new = 'age,id,note\n5,007,"a, ""b""\nc"\n50,NA,=1+1\n50,,é\n'
    assert table(predict(new, "--keep", "note,id", "--keep", "1")) == [
        ["note", "id", "age", "prediction"],
        ['a, "b"\nc', "007", "5", "young"],
        ["'=1+1", "NA", "50", "old"],
        ["é", "", "50", "old"],
    ]
    assert table(predict(new, "--keep", "note", "--exact"))[2] == ["=1+1", "old"]
    assert "--keep: there is no column 'ids'; did you mean 'id'?" in refusal(predict(new, "--keep", "ids"))


def test_kept_columns_of_any_type_and_name(predict):
    frame = pd.DataFrame(
        {"age": [5, 50], "prediction": pd.array([2**53 + 1, None], "Int64"), "x": [-0.5, None]}
    )
    assert table(predict(frame.to_parquet(), "--keep", "prediction,x")) == [
        ["prediction (2)", "x", "prediction"],
        [str(2**53 + 1), "-0.5", "young"],
        ["", "", "old"],
    ]


def test_explain_gives_the_leaf_and_its_rule(predict):
    header, young, old = table(predict("age\n5\n50\n", "--explain"))
    threshold = young[2].removeprefix("age <= ")
    assert 27 <= float(threshold) < 30
    assert (header, young[:2], old) == (
        ["prediction", "leaf", "rule"],
        ["young", "1"],
        ["old", "2", f"age > {threshold}"],
    )


@pytest.mark.parametrize(
    ("training", "fitting", "expected"),
    [
        (
            "x,y\n0,a\n0,a\n0,a\n0,b\n1,b\n",
            [],
            [["prediction", "proba_a", "proba_b"], ["a", "0.75", "0.25"], ["b", "0.0", "1.0"]],
        ),
        ("x,y\n0,0.5\n0,1.5\n1,-4\n1,-4\n", [], [["prediction", "spread"], ["1.0", "0.5"], ["-4.0", "0.0"]]),
        (
            "x,wait,treat\n0,1,0\n0,3,0\n1,0,5\n1,-2,5\n",
            ["--rewards", "wait,treat"],
            [["prediction", "reward_wait", "reward_treat"], ["wait", "2.0", "0.0"], ["treat", "-1.0", "5.0"]],
        ),
    ],
    ids=["classes", "numbers", "actions"],
)
def test_each_kind_of_answer(predict, training, fitting, expected):
    assert table(predict("0\n1\n", "--proba", training=training, fitting=fitting)) == expected


@pytest.mark.parametrize(
    ("new", "answers"),
    [
        ("Clients, by age\n\n# made by a script\nID,Age\na,5\n", ["young"]),
        ("age,\nid,age\na,5\n", ["young"]),
        ("Q1,Q2,Q3\nid,age,city\na,50,Lyon\n", ["old"]),
        ("age,2019\n5,1\n", ["young"]),
        ("id,age\n", []),
        ("id,age,\na,5,\n", ["young"]),
        ("id,age\na,5,\n", ["young"]),
        ('"id","age"\n"1","a",5\n"2","b",50\n', ["young", "old"]),
        ("y,5,Lyon\ncity,50,Lyon\n", ["young", "old"]),
        ("a,5,Lyon,y\nb,50,Lyon,n\n", ["young", "old"]),
        ("# made by a script\na,5,Lyon\n", ["young"]),
        ("a;5;Lyon, France\n", ["young"]),
    ],
)
def test_the_header_is_found_by_the_models_names(predict, new, answers):
    assert predictions(predict(new)) == answers


@pytest.mark.parametrize(
    ("training", "new", "words", "cause"),
    [
        (TRAINING, "id,years\na,5\n", [], "needs the column 'age'"),
        (TRAINING, "a,b\n1,5\n", [], "needs the column 'age'"),
        (TRAINING, "a,b,c\nx,5,Lyon\n", [], "row 1: 'b' is not a number; if that row is a header"),
        (TRAINING, "Clients\na,5,Lyon\nb,50,Lyon\n", [], "if that is a title, remove it"),
        (TRAINING, "id,age\na,5\n", ["--no-header"], "but it has 2"),
        (TRAINING, "age,2019,2020\n5,1,2\n", [], "give --header or --no-header"),
        (BY_CITY, "town,width\nLyon,s\n", [], "row 1 has neither the names 'city' nor any value"),
        ("age,Age,y\n1,0,p\n2,0,q\n", "Age,y\n1,p\n", [], "needs the column 'age'"),
        ("y,a,b\np,1,0\nq,2,0\n", "1,0,\n2,0,\n", [], "add a header"),
    ],
)
def test_a_doubtful_layout_is_refused(predict, training, new, words, cause):
    assert cause in refusal(predict(new, *words, training=training, fitting=["--target", "y"]))


def test_options_settle_a_doubtful_first_row(predict):
    assert predictions(predict("town,width\nLyon,s\n", "--header", training=BY_CITY)) == ["p"]
    assert len(predictions(predict("Oslo,s\nLyon,s\n", "--no-header", training=BY_CITY))) == 2


@pytest.mark.parametrize(
    ("training", "new"),
    [
        ("w;y\n0,125;lo\n9,5;hi\n", "1,125\n15,125\n"),
        ("w,y\n" + "San Remo,lo\nNew York,hi\n" * 2, "San Remo\nNew York\n"),
    ],
)
def test_a_lone_column_is_not_split(predict, training, new):
    assert predictions(predict(new, training=training)) == ["lo", "hi"]


def test_new_values_and_guessed_spellings_get_a_notice(predict):
    notices = predict("city,size\nOslo,s\n,s\nLYON,s\n,\nTotal,\n", training=BY_CITY).stderr
    assert "city has a category not met in training in 2 rows" in notices
    assert "city is missing in 2 rows" in notices
    assert "1 row with no cell filled (first: row 4)" in notices
    assert "'LYON' to 'Lyon' in city" in notices
    assert "Row 5 (Total) may be a total" in notices


def test_a_tree_with_no_tests_answers_for_any_table(predict):
    for new in ("a,b\n1,2\n3,4\n", "x\n1\n2\n", "1\n2\n"):
        assert predictions(predict(new, training="x,y\n1,p\n2,p\n")) == ["p", "p"]


def test_the_words_for_missing_are_those_of_training(predict):
    training, fitting = "x,y\n1,lo\n2,lo\n-999,hi\n8,hi\n9,hi\n", ["--missing", "-999"]
    assert predictions(predict("x\n-999.0\n-5\n", training=training, fitting=fitting)) == ["hi", "lo"]
    assert "'NA' is not a number" in refusal(predict("x\nNA\n", training=training, fitting=fitting))
    assert predictions(predict("x\nNA\n", "--missing", "NA", training=training, fitting=fitting)) == ["hi"]


def test_held_out_rows_are_read_in_the_same_way(odt, tmp_path):
    training = written(tmp_path, "w;region\n0,125;NA\n1,125;NA\n9,5;EU\n")
    test = written(tmp_path, "Title\nw;region;version\n1,125;NA;2.5\n15,125;EU;2.5\n", "test.csv")
    scores = record(odt("fit", training, "--depth", 1, "--missing", "", "--test", test, "--json"))["test"]
    assert (scores["rows"], scores["accuracy"]) == (2, 1)
