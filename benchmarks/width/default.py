"""How long the default tree takes under each loss and rule, beside scikit-learn's tree tuned by grid search."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import fastest, headline, odt, process
from benchmarks.tuning import ALPHAS, DEPTHS
from benchmarks.width.families import SCALES, numbers, with_categories, with_gaps
from benchmarks.width.goals import ACTIONS, GOALS, Sample
from benchmarks.width.verdicts import Timing, Timings, judge

ROWS = 1100
_GOALS = ("errors", "squared error", "policy", "F1", "recall", "parity")
# A tree that predicts every action's reward is the usual way to a policy. No rule is asked of the peer.
_GRID_SEARCH = f"""
import sys, time, numpy as np, pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
table, targets = pd.read_csv(sys.argv[1]), sys.argv[2:]
X, y = table.drop(columns=targets), table[targets].squeeze()
started = time.perf_counter()
is_class = targets == ["label"]
grid = {{"max_depth": {DEPTHS}, "ccp_alpha": np.array({ALPHAS}) * (1 if is_class else y.to_numpy().var())}}
tree = DecisionTreeClassifier() if is_class else DecisionTreeRegressor()
GridSearchCV(tree, grid).fit(pd.get_dummies(X).to_numpy(np.float32), y)
print(time.perf_counter() - started)
"""


def sample(scale: int) -> Sample:
    """Numbers, of which some have gaps, and columns of 3, 12 and 60 categories."""
    table = with_categories(numbers(ROWS * scale, 9), 3, sizes=(3, 12, 60))
    return Sample.of(with_gaps(table).fillna(table.iloc[:, :3]))


def every_goal() -> None:
    timings: Timings = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for scale in SCALES:
            table, peers = sample(scale), {}
            for goal in (GOALS[name] for name in _GOALS):
                words = goal.command(table, path)
                if goal.target not in peers:
                    targets = ACTIONS if goal.target == "rewards" else [goal.target]
                    peers[goal.target] = process(sys.executable, "-c", _GRID_SEARCH, path, *targets)
                peer = peers[goal.target]
                command = odt(*words)  # first, as it leaves the kernels compiled
                seconds = fastest(partial(goal.fitted, table))
                timings.setdefault(goal.name, {}).update(
                    {
                        f"fit, {scale}x": Timing(seconds, float(peer.output)),
                        f"odt fit, {scale}x": Timing(command.seconds, peer.seconds, is_process=True),
                    }
                )
    judge(
        f"The default tree on {ROWS:,} rows of 9 mixed columns, and on ten times as many",
        timings,
        known={", 1x": 4},
    )
    cells = [timings["errors"][f"fit, {scale}x"] for scale in SCALES]
    result = ", and ".join(
        f"{cell.peer_seconds / cell.seconds:.2g} on {ROWS * scale:,} rows"
        for cell, scale in zip(cells, SCALES, strict=True)
    )
    headline("Fitting the default tree", "scikit-learn's grid search", f"Times as fast: {result}")
