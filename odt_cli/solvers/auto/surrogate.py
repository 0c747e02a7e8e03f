"""A problem that the bit kernels can anneal in place of one they cannot: fewer rows, fewer tests, a cost on leaves."""

import math

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import Errors
from odt_cli.solvers.costs import Costs, ErrorCosts, LeafTerms
from odt_cli.solvers.costs.error_count import weighted_error_costs
from odt_cli.solvers.costs.summed import summed_costs
from odt_cli.solvers.spaces.sorting import sorted_with_rows
from odt_cli.solvers.spaces.threshold_tests import Tests
from odt_cli.tree.flat import Tree

_GRID_TESTS = 128
_MOST_GRID_COLUMNS = 512
_NEIGHBOURS = 2  # of each of the tree's thresholds


def sampled(costs: Costs, most_rows: int, extra_leaf_cost: float, random: np.random.Generator) -> Costs:
    """Costs for packed bits, on rows that stand for all rows. `extra_leaf_cost` is in typical rows."""
    problem, n_rows = costs.problem, costs.problem.n_rows
    is_by_weight = isinstance(costs, ErrorCosts) and costs.group_influence is None
    if is_by_weight:
        # Systematic sampling in proportion to weight; a heavy row is taken several times.
        cumulative = np.cumsum(costs.influence, dtype=np.float64)
        size = min(most_rows, 4 * n_rows)
        rows = np.searchsorted(cumulative, (np.arange(size) + random.random()) * cumulative[-1] / size)
        rows = np.minimum(rows, n_rows - 1)
    elif n_rows > most_rows:
        rows = np.sort(random.choice(n_rows, most_rows, replace=False))
    else:
        rows = np.arange(n_rows)
    share = len(rows) / n_rows
    min_support = math.ceil(costs.min_support * share)
    leaf_cost = (costs.leaf_cost + extra_leaf_cost * costs.typical_row) * share
    if not isinstance(costs, ErrorCosts):
        terms = LeafTerms(leaf_cost * costs.unit, min_support, costs.terms.min_weight * share)
        return summed_costs(problem.take(rows), terms, costs.ceiling)
    # In typical rows, and in sixteenths of them, so that the costs fit narrow lanes.
    terms = LeafTerms(round(leaf_cost / costs.typical_row * 16) / 16, min_support)
    is_even = is_by_weight or costs.influence.min() == costs.influence.max()
    weights = None if is_even else costs.influence[rows] / costs.typical_row
    sample = Problem(costs.values[rows], costs.kinds[rows], Errors(problem.classes), weights)
    return weighted_error_costs(sample, terms, math.inf, sample.targets, weights)


def tests_near(tree: Tree, costs: Costs, random: np.random.Generator) -> Tests:
    """A tree's own tests, some that differ from them by a few rows, and a shifted grid over all columns."""
    values, labels = costs.values, costs.kinds
    columns = np.sort(random.permutation(values.shape[1])[:_MOST_GRID_COLUMNS])
    features, thresholds = [], []
    for feature in columns:
        thresholds.append(
            _grid(values[:, feature], labels, max(2, _GRID_TESTS // len(columns)), random.random())
        )
        features.append(np.full(len(thresholds[-1]), feature))
    for feature in np.unique(tree.feature[tree.splits()]):
        ordered = np.sort(values[:, feature])
        own = np.unique(tree.threshold[tree.feature == feature])
        shape = (_NEIGHBOURS, len(own))
        steps = np.rint((len(ordered) / 16) ** random.random(shape)).astype(int) * random.choice(
            [-1, 1], shape
        )
        ranks = np.clip(np.searchsorted(ordered, own, "right") - 1 + steps, 0, len(ordered) - 1)
        thresholds.append(np.concatenate([own, ordered[ranks.ravel()]]))
        features.append(np.full(len(thresholds[-1]), feature))
    # The tree's tests go first, since of two tests that split a sample alike the first is kept.
    return Tests(np.concatenate(features[::-1]), np.concatenate(thresholds[::-1]), False)


def _grid(column: np.ndarray, labels: np.ndarray, size: int, offset: float) -> np.ndarray:
    """Thresholds spread evenly over the places where the label changes, so that a rare class gets its share."""
    ordered, order = sorted_with_rows(column)
    distinct = ordered[:-1][ordered[:-1] != ordered[1:]]
    changes = np.flatnonzero(labels[order[1:]] != labels[order[:-1]])
    if len(distinct) <= size or not len(changes):
        return distinct[:size]
    places = changes[((np.arange(size) + offset) * len(changes) / size).astype(int)]
    return np.unique(np.minimum(ordered[places], distinct[-1]))
