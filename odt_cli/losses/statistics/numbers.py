"""A numeric target at each node: its mean and its spread."""

import math
from typing import Any, Self

import numpy as np

from odt_cli.losses.base import Loss, group_means
from odt_cli.losses.statistics.base import (
    Description,
    Statistics,
    added_up,
    averaged_up,
    by_node,
    families,
    figure,
    rough_figure,
)

_BELOW_THE_MEAN, _ABOVE_THE_MEAN = 0, 1  # hues


class NumberStatistics(Statistics):
    kind = "numbers"

    def __init__(
        self, rows: np.ndarray, weights: np.ndarray, means: np.ndarray, spreads: np.ndarray, right: np.ndarray
    ) -> None:
        """Each has one number a node, and is read at the leaves."""
        self.rows, self.weights = added_up(rows, right), added_up(weights.astype(np.float64), right)
        means = averaged_up(means, self.weights, right)
        self.means = means[:, None]
        self.spreads = spreads.copy()  # the weighted standard deviation
        for node, *children in families(right):
            # The law of total variance: within the children, and between them.
            scales = np.sqrt(self.weights[children] / self.weights[node])
            within, between = self.spreads[children], means[children] - means[node]
            self.spreads[node] = math.hypot(*(scales * within), *(scales * between))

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
        means = group_means(targets, weights, leaves, n_nodes)
        variances = group_means((targets - means[leaves]) ** 2, weights, leaves, n_nodes)
        rows = np.bincount(leaves, minlength=n_nodes)
        return cls(rows, np.bincount(leaves, weights, n_nodes), means, np.sqrt(variances.clip(min=0)), right)

    @classmethod
    def of_entries(cls, entries: dict[int, dict[str, Any]], right: np.ndarray) -> Self:
        rows, weights, means, spreads = (
            by_node({leaf: entry.get(key, entry["rows"]) for leaf, entry in entries.items()}, len(right))
            for key in ("rows", "weight", "mean", "spread")
        )
        return cls(rows.astype(np.int64), weights, means, spreads, right)

    def entry(self, leaf: int) -> dict[str, Any]:
        return self._size_entry(leaf) | {
            "mean": self.means[leaf, 0].item(),
            "spread": self.spreads[leaf].item(),
        }

    def details(self, loss: Loss, estimates: np.ndarray) -> dict[str, list[float]]:
        return {"spread": self.spreads.tolist()}

    def descriptions(self, loss: Loss, values: np.ndarray, estimates: np.ndarray) -> list[Description]:
        overall_mean, overall_spread = float(self.means[0, 0]), float(self.spreads[0])
        descriptions = []
        for node, value in enumerate(values.tolist()):
            spread = float(self.spreads[node])
            precision = spread or overall_spread or math.ulp(value)
            prediction, mean = figure(value, precision), figure(float(self.means[node, 0]), precision)
            deviation = f"sd {rough_figure(spread)}"
            descriptions.append(
                Description(
                    prediction=prediction,
                    rows=int(self.rows[node]),
                    facts=(deviation,),
                    overview=(f"mean {mean}", deviation),
                    remarks=() if prediction == mean else (f"smoothed from {mean}",),
                    hue=_ABOVE_THE_MEAN if value > overall_mean else _BELOW_THE_MEAN,
                    sureness=max(0.0, 1 - spread / overall_spread) if overall_spread else 1.0,
                )
            )
        return descriptions
