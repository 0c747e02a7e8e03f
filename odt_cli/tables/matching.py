"""Rows for a fitted model: its columns found in another table, and read as they were in training."""

from dataclasses import dataclass, replace
from pathlib import Path

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted, listed
from odt_cli.tables import item_lists
from odt_cli.tables.body import is_blank
from odt_cli.tables.columns import Column, Feature, Schema
from odt_cli.tables.files import read_sheet
from odt_cli.tables.notes import Notes
from odt_cli.tables.settled import read_as
from odt_cli.tables.sheet import Reading, Sheet, naming


@dataclass(frozen=True, eq=False)
class NewRows:
    columns: dict[str, Column]  # the schema's features
    n_rows: int
    notes: list[str]
    sheet: Sheet


def read_rows(
    source: str | Path | Sheet, schema: Schema, reading: Reading | None = None, counts_gaps: bool = True
) -> NewRows:
    """A file or a sheet, read as the training table was. A given sheet's own notes are not repeated.

    Without `counts_gaps` the caller finds the newly missing values, and words them with `gap_note`.
    """
    sheet = source if isinstance(source, Sheet) else read_sheet_for(source, schema, reading)
    notes = Notes()
    with naming(sheet.source):
        positions = _positions(sheet, schema)
        columns = {
            feature.name: read_as(feature, sheet, positions[feature.name], notes)
            for feature in schema.features
        }
        lines = [
            *(() if sheet is source else sheet.notes),
            *_doubts_on_first_row(sheet, schema, columns),
            *notes.lines(with_remedies=sheet.source is not None),
            *(
                line
                for feature in schema.features
                for line in _novelties(feature, columns[feature.name], counts_gaps)
            ),
        ]
    return NewRows(
        columns, sheet.n_rows, [f"{sheet.source}: {line}" if sheet.source else line for line in lines], sheet
    )


def read_sheet_for(path: str | Path, schema: Schema, reading: Reading | None = None) -> Sheet:
    """A file's cells under the training table's names."""
    sheet = read_sheet(path, replace(reading or Reading(), schema=schema))
    has_the_names = sheet.has_header and (
        schema.has_header or any(name in schema.names for name in sheet.names)
    )
    if sheet.reading.header and all(sheet.find(name) is None for name in schema.names):
        has_the_names = False  # the user says that there is a header, and it is not training's
    if has_the_names or sheet.form == item_lists.FORM or not schema.features:
        return sheet
    with naming(sheet.source):
        return _by_position(sheet, schema)


def gap_note(feature: Feature, n_gaps: int) -> str:
    return f"{feature.name} is missing in {counted(n_gaps, 'row')}, and never was in training"


def _by_position(sheet: Sheet, schema: Schema) -> Sheet:
    every, inputs = schema.layouts()
    names = next((layout for layout in (every, inputs) if len(layout) == len(sheet.names)), None)
    if names is None:
        tested = _needs([feature.name for feature in schema.features])
        raise InputError(
            (f"{tested}, which no header names; " if schema.has_header else "")
            + f"without names to go by, the table needs {counted(len(every), 'column')} as in training, or "
            f"{len(inputs)} without the target, but it has {len(sheet.names)}"
        )
    may_lack_target = names is every and len(inputs) == len(every) - 1 and inputs != every[:-1]
    if (
        may_lack_target
        and not sheet.has_header
        and sheet.n_rows > 1
        and is_blank(sheet.cells(len(names) - 1))
    ):
        raise InputError(
            "its last column is empty, so it may have the target, or lack it and end each line with a separator; "
            f"add a header: {listed(every, 12)}"
        )
    notes = ["It has no header with the model's names, so its columns are taken in training's order"]
    return replace(sheet, names=names, notes=[*sheet.notes, *(notes if schema.has_header else ())])


def _positions(sheet: Sheet, schema: Schema) -> dict[str, int]:
    positions, lacking = {}, []
    for feature in schema.features:
        at = sheet.find(feature.name)
        # Where training had both `age` and `Age`, one cannot stand in for the other.
        if at is None or (sheet.names[at] != feature.name and sheet.names[at] in schema.names):
            lacking.append(feature.name)
        else:
            positions[feature.name] = at
    if lacking:
        raise InputError(f"{_needs(lacking)}, but the table has only {listed(sheet.names, 12)}")
    return positions


def _needs(names: list[str]) -> str:
    return f"the tree needs the {'column' if len(names) == 1 else 'columns'} {listed(list(map(repr, names)), 20)}"


def _doubts_on_first_row(sheet: Sheet, schema: Schema, columns: dict[str, Column]) -> list[str]:
    """A title, or a header in other words than training's, shows as a first row with only new categories."""
    if sheet.has_header or sheet.reading.header is not None or not sheet.n_rows:
        return []
    cells = [column.take(slice(1)) for column in columns.values()]
    n_new, n_missing = sum(cell.is_new()[0] for cell in cells), sum(cell.missing()[0] for cell in cells)
    if not n_new or n_new + n_missing < len(cells):
        return []
    if schema.has_header and not n_missing:
        raise InputError(
            f"row 1 has neither the names {listed(list(map(repr, columns)), 20)} nor any value met in training; "
            "give --header to take the columns below it in training's order, or --no-header if it is data"
        )
    return [
        "Row 1 has no value met in training, but counts as a row; if it is a title or a header, give --header"
    ]


def _novelties(feature: Feature, column: Column, counts_gaps: bool) -> list[str]:
    notes = []
    if feature.kind == "category" and (n_new := int(column.is_new().sum())):
        notes.append(f"{feature.name} has a category not met in training in {counted(n_new, 'row')}")
    if counts_gaps and not feature.has_missing and (n_missing := int(column.missing().sum())):
        notes.append(gap_note(feature, n_missing))
    return notes
