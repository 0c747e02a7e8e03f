"""Find a model's columns in another table, and read them as they were read in training."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted, listed
from odt_cli.tables import item_lists
from odt_cli.tables.categories import matched
from odt_cli.tables.cells import words_of
from odt_cli.tables.columns import Column, Feature, Schema
from odt_cli.tables.files import read_sheet
from odt_cli.tables.kinds import read_as
from odt_cli.tables.sheet import Reading, Sheet, naming, unnamed


@dataclass(frozen=True, eq=False)
class NewRows:
    columns: dict[str, Column]  # the schema's features
    n_rows: int
    notes: list[str]
    sheet: Sheet


def read_rows(source: str | Path | Sheet, schema: Schema, reading: Reading | None = None) -> NewRows:
    """A file or a sheet, read as the training table was. A given sheet's own notes are not repeated."""
    sheet = source if isinstance(source, Sheet) else read_sheet_for(source, schema, reading)
    with naming(sheet.source):
        columns = read_for(list(schema.features), sheet)
    notes = [*([] if sheet is source else sheet.notes), *novelties(list(schema.features), columns)]
    return NewRows(
        columns, sheet.n_rows, [f"{sheet.source}: {note}" if sheet.source else note for note in notes], sheet
    )


def read_sheet_for(path: str | Path, schema: Schema, reading: Reading | None = None) -> Sheet:
    """A file's cells under the training table's names."""
    sheet = read_sheet(path, replace(reading or Reading(), known_names=schema.names))
    with naming(sheet.source):
        return aligned(sheet, schema.names, *schema.outputs) if schema.features else sheet


def aligned(sheet: Sheet, names: tuple[str, ...], *outputs: str) -> Sheet:
    """Where either table had no header, columns go by position: all of training's, or all but the target."""
    trained_unnamed = all(name == unnamed(position) for position, name in enumerate(names))
    if sheet.form == item_lists.FORM or (sheet.has_header and not trained_unnamed):
        return sheet
    if sheet.has_header and any(name in names for name in sheet.names):
        return sheet
    for layout in (list(names), [name for name in names if name not in outputs]):
        if len(layout) == len(sheet.names):
            notes = (
                [] if trained_unnamed else ["It has no header, so its columns are taken in training's order"]
            )
            return replace(sheet, names=layout, notes=[*sheet.notes, *notes])
    raise InputError(
        f"without names to go by, the table needs {counted(len(names), 'column')} as in training, or "
        f"{len(names) - 1} without the target, but it has {len(sheet.names)}"
    )


def read_for(features: list[Feature], sheet: Sheet) -> dict[str, Column]:
    positions = {feature.name: sheet.find(feature.name) for feature in features}
    if lacking := [repr(name) for name, position in positions.items() if position is None]:
        raise InputError(
            f"the tree needs the column{'s' * (len(lacking) > 1)} {listed(lacking, 20)}, "
            f"but the table has only {listed(sheet.names, 12)}"
        )
    return {feature.name: read_as(feature, sheet, positions[feature.name] or 0) for feature in features}


def novelties(features: list[Feature], columns: dict[str, Column]) -> list[str]:
    """Notes on values that training did not have."""
    notes = []
    for feature in features:
        column = columns[feature.name]
        if feature.kind == "category" and (new := int((column.values > len(feature.categories)).sum())):
            notes.append(f"{feature.name} has a category not met in training in {counted(new, 'row')}")
        if not feature.has_missing and (gaps := int(column.missing().sum())):
            notes.append(f"{feature.name} is missing in {counted(gaps, 'row')}, and never was in training")
    return notes


def labels_for(classes: tuple[object, ...], target: str, sheet: Sheet) -> np.ndarray:
    """Positions in `classes`; one past the end is no label, and two past it a class not met in training."""
    position = sheet.find(target)
    if position is None:
        raise InputError(f"it has no column {target!r} to score against")
    return matched(words_of(sheet.cells(position)), [str(label) for label in classes]).astype(np.int32)
