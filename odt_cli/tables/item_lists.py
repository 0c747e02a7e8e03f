"""CP4IM's own layout: on each line the ids of the items present, ascending, and then the label.

As a table, it has the 0/1 columns `item 0`, `item 1` and so on, and `label`.
"""

import re
from enum import Enum, auto

import numpy as np

from odt_cli.support.errors import InputError
from odt_cli.support.memory import require_memory
from odt_cli.tables.columns import Schema
from odt_cli.tables.limits import check_shape
from odt_cli.tables.lines import Lines, read_lines
from odt_cli.tables.sheet import Reading, Sheet

FORM = "itemset lists"
LABEL = "label"
MAX_ITEM = 1_000_000
MAX_CELLS = 4 << 30  # a short file can describe a vast matrix
_WHOLE_NUMBERS = re.compile(r"\s*[0-9]{1,9}(\s+[0-9]{1,9})*\s*")
_LONG_RUN = 8  # so many features are not in ascending order on every line by chance


class Layout(Enum):
    ITEM_LISTS = auto()
    COLUMNS = auto()
    EITHER = auto()


def layout_of(lines: Lines) -> Layout:
    """What lines of numbers are. docs/data.md has these rules as a table."""
    if lines.announce_itemsets:
        return Layout.ITEM_LISTS
    items: set[int] = set()
    labels, widths = set(), set()
    for text in lines.texts:
        row = _numbers(text)
        if row is None or not _ascend(row[:-1]):
            return Layout.COLUMNS
        items.update(row[:-1])
        labels.add(row[-1])
        widths.add(len(row) - 1)
    width = max(widths)
    if max(items, default=0) <= 1 or width <= 1:
        return Layout.COLUMNS
    ends_in_classes = max(labels) <= len(labels)  # numbered from 0 or 1
    runs_like_ids = width >= _LONG_RUN or (width >= 3 and 2 * len(items) > max(items))
    if len(widths) == 1 and ends_in_classes != runs_like_ids:
        return Layout.EITHER
    return Layout.ITEM_LISTS if ends_in_classes else Layout.COLUMNS


def item_matrix(lines: Lines) -> tuple[np.ndarray, np.ndarray]:
    """The 0/1 values and the labels. A line's items may stand in any order."""
    rows = []
    for index, text in enumerate(lines.texts):
        row = _numbers(text)
        if row is None:
            raise lines.fault(
                index, f"in itemset lists, item ids and the label must be whole numbers from 0 to {MAX_ITEM}"
            )
        if len(set(row[:-1])) < len(row) - 1:
            raise lines.fault(index, "an item is listed twice")
        rows.append(row)
    labels = [row.pop() for row in rows]
    if len(rows) > 2 and labels[-1] > max(max(labels[:-1]) + 1, *rows[-1], 1):
        raise lines.fault(-1, f"it ends in {labels[-1]}, which is no label of this file; is it cut short?")
    items = np.array([item for row in rows for item in row], dtype=np.int64)
    if not len(items):
        raise lines.fault(0, "a label but no items")
    width = int(items.max()) + 1
    if len(rows) * width > MAX_CELLS:
        raise InputError(f"{len(rows)} rows by {width} items is over {MAX_CELLS} cells")
    require_memory(len(rows) * width, "reading the table")
    values = np.zeros((len(rows), width), dtype=np.uint8)
    values[np.repeat(np.arange(len(rows)), [len(row) for row in rows]), items] = 1
    return values, np.array(labels)


def are_item_lists(content: bytes, reading: Reading) -> bool:
    """For a file that is otherwise read as a table, which it then is wherever there is doubt."""
    if reading.layout is not None:
        return reading.layout == "itemsets"
    if reading.separator is not None or reading.header is not None:
        return False
    if re.match(rb"(?i)\s*+@(relation|data)", content):
        return True
    first = re.match(rb"[ \n]*+([0-9][0-9 ]*+)(?:\n|$)", content)
    if not first or not re.fullmatch(rb"[0-9 \n]*+", content):
        return False
    if reading.schema:
        return _were_item_lists(reading.schema)
    # The first line rules out most tables, at no cost.
    return (
        _ascend((_numbers(first[1].decode()) or [])[:-1])
        and layout_of(read_lines(content)) is Layout.ITEM_LISTS
    )


def read_item_lists(content: bytes, reading: Reading) -> Sheet:
    values, labels = item_matrix(read_lines(content))
    # An item that a model tests may well occur on no line.
    known = reading.schema.names if reading.schema else ()
    width = max(
        [values.shape[1], *(int(name[5:]) + 1 for name in known if re.fullmatch("item [0-9]{1,5}", name))]
    )
    check_shape(len(labels), width + 1)
    columns = [*values.T, *[values[:, 0] * 0] * (width - values.shape[1]), labels]
    names = [*(f"item {item}" for item in range(width)), LABEL]
    return Sheet(names, columns.__getitem__, len(labels), FORM, reading=reading)


def _were_item_lists(schema: Schema) -> bool:
    return schema.names[0] == "item 0" and schema.names[-1] == LABEL


def _numbers(text: str) -> list[int] | None:
    row = list(map(int, text.split())) if _WHOLE_NUMBERS.fullmatch(text) else None
    return row if row and max(row) <= MAX_ITEM else None


def _ascend(items: list[int]) -> bool:
    return items == sorted(set(items))
