"""Choose how to lay a problem out."""

import numpy as np

from odt_cli.solvers.costs import Costs
from odt_cli.solvers.spaces.bit_space import BitSpace
from odt_cli.solvers.spaces.list_space import ListSpace
from odt_cli.solvers.spaces.space import Space
from odt_cli.solvers.spaces.threshold_tests import every_test
from odt_cli.solvers.tricks import Tricks

# Depth 2 on bits grows with the square of the tests; on sorted lists, with about the square of the columns.
_THRESHOLDS_A_COLUMN = 20
_MOST_THRESHOLDS = 4096
_MOST_BITS = 1 << 30


def lay_out(costs: Costs, depth: int, stop_flag: np.ndarray, tricks: Tricks) -> Space:
    """A space with every test."""
    values = costs.problem.values
    if tricks.bits and costs.by_class is not None:
        most = min(_THRESHOLDS_A_COLUMN * values.shape[1], _MOST_THRESHOLDS, _MOST_BITS // len(values))
        tests = every_test(values, most)
        if tests is not None:
            space = BitSpace(costs, tests, depth, stop_flag, tricks)
            space.drop_useless_tests()
            return space
    return ListSpace(costs, depth, stop_flag, tricks)
