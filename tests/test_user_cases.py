"""Small inputs on which other tree tools fail. Each runs through the command line and the estimator."""

import _thread
import csv
import io
import itertools
import json
import re
import threading
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from tables import predictions, record, refusal, written

from odt_cli import OptimalTreeClassifier
from odt_cli.support.escaping import latex_text
from odt_cli.tree.model_file import load_model, nested

_PARAMETERS = {
    "depth": "max_depth",
    "timeout": "time_limit",
    "min_support": "min_samples_leaf",
    "algo": "algorithm",
}


@dataclass
class Fitted:
    model: object
    error: float
    status: str
    notices: str
    predict: object  # a frame to labels, as text
    proba: object
    show: object

    @property
    def text(self):
        return str(self.model)


@pytest.fixture(params=["command", "estimator"])
def fit(request, odt, tmp_path):
    """`fit(columns)` takes the last column, `y`, as the target."""
    numbers = itertools.count()

    def by_command(frame, weight=None, class_weight=None, **options):
        model = tmp_path / f"model{next(numbers)}.json"
        words = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
        if weight is not None:
            frame, words = frame.assign(w=weight), [*words, "--weight", "w"]
        if class_weight:
            words += ["--class-weight", ",".join(f"{label}={w}" for label, w in class_weight.items())]
        result = odt("fit", written(tmp_path, frame), "--json", "-o", model, *words)
        if result.exit_code == 2:
            raise ValueError(refusal(result))
        found = json.loads(result.stdout)
        assert result.exit_code == (130 if found["status"] == "interrupted" else 0)

        def answer(rows, *words):
            return odt("predict", model, written(tmp_path, pd.DataFrame(rows), "new.csv"), *words)

        return Fitted(
            load_model(model),
            found["error"],
            found["status"],
            result.stderr,
            lambda rows: predictions(answer(rows)),
            lambda rows: pd.read_csv(io.StringIO(answer(rows, "--proba").stdout)).iloc[:, 1:].to_numpy(),
            lambda form: odt("show", model, "--format", form).stdout_bytes,
        )

    def by_estimator(frame, weight=None, class_weight=None, **options):
        named = {_PARAMETERS[name]: value for name, value in options.items()}
        clf = OptimalTreeClassifier(class_weight=class_weight, **named)
        with warnings.catch_warnings(record=True) as caught, suppress(KeyboardInterrupt):
            warnings.simplefilter("always")
            clf.fit(frame.drop(columns="y"), frame["y"], sample_weight=weight)

        def features(rows):
            return pd.DataFrame(rows).drop(columns="y", errors="ignore")

        return Fitted(
            clf.tree_,
            clf.train_error_,
            clf.status_,
            "\n".join(str(warning.message) for warning in caught),
            lambda rows: [str(label) for label in clf.predict(features(rows))],
            lambda rows: clf.predict_proba(features(rows)),
            lambda form: clf.export(form) if form == "png" else clf.export(form).encode(),
        )

    chosen = by_command if request.param == "command" else by_estimator
    return lambda columns, **options: chosen(pd.DataFrame(columns), **{"depth": 3} | options)


@pytest.fixture(scope="module")
def hard():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.integers(0, 2, (2000, 40))).add_prefix("x").assign(y=rng.integers(0, 2, 2000))


def test_a_plain_threshold(fit):
    fitted = fit({"x": range(1, 11), "y": [int(x > 6) for x in range(1, 11)]})
    assert (fitted.error, fitted.status) == (0, "optimal")
    assert fitted.text == "x <= 6 -> 0  (6 rows; 0: 100%)\nx > 6 -> 1  (4 rows; 1: 100%)"


@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), ("-1", "+1"), ("no", "yes"), ("-", "+"), ("None", "01")])
def test_predictions_use_the_same_labels(fit, labels):
    table = {"x": [1, 2, 3, 4], "y": [labels[0], labels[0], labels[1], labels[1]]}
    assert fit(table).predict(table) == [str(label) for label in table["y"]]


