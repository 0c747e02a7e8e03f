"""`odt fit`: the best small tree for a user's table."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odt_cli.cli import goal_options
from odt_cli.cli.destinations import check_destination
from odt_cli.cli.failures import INTERRUPTED
from odt_cli.cli.help_sections import SectionedCommand, section
from odt_cli.cli.reading_options import order_option, reading_from, reading_options
from odt_cli.cli.solver_options import option_values, paper_options, resource_options, solver_options
from odt_cli.fitting.settings import Settings, settings_from
from odt_cli.support.errors import InputError

if TYPE_CHECKING:
    from odt_cli.fitting.held_out import HeldOut
    from odt_cli.fitting.training_set import TrainingSet
    from odt_cli.solvers.result import Record
    from odt_cli.tree.model import Model

_notice = logging.getLogger("odt_cli").warning


@click.command(cls=SectionedCommand)
@click.argument("file")
@goal_options.target_option
@click.option(
    "-o", "--output", metavar="MODEL.json", help="Save the model, for `odt predict` and `odt show`."
)
@solver_options("timeout")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON record.")
@section(
    "The size of the tree; with none of the first three, odt chooses it",
    solver_options("depth", "leaf_cost", "max_leaves", "min_support", depth="", leaf_cost=""),
    click.option("--tune", is_flag=True, help="Take more of the time limit to choose the size."),
)
@section(
    "Scores on rows that the tree has not seen",
    click.option("--test", metavar="FILE", help="Score on this table, beside CART."),
    click.option(
        "--cv",
        type=click.IntRange(min=2),
        metavar="K",
        help="Score by K folds, each with the time limit, beside CART.",
    ),
)
@goal_options.loss_options
@goal_options.rule_options
@section("Columns", *goal_options.COLUMN_OPTIONS, order_option)
@section("Reading the file", reading_options)
@resource_options
@section("The papers' algorithms", solver_options("algo"))
@paper_options
def fit(file: str, output: str | None, tune: bool, as_json: bool, **given: Any) -> None:
    """Fit the best small tree to your table.

    FILE is CSV, TSV, blank-separated text, ARFF, Excel or Parquet; `-` is standard input. Numbers,
    categories, dates and missing values need no preparation.

    \b
    Examples:
      odt fit titanic.csv --target survived
      odt fit titanic.csv --target survived --tune -o model.json
    """
    settings = settings_from(tune, given["loss"] is None, given.get("leaves"), **option_values(given))
    check_destination(output, file, given["test"])
    if file == given["test"] == "-":
        raise InputError("standard input cannot be both the table and --test")
    table, held_out = _read(file, given)

    from odt_cli.cli import fit_report
    from odt_cli.cli.progress import live_progress
    from odt_cli.fitting.fit import fit_model
    from odt_cli.tree.model_file import save_model

    with live_progress("tuning" if tune else "searching") as progress:
        fitted = fit_model(table, settings, progress)
    for note in fitted.notes:
        _notice(note)
    record = fitted.record
    record["dataset"] = "stdin" if file == "-" else Path(file).stem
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
            _score(record, fitted.model, table, held_out, given["cv"], settings)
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
    from odt_cli.fitting.reading import read_table
    from odt_cli.tables.files import read_sheet, source_name

    table = read_table(
        file, goal_options.roles_from(given), goal_options.goal_from(given), reading_from(given)
    )
    if (given["cv"] or 0) > table.n_rows:
        raise InputError(f"--cv {given['cv']} needs at least as many rows, and there are {table.n_rows}")
    if given["test"] is None:
        return table, None
    weight = table.origin.weight if table.origin else None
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
    record: "Record",
    model: "Model",
    table: "TrainingSet",
    held_out: "HeldOut | None",
    cv: int | None,
    settings: Settings,
) -> None:
    from odt_cli.cli.progress import live_progress
    from odt_cli.fitting.held_out import cross_validated, on_held_out

    options, tune = settings.options, settings.request is not None
    if held_out:
        record["test"] = on_held_out(held_out, model, table, options, tune)
    if cv:
        with live_progress("cross-validating") as progress:
            record["cv"] = cross_validated(table, cv, options, tune, progress)
