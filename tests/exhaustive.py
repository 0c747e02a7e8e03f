"""The slow, obvious optimum that every exact solver is compared with."""

from functools import cache

import numpy as np


def optimum(problem, depth, min_support=1, leaf_cost=0.0, max_leaves=None):
    """The least weight of misclassified rows plus `leaf_cost` for each leaf, over every threshold."""
    weights = np.ones(problem.n_rows) if problem.weights is None else problem.weights

    def as_bits(mask):
        return sum(1 << int(row) for row in np.flatnonzero(mask))

    tests = {as_bits(column <= value) for column in problem.values.T for value in np.unique(column)}

    @cache
    def leaf(rows):
        members = [row for row in range(problem.n_rows) if rows >> row & 1]
        totals = np.bincount(problem.targets[members], weights[members])
        return np.sort(totals)[:-1].sum() + leaf_cost

    @cache
    def best(rows, depth, leaves):
        costs = [leaf(rows)]
        shares = [(None, None)] if leaves is None else [(left, leaves - left) for left in range(1, leaves)]
        for left in {rows & test for test in tests} if depth else ():
            right = rows ^ left
            if min(left.bit_count(), right.bit_count()) >= min_support:
                costs += [best(left, depth - 1, a) + best(right, depth - 1, b) for a, b in shares]
        return min(costs)

    return best((1 << problem.n_rows) - 1, depth, max_leaves)
