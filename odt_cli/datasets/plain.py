"""The .txt files of `odt run`: a matrix of numbers with the label first and no header, or itemset lists."""

import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.losses.squared import SquaredError
from odt_cli.support.errors import InputError
from odt_cli.tables.item_lists import Layout, item_matrix, layout_of
from odt_cli.tables.lines import Lines, read_lines
from odt_cli.tables.measurements import are_measurements
from odt_cli.tables.sheet import naming
from odt_cli.tables.spellings import MISSING
from odt_cli.tables.text import as_utf8

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_NO_LABEL = {*map(str.lower, MISSING), "none", "-", "."}
_USE_A_TABLE = "for a header, text or missing values, save it as .csv or use `odt fit`"


def read_plain(path: Path) -> Problem:
    content = path.read_bytes()
    digits = _single_digits(content)
    if digits is not None and digits[:, 1:].max() <= 1:
        values, labels = digits[:, 1:], digits[:, 0]
    else:
        with naming(str(path)):
            values, labels = _values_and_labels(path, read_lines(as_utf8(content)))
    if labels.dtype.kind == "f":
        return Problem(np.ascontiguousarray(values), labels, SquaredError(), name=path.stem)
    return Problem.from_arrays(np.ascontiguousarray(values), labels, name=path.stem)


def _values_and_labels(path: Path, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
    layout = layout_of(lines)
    if layout is Layout.COLUMNS:
        return _matrix(lines)
    # The label is first in one and last in the other, so a wrong guess would give a wrong tree and no sign of it.
    if layout is Layout.EITHER:
        raise InputError(
            "this may be a matrix (label first) or itemset lists (label last); "
            "write one value with a decimal point for the former, or add a first line `@data` for the latter"
        )
    if not lines.announce_itemsets:
        logging.getLogger("odt_cli").warning(f"{path} is read as itemset lists, with the label last")
    return item_matrix(lines)


def _single_digits(content: bytes) -> np.ndarray | None:
    """The fast path: lines of equal length in which digits and single spaces alternate."""
    length = content.find(b"\n") + 1
    used = len(content[:length].rstrip())
    if used < 3 or used % 2 == 0 or len(content) % length:
        return None
    grid = np.frombuffer(content, dtype=np.uint8).reshape(-1, length)
    if (grid[:, 1:used:2] != ord(" ")).any() or (grid[:, used:] != grid[0, used:]).any():
        return None
    digits = grid[:, 0:used:2] - np.uint8(ord("0"))
    return digits if digits.max() <= 9 else None


def _matrix(lines: Lines) -> tuple[np.ndarray, np.ndarray]:
    # Kept as two lists of strings: a list for each line would keep the garbage collector busy.
    labels = [text.split(None, 1)[0] for text in lines.texts]
    features = [text.lstrip()[len(label) :].lstrip() for text, label in zip(lines.texts, labels, strict=True)]
    values = _numbers(features) if all(features) else None
    if values is None:
        raise _first_fault(lines)
    if values.shape[1] > 4 and labels[0] in ("0", "1") and (np.diff([int(labels[0]), *values[0]]) == 1).all():
        raise lines.fault(0, f"this numbers the columns, like a header; {_USE_A_TABLE}")
    binary = ((values == 0) | (values == 1)).all()
    return values.astype(np.uint8 if binary else np.float64, copy=False), _labels(lines, labels)


def _numbers(texts: list[str]) -> np.ndarray | None:
    """Each is the float nearest to what is written. None unless they form a finite matrix."""
    if len(texts[0]) == len(texts[-1]) and "." not in texts[0]:
        digits = _single_digits("\n".join([*texts, ""]).encode())
        if digits is not None:
            return digits
    try:
        values = np.loadtxt(texts, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def _labels(lines: Lines, words: list[str]) -> np.ndarray:
    """Floats only if they are measurements."""
    distinct = list(dict.fromkeys(words))
    numeric = {word for word in distinct if _NUMBER.fullmatch(word)}
    for word in distinct:
        if word.lower() in _NO_LABEL:
            raise lines.fault(words.index(word), f"the label is missing ({word!r}); {_USE_A_TABLE}")
        if numeric and word not in numeric:
            raise lines.fault(words.index(word), f"the label is {word[:40]!r}, but others are numbers")
    if not numeric:
        return np.array(words, dtype=object)
    if not np.isfinite(floats := np.array(distinct, dtype=np.float64)).all():
        word = distinct[int(np.isinf(floats).argmax())]
        raise lines.fault(words.index(word), f"the label {word[:40]} is not a finite number")
    if are_measurements(floats):
        return np.array(words, dtype=np.float64)
    number = {word: int(word) if word.lstrip("+-").isdigit() else int(float(word)) for word in distinct}
    are_small = all(abs(label) < 2**63 for label in number.values())
    return np.array([number[word] for word in words], dtype=np.int64 if are_small else object)


def _first_fault(lines: Lines) -> InputError:
    """Why the file is not a matrix: found the slow way, once the fast way has failed."""
    rows = [text.split() for text in lines.texts]
    widths = [len(row) for row in rows]
    usual = widths.index(Counter(widths).most_common(1)[0][0])
    for index, row in enumerate(rows):
        for column, word in enumerate(row[1:], start=2):
            if not _NUMBER.fullmatch(word) or not np.isfinite(float(word)):
                cause = f"value {column} is {word[:40]!r}, not a finite number"
                return lines.fault(index, f"{cause}; {_USE_A_TABLE}")
        if len(row) != widths[usual]:
            cause = f"line {lines.numbers[usual]} has {widths[usual]} values, and this one {len(row)}"
            return lines.fault(index, f"the file is ragged: {cause}")
    return lines.fault(0, "a label but no features")
