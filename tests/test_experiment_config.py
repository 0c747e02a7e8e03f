import re
from pathlib import Path

import pytest

from odt_cli.experiments.config import read_grid, shipped_grid, shipped_names
from odt_cli.experiments.runner import load_datasets
from odt_cli.support.errors import InputError

DATA = 'datasets = ["iris"]\n'
CART = "[algorithms.cart]\n"


def problems_of(grid):
    return {name: by_loss[None].problem for name, by_loss in load_datasets([grid])[0].items()}


@pytest.fixture
def read(tmp_path):
    def read(text, quick=False, encoding="utf-8"):
        (tmp_path / "study.toml").write_text(text, encoding=encoding)
        return read_grid(tmp_path / "study.toml", quick)

    return read


def test_shared_lists_are_rows_and_own_lists_are_columns(read):
    grid = read(
        DATA + "[options]\ndepth = [2, 3]\nmin-support = 5\nmemory = '1M'\n"
        "[algorithms.lds]\nmax_discrepancy = [1, 2]\n[algorithms.dl85]\nbudget_from = 'lds'"
    )
    runs = grid.runs(["iris"])
    columns = [f"{algo}_max_discrepancy{limit}" for algo in ("lds", "dl85") for limit in (1, 2)]
    assert [(run.options.depth, run.column) for run in runs] == [(d, c) for d in (2, 3) for c in columns]
    assert [run.leader for run in runs[4:]] == [None, None, runs[4], runs[5]]
    assert {(run.options.min_support, run.options.memory) for run in runs} == {(5, 1 << 20)}