@pytest.mark.parametrize(
    ("low", "high", "shown"),
    [
        (0.0, 1e-8, "5e-09"),
        (1e-8, 2e-8, "1.5e-08"),
        (16777216, 16777217, "16777216"),
        (2**62, 2**62 + 1, str(2**62)),
        (0.1, np.nextafter(0.1, 1), "0.1"),
        (1_700_000_000, 1_700_000_030, "1700000010"),
        (pd.Timestamp("2024-03-01 12:00:10"), pd.Timestamp("2024-03-01 12:00:40"), "2024-03-01 12:00:25"),
        (pd.Timestamp("2024-03-01 00:00:00"), pd.Timestamp("2024-03-01 00:00:30"), "2024-03-01 00:00"),
    ],
)
def test_close_values_are_separated_by_the_printed_threshold(fit, low, high, shown):
    table = {"x": [low, low, high, high], "y": list("aabb")}
    fitted = fit(table)
    assert fitted.error == 0
    assert fitted.predict(table) == list("aabb")
    assert fitted.text.startswith(f"x <= {shown} -> a")
    assert low <= type(low)(shown) < high


def test_a_test_for_missing_values(fit):
    fitted = fit({"a": [1, 2, 3, None, None, None], "y": [0, 0, 0, 1, 1, 1]})
    assert fitted.text == "a is missing -> 1  (3 rows; 1: 100%)\na is present -> 0  (3 rows; 0: 100%)"
    assert b"inf" not in fitted.show("dot")
    assert fitted.predict({"a": [1e9, None]}) == ["0", "1"]


@pytest.mark.parametrize("seed", range(3))
def test_missing_values_leave_no_leaf_empty(fit, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.random(60), "b": rng.choice(list("pqr"), 60), "c": rng.integers(0, 4, 60)})
    frame = frame.mask(rng.random(frame.shape) < 0.3).assign(y=rng.integers(0, 3, 60))
    fitted = fit(frame)
    rows = [int(count) for count in re.findall(r"\((\d+) rows?;", fitted.text)]
    assert len(rows) == fitted.model.n_leaves
    assert min(rows) > 0
    assert sum(rows) == 60
    assert (np.array(fitted.predict(frame)) != frame["y"].astype(str)).sum() == fitted.error


def test_rows_with_no_label_are_left_out_and_counted(fit):
    fitted = fit({"x": range(6), "y": ["a", None, "a", "b", None, "b"]})
    assert "2 rows with no label" in fitted.notices
    assert fitted.model.classes == ("a", "b")
    assert fitted.model.statistics.rows[0] == 4


def test_no_needless_splits(fit):
    frame = pd.DataFrame(itertools.product([0, 1], repeat=3), columns=list("abc"))
    assert fit(frame.assign(y=frame["c"]), depth=3).model.n_leaves == 2


def test_values_first_met_at_predict_follow_the_documented_branch(fit):
    by_category = fit({"c": list("pqqrrr"), "y": list("abbbbb")})
    assert "c is not p -> b" in by_category.text
    assert by_category.predict({"c": ["new", None, "p"]}) == list("bba")
    for labels, larger in (("aaab", "a"), ("abbb", "b")):
        assert fit({"x": [1, 2, 3, 4], "y": list(labels)}).predict({"x": [None, 1]}) == [larger, "a"]


def test_columns_are_matched_by_name(odt, tmp_path):
    model = tmp_path / "model.json"
    odt("fit", written(tmp_path, "a,b,y\n1,7,no\n2,7,no\n3,7,yes\n"), "-o", model)
    assert predictions(odt("predict", model, written(tmp_path, "z,b,a\nq,1,3\nr,9,1\n"))) == ["yes", "no"]
    assert predictions(odt("predict", model, written(tmp_path, "A\n3\n1\n"))) == ["yes", "no"]
    assert "needs the column 'a'" in refusal(odt("predict", model, written(tmp_path, "b,y\n1,no\n")))


