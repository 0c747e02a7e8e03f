"""The losses and rules that the width benchmark covers, each as Python, the command and a peer are told it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from odt_cli import OptimalPolicyTree, OptimalTreeClassifier, OptimalTreeRegressor

ACTIONS = ["wait", "write", "call"]
COSTS = ((0.0, 1.0), (4.0, 0.0))
GAP = 0.02


@dataclass(frozen=True, eq=False)
class Sample:
    """Features, with a column for each thing that a goal may ask about."""

    X: pd.DataFrame
    outcomes: pd.DataFrame

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Sample":
        """Amounts, rewards and the group all follow the features that bear on the label, under noise."""
        X, label, random = table.drop(columns="label"), table["label"], np.random.default_rng(len(table))
        ranks = X.apply(lambda column: column.rank(pct=True).fillna(0.5) - 0.5).to_numpy()
        first, second, third = (3 * ranks[:, random.integers(X.shape[1])] for _ in range(3))
        noise = random.normal(size=(5, len(X)))
        outcomes = {
            "label": label,
            "amount": 2 * label + first * np.sign(second) + third + noise[0] / 2,
            "wait": noise[1],
            "write": first + label - 0.5 + noise[2],
            "call": second * np.sign(third) + noise[3],
            "group": (label + noise[4] > 0.5).astype(int),
            "weight": random.lognormal(size=len(X)),
        }
        return cls(X, pd.DataFrame(outcomes).round(4))


@dataclass(frozen=True, eq=False)
class Goal:
    name: str
    flags: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    target: str = "label"  # or amount, or rewards
    fit_arguments: dict[str, str] = field(default_factory=dict)  # each names a column of the outcomes

    @property
    def is_rule(self) -> bool:
        return bool({"min_recall", "max_share", "max_gap"} & set(self.parameters))

    def y(self, sample: Sample) -> Any:
        return sample.outcomes[ACTIONS if self.target == "rewards" else self.target]

    def fitted(self, sample: Sample, **parameters: Any) -> Any:
        kind = {"label": OptimalTreeClassifier, "amount": OptimalTreeRegressor, "rewards": OptimalPolicyTree}
        arguments = {name: sample.outcomes[column] for name, column in self.fit_arguments.items()}
        return kind[self.target](**self.parameters | parameters).fit(sample.X, self.y(sample), **arguments)

    def command(self, sample: Sample, path: Path) -> list[str]:
        """Writes the table to `path`, and gives the words that follow `odt`."""
        beside = sample.outcomes[list(self.fit_arguments.values())]
        pd.concat([sample.X, beside, self.y(sample)], axis=1).to_csv(path, index=False)
        rewards = ["--rewards", ",".join(ACTIONS)] if self.target == "rewards" else []
        return ["fit", str(path), *rewards, *self.flags.split()]


def _fair(fairness: str) -> Goal:
    return Goal(
        fairness,
        f"--fair group --max-gap {GAP} --positive 1 --fairness {fairness}",
        {"max_gap": GAP, "pos_label": 1, "fairness": fairness},
        fit_arguments={"sensitive_features": "group"},
    )


GOALS = {
    goal.name: goal
    for goal in (
        Goal("errors"),
        Goal("costs", f"--cost 1:0={COSTS[1][0]}", {"cost_matrix": COSTS}),
        Goal("row weights", "--weight weight", fit_arguments={"sample_weight": "weight"}),
        Goal("Brier", "--loss brier", {"loss": "brier"}),
        Goal("log loss", "--loss log", {"loss": "log"}),
        Goal("squared error", target="amount"),
        Goal("policy", target="rewards"),
        Goal("F1", "--loss f1 --positive 1", {"loss": "f1", "pos_label": 1}),
        Goal("recall", "--min-recall 1=0.95", {"min_recall": {1: 0.95}}),
        Goal("share", "--max-share 1=0.2", {"max_share": {1: 0.2}}),
        Goal("policy, share", "--max-share call=0.1", {"max_share": {"call": 0.1}}, "rewards"),
        _fair("parity"),
        _fair("opportunity"),
    )
}
