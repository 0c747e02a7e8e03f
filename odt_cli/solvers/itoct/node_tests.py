"""The tests that a node may choose from, as 0/1 variables.

Tests come in chains: one feature, thresholds rising. A test's variable is 1 when the node takes that test
or a later one of the chain. So a cluster's way is a sum of variables picked by the ranks of its values:
no value reaches the solver, and a branch on one variable halves a range of thresholds.
"""

from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from odt_cli.solvers.itoct.clusters import Clusters

_NO_LABELS = (-1, -1)
_MOST_COMPARISONS = 2e9  # pairs of tests times clusters: a small part of a second


class Chain(NamedTuple):
    feature: int
    thresholds: np.ndarray
    lefts: np.ndarray  # the clusters that may use the left side
    rights: np.ndarray
    labels: tuple[int, int] = _NO_LABELS  # of the two leaves, on the last level


@dataclass(frozen=True, eq=False)
class NodeTests:
    feature: np.ndarray  # of each test
    threshold: np.ndarray
    labels: np.ndarray  # tests x 2
    first: np.ndarray  # the first test of each test's chain
    left: sparse.csr_array  # clusters x tests; times the variables, 1 if the cluster may go left
    right: sparse.csr_array

    def __len__(self) -> int:
        return len(self.feature)

    def rules(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The row that is 1 when one chain is taken, and the rows that are not negative along a chain."""
        is_first = self.first == np.arange(len(self))
        later, unit = np.flatnonzero(~is_first), sparse.eye_array(len(self), format="csr")
        return sparse.csr_array(is_first[None, :].astype(float)), unit[later - 1] - unit[later]

    def encode(self, test: int) -> np.ndarray:
        variables = np.zeros(len(self))
        variables[self.first[test] : test + 1] = 1
        return variables

    def decode(self, variables: np.ndarray) -> int:
        """The test with the greatest share."""
        following = np.append(variables[1:] * (np.diff(self.first) == 0), 0)
        return int((variables - following).argmax())

    def best(self, left_gain: np.ndarray, right_gain: np.ndarray) -> int:
        """The test that earns most, given what each cluster pays for being allowed each way."""
        steps = left_gain @ self.left + right_gain @ self.right
        totals = np.cumsum(steps)
        return int((totals - (totals - steps)[self.first]).argmax())


def branching_tests(clusters: Clusters) -> NodeTests:
    """For nodes above the last level: a feature and a threshold, or everything one way."""
    everyone = np.arange(len(clusters))
    one_way = Chain(0, np.array([-np.inf, np.inf]), everyone, everyone)
    return _encoded(clusters, [one_way, *_chains(clusters, everyone, everyone)])


def deciding_tests(clusters: Clusters) -> NodeTests:
    """For the last level: a test together with its two labels, or one label for all.

    A cluster may use only the side that predicts its label. The labels differ, so `left + right` is 1
    exactly when it is classified correctly, and no fraction of tests does better than a whole one.
    """
    members = {label: np.flatnonzero(clusters.label == label) for label in set(clusters.label.tolist())}
    chains = [Chain(0, np.array([np.inf]), own, own[:0], (label, label)) for label, own in members.items()]
    for left, right in permutations(members, 2):
        chains += _chains(clusters, members[left], members[right], (left, right))
    return _encoded(clusters, chains)


def _chains(
    clusters: Clusters, lefts: np.ndarray, rights: np.ndarray, labels: tuple[int, int] = _NO_LABELS
) -> list[Chain]:
    """For each feature, the thresholds that cannot move without shutting a cluster out of a side."""
    chains = []
    for feature, (low, high) in enumerate(zip(clusters.low[lefts].T, clusters.high[rights].T, strict=True)):
        thresholds = np.unique(low)
        shut_out = np.searchsorted(np.sort(high), thresholds, side="right")
        needed = np.diff(shut_out, append=len(high)) > 0
        if needed.any():
            chains.append(Chain(feature, thresholds[needed], lefts, rights, labels))
    return chains


def _encoded(clusters: Clusters, chains: list[Chain]) -> NodeTests:
    chains = _undominated(clusters, chains)
    sizes = [len(chain.thresholds) for chain in chains]
    starts = np.cumsum([0, *sizes])
    left, right = [], []
    for chain, start in zip(chains, starts.tolist(), strict=False):
        low, high = clusters.low[chain.lefts, chain.feature], clusters.high[chain.rights, chain.feature]
        left.append(_at_least(chain, start, chain.lefts, low, 1))
        right.append(_at_least(chain, start, chain.rights, np.full_like(high, -np.inf), 1))
        right.append(_at_least(chain, start, chain.rights, high, -1))

    def matrix(entries: list[np.ndarray]) -> sparse.csr_array:
        signs, rows, columns = np.concatenate(entries, axis=1)
        summed = sparse.csr_array((signs.astype(float), (rows, columns)), shape=(len(clusters), starts[-1]))
        summed.eliminate_zeros()
        return summed

    return NodeTests(
        feature=np.repeat([chain.feature for chain in chains], sizes),
        threshold=np.concatenate([chain.thresholds for chain in chains]),
        labels=np.repeat([chain.labels for chain in chains], sizes, axis=0),
        first=np.repeat(starts[:-1], sizes),
        left=matrix(left),
        right=matrix(right),
    )


def _at_least(chain: Chain, start: int, clusters: np.ndarray, values: np.ndarray, sign: int) -> np.ndarray:
    """Matrix entries for "the threshold is in this chain and at least the cluster's value"."""
    rank = np.searchsorted(chain.thresholds, values)
    return np.array([np.full_like(rank, sign), clusters, start + rank])[:, rank < len(chain.thresholds)]


def _undominated(clusters: Clusters, chains: list[Chain]) -> list[Chain]:
    """Without the tests that allow nothing more than another does, if they are few enough to compare."""
    sizes = [len(chain.thresholds) for chain in chains]
    if sum(sizes) ** 2 * max(len(clusters), 100) > _MOST_COMPARISONS:
        return chains
    allowed = np.concatenate([_allowed(clusters, chain) for chain in chains])
    order = np.argsort(-allowed.sum(axis=1), kind="stable")
    ranked = allowed[order].astype(np.float32)
    covered = np.tril(ranked @ (1 - ranked).T == 0, -1).any(axis=1)
    undominated = np.split(~covered[np.argsort(order)], np.cumsum(sizes)[:-1])
    return [
        chain._replace(thresholds=chain.thresholds[keep])
        for chain, keep in zip(chains, undominated, strict=True)
        if keep.any()
    ]


def _allowed(clusters: Clusters, chain: Chain) -> np.ndarray:
    """For each test, what it allows: a side for each cluster or, on the last level, being right."""
    sides = np.zeros((2, len(chain.thresholds), len(clusters)), dtype=bool)
    sides[0][:, chain.lefts] = clusters.low[chain.lefts, chain.feature] <= chain.thresholds[:, None]
    sides[1][:, chain.rights] = clusters.high[chain.rights, chain.feature] > chain.thresholds[:, None]
    return np.hstack(list(sides)) if chain.labels == _NO_LABELS else sides[0] | sides[1]
