"""Whether the search's whole numbers are fine enough for the objective that it has reached.

They are first rounded for the loss of a bare leaf. One huge weight, regret or outlier then leaves few digits for the
rest. A good tree mends that: given its objective as a ceiling, such numbers can be cut down to size.
"""

from odt_cli.solvers.auto.best_tree import BestTree
from odt_cli.solvers.costs import Costs, whole_costs
from odt_cli.solvers.costs.summed import is_too_loose

_ROUNDING_ALLOWED = (
    4e-7  # of the objective: two trees' objectives then compare truly to one part in a million
)
_WORTH_IT = 4  # times finer
_HEADROOM = 1 + 1e-5  # so that the tree itself is within the ceiling, however it is rounded


def finer_costs(best: BestTree, leaves: int, before_proof: bool) -> Costs | None:
    """New costs, if those in use are too coarse and new ones would be much finer."""
    costs = best.costs
    cost = int(best.cost[0])
    is_rough = not costs.is_precise(cost, leaves)
    is_loose = before_proof and is_too_loose(costs.screen_margin, costs.objective(cost), costs.problem.n_rows)
    # A margin far below the cost of a leaf lets few trees through, and wider lanes would have to be compiled.
    is_loose = is_loose and costs.screen_margin > costs.terms.cost / 10
    if not (is_rough or is_loose):
        return None
    best.settle()
    objective = best.objective
    if not objective:
        return None
    finer = whole_costs(costs.problem, costs.terms, objective * _HEADROOM)
    if is_rough and finer.rounding(leaves) * _WORTH_IT < costs.rounding(leaves):
        return finer
    return finer if is_loose and finer.screen_margin * _WORTH_IT < costs.screen_margin else None


def is_proof_precise(best: BestTree, leaves: int) -> bool:
    rounding = best.costs.rounding(leaves)
    if not rounding:
        return True
    objective = best.objective
    return objective <= best.costs.terms.cost or rounding <= _ROUNDING_ALLOWED * objective
