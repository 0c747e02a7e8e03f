"""`odt fit`: the best small tree for a user's table."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odt_cli.cli.destinations import check_destination
from odt_cli.cli.failures import INTERRUPTED
from odt_cli.cli.reading_options import reading_from, reading_options
from odt_cli.cli.solver_options import class_weight_option, options_from, solver_options
from odt_cli.solvers.options import Options
from odt_cli.support.errors import InputError

if TYPE_CHECKING:
    from odt_cli.fitting.held_out import HeldOut
    from odt_cli.fitting.training_set import TrainingSet
    from odt_cli.tree.model import Model

TUNED_DEPTH = 6

_notice = logging.getLogger("odt_cli").warning


@click.command()
@click.argument("file")
@click.option(
    "--target", metavar="COLUMN", help="What to predict: a name, or a position from 1.  [default: the last]"
)
@click.option(
    "-o", "--output", metavar="MODEL.json", help="Save the model, for `odt predict` and `odt show`."
)
@click.option(
    "--tune",
    is_flag=True,
    help=f"Choose depth (up to {TUNED_DEPTH}, or --depth) and leaf cost by cross-validation.",
)
@click.option("--test", metavar="FILE", help="Score on this table, beside CART.")
@click.option(
    "--cv",
    type=click.IntRange(min=2),
    metavar="K",
    help="Score by K folds, each with the time limit, beside CART.",
)
@click.option("--ignore", metavar="COLUMN,...", multiple=True, help="Leave these columns out.")
@click.option("--categorical", metavar="COLUMN,...", multiple=True, help="Read these as categories.")
@click.option(
    "--numeric", metavar="COLUMN,...", multiple=True, help="Read these as numbers; other cells are missing."
)
@click.option("--weight", metavar="COLUMN", help="How many rows each row stands for.")
@class_weight_option
@solver_options
@reading_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON record.")
def fit(file: str, output: str | None, tune: bool, as_json: bool, **given: Any) -> None:
    """Fit the best small tree to your table.

    FILE is CSV, TSV, blank-separated text, ARFF, Excel or Parquet; `-` is standard input. Numbers,
    categories, dates and missing values need no preparation.

    \b
    Examples:
      odt fit titanic.csv --target survived
      odt fit titanic.csv --target survived --tune -o model.json
    """
    options = options_from(given | ({"depth": TUNED_DEPTH} if tune and given["depth"] is None else {}))
    check_destination(output, file, given["test"])
    if file == given["test"] == "-":
        raise InputError("standard input cannot be both the table and --test")
    table, held_out = _read(file, given)

    from odt_cli.cli import fit_report
    from odt_cli.cli.progress import live_progress
    from odt_cli.fitting.fit import fit_table
    from odt_cli.tree.model_file import save_model

    with live_progress("tuning" if tune else "searching") as progress:
        fitted = fit_table(table, options, tune, progress)
    for note in fitted.notes:
        _notice(note)
    record = fitted.record | {"dataset": "stdin" if file == "-" else Path(file).stem}
    # Whichever of saving, printing and scoring fails, the tree is not lost.
    try:
        try:
            found_nothing = record["status"] == "interrupted" and record["leaves"] == 1
            if output and found_nothing and Path(output).exists():
                _notice(f"Stopped before any test was found, so {output} is left as it was")
            elif output:
                save_model(fitted.model, output)
        finally:
            if not as_json:
                print(fit_report.tree_and_training(fitted.model, record), flush=True)
        if record["status"] != "interrupted":
            _score(record, fitted.model, table, held_out, given["cv"], options, tune)
    finally:
        if as_json:
            print(json.dumps(record))
        elif scores := fit_report.held_out(record):
            print(scores)
    if record["status"] == "interrupted":
        raise SystemExit(INTERRUPTED)


def _read(file: str, given: dict[str, Any]) -> tuple["TrainingSet", "HeldOut | None"]:
    """Both files are read before any time is spent on a search."""
    from odt_cli.fitting.held_out import held_out_from
    from odt_cli.fitting.summary import summary
    from odt_cli.fitting.training_set import Roles, table_from
    from odt_cli.tables.files import read_sheet, source_name

    roles = Roles(*(given[role] for role in ("target", "weight", "ignore", "categorical", "numeric")))
    named = tuple(name for name in (roles.target, roles.weight) if name and not name.isdigit())
    sheet = read_sheet(file, reading_from(given, named))
    table = table_from(sheet, roles, given["class_weight"])
    _notice(summary(source_name(file), sheet, table, roles.target is not None))
    if (given["cv"] or 0) > table.n_rows:
        raise InputError(f"--cv {given['cv']} needs at least as many rows, and there are {table.n_rows}")
    if given["test"] is None:
        return table, None
    weight = None if roles.weight is None else sheet.names[sheet.position(roles.weight, "--weight")]
    same_kind = Path(file).suffix.lower() == Path(given["test"]).suffix.lower()
    test_sheet = read_sheet(
        given["test"], reading_from(given | ({} if same_kind else {"sheet": None}), table.names)
    )
    try:
        held_out = held_out_from(test_sheet, table, weight)
    except InputError as error:
        raise InputError(f"{source_name(given['test'])}: {error}") from error
    for note in held_out.sheet.notes:
        _notice(f"{source_name(given['test'])}: {note}")
    return table, held_out


def _score(
    record: dict[str, Any],
    model: "Model",
    table: "TrainingSet",
    held_out: "HeldOut | None",
    cv: int | None,
    options: Options,
    tune: bool,
) -> None:
    from odt_cli.cli.progress import live_progress
    from odt_cli.fitting.held_out import cross_validated, on_held_out

    if held_out:
        record["test"] = on_held_out(held_out, model, table, options, tune)
    if cv:
        with live_progress("cross-validating") as progress:
            record["cv"] = cross_validated(table, cv, options, tune, progress)
