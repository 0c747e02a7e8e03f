"""Each command as a whole process, beside a script that does the same with pandas and scikit-learn."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import odt, process
from benchmarks.width.families import SCALES, bits, numbers
from benchmarks.width.verdicts import Timing, Timings, judge
from odt_cli.datasets import registry
from odt_cli.solvers.options import CHOICES

_FIT = """
import pickle, pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
X = pd.read_csv("table.csv"); y = X.pop("label")
tree = DecisionTreeClassifier(max_depth=5).fit(X, y)
print(export_text(tree)); pickle.dump(tree, open("model.pickle", "wb"))
"""
_SELECT = f"{_FIT}from sklearn.model_selection import GridSearchCV, cross_val_predict\n"
_GRID = {"max_depth": list(range(1, 7)), "ccp_alpha": [0.03, 0.01, 0.003, 0.001, 0.0]}
_LOAD = 'import pickle, sklearn.tree; tree = pickle.load(open("model.pickle", "rb"))\n'
_PREDICT = (
    f'{_LOAD}import pandas as pd; X = pd.read_csv("table.csv", usecols=tree.feature_names_in_)\n'
    'pd.DataFrame(tree.{}(X)).to_csv("out.csv", index=False)'
)
_DRAW = (
    f"{_LOAD}from matplotlib import pyplot; figure = pyplot.figure(figsize=(1.2 * tree.get_n_leaves(), 6))\n"
    'sklearn.tree.plot_tree(tree, filled=True, ax=figure.add_subplot()); figure.savefig("out.{}", dpi=150)'
)
_GREEDY = "fit table.csv --algo cart --depth 5"

# In an order in which each finds the files that it needs.
_WITH_PEERS = {
    f"{_GREEDY} -o model.json": _FIT,
    f"{_GREEDY} --test table.csv": f'{_FIT}T = pd.read_csv("table.csv"); y = T.pop("label"); tree.score(T, y)',
    f"{_GREEDY} --cv 5": f"{_SELECT}cross_val_predict(tree, X, y)",
    "fit table.csv --algo cart --tune": f"{_SELECT}GridSearchCV(tree, {_GRID}).fit(X, y)",
    "run table.csv --algo cart --depth 5": _FIT,
    "predict model.json table.csv -o out.csv": _PREDICT.format("predict"),
    "predict model.json table.csv --proba -o out.csv": _PREDICT.format("predict_proba"),
    "show model.json": f"{_LOAD}print(sklearn.tree.export_text(tree))",
    "show model.json --format rules": f"{_LOAD}print(sklearn.tree.export_text(tree))",
    "show model.json --format dot": f"{_LOAD}print(sklearn.tree.export_graphviz(tree))",
    "show model.json -o out.svg": _DRAW.format("svg"),
    "show model.json -o out.png": _DRAW.format("png"),
}
_ALONE = [
    "run 0.txt",
    "run 0.txt --threads 2",
    "run 0.txt --algo dl85",
    *(f"run 0.txt --algo lds --schedule {schedule}" for schedule in CHOICES["schedule"]),
    "data list",
    "data fetch",
]
_EXPERIMENTS = [
    "table2 --timeouts 0.05,0.1",
    "table3",
    "figure4",
    "profile --depths 2",
    "anytime --timeout 0.1",
    "experiment profile --depths 1",
]


def every_command() -> None:
    for entry in registry.entries().values():
        registry.fetch(entry)  # or `data fetch` would time the network
    timings: Timings = {}
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as name:
            for words, timing in _timed(scale, Path(name)).items():
                timings.setdefault(f"odt {words}", {})[f"{scale}x"] = timing
    judge(
        "Commands, on 10,000 rows or 2 datasets, and on ten times as many", timings, known={"--test|--cv": 3}
    )


def _timed(scale: int, folder: Path) -> dict[str, Timing]:
    numbers(10_000 * scale, 8, 3).to_csv(folder / "table.csv", index=False)
    datasets = [f"{number}.txt" for number in range(2 * scale)]
    for number, name in enumerate(datasets):
        table = bits(1000 + number if number else 10_000 * scale, 48).iloc[:, ::-1]
        table.to_csv(folder / name, sep=" ", index=False, header=False)
    timings = {
        words: Timing(
            odt(*words.split(), folder=folder).seconds,
            process(sys.executable, "-c", script, folder=folder).seconds,
            is_process=True,
        )
        for words, script in _WITH_PEERS.items()
    }
    timings |= {words: Timing(odt(*words.split(), folder=folder).seconds) for words in _ALONE}
    for number, words in enumerate(_EXPERIMENTS):  # their kernels are compiled by now, so each runs once
        out = folder / f"out{number}"
        seconds = odt(*words.split(), *datasets, "--jobs", "1", "--out", out, folder=folder).seconds
        searching = sum(json.loads(path.read_text())["seconds"] for path in out.glob("records/*/*.json"))
        timings[words] = Timing(seconds - searching, remark="beyond its searches")
    if scale == 1:  # it takes no datasets
        words = "reproduce --quick --suite builtin"
        timings[words] = Timing(odt(*words.split(), folder=folder).seconds)
    return timings
