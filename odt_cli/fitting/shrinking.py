"""Leaf values drawn towards their parents', since the mean of a few rows is mostly luck."""

from dataclasses import replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import ProbabilityLoss
from odt_cli.losses.squared import SquaredError
from odt_cli.tree.flat import Tree

_HALVINGS = 20


def can_shrink(problem: Problem) -> bool:
    """Only a value that estimates a mean can be drawn towards another."""
    return isinstance(problem.loss, ProbabilityLoss | SquaredError)


def shrunk(tree: Tree, problem: Problem, prior_weights: list[float]) -> list[Tree]:
    """One tree for each prior weight w. A node's estimate is its mean as if it also held w of its parent's:

    estimate = (weight x mean + w x the parent's estimate) / (weight + w)
    """
    leaves = tree.apply(problem.values)
    means = problem.loss.means(problem.targets, problem.weights, leaves, tree.n_nodes)
    weights = np.bincount(leaves, problem.weights, tree.n_nodes).astype(np.float64)
    splits = np.array(tree.splits(), dtype=np.intp)
    depths = tree.levels()[splits]
    levels = [splits[depths == depth] for depth in range(tree.depth)]
    for parents in reversed(levels):
        left, right = parents + 1, tree.right[parents]
        weights[parents] = weights[left] + weights[right]
        means[parents] = means[left] + (means[right] - means[left]) * _share(weights[right], weights[left])
    trees = []
    for prior_weight in prior_weights:
        estimates = means.copy()
        for parents in levels:
            for nodes in (parents + 1, tree.right[parents]):
                pull = _share(np.full(len(nodes), prior_weight), weights[nodes])
                estimates[nodes] += (estimates[parents] - means[nodes]) * pull
        if problem.has_classes:
            estimates = _with_same_labels(estimates, means)
        trees.append(replace(tree, value=problem.loss.best_values(estimates)))
    return trees


def _with_same_labels(estimates: np.ndarray, means: np.ndarray) -> np.ndarray:
    """A leaf that named a class against its own rows would read as a fault, so there the pull is weakened."""
    for _ in range(_HALVINGS):
        is_turned = estimates.argmax(axis=1) != means.argmax(axis=1)
        is_turned &= means[np.arange(len(means)), estimates.argmax(axis=1)] < means.max(axis=1)
        if not is_turned.any():
            return estimates
        estimates[is_turned] = (estimates[is_turned] + means[is_turned]) / 2
    return estimates


def _share(part: np.ndarray, rest: np.ndarray) -> np.ndarray:
    whole = part + rest
    return (part / np.where(whole > 0, whole, 1))[:, None]
