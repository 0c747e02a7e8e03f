"""Whether differences between algorithms are more than noise.

Across datasets this follows Demšar (2006): each dataset counts once, by its mean. Folds and seeds of one
dataset are not independent, so they are never counted as if they were further datasets.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, stdev

import numpy as np
from scipy import stats

LEVEL = 0.05
NOT_TOLD_APART = f"not told from it by a paired t-test at {LEVEL:.0%}"

Scores = Sequence[
    Mapping[str, float]
]  # for each dataset, the mean of each algorithm that has one; low is good
Alike = Callable[[float, float], bool]


def spread(values: Sequence[float]) -> float | None:
    return stdev(values) if len(values) > 1 else None


def differ(first: Sequence[float], second: Sequence[float], folds: int | None) -> bool:
    """A paired t-test on one dataset. One pair of figures is taken at its word.

    Folds share training rows, so with them the variance is raised as Nadeau and Bengio (2003) give it.
    """
    differences = [a - b for a, b in zip(first, second, strict=True)]
    count, mean, deviation = len(differences), fmean(differences), spread(differences)
    if not deviation:
        return mean != 0
    overlap = 1 / (folds - 1) if folds else 0.0
    statistic = abs(mean) / (deviation * math.sqrt(1 / count + overlap))
    return bool(2 * stats.t.sf(statistic, count - 1) < LEVEL)


def not_worse_than_best(
    figures: Mapping[str, Sequence[float]], folds: int | None, alike: Alike, highest: bool = False
) -> set[str]:
    """Those whose repeats cannot be told from the ones with the best mean. Empty if that is all of them."""
    means = {column: fmean(values) for column, values in figures.items()}
    if not means:
        return set()
    best = (max if highest else min)(means, key=means.__getitem__)
    marked = {
        column
        for column, values in figures.items()
        if alike(means[column], means[best]) or not differ(values, figures[best], folds)
    }
    return marked if len(marked) < len(figures) else set()


def _tied(row: Sequence[float], alike: Alike) -> list[float]:
    """Each figure lowered to the least of its group of figures that are alike."""
    leaders: dict[float, float] = {}
    leader = min(row)
    for value in sorted(row):
        leader = leaders[value] = leader if alike(leader, value) else value
    return [leaders[value] for value in row]


@dataclass(frozen=True)
class Ranking:
    n_datasets: int  # on which every ranked algorithm has a figure
    mean_ranks: dict[str, float]
    friedman_p: float | None  # None with fewer than three algorithms or two datasets


def ranking(scores: Scores, columns: Sequence[str], alike: Alike) -> Ranking:
    """An algorithm that has no figure at all is left out, so that it does not blank the others."""
    ranked = [column for column in columns if any(column in row for row in scores)]
    rows = [
        _tied([row[column] for column in ranked], alike) for row in scores if row and set(ranked) <= set(row)
    ]
    if not rows:
        return Ranking(0, {}, None)
    mean_ranks = dict(zip(ranked, stats.rankdata(rows, axis=1).mean(axis=0).tolist(), strict=True))
    if len(ranked) < 3 or len(rows) < 2:
        return Ranking(len(rows), mean_ranks, None)
    all_tied = all(len(set(row)) == 1 for row in rows)
    p = 1.0 if all_tied else float(stats.friedmanchisquare(*np.transpose(rows)).pvalue)
    return Ranking(len(rows), mean_ranks, p)


@dataclass(frozen=True)
class Duel:
    """Two algorithms on the datasets where both have a figure. Wins and losses are the first one's."""

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    p: float  # of Wilcoxon's signed-rank test, two-sided


def duels(scores: Scores, columns: Sequence[str], alike: Alike) -> list[Duel]:
    found = []
    for first, second in combinations(columns, 2):
        pairs = [(row[first], row[second]) for row in scores if first in row and second in row]
        # Rounded, so that differences that are equal on paper share a rank.
        differences = [float(f"{a - b:.9g}") for a, b in pairs if not alike(a, b)]
        wins = sum(difference < 0 for difference in differences)
        p = float(stats.wilcoxon(differences).pvalue) if len(differences) > 1 else 1.0
        if pairs:
            found.append(Duel(first, second, wins, len(pairs) - len(differences), len(differences) - wins, p))
    return found


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for the number of tests."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()
