"""A row's rule holds for that row, whatever training had."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pytest

from odt_cli import OptimalTreeClassifier

GRADES = list("ABCD")
VALUES = {
    "sex": ["female", "male"],
    "phone": ["No", "fixed", "mobile"],
    "city": ["Lyon", "Oslo", "Rome", "Turin"],
    "grade": GRADES,
    "age": [1.0, 2.0, 3.0, 4.0],
}


def holds(condition, row):
    """Reads the words as a person would."""
    name, words = condition.strip("()").split(" ", 1)
    value = row[name]
    if pd.isna(value):
        return "missing" in words
    if words in ("is missing", "is present"):
        return words == "is present"
    words = re.sub(",? or (is )?missing$", "", words)
    if cut := re.fullmatch(r"(<=|>) (\S+)( or not met in training)?", words):
        if name == "grade" and value not in GRADES:
            return bool(cut[3])
        return (value <= (cut[2] if name == "grade" else float(cut[2]))) == (cut[1] == "<=")
    negation, listed = re.fullmatch(r"is (not |anything but )?(?:in )?\{?(.*?)\}?", words).groups()
    return (value in listed.split(", ")) != bool(negation)


def drawn(random, n_rows, extras):
    return pd.DataFrame(
        {name: random.choice(np.array(VALUES[name] + extras(name), dtype=object), n_rows) for name in VALUES}
    ).astype({"age": float})


@pytest.mark.parametrize("seed", range(6))
def test_each_rule_holds_for_its_row(seed):
    random = np.random.default_rng(seed)
    training = drawn(random, 120, lambda name: [None] if random.random() < 0.3 else [])
    training["grade"] = pd.Categorical(training["grade"], GRADES, ordered=True)
    tree = OptimalTreeClassifier(5, algorithm="cart").fit(training, random.integers(3, size=120))
    new = drawn(random, 300, lambda name: [None] if name == "age" else [None, "other"])
    with pytest.warns(UserWarning, match="training"):
        rules, leaves = tree.explain(new), tree.apply(new)
    usual = tree.tree_.rules()
    for rule, leaf, row in zip(rules, leaves, new.to_dict("records"), strict=True):
        assert all(holds(condition, row) for condition in rule.split(" and ")), (rule, row)
        if all(row[name] in VALUES[name] for name in VALUES):
            assert rule == usual[leaf]
    assert set(rules) - set(usual.values())


def test_the_command_words_new_and_missing_values(odt, tmp_path):
    model, new = tmp_path / "model.json", tmp_path / "new.csv"
    training = pd.DataFrame({"sex": ["female"] * 2 + ["male"] * 3})
    OptimalTreeClassifier(1, algorithm="cart").fit(training, list("ppqqq")).save(model)
    new.write_text("id,sex\n1,male\n2,other\n3,\n4,female\n")
    result = odt("predict", model, new, "--explain", "--proba")
    assert list(csv.reader(io.StringIO(result.stdout)))[1:] == [
        ["q", "0.0", "1.0", "2", "sex is male"],
        ["q", "0.0", "1.0", "2", "sex is not female"],
        ["q", "0.0", "1.0", "2", "sex is male, or is missing"],
        ["p", "1.0", "0.0", "1", "sex is female"],
    ]
