"""A problem that the bit kernels can anneal in place of one they cannot: fewer rows, fewer tests, a cost on leaves."""

from dataclasses import replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.costs import Costs, whole_costs
from odt_cli.solvers.spaces.threshold_tests import Tests
from odt_cli.tree.flat import Tree

_GRID_TESTS = 128
_MOST_GRID_COLUMNS = 512
_NEIGHBOURS = 2  # of each of the tree's thresholds


def sampled(costs: Costs, most_rows: int, leaf_price: float, random: np.random.Generator) -> Costs:
    """Rows whose weights depend on the class alone, and which stand for all rows. `leaf_price` is in average rows."""
    problem, n_rows = costs.problem, len(costs.row)
    if costs.by_class is None:
        # Systematic sampling in proportion to weight; a heavy row is taken several times.
        cumulative = np.cumsum(costs.row, dtype=np.float64)
        size = min(most_rows, 4 * n_rows)
        rows = np.searchsorted(cumulative, (np.arange(size) + random.random()) * cumulative[-1] / size)
        rows, weights = np.minimum(rows, n_rows - 1), None
    else:
        rows = (
            np.arange(n_rows)
            if n_rows <= most_rows
            else np.sort(random.choice(n_rows, most_rows, replace=False))
        )
        weights = None if problem.weights is None else costs.row[rows] / costs.row.mean()
    share = len(rows) / n_rows
    sample = Problem(problem.values[rows], problem.targets[rows], problem.loss, weights)
    leaf_cost = round((costs.split / costs.row.mean() + leaf_price) * share * 16) / 16
    return replace(whole_costs(sample, leaf_cost, 2), min_support=int(np.ceil(costs.min_support * share)))


def tests_near(tree: Tree, problem: Problem, random: np.random.Generator) -> Tests:
    """A tree's own tests, some that differ from them by a few rows, and a shifted grid over all columns."""
    values, labels = problem.values, problem.targets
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
    order = np.argsort(column)
    ordered = column[order]
    distinct = ordered[:-1][ordered[:-1] != ordered[1:]]
    changes = np.flatnonzero(labels[order[1:]] != labels[order[:-1]])
    if len(distinct) <= size or not len(changes):
        return distinct[:size]
    places = changes[((np.arange(size) + offset) * len(changes) / size).astype(int)]
    return np.unique(np.minimum(ordered[places], distinct[-1]))
