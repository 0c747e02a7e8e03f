"""What a cost on leaves says about the size of a tree.

With c the leaf cost, a tree of t tests on the rows S costs at least `floor(S) + t * c`. A search that only wants trees
below `upper` thus has a *budget* of tests, and a limit on depth or leaves that this budget cannot reach does not bind.
GOSDT (Lin et al., 2020) calls this the upper bound on the number of leaves.
"""

from odt_cli.kernels.incumbent import NO_COST
from odt_cli.kernels.levels import Level, floor_of
from odt_cli.kernels.machine.compiling import inline

# The budget guides the search if it is under this many tests for each level of depth. With more, the depth rules out
# more trees than the budget does.
TESTS_A_LEVEL = 2


@inline
def affordable_tests(level: Level, upper: int) -> int:
    """The most tests in a tree that costs less than `upper`, which is above the floor."""
    rules = level.node.rules
    if rules.leaf_cost == 0 or not rules.budget:
        return NO_COST
    return (upper - 1 - floor_of(level)) // rules.leaf_cost


@inline
def least_cost_of(level: Level, tests: int) -> int:
    """No tree with that many tests, or more, costs less."""
    return floor_of(level) + tests * level.node.rules.leaf_cost


@inline
def is_guided_by_budget(level: Level, depth: int, leaves: int, upper: int) -> bool:
    return depth > 3 and leaves == 1 << depth and affordable_tests(level, upper) < TESTS_A_LEVEL * depth
