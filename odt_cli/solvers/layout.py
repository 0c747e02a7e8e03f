"""Choose how to lay a problem out."""

import numpy as np

from odt_cli.solvers.bit_space import BitSpace
from odt_cli.solvers.costs import Costs
from odt_cli.solvers.space import Space
from odt_cli.solvers.thresholds import every_test
from odt_cli.solvers.tricks import Tricks


def lay_out(costs: Costs, depth: int, min_support: int, stop_flag: np.ndarray, tricks: Tricks) -> Space:
    tests = every_test(costs.problem.values, 1 << 14)
    assert tests is not None
    space = BitSpace(costs, tests, depth, min_support, stop_flag, tricks)
    space.drop_useless_tests()
    return space
