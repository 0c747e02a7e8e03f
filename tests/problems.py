"""Seeded random problems that are small enough for an exhaustive search."""

from dataclasses import replace

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.classes import Brier, CostMatrix, Errors, LogLoss
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError

AROUND_WORD_BOUNDARIES = [1, 2, 5, 31, 32, 33, 63, 64, 65, 96, 127, 128, 129, 200]


def random_problem(random, kind, weights="none"):
    """`binary` and `wide` are 0/1, with twins and constants; `tied` has a few values a column; `numeric` many."""
    n_rows = int(random.choice(AROUND_WORD_BOUNDARIES))
    if kind == "numeric":
        values = random.normal(size=(min(n_rows, int(random.integers(8, 26))), random.integers(1, 4))).round(
            1
        )
    elif kind == "tied":
        values = random.choice(
            [-2.5, 0, 1e-8, 7], (n_rows, random.integers(1, 4)), p=random.dirichlet([2] * 4)
        )
    else:
        width = random.choice([15, 16, 17, 33]) if kind == "wide" else random.integers(1, 9)
        values = (random.random((n_rows, width)) < random.random(width)).astype(np.uint8)
        for _ in range(width // 4):
            source, target = random.integers(width, size=2)
            values[:, target] = values[:, source] ^ random.integers(2)
    n_classes = int(random.choice([2, 2, 2, 3, 5]))
    signal = (values > np.median(values, axis=0)) @ random.integers(0, 3, values.shape[1])
    noisy = random.random(len(values)) < random.choice([0.05, 0.3, 1])
    labels = np.where(noisy, random.integers(n_classes, size=len(values)), signal % n_classes)
    row_weights = {
        "none": None,
        "class": random.choice([0.25, 1, 1.5, np.pi, 20], n_classes)[labels],
        "whole": random.integers(1, 4, len(labels)).astype(float),
        "real": random.lognormal(size=len(labels)),
    }[weights]
    return Problem.from_arrays(values, labels, row_weights)


def with_loss(random, problem, name):
    """The same rows under another loss, with targets that still follow the features."""
    labels, classes, n_rows = problem.targets, problem.classes, problem.n_rows
    spread = random.choice([0, 0.3, 2])  # with none, rows are of few kinds
    if name == "squared":
        targets = random.normal(size=len(classes))[labels] + spread * random.normal(size=n_rows)
        return replace(problem, targets=targets.round(random.choice([1, 12])), loss=SquaredError())
    if name == "policy":
        n_actions = int(random.choice([1, 2, 2, 3, 4]))
        rewards = random.normal(0, 3, (len(classes), n_actions))[labels] + spread * random.normal(
            size=(n_rows, n_actions)
        )
        return replace(
            problem, targets=rewards.round(random.choice([0, 12])), loss=Regret(tuple(range(n_actions)))
        )
    if name == "cost":
        costs = random.choice([0, 0.5, 1, 3, np.pi], (len(classes),) * 2) * (
            1 - np.eye(len(classes)) * random.integers(2)
        )
        return replace(problem, loss=CostMatrix(classes, tuple(map(tuple, costs.tolist()))))
    return replace(problem, loss={"errors": Errors, "brier": Brier, "log": LogLoss}[name](classes))


def noise(n_rows, n_features, seed=0, binary=True):
    """Random labels: nothing can be proved at any depth worth the name."""
    random = np.random.default_rng(seed)
    values = random.random((n_rows, n_features))
    return Problem.from_arrays(
        (values < 0.5).astype(np.uint8) if binary else values, random.integers(2, size=n_rows)
    )