def test_the_estimator_names_a_column_that_it_lacks():
    clf = OptimalTreeClassifier().fit(pd.DataFrame({"age": [1, 2], "b": [0, 0]}), [0, 1])
    with pytest.raises(ValueError, match="age"):
        clf.predict(pd.DataFrame({"b": [0]}))


def test_names_are_not_split_on(fit):
    fitted = fit({"name": ["Ann", "Bo", "Cy", "Di"], "x": [1, 1, 2, 2], "y": list("abbb")})
    assert re.search("Left out, as text that differs on .*: name", fitted.notices)
    assert "name" not in fitted.text
    assert fitted.error == 1


def test_awkward_text_stays_text(fit):
    name = 'a "b" <c>&$x$'
    fitted = fit({name: [1, 2, 3, 4], "y": ["=1+1", "=1+1", r"$\bad{$", r"$\bad{$"]})
    assert r'[label="a \"b\" <c>&amp;$x$\n4 rows\n' in fitted.show("dot").decode()
    assert {name, "=1+1", r"$\bad{$"} <= set(ElementTree.fromstring(fitted.show("svg")).itertext())
    assert fitted.show("png").startswith(b"\x89PNG")
    assert latex_text(name) == r"a ''b'' \textless{}c\textgreater{}\&\$x\$"


def test_a_label_that_is_a_formula_stays_text_in_a_spreadsheet(odt, tmp_path):
    table, model = written(tmp_path, "x,y\n1,=1+1\n2,-3\n3,a;=2\n"), tmp_path / "model.json"
    odt("fit", table, "-o", model)
    assert odt("predict", model, table).stdout == 'prediction\n\'=1+1\n-3\n"a;=2"\n'
    header = next(csv.reader(io.StringIO(odt("predict", model, table, "--proba").stdout)))
    assert header == ["prediction", "proba_-3", "proba_=1+1", "proba_a;=2"]


def test_no_header_gives_sensible_names(odt, tmp_path):
    table, model = written(tmp_path, "a,5,1\na,5,2\nb,5,3\nb,5,4\n"), tmp_path / "model.json"
    assert record(odt("fit", table, "--target", 1, "--json", "-o", model))["tree"]["column"] == "column 3"
    assert predictions(odt("predict", model, table)) == list("aabb")
    assert predictions(odt("predict", model, written(tmp_path, "5,4\n5,1\n"))) == list("ba")
    assert str(OptimalTreeClassifier().fit([[5, 1], [5, 2]], [0, 1]).tree_).startswith("x1 <= 1")


@pytest.mark.parametrize("seed", range(3))
def test_a_weight_is_so_many_copies(fit, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"a": rng.integers(0, 5, 40), "b": rng.choice(list("pqr"), 40), "y": rng.integers(0, 2, 40)}
    )
    weight = rng.choice([0, 1, 3], 40)
    plain = fit(frame, depth=2)
    weighted, copied = fit(frame, weight=weight, depth=2), fit(frame.loc[frame.index.repeat(weight)], depth=2)
    assert weighted.error == copied.error > 0
    np.testing.assert_allclose(weighted.proba(frame), copied.proba(frame))
    assert fit(frame, depth=2).text == plain.text


def test_a_class_weight_decides_a_leaf(fit):
    table = {"x": [0] * 10, "y": ["no"] * 9 + ["yes"]}
    assert fit(table, class_weight={"yes": 20}).predict({"x": [0]}) == ["yes"]
    assert fit(table).predict({"x": [0]}) == ["no"]


@pytest.mark.parametrize(
    "table",
    [
        {"x": [1, 2, 3], "y": ["a", "a", "a"]},
        {"x": [1], "y": ["a"]},
        {"x": [1, 1, 1], "c": ["k", "k", "k"], "e": [None] * 3, "y": ["a", "a", "b"]},
    ],
    ids=["one class", "one row", "constant columns"],
)
def test_a_single_leaf(fit, table):
    fitted = fit(table)
    assert (fitted.model.n_leaves, fitted.status) == (1, "optimal")
    assert fitted.predict(table) == ["a"] * len(table["y"])
    assert all(map(fitted.show, ("text", "rules", "dot", "svg")))


