"""Whether a target holds measurements, which call for regression, or classes."""

import numpy as np

MANY = 30  # classes; fewer are never taken for measurements or names
_RAREST_CLASS = 0.1  # of the mean class's rows


def are_measurements(numbers: np.ndarray) -> bool:
    """Whether some have fractions."""
    return numbers.dtype.kind == "f" and bool((np.floor(numbers) < numbers).any())


def are_amounts(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether whole numbers, in order and each with its rows, are amounts and not the numbers of classes.

    Many classes are numbered from 0 or 1 with none left out, and each has a fair part of the rows. Ages, prices and
    counts start elsewhere, have gaps, or thin out towards an end.
    """
    if len(distinct) <= MANY:
        return False
    are_numbered = distinct[0] in (0, 1) and distinct[-1] == distinct[0].item() + len(distinct) - 1
    are_even = counts.min() >= _RAREST_CLASS * counts.mean()
    return are_too_many(len(distinct), int(counts.sum())) or not (are_numbered and are_even)


def are_too_many(n_distinct: int, n_rows: int) -> bool:
    return n_distinct > max(MANY, n_rows / 2)
