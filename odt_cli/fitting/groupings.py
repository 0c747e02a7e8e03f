"""The tests on a category that do not depend on the target, as ordered features.

A grouping gives each category a rank, so a threshold on it sends a set of categories left. One feature
thus holds a whole chain of nested sets, and the search has far fewer features than tests.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from odt_cli.tables.columns import Column

FEW = 6  # up to so many values, a missing one included, every subset is always a test

# Of all columns of more values together: those that are tested alone, and those times the rows.
MOST_SINGLES = 256
_MOST_SINGLE_CELLS = 5_000_000


def unordered(columns: Sequence[Column]) -> dict[int, np.ndarray]:
    """By position, the columns of categories that have no order, with the rows of each code. The last is missing."""
    return {
        at: np.bincount(column.values, minlength=len(column.feature.categories) + 1)
        for at, column in enumerate(columns)
        if column.feature.kind == "category" and not column.feature.is_ordered
    }


def many_valued(columns: Sequence[Column]) -> dict[int, np.ndarray]:
    """Those of them that have more than a few values."""
    return {at: counts for at, counts in unordered(columns).items() if np.count_nonzero(counts) > FEW}


def fixed_groupings(columns: Sequence[Column]) -> tuple[dict[int, list[np.ndarray]], tuple[str, ...]]:
    """For each such column, maps from code to rank; and the columns whose rarer values are not tested alone."""
    counts = unordered(columns)
    sizes = {at: int(np.count_nonzero(some)) for at, some in counts.items()}
    n_rows = max((int(some.sum()) for some in counts.values()), default=1)
    room = min(MOST_SINGLES, _MOST_SINGLE_CELLS // n_rows)
    most = _fair_share([size for size in sizes.values() if size > FEW], room)
    maps = {at: subsets(some) if sizes[at] <= FEW else _singles(some, most) for at, some in counts.items()}
    return maps, tuple(columns[at].feature.name for at, size in sizes.items() if size > max(FEW, most))


def subsets(counts: np.ndarray) -> list[np.ndarray]:
    """Every grouping of the codes that have rows."""
    place = (np.cumsum(counts > 0) - 1).clip(min=0)
    return [ranks[place] for ranks in every_subset(int(np.count_nonzero(counts)))]


@cache
def every_subset(size: int) -> list[np.ndarray]:
    """Ranks for that many values, whose thresholds hold each way to divide them in two exactly once."""
    found = []
    # The last value stays on the right, since a set and its complement are the same test.
    for chain in _chains(size - 1):
        if nested := [subset for subset in chain if subset]:
            found.append(np.array([sum(value not in subset for subset in nested) for value in range(size)]))
    return [ranks.astype(np.uint8) for ranks in found]


def _chains(size: int) -> list[list[frozenset[int]]]:
    """Every subset once, in the fewest chains of nested sets (de Bruijn's symmetric chains)."""
    chains: list[list[frozenset[int]]] = [[frozenset()]]
    for member in range(size):
        longer = [[*chain, chain[-1] | {member}] for chain in chains]
        shorter = [[subset | {member} for subset in chain[:-1]] for chain in chains if len(chain) > 1]
        chains = longer + shorter
    return chains


def _singles(counts: np.ndarray, most: int) -> list[np.ndarray]:
    """Each of the commonest values against the rest, with missing values on either side."""
    missing = len(counts) - 1
    common = np.argsort(-counts[:missing], kind="stable")[: min(most, np.count_nonzero(counts[:missing]))]

    def ranks(others: int, chosen: dict[int, int]) -> np.ndarray:
        by_code = np.full(len(counts), others, np.uint8)
        by_code[list(chosen)] = list(chosen.values())
        return by_code

    if counts[missing]:
        return [ranks(1, {missing: 0}), *(ranks(2, {code: 0, missing: 1}) for code in common)]
    # One feature serves two values: the lowest rank and the highest.
    pairs = (common[at : at + 2] for at in range(0, len(common), 2))
    return [ranks(1, dict(zip(pair, (0, 2), strict=False))) for pair in pairs]


def _fair_share(wanted: list[int], room: int) -> int:
    """The most that each may have, so that all fit in `room`; but always a few."""
    most = room
    while most > FEW and sum(min(most, count) for count in wanted) > room:
        most -= 1
    return max(most, FEW)
