"""Sets of rows that are equal in every column. No test can part them."""

import numpy as np

_SAMPLE_ROWS = 256
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def equal_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's set, numbered from 0, and one row of each set.

    Rows are brought together by a hash and then compared, so a collision could only leave one set in two parts.
    """
    if not values.shape[1]:
        return np.zeros(len(values), np.intp), np.zeros(1, np.intp)
    keys, own = _keys(values), np.arange(len(values))
    # Most rows of a numeric table differ in its most varied column already.
    sample = np.sort(keys[:_SAMPLE_ROWS], axis=0)
    column = np.ascontiguousarray(keys[:, (sample[1:] == sample[:-1]).sum(axis=0).argmin()])
    rows = np.argsort(column)
    repeats = column[rows[1:]] == column[rows[:-1]]
    rows = rows[np.append(repeats, False) | np.append(False, repeats)]
    if not len(rows):
        return own, own
    if keys.shape[1] > 1:
        rows = rows[np.argsort(_hashes(keys, rows))]
    is_new = np.zeros(len(rows), bool)
    is_new[0] = True
    for column in keys.T:
        ordered = column[rows]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    leader = own.copy()
    leader[rows] = rows[is_new][np.cumsum(is_new) - 1]
    is_leader = leader == own
    return (np.cumsum(is_leader) - 1)[leader], np.flatnonzero(is_leader)


def _keys(values: np.ndarray) -> np.ndarray:
    """Columns that tell rows apart; 0/1 features are packed 64 to a column."""
    if values.dtype != np.uint8 or values.max(initial=0) > 1:
        return values
    packed = np.zeros((len(values), -(-values.shape[1] // 64) * 8), dtype=np.uint8)
    packed[:, : -(-values.shape[1] // 8)] = np.packbits(values, axis=1)
    return packed.view(np.uint64)


def _hashes(keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(rows), np.uint64)
    for column in keys.T:
        # Adding zero turns -0.0 into 0.0.
        bits = (
            (column[rows] + np.float64(0)).astype(np.float64).view(np.uint64)
            if column.dtype.kind == "f"
            else column[rows]
        )
        hashes = (hashes ^ hashes >> np.uint64(29) ^ bits.astype(np.uint64)) * _MIXER
    return hashes
