"""CP4IM's own layout: on each line the ids of the items present, ascending, and then the label.

Some files of whole numbers can be read either so or as a label-first matrix. Where the evidence
is mixed they are refused, since the wrong reading would give a wrong tree and no sign of it.
"""

import logging
import re

import numpy as np

from odt_cli.datasets.lines import Lines
from odt_cli.support.errors import InputError

MAX_ITEM = 1_000_000
MAX_CELLS = 4 << 30  # a short file can describe a vast matrix
_WHOLE_NUMBERS = re.compile(r"\s*[0-9]{1,9}(\s+[0-9]{1,9})*\s*")
_LONG_RUN = 8  # so many features are not in ascending order on every line by chance


def read(lines: Lines) -> tuple[np.ndarray, np.ndarray] | None:
    """The 0/1 values and the labels, or None if the file is not in this layout."""
    rows = _rows(lines)
    if rows is None or not (lines.has_header or _recognised(lines, rows)):
        return None
    labels = [row.pop() for row in rows]
    if len(rows) > 2 and labels[-1] > max(max(labels[:-1]) + 1, *rows[-1], 1):
        raise lines.fault(-1, f"it ends in {labels[-1]}, which is no label of this file; is it cut short?")
    items = np.array([item for row in rows for item in row], dtype=np.int64)
    if not len(items):
        raise lines.fault(0, "a label but no items")
    width = int(items.max()) + 1
    if len(rows) * width > MAX_CELLS:
        raise InputError(f"{lines.path}: {len(rows)} rows by {width} items is over {MAX_CELLS} cells")
    values = np.zeros((len(rows), width), dtype=np.uint8)
    values[np.repeat(np.arange(len(rows)), [len(row) for row in rows]), items] = 1
    if not lines.has_header:
        logging.getLogger("odt_cli").warning(f"{lines.path} is read as itemset lists, with the label last")
    return values, np.array(labels)


def _rows(lines: Lines) -> list[list[int]] | None:
    """Each line's numbers, if all can be itemsets. After an `@` header they must, in any order."""
    rows = []
    for index, text in enumerate(lines.texts):
        row = list(map(int, text.split())) if _WHOLE_NUMBERS.fullmatch(text) else None
        if row is None or max(row) > MAX_ITEM:
            cause = f"item ids and the label must be whole numbers from 0 to {MAX_ITEM}"
        elif len(set(items := row[:-1])) < len(items):
            cause = "an item is listed twice"
        elif not lines.has_header and items != sorted(items):
            return None
        else:
            rows.append(row)
            continue
        if lines.has_header:
            raise lines.fault(index, f"{cause} (the `@` lines announce itemset lists)")
        return None
    return rows


def _recognised(lines: Lines, rows: list[list[int]]) -> bool:
    """Whether ascending whole numbers with no header are itemsets rather than a matrix."""
    items, labels = {item for row in rows for item in row[:-1]}, {row[-1] for row in rows}
    widths = {len(row) - 1 for row in rows}
    if max(items, default=0) <= 1 or max(widths) <= 1:
        return False
    ends_in_classes = max(labels) <= len(labels)  # numbered from 0 or 1
    if len(widths) > 1:
        return ends_in_classes
    width = widths.pop()
    runs_like_ids = width >= _LONG_RUN or (width >= 3 and 2 * len(items) > max(items))
    if ends_in_classes != runs_like_ids:
        raise InputError(
            f"{lines.path}: this may be a matrix (label first) or itemset lists (label last); "
            "write one value with a decimal point for the former, or add a first line `@data` for the latter"
        )
    return ends_in_classes
