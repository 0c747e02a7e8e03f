"""`odt predict`: a saved model's answer for each row of a table."""

import csv
import io
import logging
import sys
from typing import TYPE_CHECKING, Any

import click

from odt_cli.cli.destinations import check_destination
from odt_cli.cli.reading_options import reading_from, reading_options
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError
from odt_cli.support.escaping import csv_cell, one_line

if TYPE_CHECKING:
    from odt_cli.tree.model import Model

_ROWS_A_WRITE = 1 << 14


@click.command()
@click.argument("model_file", metavar="MODEL.json")
@click.argument("file")
@click.option("--proba", is_flag=True, help="Add a column for each class: its share of the row's leaf.")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
@reading_options
def predict(model_file: str, file: str, proba: bool, output: str | None, **given: Any) -> None:
    """Predict the rows of a table with a saved model.

    Prints CSV: one row for each row of FILE (`-` is standard input), in the column `prediction`. Columns
    are matched by name, and only those that the tree tests are needed.
    """
    check_destination(output, model_file, file)

    from odt_cli.tables.files import read_sheet, source_name
    from odt_cli.tables.matching import aligned, novelties, read_for
    from odt_cli.tree.model_file import load_model

    model = load_model(model_file)
    sheet = read_sheet(file, reading_from(given, model.columns))
    try:
        sheet = aligned(sheet, model.columns, model.target) if model.features else sheet
        columns = read_for(model.features, sheet)
    except InputError as error:
        raise InputError(f"{source_name(file)}: {error}") from error
    for note in [*sheet.notes, *novelties(model.features, columns)]:
        logging.getLogger("odt_cli").warning(one_line(f"{source_name(file)}: {note}"))
    leaves = model.leaves(columns, sheet.n_rows)
    header, *answers = _lines(model, proba)
    parts = (leaves[start : start + _ROWS_A_WRITE].tolist() for start in range(0, len(leaves), _ROWS_A_WRITE))
    blocks = (b"".join(map(answers.__getitem__, part)) for part in parts)
    if output:
        write_atomically(output, b"".join([header, *blocks]))
    else:
        sys.stdout.buffer.write(header)
        sys.stdout.buffer.writelines(blocks)


def _lines(model: "Model", proba: bool) -> list[bytes]:
    """The header, and then the line for each node. They are UTF-8 whatever the locale: this is data."""
    rows: list[list[Any]] = [["prediction", *(f"proba_{label}" for label in model.classes if proba)]]
    for label, shares in zip(model.shape.value, model.probabilities().tolist(), strict=True):
        rows.append([csv_cell(model.classes[label]), *(shares if proba else ())])
    return [_csv_line(row) for row in rows]


def _csv_line(row: list[Any]) -> bytes:
    line = io.StringIO()
    # A spreadsheet may split at semicolons and tabs too, and so find a formula inside a cell.
    risky = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in row)
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL).writerow(row)
    return line.getvalue().removesuffix("\r\n").encode(errors="replace") + b"\n"
