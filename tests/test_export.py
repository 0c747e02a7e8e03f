"""SQL, the Python module and the scikit-learn tree give every row what `predict` gives it."""

import datetime as dt
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot
from click.testing import CliRunner
from mixed_tables import AWKWARD_WORDS, KINDS, beside, mixed_table
from sqlglot import exp

from odt_cli import OptimalPolicyTree, OptimalTreeClassifier, OptimalTreeRegressor, load
from odt_cli.cli import main
from odt_cli.support.errors import InputError
from odt_cli.tree.export.dialects import DIALECTS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # notes on how the cells were read

LOSSES = ("errors", "brier", "log", "cost", "squared", "policy")


def fitted(X, loss, rng, depth=5):
    """A greedy tree on noise tests many columns in many ways."""
    size = {"max_depth": depth, "algorithm": "cart"}
    if loss == "squared":
        return OptimalTreeRegressor(**size).fit(X, rng.normal(size=len(X)))
    if loss == "policy":
        return OptimalPolicyTree(**size).fit(
            X, pd.DataFrame(rng.random((len(X), 3)), columns=AWKWARD_WORDS[:3])
        )
    labels = [AWKWARD_WORDS[3:6], (-1, 0, 7), (False, True, True)][rng.integers(3)]
    y = np.array(labels)[rng.integers(3, size=len(X))]
    if loss == "cost":
        n_classes = len(set(labels))
        costs = rng.integers(1, 5, (n_classes, n_classes)) * (1 - np.eye(n_classes))
        return OptimalTreeClassifier(**size, cost_matrix=costs).fit(X, y)
    return OptimalTreeClassifier(**size, loss=loss).fit(X, y)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def in_sqlite(expression, rows, types=None):
    def stored(value):
        return str(value) if isinstance(value, dt.date | dt.time) else value

    columns = [f"{quoted(name)} {(types or {}).get(name, '')}" for name in rows[0]]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(columns)})")
        cells = [list(map(stored, row.values())) for row in rows]
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(columns))})", cells)
        return [answer for (answer,) in database.execute(f"SELECT {expression} FROM t ORDER BY rowid")]


def in_duckdb(expression, rows):
    with closing(duckdb.connect(config={"threads": 1})) as database:
        database.execute("SET TimeZone = 'Asia/Tokyo'")
        database.register("t", rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows))
        return [answer for (answer,) in database.execute(f"SELECT {expression} FROM t").fetchall()]


def as_module(source):
    module = {}
    exec(source, module)
    return module


def new_rows(table, model, rng):
    """Training's rows, and copies with a value at or beside a threshold, a new spelling, or none."""
    changes = [(name, value) for name, kind in table.kinds.items() for value in (*kind.later, None)]
    for split in filter(None, model.splits):
        if split.threshold is not None:
            name = split.feature.name
            changes += [(name, value) for value in beside(split.threshold, table.kinds[name].sql_type)]
    chosen = rng.permutation(len(table.typed))[:25]
    return table.typed + [table.typed[at] | {name: value} for name, value in changes for at in chosen]


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_every_export_predicts_as_odt_does(seed, tmp_path):
    rng, names = np.random.default_rng(seed), list(KINDS)
    table = mixed_table(rng, [names[seed], *rng.choice(names, 2)])
    estimator = fitted(table.written, LOSSES[seed % len(LOSSES)], rng)
    estimator.save(tmp_path / "model.json")
    loaded, module = load(tmp_path / "model.json"), as_module(estimator.export("python"))
    rows = new_rows(table, estimator.tree_, rng)
    X = pa.Table.from_pylist(rows)
    leaves, predictions = estimator.apply(X).tolist(), estimator.predict(X).tolist()
    assert len(set(leaves)) > 2

    written = table.written.astype(object).to_dict("records")
    assert estimator.apply(table.written).tolist() == leaves[: len(written)]
    assert list(map(module["leaf"], written)) == leaves[: len(written)]
    assert list(map(module["leaf"], rows)) == leaves
    assert list(map(module["predict"], rows)) == predictions == loaded.predict(X).tolist()

    for answer, expected in (("leaf", leaves), ("prediction", predictions)):
        assert in_duckdb(loaded.export("sql", dialect="duckdb", answer=answer), X) == expected
        from_sqlite = in_sqlite(loaded.export("sql", dialect="sqlite", answer=answer), rows)
        # SQLite may miss the last digit of a long literal.
        assert from_sqlite == (
            pytest.approx(expected, rel=1e-15) if isinstance(expected[0], float) else expected
        )
    standard = estimator.export("sql", answer="leaf")
    assert in_sqlite(standard, rows) == leaves
    without_nan = pa.table(
        {name: pa.array([row[name] for row in rows], from_pandas=True) for name in rows[0]}
    )
    assert in_duckdb(standard, without_nan) == leaves

    for source in (estimator, loaded):
        pipeline = pickle.loads(pickle.dumps(source.to_sklearn()))
        assert pipeline[-1].apply(pipeline[:-1].transform(X)).tolist() == leaves
        assert pipeline.predict(X).tolist() == predictions


