"""From a sketch that obeys the rule to a labelled tree without needless tests."""

from dataclasses import replace

import numpy as np

from odt_cli.solvers.constrained.fronts import Sketch
from odt_cli.solvers.constrained.ledger import Ledger, Scored
from odt_cli.tree.flat import LEAF, Tree

Nodes = list[tuple[int, float, int]]  # the feature, threshold and value of each, in preorder


def tidied(sketch: Sketch, total: int, ledger: Ledger) -> Scored:
    """`total` is the sketch's second sum. A subtree becomes a leaf where that costs nothing and keeps the rule."""

    def leaf(rows: np.ndarray, gives: bool) -> tuple[Nodes, int, int]:
        losses = ledger.losses[rows].sum(axis=0).tolist()
        others = (choice for choice in range(len(losses)) if choice != ledger.choice)
        choice = ledger.choice if gives else min(others, key=losses.__getitem__)
        return [(LEAF, 0.0, choice)], losses[choice], int(ledger.amounts[rows].sum()) if gives else 0

    def subtree(part: Sketch, rows: np.ndarray) -> tuple[Nodes, int, int]:
        """Its nodes, loss and second sum."""
        nonlocal total
        if not part.sides:
            return leaf(rows, part.gives)
        feature, threshold = part.test
        goes_left = ledger.values[rows, feature] <= np.float64(threshold)
        if goes_left.all() or not goes_left.any():
            return subtree(part.sides[0] if goes_left[0] else part.sides[1], rows)
        left, left_loss, left_sum = subtree(part.sides[0], rows[goes_left])
        right, right_loss, right_sum = subtree(part.sides[1], rows[~goes_left])
        nodes = [(feature, threshold, 0), *left, *right]
        loss, own_sum = left_loss + right_loss + ledger.split, left_sum + right_sum
        for gives in (False, True):
            single, single_loss, single_sum = leaf(rows, gives)
            if single_loss <= loss and ledger.obeys(total - own_sum + single_sum):
                total += single_sum - own_sum
                nodes, loss, own_sum = single, single_loss, single_sum
        return nodes, loss, own_sum

    nodes, loss, _ = subtree(sketch, np.arange(ledger.n_rows))
    features, thresholds, values = zip(*nodes, strict=True)
    return Scored(replace(Tree.from_preorder(features, thresholds), value=np.array(values)), loss, total)
