"""The slow, obvious optimum under a rule, and for F1: every tree with every labelling of its leaves."""

from fractions import Fraction
from functools import cache

import numpy as np


def outcomes(problem, options, choice, groups):
    """The least loss for each (weight given `choice` in the first group, in the second, number of leaves).

    `groups` are two columns of whole row weights, which are 0 outside the group.
    """
    n_rows, choices = problem.n_rows, range(len(problem.loss.choices))
    weights = np.ones(n_rows) if problem.weights is None else problem.weights
    losses = [problem.loss.row_losses(np.full(n_rows, one), problem.targets) * weights for one in choices]
    tests = {
        frozenset(np.flatnonzero(column <= value).tolist())
        for column in problem.values.T
        for value in np.unique(column)
    }
    counts_leaves = options.leaf_cost or options.max_leaves

    def is_large_enough(rows):
        share = weights[list(rows)].sum() / weights.sum()
        return len(rows) >= options.min_support and share >= options.min_leaf_share - 1e-12

    @cache
    def best(rows, depth):
        found, members = {}, list(rows)

        def keep(key, loss):
            if key[2] <= (options.max_leaves or n_rows):
                found[key] = min(loss, found.get(key, np.inf))

        for one in choices:
            given = [int(group[members].sum()) if one == choice else 0 for group in groups]
            keep((*given, 1 if counts_leaves else 0), float(losses[one][members].sum()))
        for left in {rows & test for test in tests} if depth else ():
            if is_large_enough(left) and is_large_enough(rows - left):
                for (a, b, leaves), loss in best(left, depth - 1).items():
                    for (c, d, more), further in best(rows - left, depth - 1).items():
                        keep((a + c, b + d, leaves + more), loss + further)
        return found

    return best(frozenset(range(n_rows)), options.depth)


def optimum_under_rule(problem, options, kind, choice, limit, row_weights, in_first_group):
    """`limit` is a Fraction and `row_weights` are whole. Nothing is read from `problem.rule`."""
    counted = row_weights * (problem.targets == choice) if kind in ("recall", "opportunity") else row_weights
    is_gap = kind in ("parity", "opportunity")
    groups = (counted * in_first_group, counted * ~in_first_group) if is_gap else (counted, 0 * counted)
    first, second = (int(group.sum()) for group in groups)

    def obeys(a, b):
        if not first or (is_gap and not second):
            return True
        if is_gap:
            return abs(Fraction(a, first) - Fraction(b, second)) <= limit
        return Fraction(a, first) >= limit if kind == "recall" else Fraction(a, first) <= limit

    found = outcomes(problem, options, choice, groups)
    return min(loss + options.leaf_cost * leaves for (a, b, leaves), loss in found.items() if obeys(a, b))


def optimum_of_f1(problem, options, row_weights):
    is_positive = problem.targets == problem.loss.positive
    groups = row_weights * is_positive, row_weights * ~is_positive
    positives = int(groups[0].sum())
    return min(
        (1 - 2 * tp / (tp + fp + positives) if tp + fp + positives else 0) + options.leaf_cost * leaves
        for tp, fp, leaves in outcomes(problem, options, problem.loss.positive, groups)
    )
