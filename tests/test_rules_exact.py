"""The searches under a rule and for F1 against every tree and labelling, on seeded problems."""

from fractions import Fraction

import numpy as np
import pytest
from exhaustive_rules import optimum_of_f1, optimum_under_rule

from odt_cli.datasets.problem import Problem
from odt_cli.losses import rules
from odt_cli.losses.classes import CostMatrix, Errors
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret
from odt_cli.solvers.constrained import ledger as ledger_module
from odt_cli.solvers.constrained import two_levels, under_rule
from odt_cli.solvers.options import Options
from odt_cli.solvers.solve import solve


def random_table(rng):
    """Values, whole row weights, the same as the user gives them, and options."""
    depth = int(rng.choice([0, 1, 2, 3, 4], p=[0.02, 0.08, 0.35, 0.4, 0.15]))
    n_rows = int(rng.integers(6, [30, 40, 30, 17, 13][depth]))
    levels = rng.choice([2, 2, 3, 40] if depth < 4 else [2, 2, 3], rng.integers(2, 5))
    values = rng.integers(0, levels, (n_rows, len(levels))).astype(rng.choice([np.uint8, np.float64]))
    whole, weights = np.ones(n_rows, int), None
    if rng.random() < 0.4:
        whole = rng.integers(1, 4, n_rows)
        weights = whole * rng.choice([1.0, 0.1, np.pi])
    limits = {
        "min_support": int(rng.integers(2, 4)),
        "min_leaf_share": float(rng.choice([0.1, 0.25])),
        "max_leaves": int(rng.integers(1, 7)),
        "leaf_cost": float(rng.choice([0.01, 0.3, 1.0])),
    }
    return values, whole, weights, {"depth": depth} | {k: v for k, v in limits.items() if rng.random() < 0.25}


def random_case(seed):
    """A problem under a rule, its options, and its optimum."""
    rng = np.random.default_rng(seed)
    values, whole, row_weights, options = random_table(rng)
    n_rows, n_choices = len(values), int(rng.choice([2, 2, 3, 4]))
    choices, choice = tuple(range(n_choices)), int(rng.integers(n_choices))
    kind = str(rng.choice(["recall", "share", "parity", "opportunity"]))
    targets, weights = rng.integers(0, n_choices, n_rows).astype(np.int32), row_weights
    if kind != "recall":
        targets[rng.random(n_rows) < 0.3] = choice  # so that the rule binds more often
    in_first_group = rng.random(n_rows) < np.where(targets == choice, 0.7, 0.3)
    loss, draw = Errors(choices), rng.random()
    if draw < 0.2:
        costs = rng.integers(0, 5, (n_choices, n_choices)) / 2
        loss = CostMatrix(choices, tuple(map(tuple, costs.tolist())))
    elif draw < 0.4:
        weights = rng.uniform(0.5, 3, n_choices)[targets] * (1 if weights is None else weights)
    elif draw < 0.7 and kind in ("share", "parity"):
        loss, targets = Regret(choices), rng.normal(size=(n_rows, n_choices))
    limit = Fraction(int(rng.choice([0, 1, 2, 3, 6, 10, 15, 20, 24])), 60)
    limit = 1 - limit if kind == "recall" else limit
    given = loss, choice, float(limit), targets, row_weights
    if kind in rules.FAIRNESS:
        rule = rules.max_gap(*given, in_first_group=in_first_group, fairness=kind)
    else:
        rule = (rules.min_recall if kind == "recall" else rules.max_share)(*given)
    problem, options = Problem(values, targets, loss, weights, rule=rule), Options(**options)
    return problem, options, optimum_under_rule(problem, options, kind, choice, limit, whole, in_first_group)


def check_rule(seed):
    problem, options, optimum = random_case(seed)
    result = solve(problem, options)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-9)), seed


def check_f1(seed):
    rng = np.random.default_rng(seed)
    values, whole, weights, options = random_table(rng)
    n_classes = int(rng.choice([2, 2, 3]))
    targets = rng.integers(0, n_classes, len(values)).astype(np.int32)
    problem = Problem(values, targets, F1(tuple(range(n_classes)), int(rng.integers(n_classes))), weights)
    options = Options(**options | {"leaf_cost": float(rng.choice([0, 0, 0.002, 0.02, 0.1]))})
    result, optimum = solve(problem, options), optimum_of_f1(problem, options, whole)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-9)), seed


@pytest.fixture
def fronts_alone(monkeypatch):
    """On small tables the quick steps find most optima, which would hide a front that misses one."""
    improve = under_rule.UnderRule._improve

    def only_exhaustive(self, fronts, family, is_exhaustive=False):
        if is_exhaustive:
            improve(self, fronts, family, is_exhaustive)

    monkeypatch.setattr(under_rule.UnderRule, "_improve", only_exhaustive)
    monkeypatch.setattr(under_rule, "relabelled", lambda *_: None)


def test_a_rule_gets_its_optimum():
    for seed in range(70):
        check_rule(seed)


def test_fronts_alone_find_the_optimum(fronts_alone):
    for seed in range(1000, 1100):
        check_rule(seed)


def test_ranked_columns_and_merged_rows(fronts_alone, monkeypatch):
    monkeypatch.setattr(two_levels, "_MOST_FLAGS_A_COLUMN", 1)
    monkeypatch.setattr(ledger_module, "_ROWS_TO_MERGE", 8)
    for seed in range(2000, 2100):
        check_rule(seed)


def test_f1_gets_its_optimum():
    for seed in range(70):
        check_f1(seed)
