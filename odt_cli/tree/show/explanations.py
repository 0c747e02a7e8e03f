"""The rule that leads each row to its leaf, in words that hold for that row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from odt_cli.tables.columns import Column
from odt_cli.tree.show.conditions import Novelty, wordings
from odt_cli.tree.show.outline import Wording
from odt_cli.tree.show.text import as_rule
from odt_cli.tree.split import Split


@dataclass(frozen=True)
class Explanations:
    """Rows that get the same leaf and the same words are one case."""

    leaves: list[int]  # of each case
    rules: list[str]
    cases: np.ndarray  # of each row


class Rules:
    """A tree's paths in words.

    The tree as it is shown speaks only of what training had. `sex is male` would be false for a row whose sex
    is missing or new, so the rule of such a row is worded to cover it.
    """

    def __init__(self, splits: Sequence[Split | None], right: np.ndarray) -> None:
        self._splits, self._right = splits, right
        self._wordings: dict[Novelty | None, dict[int, Wording]] = {None: wordings(splits, right)}
        self._paths: dict[int, list[tuple[int, bool]]] = {0: []}  # each test above, and whether it holds
        for node in self._wordings[None]:
            self._paths[node + 1] = [*self._paths[node], (node, True)]
            self._paths[int(right[node])] = [*self._paths[node], (node, False)]

    def of_leaves(self) -> dict[int, str]:
        return {node: self._rule(node, {}) for node, split in enumerate(self._splits) if not split}

    def of_rows(self, columns: Mapping[str, Column], row_leaves: np.ndarray) -> Explanations:
        usual = self.of_leaves()
        leaves, cases = list(range(len(self._splits))), row_leaves.copy()
        rules = [usual.get(node, "") for node in leaves]
        novelties: list[dict[str, Novelty]] = [{} for _ in leaves]
        for name, novelty, rows in _novel_rows(columns):
            successor = np.arange(len(leaves))
            for case in np.unique(cases[rows]).tolist():
                found = novelties[case] | {name: novelty}
                if (rule := self._rule(leaves[case], found)) != rules[case]:
                    successor[case] = len(leaves)
                    leaves.append(leaves[case])
                    rules.append(rule)
                    novelties.append(found)
            cases[rows] = successor[cases[rows]]
        return Explanations(leaves, rules, cases)

    def _rule(self, leaf: int, novelties: Mapping[str, Novelty]) -> str:
        conditions = []
        for node, goes_left in self._paths[leaf]:
            name = self._wordings[None][node].column
            wording = self._worded_for(novelties.get(name))[node]
            conditions.append(f"{name} {(wording.left if goes_left else wording.right).full}")
        return as_rule(conditions)

    def _worded_for(self, novelty: Novelty | None) -> dict[int, Wording]:
        if novelty not in self._wordings:
            self._wordings[novelty] = wordings(self._splits, self._right, novelty)
        return self._wordings[novelty]


def _novel_rows(columns: Mapping[str, Column]) -> Iterator[tuple[str, Novelty, np.ndarray]]:
    for name, column in columns.items():
        if column.feature.kind == "category":
            yield name, "new", np.flatnonzero(column.is_new())
        if not column.feature.has_missing:
            yield name, "missing", np.flatnonzero(column.missing())
