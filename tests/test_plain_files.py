"""Label-first matrices and itemset lists, clean and as people save them."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from odt_cli.datasets.plain import read_plain
from odt_cli.support.errors import InputError

BINARY = "1 0 1 1\n0 1 1 0\n1 0 0 0\n"
REAL = "1 0.5 -12.25 3\n0 1e-08 7.0 4\n2 16777217 0.1 5\n"
ITEMS = "0 2 4 1\n1 3 4 0\n1 2 5 1\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "some.txt"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_plain(path)

    return read


def rows_of(problem):
    return [
        [problem.classes[at], *row] for at, row in zip(problem.targets, problem.values.tolist(), strict=True)
    ]


def text_of(rows, separator=" ", ending="\n"):
    return "".join(separator.join(map(str, row)) + ending for row in rows)


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 8), st.integers(1, 12)), elements=st.integers(0, 1)),
    st.sampled_from([(0, 1), (-1, 1), (3, 7), (9, 10), ("no", "yes")]),
    st.sampled_from([" ", "  ", "\t", ","]),
    st.sampled_from(["\n", "\r\n", " \n", "\r"]),
    st.randoms(use_true_random=False),
)
def test_a_binary_matrix_is_read_as_written(read, values, classes, separator, ending, random):
    rows = [[random.choice(classes), *row] for row in values.tolist()]
    problem = read(text_of(rows, separator, ending))
    assert rows_of(problem) == rows
    assert problem.values.dtype == np.uint8 and problem.values.flags.c_contiguous


@given(
    st.lists(
        st.tuples(st.integers(0, 3), *[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1
    )
)
def test_floats_are_read_exactly(read, rows):
    assert rows_of(read(text_of(rows))) == [list(row) for row in rows]


@given(st.lists(st.tuples(st.sets(st.integers(0, 30), min_size=1), st.integers(0, 1)), min_size=1))
def test_itemsets_are_read_as_written(read, rows):
    problem = read("@relation some\n@0: a=1\n\n@data\n" + text_of([*items, label] for items, label in rows))
    assert [set(np.flatnonzero(row)) for row in problem.values] == [items for items, _ in rows]
    assert [row[0] for row in rows_of(problem)] == [label for _, label in rows]


@given(st.text('0129 \n\t\r,;|.-e@#"x\x00\xa0\x1c', max_size=30) | st.binary(max_size=12))
def test_any_content_is_read_or_refused(read, content):
    with suppress(InputError):
        problem = read(content)
        assert problem.n_rows == len(problem.targets) > 0 and problem.n_features > 0


SAVED_OTHERWISE = {
    "no last line break": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "comment": lambda text: "# label, features\n" + text,
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas": lambda text: text.replace(" ", ", "),
    "trailing separators": lambda text: text.replace(" ", ",").replace("\n", ",\n") + ",,,\n",
    "decimal commas": lambda text: text.replace(".", ","),
    "european excel": lambda text: "sep=;\r\n" + text.replace(".", ",").replace(" ", ";"),
    "quotes": lambda text: text_of(
        ([f'"{word}"' for word in line.split()] for line in text.splitlines()), ","
    ),
}


@pytest.mark.parametrize("clean", [BINARY, REAL, ITEMS], ids=["binary", "real", "items"])
@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_another_way_of_saving_gives_the_same_rows(read, clean, way):
    assert rows_of(read(SAVED_OTHERWISE[way](clean))) == rows_of(read(clean))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("0 1 0\n0 1 1\n", [[0, 1, 0], [0, 1, 1]]),
        ("0 5\n1 7\n", [[0, 5], [1, 7]]),
        ("0 10 200 3000\n1 20 300 4000\n", [[0, 10, 200, 3000], [1, 20, 300, 4000]]),
        ("0 2.0 4 1\n1 3 5 0\n", [[0, 2, 4, 1], [1, 3, 5, 0]]),
        ("1.000e+00 2.5\n+1 3\n0.0 4\n", [[1, 2.5], [1, 3], [0, 4]]),
        ("0 2 4 1\n1 3 4 0\n", [[1, 1, 0, 1, 0, 1], [0, 0, 1, 0, 1, 1]]),
        ("0 2 1\n3 0\n0\n", [[1, 1, 0, 1, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, 0]]),
        ("@data\n0 1\n1 0\n", [[1, 1, 0], [0, 0, 1]]),
    ],
)
def test_neither_layout_is_taken_for_the_other(read, content, rows):
    assert rows_of(read(content)) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "some.txt: the file is empty"),
        ("@relation x\n\n", "the file is empty"),
        (bytes(range(256)), "it is not text"),
        ("1\n0\n", "line 1: a label but no features"),
        ("1 0 1\n\n0 1\n1 1 1\n", "line 3: the file is ragged: line 1 has 3 values, and this one 2"),
        ("1 0\n0 1 1\n0 1 0\n", "line 1: the file is ragged"),
        ("0 5 9\n1 7\n0 3 8\n", "line 2: the file is ragged"),
        ("y a b\n1 0 1\n", "line 1: value 2 is 'a'.*header"),
        ("0 1 2 3 4 5\n1 0 1 0 0 1\n", "line 1: this numbers the columns"),
        ("1 0 1\n0 1 nan\n", "line 2: value 3 is 'nan'"),
        ("1 0 1e999\n", "line 1: value 3 is '1e999', not a finite number"),
        ("1,0,1\n0,,1\n", "line 2: value 2 is missing"),
        ("1\t0\t1\n\t0\t1\n", "line 2: value 1 is missing"),
        ("1 0 1\n? 1 1\n", "line 2: the label is missing"),
        ("1 0 1\n#N/A 1 1\n", "line 2: the label is missing"),
        ("1 0 1\n1e999 1 1\n", "line 2: the label 1e999 is not a finite number"),
        ("1 1,234\n0 12,500\n", "line 1: .*decimals or thousands"),
        ("0 35 50000 1\n1 41 62000 0\n", "matrix .* or itemset lists"),
        ("@data\n0 2 1\n2 2 0\n", "line 3: an item is listed twice"),
        ("@data\n0 2 1\n1 x 0\n", "line 3: .*item ids and the label must be whole numbers"),
        ("@data\n0 2 4 1\n1 3 5 0\n0 3", "line 4: .*cut short"),
        (ITEMS + "1 3 5", "line 4: the file is ragged"),
        pytest.param("@data\n" + "999999 1\n" * 5000, "5000 rows by 1000000 items", id="vast"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_labels_with_fractions_are_numbers_to_predict(read):
    problem = read("1 0 1\n0.37 1 1\n")
    assert (problem.loss.name, problem.targets.tolist()) == ("squared", [1, 0.37])


def test_other_peoples_files_equal_a_naive_reading(shared):
    paths = [*shared.glob("numeric/*.txt"), *shared.glob("multiclass/*.txt"), shared / "cp4im/yeast.txt"]
    for path in paths:
        naive = [[float(word) for word in line.split()] for line in path.read_text().splitlines()]
        assert rows_of(read_plain(path)) == naive, path


def test_both_layouts_of_hepatitis_hold_the_same_rows(shared):
    listed, matrix = (
        read_plain(shared / name) for name in ("tables/cp4im-hepatitis.txt", "cp4im/hepatitis.txt")
    )
    assert listed.values.shape == (137, 68)
    assert sorted(rows_of(listed)) == sorted(rows_of(matrix))
