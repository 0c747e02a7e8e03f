"""Putting a column's rows in order, which on a tall table takes longer than a greedy tree."""

import numpy as np

_MANY_ROWS = 500
_ALL_BUT_SIGN = (1 << 63) - 1


def sorted_with_rows(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values in ascending order, and the row of each. Equal values keep the order of their rows."""
    if column.itemsize <= 2 or len(column) < _MANY_ROWS:
        rows = np.argsort(column, kind="stable")
        return column[rows], rows
    # numpy sorts numbers several times as fast as it finds their order. So each row's number takes the place of the
    # last bits of its value, and the few values that only those bits told apart are put right afterwards.
    keys = np.add(column, 0.0, dtype=np.float64).view(np.int64)  # adding turns -0.0 into 0.0
    keys ^= keys >> 63 & _ALL_BUT_SIGN  # now they compare as the floats did
    row_bits = (1 << len(column).bit_length()) - 1
    keys &= ~row_bits
    keys |= np.arange(len(column))
    keys.sort()
    rows = keys & row_bits
    values = column[rows]
    if (values[1:] < values[:-1]).any():
        mended = np.argsort(values, kind="stable")
        return values[mended], rows[mended]
    return values, rows
