"""Whether a target holds measurements, which call for regression, or classes."""

import numpy as np

MANY = 30  # classes; fewer are never taken for measurements or names


def are_measurements(distinct: np.ndarray, n_rows: int | None = None) -> bool:
    """Whether some have fractions or, where `n_rows` is given, too few rows share each distinct value."""
    has_fractions = distinct.dtype.kind == "f" and bool((np.floor(distinct) < distinct).any())
    return has_fractions or (n_rows is not None and are_too_many(len(distinct), n_rows))


def are_too_many(n_distinct: int, n_rows: int) -> bool:
    return n_distinct > max(MANY, n_rows / 2)
