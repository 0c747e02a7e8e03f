"""The saved model: samples of every format version, damage, and `odt show`."""

import json
from itertools import combinations, cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from tables import predictions, refusal, written

from odt_cli import OptimalTreeClassifier, load
from odt_cli.support.errors import InputError
from odt_cli.support.escaping import csv_cell, dot_string, markdown_text, one_line
from odt_cli.tree.model_file import VERSION, as_json, load_model
from odt_cli.tree.show import picture
from odt_cli.tree.show.text import as_dot

SAMPLES = Path(__file__).parent / "samples"
SAMPLE = SAMPLES / "model-v1.json"


def test_every_format_version_has_a_sample():
    assert all((SAMPLES / f"model-v{version}.json").exists() for version in range(1, VERSION + 1))


def test_version_1_opens_whole(odt, tmp_path):
    added = {"version": 2, "loss": {"name": "errors"}, "inputs": {}}
    assert json.loads(as_json(load_model(SAMPLE))) == json.loads(SAMPLE.read_bytes()) | added
    assert odt("show", SAMPLE).stdout.splitlines() == [
        "amount <= 12.5 € or missing",
        "|   city is in {Köln, Oslo} -> late  (5 rows; late: 80%, on time: 20%)",
        "|   city is not in {Köln, Oslo} -> on time  (6 rows; on time: 100%)",
        "amount > 12.5 €",
        "|   placed is missing -> late  (4 rows; late: 25%, on time: 75%; weighted, late: 75%)",
        "|   placed is present",
        "|   |   placed <= 2024-06-02 -> on time  (2 rows; on time: 100%)",
        "|   |   placed > 2024-06-02 -> late  (7 rows; late: 100%)",
    ]
    rows = "city;placed;amount\nOslo;;free\nRome;;12,5 €\nOslo;;13\nOslo;02/06/2024;13\nOslo;03/06/2024;13\n"
    path = written(tmp_path, rows)
    assert predictions(odt("predict", SAMPLE, path)) == ["late", "on time", "late", "on time", "late"]
    assert odt("predict", SAMPLE, path, "--proba").stdout.splitlines()[3] == "late,0.75,0.25"


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("model-v2", ["on time", "on time", "late"]),
        ("model-v2-squared", [pytest.approx(mean, abs=1e-3) for mean in (7.812, 3.077, 7.812)]),
        ("model-v2-policy", ["post", "courier", "courier"]),
    ],
)
def test_version_2_opens_whole(name, answers):
    path = SAMPLES / f"{name}.json"
    assert json.loads(as_json(load_model(path))) == json.loads(path.read_bytes())
    rows = pd.DataFrame({"size": ["S", "L", "XL"], "placed": ["2024-09-01", "2024-02-01", "2024-09-01"]})
    assert load(path).predict(rows).tolist() == answers


def test_version_1_loads_as_a_classifier():
    rows = pd.DataFrame({"city": ["Oslo", "Bern", "Oslo"], "placed": [None] * 3, "amount": [1, 1, 13]})
    clf = load(SAMPLE)
    assert clf.predict(rows).tolist() == ["late", "on time", "late"]
    assert clf.predict_proba(rows).tolist() == [[0.8, 0.2], [0, 1], [0.75, 0.25]]
    assert (clf.status_, clf.train_error_, clf.max_depth) == ("optimal", 4, 3)


def entries_of(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from entries_of(holder[key])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("model-*.json")), ids=lambda path: path.stem)
def test_any_one_wrong_entry_is_refused_or_harmless(sample, tmp_path):
    document, refused = json.loads(sample.read_bytes()), 0
    wrongs = cycle([None, -1, 0, 10**400, 1.7e308, float("nan"), "brier", [], {}])
    for holder, key in entries_of(document):
        right = holder[key]
        for wrong in islice(wrongs, 2):
            holder[key] = wrong
            try:
                model = load_model(written(tmp_path, json.dumps(document)))
            except InputError:
                refused += 1
            else:
                assert as_dot(model.outline()) and as_json(model)
        holder[key] = right
    assert refused > 50


def nested_too_deep(model):
    for _ in range(65):
        model["tree"] = model["tree"] | {"left": model["tree"]}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda model: model.update(version=3), "from a newer odt"),
        (lambda model: model.pop("format"), "not a model"),
        (lambda model: model.pop("classes"), "`classes` is missing"),
        (lambda model: model["tree"].pop("left"), "missing required field `left`"),
        (lambda model: model["tree"].pop("threshold"), "missing required field `threshold`"),
        (lambda model: model["tree"].update(threshold="12"), "got `str`"),
        (lambda model: model["tree"].update(threshold=float("nan")), "Expected `float` >="),
        (lambda model: model["tree"].update(column="weight"), "not among its features"),
        (lambda model: model["tree"]["left"]["left"].update(label="on time"), "heaviest class"),
        (lambda model: model["tree"]["left"]["left"].update(counts=[0, 0]), "empty"),
        (nested_too_deep, "nested more than 64"),
    ],
)
def test_a_damaged_model_is_refused(odt, tmp_path, damage, cause):
    model = json.loads(SAMPLE.read_bytes())
    damage(model)
    assert cause in refusal(odt("show", written(tmp_path, json.dumps(model))))


def test_other_files_are_not_models(odt, tmp_path):
    assert "cut short" in refusal(odt("show", written(tmp_path, SAMPLE.read_bytes()[:300])))
    assert "nested more than" in refusal(odt("show", written(tmp_path, '{"a":' * 100_000)))
    assert "not a model" in refusal(odt("predict", written(tmp_path, "x,y\n1,a\n"), SAMPLE))
    assert "No such file" in refusal(odt("show", tmp_path / "none.json"))


def test_the_format_follows_the_name_of_the_output(odt, tmp_path):
    for name, start in (
        ("t.PNG", b"\x89PNG"),
        ("t.svg", b"<?xml"),
        ("t.dot", b"digraph"),
        ("t.txt", b"amount"),
    ):
        assert odt("show", SAMPLE, "-o", tmp_path / name).exit_code == 0
        assert (tmp_path / name).read_bytes().startswith(start)
    assert "no format for .jpg" in refusal(odt("show", SAMPLE, "-o", tmp_path / "t.jpg"))


def test_no_two_texts_of_a_picture_overlap():
    rng = np.random.default_rng(0)
    clf = OptimalTreeClassifier(5, algorithm="cart").fit(
        rng.random((200, 3)), rng.choice(["short", "a long one"], 200)
    )
    ax = clf.plot(Figure(picture.natural_size(clf.tree_.outline())).add_axes((0, 0, 1, 1)))
    boxes = [text.get_window_extent().padded(-2) for text in ax.texts]
    assert len(boxes) > 50
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_escaping():
    assert one_line("a\x1b[31m\nb") == r"a\x1b[31m\nb"
    assert dot_string("a\\", '"') == r'"a\\\n\""'
    assert markdown_text("a|b*") == r"a\|b\*"
    assert list(map(csv_cell, ["=1", "@a", " -a1", "-1.5", "+", -2])) == [
        "'=1",
        "'@a",
        "' -a1",
        "-1.5",
        "+",
        -2,
    ]
