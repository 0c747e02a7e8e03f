"""`odt run`, in this process."""

import json

import numpy as np
import pytest

from odt_cli.fitting import dataset, named
from odt_cli.tree.recount import misclassified

XOR = "0 0 0\n1 0 1\n1 1 0\n0 1 1\n"


@pytest.fixture
def file(tmp_path):
    def write(content, name="some.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


def records(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line, parse_constant=pytest.fail) for line in result.stdout.splitlines()]


def rows(result):
    header, _, *lines = result.stdout.split("\n\n")[1].splitlines()
    return [dict(zip(header.split(), line.split(), strict=True)) for line in lines]


def test_the_record_holds_a_tree_with_the_error_that_it_reports(odt):
    (record,) = records(
        odt("run", "tic-tac-toe", "--algo", "lds", "--depth", 4, "--timeout", "inf", "--json")
    )
    problem = named.load("tic-tac-toe")
    assert misclassified(record["tree"], problem.values, problem.targets).sum() == 137
    expected = {"dataset": "tic-tac-toe", "algo": "lds", "depth": 4, "error": 137, "lower_bound": 137}
    assert record.items() >= expected.items() and record["status"] == "optimal"
    assert record["options"].items() >= {"schedule": "inc", "timeout": None, "min_support": 1}.items()
    assert record["trace"][-1][1] == 137


def test_one_dataset_gets_its_tree(odt, file):
    result = odt("run", file("no 1.5\nno 2.5\nyes 7.5\n"), "--algo", "cart")
    heading, _, tree = result.stdout.split("\n\n")
    assert heading == "cart, depth 3, time limit 60 s"
    assert rows(result)[0].items() >= {"dataset": "some", "rows": "3", "error": "0", "leaves": "2"}.items()
    assert [line.split("-> ")[1].split()[0] for line in tree.splitlines()] == ["no", "yes"]


def test_several_datasets_get_their_trees_on_request(odt, file):
    words = ["run", file(XOR, "a/same.txt"), file(XOR + "1 0 0\n", "b/same.txt"), "--algo", "dl85"]
    result = odt(*words)
    assert [(row["dataset"], row["error"]) for row in rows(result)] == [
        (str(words[1]), "0"),
        (str(words[2]), "1"),
    ]
    assert "->" not in result.stdout and odt(*words, "--trees").stdout.count("same.txt:\n") == 2


def test_a_table_is_a_dataset(odt, file):
    words = ["run", file("size,kind\n1,small\n2,small\n8,large\n9,large\n", "some.csv"), "--algo", "cart"]
    (record,) = records(odt(*words, "--json"))
    assert record["target"] == "kind" and "size" in json.dumps(record["named_tree"])
    assert record["tree"]["feature"] == 0 and 2 <= record["tree"]["threshold"] < 8
    result = odt(*words)
    assert rows(result)[0]["error"] == "0" and "size <= " in result.stdout


@pytest.mark.parametrize(
    ("words", "status"),
    [(["--timeout", 0.05], "timeout"), (["--recursion-budget", 50], "budget"), (["--timeout", 0], "timeout")],
)
def test_a_stopped_run_succeeds_and_says_why_it_stopped(odt, hard_file, words, status):
    (record,) = records(odt("run", hard_file, "--algo", "lds", "--depth", 6, *words, "--json"))
    assert record["status"] == status and record["lower_bound"] < record["error"]


def test_a_search_of_only_some_thresholds_says_so(odt):
    result = odt("run", "blobs-200", "--algo", "lds", "--depth", 1)
    assert rows(result)[0]["status"] == "heuristic" and "lds tries at most 32 quantiles" in result.stdout


def test_checkpoints_become_columns(odt, file):
    lines = odt("run", file(XOR), "--algo", "lds", "--checkpoints", "30,60").stdout.splitlines()
    assert lines[2].endswith("at 30 s  at 60 s") and lines[4].split()[-2:] == ["0", "0"]


