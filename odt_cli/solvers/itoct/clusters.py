"""A partition of the rows as the model sees it: one weighted box for each cluster."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.tree.flat import LEAF, Tree


def row_weights(problem: Problem) -> np.ndarray:
    return np.ones(problem.n_rows) if problem.weights is None else problem.weights


@dataclass(frozen=True, eq=False)
class Clusters:
    """A cluster's representative may stand anywhere from `low` to `high`; a fixed one has no room."""

    of_row: np.ndarray  # each row's cluster
    label: np.ndarray
    weight: np.ndarray
    low: np.ndarray  # clusters x features
    high: np.ndarray

    @classmethod
    def free(cls, problem: Problem, of_row: np.ndarray) -> Self:
        order = np.argsort(of_row, kind="stable")
        starts = np.flatnonzero(np.diff(of_row[order], prepend=-1))
        values = problem.values[order]
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        return cls(of_row, problem.targets[order[starts]], np.bincount(of_row, problem.weights), low, high)

    @classmethod
    def fixed(cls, problem: Problem, of_row: np.ndarray, representatives: np.ndarray) -> Self:
        points = problem.values[representatives]
        return cls(
            of_row, problem.targets[representatives], np.bincount(of_row, problem.weights), points, points
        )

    def __len__(self) -> int:
        return len(self.label)

    def served(self, tree: Tree) -> np.ndarray:
        """Nodes x clusters: the leaves that a cluster can reach and that predict its label."""
        reaches = np.ones((tree.n_nodes, len(self)), dtype=bool)
        for node in tree.splits():
            feature, threshold = tree.feature[node], tree.threshold[node]
            reaches[node + 1] = reaches[node] & (self.low[:, feature] <= threshold)
            reaches[tree.right[node]] = reaches[node] & (self.high[:, feature] > threshold)
        return reaches & (tree.feature == LEAF)[:, None] & (tree.value[:, None] == self.label)

    def loss(self, tree: Tree) -> float:
        """What the model charges for the tree."""
        return float(self.weight[~self.served(tree).any(axis=0)].sum())

    def routes(self, tree: Tree, leaves: np.ndarray) -> np.ndarray:
        """Nodes x clusters: the path of each representative that the tree gets right.

        One that has a choice follows the most members; `leaves` is where the rows end.
        """
        served = self.served(tree)
        members = tree.class_totals(leaves, self.of_row, len(self))
        chosen = np.where(served, members, -1).argmax(axis=0)
        passes = served & (np.arange(tree.n_nodes)[:, None] == chosen)
        for node in reversed(tree.splits()):
            passes[node] = passes[node + 1] | passes[tree.right[node]]
        return passes
