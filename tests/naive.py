"""The paper's algorithms in plain Python, slow and obvious, for comparison call by call."""

import math

import numpy as np


def leaf_error(labels):
    return len(labels) - np.bincount(labels).max()


def mixture(labels, criterion):
    counts = np.bincount(labels)
    shares = counts[counts > 0] / len(labels)
    return len(labels) * (1 - (shares**2).sum() if criterion == "gini" else -(shares * np.log2(shares)).sum())


def candidates(values, labels, inherited, min_support, criterion):
    """The parent's candidates that are still legal, stably sorted."""
    legal = [f for f in inherited if min_support <= values[:, f].sum() <= len(labels) - min_support]
    if criterion is None:
        return legal
    return sorted(
        legal,
        key=lambda f: round(sum(mixture(labels[values[:, f] == side], criterion) for side in (0, 1)), 8),
    )


def greedy_error(values, labels, depth, min_support, criterion, inherited=None):
    order = candidates(values, labels, inherited or range(values.shape[1]), min_support, criterion)
    if depth == 0 or leaf_error(labels) == 0 or not order:
        return leaf_error(labels)
    sides = (values[:, order[0]] == side for side in (0, 1))
    return sum(
        greedy_error(values[rows], labels[rows], depth - 1, min_support, criterion, order) for rows in sides
    )


class Search:
    """Algorithm 2, with a cache that holds lower bounds and optima apart."""

    def __init__(self, problem, depth, min_support, sorts=True, budget=math.inf):
        self.values, self.labels = problem.values, problem.targets
        self.depth, self.min_support, self.budget = depth, min_support, budget
        self.criterion = "entropy" if sorts else None
        self.calls, self.error, self.optima, self.bounds = 0, math.inf, {}, {}

    def restarts(self, limits):
        for limit in limits:
            everything = np.arange(len(self.labels))
            error, complete = self.search(
                frozenset(), everything, range(self.values.shape[1]), self.error, limit
            )
            self.error = min(self.error, error)
            if complete or self.calls >= self.budget:
                break
        return self

    def search(self, items, rows, inherited, bound, limit):
        self.calls += 1
        values, labels = self.values[rows], self.labels[rows]
        if len(items) == self.depth or leaf_error(labels) == 0:
            return leaf_error(labels), True
        if self.calls >= self.budget:
            return leaf_error(labels), False
        if items in self.optima or self.bounds.get(items, 0) >= bound:
            return self.optima.get(items, math.inf), True
        order = candidates(values, labels, inherited, self.min_support, self.criterion)
        if not order:
            return leaf_error(labels), True
        error, complete = math.inf, True
        for rank, feature in enumerate(order):
            if rank > limit or self.calls >= self.budget:
                complete = False
                break
            total = 0
            for side in (0, 1):
                kept = rows[values[:, feature] == side]
                found, whole = self.search(
                    items | {(feature, side)}, kept, order, bound - total, limit - rank
                )
                total, complete = total + found, complete and whole
                if total >= bound:
                    break
            else:
                error = bound = total
                if error == 0:
                    complete = True
                    break
        if complete:
            (self.optima if error < math.inf else self.bounds)[items] = bound
        return error, complete
