"""Datasets that need no download: scikit-learn's bundled ones, and tic-tac-toe from its rules."""

import numpy as np

from odt_cli.datasets.problem import Problem

BINS = 8
RAW = "-raw"
BUNDLED = ("iris", "wine", "breast-cancer", "digits")
SUITE = (*BUNDLED, "tic-tac-toe")
NAMES = (*SUITE, *(name + RAW for name in BUNDLED))

_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def build(name: str) -> Problem:
    if name == "tic-tac-toe":
        return Problem.from_arrays(*_tic_tac_toe(), name=name)
    from sklearn import datasets

    loader = getattr(datasets, "load_" + name.removesuffix(RAW).replace("-", "_"))
    values, labels = loader(return_X_y=True)
    values = np.ascontiguousarray(values) if name.endswith(RAW) else binarised(values)
    return Problem.from_arrays(values, labels, name=name)


def binarised(values: np.ndarray) -> np.ndarray:
    """As CP4IM does it: equal-frequency bins, and for each cut `x <= cut` and `x > cut`."""
    features = []
    for column in values.T:
        cuts = np.unique(np.quantile(column, np.arange(1, BINS) / BINS, method="inverted_cdf"))
        for cut in cuts[cuts < column.max()]:
            features += [column <= cut, column > cut]
    return np.column_stack(features).astype(np.uint8)


def _tic_tac_toe() -> tuple[np.ndarray, np.ndarray]:
    """Every board on which a game ends, as blank, o or x for each square, and whether x has won."""
    x_won: dict[str, bool] = {}
    boards = {"b" * 9}
    for player in "xoxoxoxox":
        boards = {
            board[:square] + player + board[square + 1 :]
            for board in boards
            for square in range(9)
            if board[square] == "b"
        }
        won = {board for board in boards for a, b, c in _LINES if board[a] == board[b] == board[c] == player}
        x_won |= dict.fromkeys(won, player == "x")
        boards -= won
    x_won |= dict.fromkeys(boards, False)
    endings = sorted(x_won)
    values = [[square == mark for square in board for mark in "box"] for board in endings]
    return np.array(values, dtype=np.uint8), np.array([int(x_won[board]) for board in endings])