def test_flags_and_quick_override_the_file(read):
    text = "suite = 'cp4im'\n[options]\ndepth = 5\ntimeout = 9\n[algorithms.cart]\ndepth = 6\n"
    text += "[quick]\ndatasets = ['wine']\noptions = { timeout = 1 }"
    quick = read(text, quick=True)
    assert [source.name for source in quick.sources()] == ["wine"]
    assert [(run.options.depth, run.options.timeout) for run in quick.runs(["wine"])] == [(6, 1)]
    flagged = read(text).on(["iris"]).with_options(depth=[1, 2], timeout=None)
    assert [source.name for source in flagged.sources()] == ["iris"]
    assert [(run.options.depth, run.options.timeout) for run in flagged.runs(["iris"])] == [(1, 9), (2, 9)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DATA + "titel = 'x'\n" + CART, "unknown key 'titel'; did you mean 'title'?"),
        (DATA + "[options]\ndeph = 3\n" + CART, "unknown key 'options.deph'"),
        (DATA + CART + "shedule = 'inc'", "unknown key 'algorithms.cart.shedule'"),
        (DATA + CART + "[quick]\ntimeout = 1", "unknown key 'quick.timeout'"),
        (DATA + CART + "[quick.options]\ntimeuot = 1", "options.timeuot'"),
        ("datasets = [{ file = 'a.txt', nam = 'a' }]\n" + CART, "unknown key 'datasets.nam'"),
        ("datasets = [{ sklearn = 'fetch_covtype' }]\n" + CART, "unknown sklearn dataset 'fetch_covtype'"),
        ("datasets = [3]\n" + CART, "a dataset is a name"),
        ("datasets = 'iris'\n" + CART, "Expected `array`, got `str` - at `datasets`"),
        (DATA + "report = 'os'\n" + CART, "unknown report 'os'"),
        (DATA + CART + "schedule = 'inc'", "schedule does not apply to cart"),
        (DATA + CART + "depth = [1, 21]", "depth must be a whole number from 0 to 20"),
        (DATA + CART + "depth = []", "algorithms.cart.depth must be a value or a list"),
        (DATA + CART + "memory = 'lots'", "memory must be a size"),
        (DATA + "[algorithms.mine]", "algorithms.mine needs an algo"),
        (DATA + "[algorithms.dl85]\nbudget_from = 'dl85'", "unknown budget_from 'dl85'"),
        (DATA + CART + "[algorithms.dl85]\nbudget_from = 'cart'", "only they count calls"),
        (DATA + "[options]\ndepth = [1, 2]\n" + CART + "depth = 3", "would hide the list options.depth"),
        (DATA + "[algorithms.rows]\nalgo = 'cart'", "algorithms.rows: the tables use that name"),
        (
            DATA + "[algorithms.lds]\nschedule = ['inc']\n[algorithms.lds_schedule_inc]\nalgo = 'c45'",
            "that name",
        ),
        (DATA + "folds = 1\n" + CART, "Expected `int` >= 2 - at `folds`"),
        (DATA + "seeds = 2\n[options]\nseed = 1\n" + CART, "both given"),
        (DATA + "loss = 'hinge'\n" + CART, "unknown loss 'hinge'"),
        (DATA + "measure = 'test_score'\n" + CART, "needs held-out rows"),
        (DATA + "[algorithms.mine]\nestimator = 'MyTree'", 'must be written "module:name"'),
        (DATA + "[algorithms.mine]\nestimator = 'a:B'\nalgo = 'cart'", "only one of"),
        (DATA + CART + "params = { depth = 2 }", "params is for outside algorithms"),
        ("datasets = [{ file = '*.csv', name = 'a' }]\n" + CART, "cannot have a name"),
        (DATA, "no algorithm is given"),
        (CART, "no data is given"),
        (DATA + "[algorithms.cart", "Expected ']'"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=f"study.toml: .*{re.escape(cause)}"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it(read, encoding):
    assert read("title = 'Größe'\r\n" + DATA + CART, encoding=encoding).title == "Größe"


def test_every_kind_of_dataset(read, tmp_path):
    (tmp_path / "mine.txt").write_text("0 0 1\n1 1 0\n")
    grid = read(
        "datasets = ['mine.txt', { file = 'mine.txt', name = 'again' }, 'tic-tac-toe', "
        "{ sklearn = 'make_moons', n_samples = 30 }, { sklearn = 'load_iris' }]\n" + CART
    )
    first, second = problems_of(grid), problems_of(grid)
    rows = {"mine": 2, "again": 2, "tic-tac-toe": 958, "moons-30": 30, "iris": 150}
    assert {name: problem.n_rows for name, problem in first.items()} == rows
    assert (first["moons-30"].values == second["moons-30"].values).all()


@pytest.mark.parametrize(
    ("datasets", "cause"),
    [
        ("{ sklearn = 'make_moons', rows = 3 }", "unknown key 'rows'"),
        ("{ sklearn = 'make_moons', n_samples = -3 }", "n_samples"),
        ("'absent/*.csv'", "no file matches"),
        ("'iris', { sklearn = 'load_iris' }", "two datasets are called iris"),
    ],
)
def test_bad_datasets(read, datasets, cause):
    with pytest.raises(InputError, match=cause):
        load_datasets([read(f"datasets = [{datasets}]\n" + CART)])


@pytest.mark.parametrize("quick", [False, True])
def test_shipped_configs_are_valid_and_anytime_shares_the_runs_of_table2(quick):
    runs = {name: shipped_grid(name, quick).runs(["any"]) for name in shipped_names()}
    assert runs["anytime"] == runs["table2"]
    assert runs["figure4"] == runs["table3"]
    assert [run.column for run in runs["table2"]] == ["cart", "c45", "dl85", "lds_inc", "lds_exp", "auto"]


def test_the_configs_in_the_docs(read):
    page = (Path(__file__).parents[1] / "docs" / "experiments.md").read_text(encoding="utf-8")
    first, *others = map(read, re.findall(r"```toml\n(.*?)```", page, re.DOTALL))
    assert len(first.runs(list(problems_of(first)))) == 16
    assert [len(grid.runs(["any"])) for grid in others] == [1, 3 * 5 * 3, 2 * 5]


def test_quick_is_not_ignored_where_there_is_no_quick_version(read):
    with pytest.raises(InputError, match=r"needs a \[quick\] table"):
        read(DATA + CART, quick=True)
