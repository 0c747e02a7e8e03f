"""How a table was understood, in a few lines for its owner."""

from collections import defaultdict

import numpy as np

from odt_cli.fitting.training_set import TrainingSet
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError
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
_MANY_CLASSES = 30
_CONSTANT = "Left out, as constant or empty"


def summary(source: str, sheet: Sheet, table: TrainingSet, target_given: bool) -> str:
    form = [sheet.form]
    if not sheet.has_header:
        form.append("no header")
    if sheet.decimal == ",":
        form.append("decimal comma")
    size = f"{counted(sheet.n_rows, 'row')}, {counted(len(sheet.names), 'column')}"
    groups = defaultdict(list)
    for column in table.columns:
        heading, name = _described(column)
        groups[heading].append(name)
    lines = [
        *sheet.notes,
        _target(table, target_given),
        *(f"{heading}: {listed(groups[heading], 12)}" for heading in sorted(groups, key=_CONSTANT.__eq__)),
        *table.notes,
    ]
    if table.n_weightless:
        lines.append(f"Left out {counted(table.n_weightless, 'row')} with weight zero")
    return "\n  ".join(map(one_line, [f"Read {source}: {size} ({', '.join(form)})", *lines]))


def _target(table: TrainingSet, is_given: bool) -> str:
    if isinstance(table.loss, Regret):
        return f"Rewards of {counted(len(table.classes), 'action')}: {listed(table.classes)}"
    target = f"Target: {table.target}" + ("" if is_given else " (the last column; --target names another)")
    if isinstance(table.loss, SquaredError):
        line = f"{target}, numbers from {table.targets.min():.8g} to {table.targets.max():.8g}"
        if table.goal.loss is None:
            line += (
                "; so this is regression, and the loss is squared error (--categorical reads them as classes)"
            )
        return line
    counts = np.bincount(table.targets, minlength=len(table.classes))
    classes = listed([f"{label} ({count})" for label, count in zip(table.classes, counts, strict=True)])
    line = f"{target}, with {counted(len(counts), 'class', 'classes')}: {classes}"
    if len(counts) > _MANY_CLASSES and all(isinstance(label, int) for label in table.classes):
        line += "; if these are amounts and not classes, give --loss squared"
    if isinstance(table.loss, F1):
        line += f"; the positive one is {table.classes[table.loss.positive]}"
    return line


def _described(column: Column) -> tuple[str, str]:
    feature, missing = column.feature, column.missing()
    gaps = int(missing.sum())
    if gaps == len(missing) or (not gaps and column.values.min() == column.values.max()):
        return _CONSTANT, feature.name
    facts = []
    if feature.kind == "category":
        facts.append(counted(len(feature.categories), "ordered value" if feature.is_ordered else "value"))
    if feature.dates:
        facts.append({"dmy": "day first", "mdy": "month first"}[feature.dates])
    if gaps:
        facts.append(f"{gaps} missing")
    return _HEADINGS[feature.kind], f"{feature.name} ({', '.join(facts)})" if facts else feature.name
