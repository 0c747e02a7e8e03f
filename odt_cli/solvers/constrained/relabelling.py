"""The quickest way to make a tree obey the rule: change the labels of some of its leaves, greedily."""

import numpy as np

from odt_cli.solvers.constrained.fronts import Sketch
from odt_cli.solvers.constrained.ledger import Ledger, Scored
from odt_cli.solvers.constrained.tidying import tidied
from odt_cli.tree.flat import LEAF, Tree


def relabelled(tree: Tree, ledger: Ledger) -> Scored | None:
    """None if the changes that were tried all miss a narrow window."""
    leaves = tree.apply(ledger.values)
    sums = np.zeros((ledger.n_choices + 1, tree.n_nodes), np.int64)
    for by_node, by_row in zip(sums, [ledger.amounts, *ledger.losses.T], strict=True):
        np.add.at(by_node, leaves, by_row)
    amounts, losses = sums[0], sums[1:]
    saving = np.delete(losses, ledger.choice, axis=0).min(axis=0) - losses[ledger.choice]
    gives = saving > 0
    total = int(amounts[gives].sum())
    if not ledger.obeys(total):
        changes = _cheap_changes(total, np.where(gives, -amounts, amounts), np.abs(saving), ledger)
        if changes is None:
            return None
        gives[changes] = ~gives[changes]

    def sketch(node: int) -> Sketch:
        if tree.feature[node] == LEAF:
            return Sketch(bool(gives[node]))
        test = int(tree.feature[node]), tree.threshold[node]
        return Sketch(test=test, sides=(sketch(node + 1), sketch(tree.right[node])))

    return tidied(sketch(0), int(amounts[gives].sum()), ledger)


def _cheap_changes(total: int, moves: np.ndarray, prices: np.ndarray, ledger: Ledger) -> list[int] | None:
    """Leaves whose `moves` bring the second sum from `total` into the window.

    As for a knapsack, they are taken by their price for each unit moved. The last one need only be the cheapest
    that completes the move, and each point at which one could is tried.
    """
    if total > ledger.high:
        moves, least, most = -moves, total - ledger.high, total - ledger.low
    else:
        least, most = ledger.low - total, ledger.high - total
    order = np.flatnonzero(moves > 0)
    order = order[np.argsort(prices[order] / moves[order], kind="stable")]
    taken: list[int] = []
    best, best_price, paid, moved = None, np.inf, 0, 0
    for position, leaf in enumerate(order.tolist()):
        rest = order[position:]
        completing = rest[(moved + moves[rest] >= least) & (moved + moves[rest] <= most)]
        if len(completing) and paid + prices[completing].min() < best_price:
            last = int(completing[prices[completing].argmin()])
            best, best_price = [*taken, last], paid + prices[last]
        if moved + moves[leaf] < least:
            taken.append(leaf)
            paid, moved = paid + prices[leaf], moved + moves[leaf]
    return best
