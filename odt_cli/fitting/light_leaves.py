"""A least weight for leaves. The search does not know this constraint, so it is met afterwards."""

from odt_cli.datasets.problem import Problem
from odt_cli.tree.flat import Tree
from odt_cli.tree.pruning import pruned


def without_light_leaves(tree: Tree, problem: Problem, share: float, leaf_cost: float) -> Tree:
    """Each test that cuts off less than `share` of all the weight gives way to its heavier branch."""
    while True:
        totals = tree.class_totals(
            tree.apply(problem.values), problem.targets, problem.n_classes, problem.weights
        )
        weight = totals.sum(axis=1)
        for node in tree.splits():
            lighter, heavier = sorted((node + 1, int(tree.right[node])), key=lambda child: weight[child])
            if weight[lighter] < share * weight[0]:
                tree = tree.grafted(node, tree.subtree(heavier))
                break
        else:
            return pruned(tree, totals, leaf_cost)
