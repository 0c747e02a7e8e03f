"""The slow, obvious optimum that every exact solver is compared with."""

import math
from functools import cache

import numpy as np


def errors(loss, labels, weights):
    return np.sort(np.bincount(labels, weights))[:-1].sum()


def cost(loss, labels, weights):
    return (weights @ np.array(loss.costs)[labels]).min()


def brier(loss, labels, weights):
    totals = np.bincount(labels, weights)
    return (
        sum(one * other for a, one in enumerate(totals) for b, other in enumerate(totals) if a != b)
        / totals.sum()
    )


def log(loss, labels, weights):
    totals = np.bincount(labels, weights)
    return sum(total * math.log(totals.sum() / total) for total in totals if total)


def squared(loss, targets, weights):
    # From the differences between rows, which loses no digits far from zero.
    return weights @ np.subtract.outer(targets, targets) ** 2 @ weights / 2 / weights.sum()


def policy(loss, rewards, weights):
    return (weights @ (rewards.max(axis=1, keepdims=True) - rewards)).min()


# Each takes the loss and the targets and weights of a leaf's rows, and shares no code with the product.
LEAF_FUNCTIONS = {function.__name__: function for function in (errors, cost, brier, log, squared, policy)}


def optimum(
    problem, depth, min_support=1, leaf_cost=0.0, max_leaves=None, min_leaf_share=0.0, leaf_function=None
):
    """The least loss plus `leaf_cost` for each leaf, over every threshold."""
    weights = np.ones(problem.n_rows) if problem.weights is None else problem.weights
    leaf_function = leaf_function or LEAF_FUNCTIONS[problem.loss.name]
    min_weight = min_leaf_share * weights.sum() * (1 - 1e-12)

    def as_bits(mask):
        return sum(1 << int(row) for row in np.flatnonzero(mask))

    def members(rows):
        return [row for row in range(problem.n_rows) if rows >> row & 1]

    tests = {as_bits(column <= value) for column in problem.values.T for value in np.unique(column)}

    @cache
    def leaf(rows):
        own = members(rows)
        return leaf_function(problem.loss, problem.targets[own], weights[own]) + leaf_cost

    @cache
    def is_legal(rows):
        return rows.bit_count() >= min_support and (
            not min_weight or weights[members(rows)].sum() >= min_weight
        )

    @cache
    def best(rows, depth, leaves):
        costs = [leaf(rows)]
        shares = [(None, None)] if leaves is None else [(left, leaves - left) for left in range(1, leaves)]
        for left in {rows & test for test in tests} if depth else ():
            right = rows ^ left
            if is_legal(left) and is_legal(right):
                costs += [best(left, depth - 1, a) + best(right, depth - 1, b) for a, b in shares]
        return min(costs)

    return best((1 << problem.n_rows) - 1, depth, max_leaves)
