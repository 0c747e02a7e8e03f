"""The mean reward of each action at each node of a policy."""

from typing import Any, Self

import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.statistics.base import (
    Description,
    Statistics,
    added_up,
    averaged_up,
    by_node,
    figure,
    is_second_best,
    rough_figure,
)


class RewardStatistics(Statistics):
    kind = "rewards"

    def __init__(self, rows: np.ndarray, weights: np.ndarray, means: np.ndarray, right: np.ndarray) -> None:
        """Each is read at the leaves."""
        self.rows, self.weights = added_up(rows, right), added_up(weights.astype(np.float64), right)
        self.means = averaged_up(means, self.weights, right)

    @classmethod
    def of_rows(
        cls,
        loss: Loss,
        targets: np.ndarray,
        weights: np.ndarray | None,
        leaves: np.ndarray,
        right: np.ndarray,
    ) -> Self:
        n_nodes = len(right)
        rows, means = np.bincount(leaves, minlength=n_nodes), loss.means(targets, weights, leaves, n_nodes)
        return cls(rows, np.bincount(leaves, weights, n_nodes), means, right)

    @classmethod
    def of_entries(cls, entries: dict[int, dict[str, Any]], right: np.ndarray) -> Self:
        rows, weights, means = (
            by_node({leaf: entry.get(key, entry["rows"]) for leaf, entry in entries.items()}, len(right))
            for key in ("rows", "weight", "rewards")
        )
        return cls(rows.astype(np.int64), weights, means, right)

    def entry(self, leaf: int) -> dict[str, Any]:
        return self._size_entry(leaf) | {"rewards": self.means[leaf].tolist()}

    def details(self, loss: Loss, estimates: np.ndarray) -> dict[str, list[float]]:
        return {f"reward_{action}": estimates[:, at].tolist() for at, action in enumerate(loss.choices)}

    def contrasts(self) -> np.ndarray:
        """What a row gets whatever the action is no reason to test it."""
        return self.means - self.means.mean(axis=1, keepdims=True)

    def descriptions(self, loss: Loss, values: np.ndarray, estimates: np.ndarray) -> list[Description]:
        """A node's gain is its action's mean reward less that of the best other action."""
        nodes = np.arange(len(values))
        rewards, others = self.means[nodes, values], self.means.copy()
        others[nodes, values] = -np.inf
        rivals = others.argmax(axis=1)  # the action itself, if there is no other
        gains = rewards - self.means[nodes, rivals]
        widest_gain = float(gains.max())
        descriptions = []
        for node, action in enumerate(values.tolist()):
            gain, rival = float(gains[node]), int(rivals[node])
            facts = [f"reward {figure(float(rewards[node]), abs(gain))}"]
            if rival != action:
                facts.append(f"gain {rough_figure(gain)} over {loss.choices[rival]}")
            remarks = []
            if is_second_best(estimates[node], action):
                remarks.append("chosen to obey the rule")
            elif is_second_best(self.means[node], action):
                remarks.append("chosen after smoothing")
            descriptions.append(
                Description(
                    prediction=str(loss.choices[action]),
                    rows=int(self.rows[node]),
                    facts=tuple(facts),
                    overview=(f"best: {loss.choices[action]}", facts[0]),
                    remarks=tuple(remarks),
                    hue=action,
                    sureness=gain / widest_gain if gain > 0 else 0.0,
                )
            )
        return descriptions
