"""How a tree refines the partition."""

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.itoct.clusters import Clusters, row_weights
from odt_cli.solvers.itoct.partition import numbered
from odt_cli.tree.flat import Tree


def split(problem: Problem, clusters: Clusters, tree: Tree, rule: str) -> np.ndarray:
    """The partition with some clusters split by the leaves that their members reach.

    `leaf` splits all that the tree cuts, `error` those that the model misjudges, and `worst` the fewest that
    hold half of the misjudged weight. A misjudged cluster is always cut, so if nothing is split then the
    model's charge for the tree is its true loss.
    """
    leaves = tree.apply(problem.values)
    if rule == "leaf":
        return numbered(clusters.of_row, leaves)
    is_right = tree.value[leaves] == problem.targets
    misjudged = is_right != np.take(clusters.served(tree).any(axis=0), clusters.of_row)
    weight = np.bincount(clusters.of_row, np.where(misjudged, row_weights(problem), 0))
    chosen = weight > 0
    if rule == "worst":
        order = np.argsort(-weight, kind="stable")
        chosen[order[np.searchsorted(np.cumsum(weight[order]), weight.sum() / 2) + 1 :]] = False
    return numbered(clusters.of_row, np.where(chosen[clusters.of_row], leaves, 0))
