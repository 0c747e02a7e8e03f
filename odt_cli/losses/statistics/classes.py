"""The classes at each node: how many rows each has, and what they weigh."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.classes import CostMatrix
from odt_cli.losses.f1 import F1
from odt_cli.losses.statistics.base import Description, Statistics, added_up, by_node, is_second_best

_CLASSES_LISTED = 4
_CLASS_LETTERS = 16


class ClassStatistics(Statistics):
    kind = "classes"

    def __init__(self, counts: np.ndarray, totals: np.ndarray, right: np.ndarray) -> None:
        """Both are nodes x classes, and are read at the leaves."""
        self.counts = added_up(counts, right)  # rows
        self.totals = added_up(totals.astype(np.float64), right)  # their weight
        self.rows, self.weights = self.counts.sum(axis=1), self.totals.sum(axis=1)
        self.means = self.totals / np.where(self.weights > 0, self.weights, 1)[:, None]

    @classmethod
    def of_rows(
        cls,
        loss: Loss,
        targets: np.ndarray,
        weights: np.ndarray | None,
        leaves: np.ndarray,
        right: np.ndarray,
    ) -> Self:
        shape = len(right), len(loss.choices)
        cells = leaves * shape[1] + targets
        counts = np.bincount(cells, minlength=shape[0] * shape[1])
        totals = counts if weights is None else np.bincount(cells, weights, len(counts))
        return cls(counts.reshape(shape), totals.reshape(shape), right)

    @classmethod
    def of_entries(cls, entries: dict[int, dict[str, Any]], right: np.ndarray) -> Self:
        counts = {leaf: entry["counts"] for leaf, entry in entries.items()}
        totals = {leaf: entry.get("weights", entry["counts"]) for leaf, entry in entries.items()}
        return cls(by_node(counts, len(right), np.int64), by_node(totals, len(right)), right)

    def entry(self, leaf: int) -> dict[str, Any]:
        entry = {"counts": self.counts[leaf].tolist()}
        if (self.totals[leaf] != self.counts[leaf]).any():
            entry["weights"] = self.totals[leaf].tolist()
        return entry

    def details(self, loss: Loss, estimates: np.ndarray) -> dict[str, list[float]]:
        return {f"proba_{label}": estimates[:, at].tolist() for at, label in enumerate(loss.choices)}

    def descriptions(self, loss: Loss, values: np.ndarray, estimates: np.ndarray) -> list[Description]:
        names = [str(label) for label in loss.choices]
        short_names = _abbreviated(names)
        by_chance = 1 / max(2, len(names))
        best_labels = loss.choice(loss.best_values(estimates))
        all_shares = self.counts / np.maximum(1, self.rows)[:, None]
        descriptions = []
        for node, label in enumerate(loss.choice(values).tolist()):
            shares = all_shares[node]
            probability = float(estimates[node, label])
            remarks = []
            is_likeliest = not is_second_best(estimates[node], label)
            is_outnumbered = is_likeliest and is_second_best(shares, label)
            if is_outnumbered or _percent(probability) != _percent(shares[label]):
                how = self._adjustments(node, estimates[node])
                remarks.append(f"{how}, {short_names[label]}: {_percent(probability)}")
            if not is_likeliest:
                remarks.append(_why_not_the_likeliest(loss, is_best=label == best_labels[node]))
            facts = _largest_shares(shares.tolist(), short_names, label)
            descriptions.append(
                Description(
                    prediction=names[label],
                    rows=int(self.rows[node]),
                    facts=facts,
                    overview=facts,
                    remarks=tuple(remarks),
                    hue=label,
                    sureness=max(0.0, (probability - by_chance) / (1 - by_chance)),
                    mix=tuple(shares.tolist()),
                )
            )
        return descriptions

    def _adjustments(self, node: int, estimate: np.ndarray) -> str:
        """What makes a node's estimate differ from the plain shares of its rows."""
        if (estimate == self.means[node]).all():
            return "weighted"
        return "smoothed" if (self.totals == self.counts).all() else "weighted and smoothed"


def _why_not_the_likeliest(loss: Loss, is_best: bool) -> str:
    if isinstance(loss, F1):
        return "chosen for F1"
    return "chosen by cost" if isinstance(loss, CostMatrix) and is_best else "chosen to obey the rule"


def _largest_shares(shares: list[float], names: Sequence[str], label: int) -> tuple[str, ...]:
    """`class: share` for the predicted class and the most frequent others."""
    present = sorted(
        (at for at, share in enumerate(shares) if share), key=lambda at: (at != label, -shares[at])
    )
    facts = [f"{names[at]}: {_percent(shares[at])}" for at in sorted(present[:_CLASSES_LISTED])]
    if others := present[_CLASSES_LISTED:]:
        facts.append(f"others: {_percent(sum(shares[at] for at in others))}")
    return tuple(facts)


def _percent(share: float) -> str:
    """0% and 100% are kept for none and all."""
    text = f"{share:.0%}"
    if 0 < share < 1:
        return {"0%": "<1%", "100%": ">99%"}.get(text, text)
    return text


def _abbreviated(names: list[str]) -> list[str]:
    """Long names cut to their first words, if that leaves them distinct."""
    short = [
        name if len(name) <= _CLASS_LETTERS + 4 else name[:_CLASS_LETTERS].rsplit(" ", 1)[0] + "..."
        for name in names
    ]
    return short if len(set(short)) == len(short) else names
