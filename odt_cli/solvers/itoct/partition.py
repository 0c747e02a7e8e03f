"""First partitions. Each numbers the rows' clusters from 0, and a cluster holds one label."""

import warnings

import numpy as np
from scipy import sparse

from odt_cli.datasets.problem import Problem
from odt_cli.tree.flat import Tree
from odt_cli.tree.pruning import pruned

_LINKAGE_ROWS = 10_000  # of more, a sample is linked and each row follows the nearest in it
_LINKAGE_AXES = 8  # a k-d tree is no faster than a distance matrix in many more


def scaled(values: np.ndarray) -> np.ndarray:
    """Each feature from 0 to 1. Halving first keeps the widest ranges finite."""
    halves = values / 2
    spread = np.ptp(halves, axis=0)
    return (halves - halves.min(axis=0)) / np.where(spread > 0, spread, 1)


def numbered(*keys: np.ndarray) -> np.ndarray:
    """The partition that keeps two rows together when they agree on every key."""
    groups = np.zeros(len(keys[0]), dtype=np.int64)
    for key in keys:
        groups = np.unique(groups * (int(key.max()) + 1) + key, return_inverse=True)[1]
    return groups


def centres(points: np.ndarray, of_row: np.ndarray) -> np.ndarray:
    members = sparse.csr_array((np.ones(len(of_row)), (of_row, np.arange(len(of_row)))))
    return members @ points / np.bincount(of_row)[:, None]


def central_rows(points: np.ndarray, of_row: np.ndarray) -> np.ndarray:
    """Each cluster's member nearest to its mean: the fixed representative."""
    distance = np.square(points - centres(points, of_row)[of_row]).sum(axis=1)
    order = np.lexsort((distance, of_row))
    return order[np.flatnonzero(np.diff(of_row[order], prepend=-1))]


def first_partition(problem: Problem, method: str, target: int, seed: int, guide: Tree | None) -> np.ndarray:
    """At most `target` clusters, or one for each label if that is more."""
    if method == "none" or target >= problem.n_rows:
        return np.arange(problem.n_rows)
    if method == "tree":
        assert guide
        return _by_tree(problem, target, guide)
    points, rng = scaled(problem.values), np.random.default_rng(seed)
    labels = numbered(problem.targets)
    return {"kmeans": _by_kmeans, "linkage": _by_linkage}[method](points, labels, target, rng)


def _by_tree(problem: Problem, target: int, deep: Tree) -> np.ndarray:
    """The leaves of a deeper greedy tree, split by label, pruned until they are few enough."""
    totals = deep.class_totals(
        deep.apply(problem.values), problem.targets, problem.n_classes, problem.weights
    )
    n_leaves = deep.n_leaves
    while True:
        of_row = numbered(pruned(deep, totals, max_leaves=n_leaves).apply(problem.values), problem.targets)
        count = int(of_row.max()) + 1
        if count <= target or n_leaves == 1:
            return of_row
        n_leaves = max(1, n_leaves * target // count)


def _by_kmeans(points: np.ndarray, labels: np.ndarray, target: int, rng: np.random.Generator) -> np.ndarray:
    """k-means within each label; labels share the target by their numbers of rows."""
    from scipy.cluster.vq import kmeans2

    sizes = np.bincount(labels)
    shares = 1 + (sizes - 1) * max(0, target - len(sizes)) // max(1, len(labels) - len(sizes))
    within = np.zeros(len(labels), dtype=np.int64)
    for label, share in enumerate(shares.tolist()):
        rows = np.flatnonzero(labels == label)
        means = points[rng.choice(rows, share, replace=False)]
        # Repeated rows leave some means without members, which only makes the partition smaller.
        with warnings.catch_warnings(action="ignore"):
            within[rows] = kmeans2(points[rows], means, iter=20, minit="matrix")[1]
    return numbered(labels, within)


def _by_linkage(points: np.ndarray, labels: np.ndarray, target: int, rng: np.random.Generator) -> np.ndarray:
    """Join neighbouring clusters of one label, in rounds, by Ward's cost."""
    if points.shape[1] > _LINKAGE_AXES:
        sample = points[rng.permutation(len(points))[:500]]
        points = (
            points @ np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][:_LINKAGE_AXES].T
        )
    if len(points) > (most := max(_LINKAGE_ROWS, target)):
        firsts = np.unique(labels, return_index=True)[1]
        linked = np.union1d(rng.choice(len(points), most, replace=False), firsts)
        apart = _set_apart(points, labels)
        return _linked(points[linked], labels[linked], target)[_nearest(apart[linked], apart, 1)[1]]
    return _linked(points, labels, target)


def _linked(points: np.ndarray, labels: np.ndarray, target: int) -> np.ndarray:
    of_row = np.unique(np.column_stack([labels, points]), axis=0, return_inverse=True)[1]
    while (count := int(of_row.max()) + 1) > max(target, labels.max() + 1):
        label = np.empty(count, dtype=np.int64)
        label[of_row] = labels
        pairs = _neighbours(centres(points, of_row), label, np.bincount(of_row))
        joined = np.arange(count)
        taken: set[int] = set()
        for one, other in pairs[: min(count - target, count // 3 + 1)].tolist():
            if one not in taken and other not in taken:
                joined[other] = one
                taken.update((one, other))
        of_row = numbered(joined)[of_row]
    return of_row


def _neighbours(means: np.ndarray, label: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Each cluster beside the nearest one of its label, the cheapest pairs to join first."""
    apart = _set_apart(means, label)
    distance, nearest = _nearest(apart, apart, 2)
    one = np.arange(len(means))
    other = np.where(nearest[:, 1] == one, nearest[:, 0], nearest[:, 1])
    cost = distance[:, 1] ** 2 * size * size[other] / (size + size[other])
    order = np.argsort(cost, kind="stable")
    return np.column_stack([one, other])[order[(label == label[other])[order]]]


def _set_apart(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """With one more axis, on which labels lie twice as far apart as any two points of one label."""
    return np.column_stack([points, labels * (1 + 2 * np.ptp(points, axis=0).sum())])


def _nearest(among: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances and positions; each is at most half as far again as the truly nearest."""
    from scipy.spatial import KDTree

    return KDTree(among).query(points, k=count, eps=0.5)
