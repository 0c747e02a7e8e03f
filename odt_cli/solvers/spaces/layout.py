"""Choose how to lay a problem out."""

import numpy as np

from odt_cli.solvers.costs import Costs
from odt_cli.solvers.spaces.bit_space import BitSpace
from odt_cli.solvers.spaces.list_space import ListSpace
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.spaces.threshold_tests import few_tests
from odt_cli.solvers.tricks import Tricks


def lay_out(costs: Costs, depth: int, stop_flag: np.ndarray, tricks: Tricks) -> Space:
    """A space with every test."""
    if tricks.bits and costs.group_influence is not None:
        tests = few_tests(costs.values)
        if tests is not None:
            space = BitSpace(costs, tests, depth, stop_flag, tricks)
            space.drop_useless_tests()
            return space
    return ListSpace(costs, depth, stop_flag, tricks)
