"""`odt predict`: a saved model's answer for each row of a table."""

import logging
import sys
from typing import Any

import click

from odt_cli.cli.destinations import check_destination
from odt_cli.cli.reading_options import reading_from, reading_options
from odt_cli.support.atomic import write_atomically
from odt_cli.support.escaping import one_line


@click.command()
@click.argument("model_file", metavar="MODEL.json")
@click.argument("file")
@click.option(
    "--proba",
    "--details",
    "details",
    is_flag=True,
    help="Add each class's probability, the spread of a number, or each action's expected reward.",
)
@click.option(
    "--keep", metavar="COLUMN,...", multiple=True, help="Copy these columns, such as ids, to the output."
)
@click.option("--explain", is_flag=True, help="Add each row's leaf, and its rule in words.")
@click.option(
    "--exact",
    is_flag=True,
    help="For programs: no apostrophe before text that a spreadsheet would run as a formula.",
)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
@reading_options
def predict(
    model_file: str,
    file: str,
    details: bool,
    keep: tuple[str, ...],
    explain: bool,
    exact: bool,
    output: str | None,
    **given: Any,
) -> None:
    """Predict the rows of a table with a saved model.

    Prints CSV: one row for each row of FILE (`-` is standard input), with a class, a number or an action in
    the column `prediction`. Columns are matched by name, and only those that the tree tests are needed.

    \b
    Examples:
      odt predict model.json new.csv --proba -o predictions.csv
      odt predict model.json new.csv --keep id --explain
    """
    check_destination(output, model_file, file)

    from odt_cli.cli.prediction_table import prediction_table
    from odt_cli.tables.matching import read_rows
    from odt_cli.tables.sheet import naming
    from odt_cli.tree.model_file import load_model

    model = load_model(model_file)
    rows = read_rows(file, model.schema, reading_from(given))
    with naming(rows.sheet.source):
        kept = [
            (rows.sheet.names[at], rows.sheet.cells(at))
            for at in rows.sheet.positions_in_order(keep, "--keep")
        ]
    for note in rows.notes:
        logging.getLogger("odt_cli").warning(one_line(note))
    answers = model.answers(details)
    if explain:
        explanations = model.explanations(rows.columns, rows.n_rows)
        answers = {name: [by_node[leaf] for leaf in explanations.leaves] for name, by_node in answers.items()}
        answers |= {"leaf": explanations.leaves, "rule": explanations.rules}
        cases = explanations.cases
    else:
        cases = model.leaves(rows.columns, rows.n_rows)
    blocks = prediction_table(kept, answers, cases, exact)
    if output:
        write_atomically(output, b"".join(blocks))
    else:
        sys.stdout.buffer.writelines(blocks)