@pytest.mark.parametrize("dialect", DIALECTS)
def test_names_and_categories_stay_text_in_every_dialect(dialect):
    rng = np.random.default_rng(0)
    table = mixed_table(rng, list(KINDS), n_rows=300)
    estimator = fitted(table.written, "policy", rng, depth=7)
    [expression] = sqlglot.parse(estimator.export("sql", dialect=dialect), dialect)
    assert isinstance(expression, exp.Case)
    names = {".".join(part.name for part in column.parts) for column in expression.find_all(exp.Column)}
    names.discard("NAN")  # sqlglot takes Oracle's IS NAN for a comparison with a column
    assert names == {feature.name for feature in estimator.tree_.features}
    texts = {literal.name for literal in expression.find_all(exp.Literal, exp.National)}
    assert texts >= set(estimator.predict(table.written))


def saved(tmp_path, text, *options):
    (tmp_path / "rows.csv").write_text(text, encoding="utf-8")
    run("fit", tmp_path / "rows.csv", "--depth", 2, "-o", tmp_path / "model.json", *options)
    return tmp_path / "model.json"


def run(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == exit_code, result.output
    return result.output if exit_code else result.stdout


@pytest.mark.parametrize(("code", "others"), [("-999", "high"), ("999", "low")])
def test_a_number_that_means_missing_is_missing_everywhere(code, others, tmp_path):
    lines = [f"{x},{'low' if x < 5 else 'high'}" for x in range(10)] + [f"{code},{others}"] * 3
    path = saved(tmp_path, "x,y\n" + "\n".join(lines), f"--missing={code}", "--depth", 1)
    rows, expected = [{"x": x} for x in (float(code), None, -998.0, 998.0)], [others, others, "low", "high"]
    assert in_sqlite(run("show", path, "--format", "sql"), rows) == expected
    assert in_duckdb(run("show", path, "--format", "sql", "--dialect", "duckdb"), rows) == expected
    assert list(map(as_module(run("show", path, "--format", "python"))["predict"], rows)) == expected
    assert load(path).to_sklearn().predict(pd.DataFrame(rows)).tolist() == expected


def test_sqlite_reads_the_text_that_its_import_leaves(tmp_path):
    cells = ["2", "3.5", "9", "10", "25", "100", "", "NA"]
    expected = ["low", "low", "low", "high", "high", "high", "low", "low"]
    path = saved(tmp_path, "x,y\n" + "\n".join(map(",".join, zip(cells, expected, strict=True))))
    sql = run("show", path, "--format", "sql", "--dialect", "sqlite")
    assert in_sqlite(sql, [{"x": cell} for cell in cells], {"x": "TEXT"}) == expected
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(sql, [{"other": 1}])


@pytest.mark.parametrize(
    ("training", "cells"),
    [
        (
            ["1,000.5", "2,000.5"],
            [
                "1,499",
                "1 501",
                "1'501",
                "\uff11\uff15\uff10\uff11",
                "\u22125",
                "1.5e3",
                "(2,000)",
                "nil",
                "+2000",
                "1,5",
            ],
        ),
        (["<0.5", "0.5", *map(str, range(1, 30))], ["<0.5", "< 0.5", "0.5", ">0.4", ">0.5", "0.4"]),
        (
            ["13/01/2020", "13/06/2020"],
            ["01/05/2020", "5.1.2020", "2020-05", "1 May 20", "May 1st, 2020", "1/1/69"],
        ),
        (["09:00", "15:00"], ["12:00 am", "12:01 pm", "11:59:59.5", "12:00", "1:00PM", "unknown"]),
    ],
)
def test_the_module_reads_text_as_the_reader_does(training, cells):
    y = [0] + [1] * (len(training) - 1)
    estimator = OptimalTreeClassifier(max_depth=1).fit(pd.DataFrame({"x": training * 3}), y * 3)
    predict = as_module(estimator.export("python"))["predict"]
    expected = [estimator.predict(pd.DataFrame({"x": [cell]}))[0] for cell in cells]
    assert [predict({"x": cell}) for cell in cells] == expected and set(expected) == {0, 1}
    with pytest.raises(ValueError, match="column 'x': cannot read 'soon'"):
        predict({"x": "soon"})
    with pytest.raises(KeyError, match="needs the column 'x'"):
        predict({"y": cells[0]})


def test_the_module_guesses_no_mark_that_training_left_open():
    X = pd.DataFrame({"x": [1, 2000] * 3})
    estimator = OptimalTreeClassifier(max_depth=1, algorithm="cart").fit(X, [0, 1] * 3)
    with pytest.raises(ValueError, match="decimals or for thousands"):
        as_module(estimator.export("python"))["predict"]({"x": "1,234"})


def test_the_module_runs_on_the_standard_library_alone(tmp_path):
    path = saved(tmp_path, "größe,y\n1,klein\n2,klein\n8,groß\n9,groß\n")
    run("show", path, "-o", tmp_path / "sizes.py")
    assert (tmp_path / "sizes.py").read_text(encoding="ascii") == load(path).export("python")
    script = (
        "import sys; sys.path.append('.'); import sizes; print(ascii(sizes.details({'gr\\xf6\\xdfe': 7})))"
    )
    printed = subprocess.run([sys.executable, "-ISc", script], cwd=tmp_path, capture_output=True, text=True)
    assert printed.stdout.strip() == ascii({"prediction": "groß", "proba_groß": 1.0, "proba_klein": 0.0})


def test_sql_gives_probabilities():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 9, (200, 2)), columns=["a", "b"])
    estimator = OptimalTreeClassifier(max_depth=2).fit(X, rng.choice(["no", "yes"], 200))
    shares = in_duckdb(estimator.export("sql", answer="proba_yes"), X.to_dict("records"))
    assert shares == estimator.predict_proba(X)[:, 1].tolist()
    with pytest.raises(InputError, match="must be one of prediction, proba_no, proba_yes"):
        estimator.export("sql", answer="proba_maybe")