@pytest.mark.parametrize(("weight", "label", "error", "objective"), [("1=20", 1, 9, 9), ("1=2", 0, 1, 2)])
def test_class_weights_decide_the_leaf(odt, file, weight, label, error, objective):
    words = ["run", file("0 1\n" * 9 + "1 1\n"), "--algo", "cart", "--class-weight", weight]
    (record,) = records(odt(*words, "--json"))
    assert (record["tree"], record["error"], record["objective"]) == ({"label": label}, error, objective)
    assert rows(odt(*words))[0]["objective"] == str(objective)


def test_jobs_give_the_same_records_in_the_same_order(odt, file, hard_file):
    words = ["run", hard_file, file(XOR), "tic-tac-toe", "--algo", "dl85", "--depth", 2, "--json"]
    alone, together = (
        [
            (record["dataset"], record["calls"], record["tree"])
            for record in records(odt(*words, "--jobs", jobs))
        ]
        for jobs in (1, 2)
    )
    assert alone == together and len(alone) == 3


def test_without_the_papers_data_the_builtin_suite_is_run(odt):
    result = odt("run", "--algo", "c45", "--json")
    assert [record["dataset"] for record in records(result)] == named.suite("builtin")
    assert "odt data fetch --from" in result.stderr and "builtin" in result.stderr


def test_with_the_papers_data_its_23_are_run(odt, shared, monkeypatch):
    monkeypatch.setenv("ODT_DATA", str(shared / "cp4im"))
    assert [row["dataset"] for row in rows(odt("run", "--algo", "c45"))] == named.suite("cp4im")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("anneal", "could not be downloaded"),
        ("--suite cp4im", "could not be downloaded"),
        ("tic-tac-toe nonesuch", "unknown dataset 'nonesuch'"),
        ("--suite other", "'other' is not one of"),
        ("--depth 21", "depth must be a whole number from 0 to 20"),
        ("--depth two", "'two' is not a valid integer"),
        ("--timeout -1", "timeout must be a number that is not negative"),
        ("--timeout nan", "timeout must be"),
        ("--min-support 0", "min-support must be"),
        ("--memory much", "'much' is not a size"),
        ("--jobs 0", "at least 1"),
        ("--algo dl85 --schedule exp", "schedule does not apply to dl85"),
        ("--algo lds --threads 2", "threads does not apply to lds"),
        ("tic-tac-toe --class-weight 2=5", "tic-tac-toe: class-weight names '2', which is not a class"),
        ("--deep 3", "No such option"),
    ],
)
def test_bad_input_is_one_line(odt, words, cause):
    result = odt("run", *words.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1


def test_a_refused_dataset_does_not_stop_the_others(odt, file, monkeypatch):
    uneven = named.Problem.from_arrays(
        np.eye(3, dtype=np.uint8), np.array([0, 0, 1]), np.arange(1.5, 4), "uneven"
    )
    problems = {"uneven": uneven, "xor": named.load(str(file(XOR)))}
    monkeypatch.setattr(named, "load_dataset", lambda name, *_, **__: named.Dataset(problems[name]))
    result = odt("run", *problems, "--algo", "lds")
    assert result.exit_code == 2 and "Error: uneven: " in result.stderr
    assert [row["dataset"] for row in rows(result)] == ["some"]


def test_a_crash_does_not_stop_the_others(odt, monkeypatch):
    solve = dataset.solve

    def crash_on_wine(problem, *given):
        return solve(problem, *given) if problem.name != "wine" else 1 / 0

    monkeypatch.setattr(dataset, "solve", crash_on_wine)
    result = odt("run", "wine", "iris", "--depth", "1", "--json")
    assert (result.exit_code, json.loads(result.stdout)["dataset"]) == (1, "iris")
    assert result.stderr == "Error: wine: ZeroDivisionError: division by zero\n"
