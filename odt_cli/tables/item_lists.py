"""CP4IM's itemset lists as a table of 0/1 columns, `item 0` and so on, with the label last."""

import re
from dataclasses import replace
from pathlib import Path

from odt_cli.datasets import itemsets
from odt_cli.datasets.lines import read_lines
from odt_cli.support.memory import require_memory
from odt_cli.tables.limits import check_shape
from odt_cli.tables.sheet import Reading, Sheet

FORM = "itemset lists"
LABEL = "label"
_CONVINCING = 8  # so many rows of so many columns are not ascending by chance


def are_item_lists(content: bytes, reading: Reading) -> bool:
    if re.match(rb"(?i)\s*+@(relation|data)", content):
        return True
    if not re.fullmatch(rb"[0-9 \n]*+", content):
        return False
    if reading.known_names[:1] == ("item 0",) and reading.known_names[-1] == LABEL:
        return True  # as the training file was
    widths = []
    for line in re.finditer(rb"[0-9].*", content):
        items = [(len(item), item) for item in line[0].split()[:-1]]
        if items != sorted(set(items)):
            return False
        widths.append(len(items))
    return len(widths) >= _CONVINCING and (min(widths) >= _CONVINCING or len(set(widths[:-1])) > 1)


def read_item_lists(path: Path, content: bytes, reading: Reading) -> Sheet:
    lines = replace(read_lines(path, content), has_header=True)
    largest = max(
        (int(item) for text in lines.texts for item in re.findall(r"\b[0-9]{1,9}(?= )", text)), default=0
    )
    check_shape(len(lines.texts), largest + 2)
    require_memory(len(lines.texts) * largest, "reading the table")
    found = itemsets.read(lines)
    assert found is not None
    values, labels = found
    # An item that a model tests may well occur on no line.
    tested = [int(name[5:]) for name in reading.known_names if re.fullmatch("item [0-9]{1,5}", name)]
    width = max([values.shape[1], *(item + 1 for item in tested)])
    columns = [*values.T, *[values[:, 0] * 0] * (width - values.shape[1]), labels]
    return Sheet([*(f"item {item}" for item in range(width)), LABEL], columns.__getitem__, len(labels), FORM)
