"""Algorithms that are not odt's: a user's function, any scikit-learn estimator, and the four peers.

This file is their public interface. A function is called as `function(problem, options, **params)`, and
returns a tree or an `Answer`, or yields better and better ones. See docs/experiments.md.

It needs numpy alone, as do `peers`, `estimators` and `trees`: the benchmarks load them where odt's other
requirements are not installed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Answer:
    """A tree, and what its algorithm says of it. There is no place for its loss: odt works that out."""

    tree: Any  # nested dicts, or a fitted scikit-learn estimator; None if no tree was found
    optimal: bool = False  # no tree within the limits has a lower objective
    lower_bound: float = 0.0  # on the objective
    calls: int | None = None  # any count of work
    thresholds: int | None = None  # the most that it tried in a column, if it did not try them all


class NotApplicable(Exception):
    """Raised by an algorithm that does not take this kind of problem. The run then has no figure."""


@dataclass(frozen=True)
class Prepared:
    """An estimator whose data is in the form that it wants. Only `fit` is timed."""

    fit: Callable[[], object]
    answer: Callable[[], Answer]