def test_a_time_limit_returns_a_recounted_tree_no_worse_than_cart(fit, hard):
    fitted = fit(hard, depth=7, timeout=0.5)
    assert fitted.status == "timeout"
    assert fitted.error <= fit(hard, depth=7, algo="cart").error
    assert (np.array(fitted.predict(hard)) != hard["y"].astype(str)).sum() == fitted.error


def test_ctrl_c_keeps_the_best_tree(fit, hard):
    warm = fit(hard, depth=7, timeout=0.2)

    def press():
        while not any(thread.name == "odt-search" for thread in threading.enumerate()):
            time.sleep(0.01)
        time.sleep(0.5)
        _thread.interrupt_main()

    threading.Thread(target=press, daemon=True).start()
    fitted = fit(hard, depth=7, timeout=60)
    assert (warm.status, fitted.status) == ("timeout", "interrupted")
    assert fitted.model.n_leaves > 1
    assert (np.array(fitted.predict(hard)) != hard["y"].astype(str)).sum() == fitted.error


def test_the_same_fit_gives_the_same_tree(fit):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.random(50), "b": rng.choice(list("pqrs"), 50)})
    frame = frame.assign(twin=frame["a"], y=rng.integers(0, 2, 50))
    assert len({fit(frame).text for _ in range(10)}) == 1


def test_minimum_support_on_lymph(fit, shared):
    frame = pd.read_csv(shared / "cp4im/lymph.txt", sep=r"\s+", header=None).add_prefix("c")
    fitted = fit(frame.iloc[:, 1:].assign(y=frame["c0"]), min_support=20)
    assert (fitted.error, fitted.status) == (20, "optimal")


def test_every_form_of_a_lopsided_tree_agrees(fit):
    table = {"a": [1, 0, 0, 0, 0], "b": [0, 1, 0, 0, 0], "c": [0, 0, 1, 0, 0], "y": list("pqrss")}
    fitted = fit(table)
    assert fitted.predict(table) == table["y"]

    def json_paths(node, path=()):
        if "label" in node:
            return [(path, node["label"])]
        tests = {
            "left": f"{node['column']} <= {node['threshold']}",
            "right": f"{node['column']} > {node['threshold']}",
        }
        return [found for side, test in tests.items() for found in json_paths(node[side], (*path, test))]

    paths = json_paths(nested(fitted.model))
    assert sorted(len(path) for path, _ in paths) == [1, 2, 3, 3]
    for _, row in pd.DataFrame(table).iterrows():
        assert [label for path, label in paths if all(eval(test, dict(row)) for test in path)] == [row["y"]]

    rules = re.findall(r"if (.*) then (\w)", fitted.show("rules").decode())
    assert [(tuple(tests.split(" and ")), label) for tests, label in rules] == paths

    from_text, path = [], []
    for bars, test, label in re.findall(
        r"(?m)^((?:\|   )*)(\w \S+ \d)(?: -> (\w))?", fitted.show("text").decode()
    ):
        path = [*path[: len(bars) // 4], test]
        from_text += [(tuple(path), label)] if label else []
    assert from_text == paths

    dot = fitted.show("dot").decode()
    texts = dict(re.findall(r'(?m)^  (\d+) \[label="(\w)', dot))
    reached = {"0": ()}
    for parent, child, label in re.findall(r'(\d+) -> (\d+) \[label="(.*)"', dot):
        reached[child] = (*reached[parent], f"{texts[parent]} {label}")
    assert [(reached[node], text) for node, text in texts.items() if text in "pqrs"] == paths

    drawn = set(ElementTree.fromstring(fitted.show("svg")).itertext())
    assert {*"abcpqrs", "<= 0", "> 0", "5 rows", "s: 100%"} <= drawn
