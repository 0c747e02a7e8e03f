"""The tests on a category, as ordered columns.

A grouping gives each category a rank, so a threshold on it sends a set of categories left. One column
thus holds a whole chain of nested sets, and the search has far fewer columns than tests.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

FEW = 6  # up to so many values, a missing one included, every subset is a test


@dataclass(frozen=True)
class Grouping:
    first: list[list[int]]  # categories by rank; all others follow
    last: int | None = None  # one category that comes after even those

    def ranks(self, n_codes: int) -> np.ndarray:
        ranks = np.full(n_codes, len(self.first), dtype=np.uint8)
        for rank, members in enumerate(self.first):
            ranks[members] = rank
        if self.last is not None:
            ranks[self.last] += 1
        return ranks


def groupings(counts: np.ndarray) -> list[Grouping]:
    """Those of the commonest categories come first. The last count is of missing values."""
    present, missing = np.flatnonzero(counts).tolist(), len(counts) - 1
    if len(present) <= FEW:
        # One category stays on the right, since a set and its complement are the same test.
        chains = ([subset for subset in chain if subset] for chain in _chains(present[:-1]))
        return [
            Grouping([list(b - a) for a, b in pairwise([frozenset(), *chain])]) for chain in chains if chain
        ]
    common = sorted(set(present) - {missing}, key=lambda category: (-counts[category], category))
    if counts[missing]:
        return [Grouping([[missing]]), *(Grouping([[category], [missing]]) for category in common)]
    return [Grouping([[common[at]]], *common[at + 1 : at + 2]) for at in range(0, len(common), 2)]


def _chains(members: list[int]) -> list[list[frozenset[int]]]:
    """Every subset once, in the fewest chains of nested sets (de Bruijn's symmetric chains)."""
    chains: list[list[frozenset[int]]] = [[frozenset()]]
    for member in members:
        longer = [[*chain, chain[-1] | {member}] for chain in chains]
        shorter = [[subset | {member} for subset in chain[:-1]] for chain in chains if len(chain) > 1]
        chains = longer + shorter
    return chains