def test_a_threshold_is_not_rounded_to_a_columns_float32():
    estimator = OptimalTreeClassifier(max_depth=1).fit(pd.DataFrame({"x": [0.05, 0.15]}), [0, 1])
    X = pa.table({"x": pa.array([0.1, 0.09], pa.float32())})
    assert in_duckdb(estimator.export("sql"), X) == estimator.predict(X).tolist() == [1, 0]


def test_a_deep_tree_is_not_nested_deeper_than_databases_allow():
    X = pd.DataFrame({"x": np.arange(21.0)})
    estimator = OptimalTreeRegressor(max_depth=20, algorithm="cart").fit(X, 4.0**X.x)
    sql = estimator.export("sql", answer="leaf")
    assert estimator.get_depth() > 12 and sql.count("CASE") <= 8
    assert in_sqlite(sql, X.to_dict("records")) == estimator.apply(X).tolist()


def test_a_tree_of_one_leaf():
    X = pd.DataFrame({"x": ["a", "b", "a", "b"]})
    estimator = OptimalTreeClassifier(max_depth=0).fit(X, ["it's", "it's", "it's", "no"])
    assert in_sqlite(estimator.export("sql"), [{"x": "a"}]) == ["it's"]
    assert as_module(estimator.export("python"))["predict"]({}) == "it's"
    assert estimator.to_sklearn().predict(X).tolist() == ["it's"] * 4


def test_moments_that_a_database_cannot_keep_apart_are_refused():
    X = pd.DataFrame({"at": pd.to_datetime(["2024-01-01 00:00:00.000100", "2024-01-01 00:00:00.000200"])})
    estimator = OptimalTreeClassifier(max_depth=1).fit(X, [0, 1])
    assert in_duckdb(estimator.export("sql", dialect="duckdb"), pa.table(X)) == [0, 1]
    with pytest.raises(InputError, match="finer than sqlite"):
        estimator.export("sql", dialect="sqlite")


def test_options_for_sql_are_refused_with_other_formats(tmp_path):
    path = saved(tmp_path, "x,y\n1,a\n2,a\n8,b\n9,b\n")
    assert "only to --format sql" in run("show", path, "--dialect", "mysql", exit_code=2)
    run("show", path, "-o", tmp_path / "tree.sql", "--dialect", "MySQL")
    assert (tmp_path / "tree.sql").read_text() == "CASE\n  WHEN `x` <= 5 THEN 'a'\n  ELSE 'b'\nEND\n"
