"""A problem in whole numbers, so that the search adds, subtracts and compares them exactly."""

import math

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.costs.base import Costs, LeafTerms
from odt_cli.solvers.costs.error_count import ErrorCosts, error_costs
from odt_cli.solvers.costs.summed import summed_costs
from odt_cli.solvers.spaces.threshold_tests import seems_to_have_few_tests

__all__ = ["Costs", "ErrorCosts", "LeafTerms", "error_costs", "whole_costs"]

_MOST_SUMMED_CLASSES = 16  # with more, the one sweep of sorted lists beats a sum for each class


def whole_costs(problem: Problem, terms: LeafTerms, ceiling: float = math.inf) -> Costs:
    """The costs on which the search is fastest. Only the trees whose objective is within `ceiling` matter."""
    costs = error_costs(problem, terms, ceiling)
    if costs is None:
        return summed_costs(problem, terms, ceiling)
    # Weights that differ within a class cannot be counted by popcount, but on few tests they can be summed.
    is_uneven = costs.group_influence is None
    if is_uneven and problem.n_classes <= _MOST_SUMMED_CLASSES and seems_to_have_few_tests(problem.values):
        return summed_costs(problem, terms, ceiling)
    return costs
