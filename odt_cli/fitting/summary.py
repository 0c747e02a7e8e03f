"""How a table was understood, in a few lines for its owner."""

from collections import defaultdict

import numpy as np

from odt_cli.fitting.training_set import TrainingSet
from odt_cli.support.escaping import one_line
from odt_cli.support.wording import counted, listed
from odt_cli.tables.columns import Column
from odt_cli.tables.sheet import Sheet

_HEADINGS = {
    "number": "Numbers",
    "category": "Categories",
    "date": "Dates",
    "timestamp": "Dates",
    "time": "Times",
}
_CONSTANT = "Left out, as constant or empty"


def summary(source: str, sheet: Sheet, table: TrainingSet, target_given: bool) -> str:
    form = [sheet.form, *["no header"] * (not sheet.has_header), *["decimal comma"] * (sheet.decimal == ",")]
    size = f"{counted(sheet.n_rows, 'row')}, {counted(len(sheet.names), 'column')}"
    counts = np.bincount(table.targets, minlength=len(table.classes))
    classes = listed([f"{label} ({count})" for label, count in zip(table.classes, counts, strict=True)])
    chosen = "" if target_given else " (the last column; --target names another)"
    groups = defaultdict(list)
    for column in table.columns:
        heading, name = _described(column)
        groups[heading].append(name)
    lines = [
        *sheet.notes,
        f"Target: {table.target}{chosen}, with {counted(len(counts), 'class', 'classes')}: {classes}",
        *(f"{heading}: {listed(groups[heading], 12)}" for heading in sorted(groups, key=_CONSTANT.__eq__)),
        *table.notes,
    ]
    return "\n  ".join(map(one_line, [f"Read {source}: {size} ({', '.join(form)})", *lines]))


def _described(column: Column) -> tuple[str, str]:
    feature, missing = column.feature, column.missing()
    gaps = int(missing.sum())
    if gaps == len(missing) or (not gaps and column.values.min() == column.values.max()):
        return _CONSTANT, feature.name
    facts = [counted(len(feature.categories), "value")] if feature.kind == "category" else []
    facts += [{"dmy": "day first", "mdy": "month first"}[feature.dates]] if feature.dates else []
    facts += [f"{gaps} missing"] if gaps else []
    return _HEADINGS[feature.kind], f"{feature.name} ({', '.join(facts)})" if facts else feature.name
