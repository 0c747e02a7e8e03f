"""ListNode of threshold tests, for searches on packed bits."""

from dataclasses import dataclass

import numpy as np

# Depth 2 on bits grows with the square of the tests; on sorted lists, with about the square of the columns.
_THRESHOLDS_A_COLUMN = 20
_MOST_THRESHOLDS = 4096
_MOST_BITS = 1 << 30
_SAMPLE_ROWS = 512


@dataclass(frozen=True, eq=False)
class Tests:
    """Test i is `values[:, feature[i]] <= threshold[i]`."""

    feature: np.ndarray
    threshold: np.ndarray
    is_complete: bool  # every way to split the rows by a threshold is here

    def __len__(self) -> int:
        return len(self.feature)


def is_binary(values: np.ndarray) -> bool:
    return values.dtype == np.uint8 and values.max(initial=0) <= 1


def few_tests(values: np.ndarray) -> Tests | None:
    """All tests, if they are few enough for packed bits."""
    return every_test(
        values, min(_THRESHOLDS_A_COLUMN * values.shape[1], _MOST_THRESHOLDS, _MOST_BITS // len(values))
    )


def seems_to_have_few_tests(values: np.ndarray) -> bool:
    """A quick guess from some rows, for choices that bear only on speed."""
    return few_tests(values[:: -(-len(values) // _SAMPLE_ROWS)]) is not None


def every_test(values: np.ndarray, most: int) -> Tests | None:
    """All tests, unless they are more than `most` beyond one a column."""
    if is_binary(values):
        return Tests(np.arange(values.shape[1]), np.zeros(values.shape[1]), True)
    cuts = []
    for column in values.T:
        if len(np.unique(column[: 2 * most + 4])) > most + 2:
            return None
        cuts.append(np.unique(column)[:-1])
        most -= max(0, len(cuts[-1]) - 1)
        if most < 0:
            return None
    return _joined(cuts, True)


def quantile_tests(values: np.ndarray, most_a_column: int) -> Tests:
    """Each column's thresholds if they are few, otherwise those at evenly spaced ranks."""
    if is_binary(values):
        return Tests(np.arange(values.shape[1]), np.zeros(values.shape[1]), True)
    cuts, is_complete = [], True
    for column in values.T:
        ordered = np.sort(column)
        distinct = ordered[:-1][ordered[:-1] != ordered[1:]]
        if len(distinct) > most_a_column:
            ranks = (np.arange(most_a_column) + 0.5) * len(ordered) / most_a_column
            distinct, is_complete = np.unique(np.minimum(ordered[ranks.astype(int)], distinct[-1])), False
        cuts.append(distinct)
    return _joined(cuts, is_complete)


def _joined(cuts: list[np.ndarray], is_complete: bool) -> Tests:
    feature = np.repeat(np.arange(len(cuts)), [len(thresholds) for thresholds in cuts])
    return Tests(feature.astype(np.intp), np.concatenate([np.empty(0), *cuts]), is_complete)
