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
from odt_cli.support.clock import Clock
from odt_cli.support.errors import InputError, OptionError
from odt_cli.support.interrupts import ctrl_c_ends_the_time

if TYPE_CHECKING:
    from odt_cli.fitting.held_out import TestFile
    from odt_cli.fitting.training_set import TrainingSet
    from odt_cli.solvers.result import Record
    from odt_cli.tree.model import Model

_PICTURES = (".png", ".svg", ".pdf")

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
    click.option("--sizes", is_flag=True, help="Print the held-out score of each size that odt tried."),
    click.option("--sizes-plot", metavar="FILE", help="Draw the same, as PNG, SVG or PDF."),
    click.option(
        "--leaves",
        type=click.IntRange(min=1),
        metavar="N",
        help="Fit as by default, but take this size in place of the one that odt would choose.",
    ),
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
    click.option(
        "--group", metavar="COLUMN", help="Keep rows with the same value in one fold; it is not tested."
    ),
    click.option("--time", metavar="COLUMN", help="Train each fold only on rows that come before it."),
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
    settings = settings_from(tune, given["loss"] is None, given["leaves"], **option_values(given))
    _check_sizes(file, given, settings)
    check_destination(output, file, given["test"])
    if output and given["sizes_plot"] and Path(output).resolve() == Path(given["sizes_plot"]).resolve():
        raise OptionError("sizes_plot", "would replace the model; choose another name")
    if file == given["test"] == "-":
        raise InputError("standard input cannot be both the table and --test")
    table, test_file = _read(file, given)

    from odt_cli.cli import fit_report
    from odt_cli.cli.progress import live_progress
    from odt_cli.fitting.fit import fit_model

    shows_sizes = tune or given["sizes"] or given["sizes_plot"]
    with live_progress("searching" if settings.request is None else "choosing the size") as progress:
        fitted = fit_model(table, settings.scoring_sizes() if shows_sizes else settings, progress)
    for note in fitted.notes:
        _notice(note)
    record = fitted.record
    record["dataset"] = "stdin" if file == "-" else Path(file).stem
    finishing = Clock()
    # Whichever of saving, printing and scoring fails, the tree is not lost.
    try:
        with ctrl_c_ends_the_time(finishing):
            try:
                _save(fitted.model, record, output)
            finally:
                _judge(record, fitted.model, table)
                if not as_json:
                    print(fit_report.tree_and_training(fitted.model, record), flush=True)
        if finishing.was_interrupted:
            raise KeyboardInterrupt
        if not as_json and (given["sizes"] or tune) and record["status"] != "interrupted":
            print(fit_report.sizes(record), flush=True)
        if given["sizes_plot"]:
            _draw_sizes(record, given["sizes_plot"])
        if record["status"] != "interrupted":
            _score(record, fitted.model, table, test_file, given["cv"], settings)
    finally:
        if as_json:
            print(json.dumps(record))
        elif scores := fit_report.held_out(record):
            print(scores)
    if record["status"] == "interrupted":
        raise SystemExit(INTERRUPTED)


def _check_sizes(file: str, given: dict[str, Any], settings: Settings) -> None:
    for option in ("sizes", "sizes_plot"):
        if given[option] and settings.request is None:
            raise OptionError(option, "needs odt to choose the size: give no size, or add --tune")
    if picture := given["sizes_plot"]:
        if Path(picture).suffix.lower() not in _PICTURES:
            raise OptionError("sizes_plot", f"must end in {', '.join(_PICTURES)}, not {picture!r}")
        check_destination(picture, file, given["test"])


def _read(file: str, given: dict[str, Any]) -> tuple["TrainingSet", "TestFile | None"]:
    """Both files are read before any time is spent on a search."""
    from odt_cli.fitting.held_out import check_folds, read_test_file
    from odt_cli.fitting.reading import read_table

    table = read_table(
        file, goal_options.roles_from(given), goal_options.goal_from(given), reading_from(given)
    )
    if given["cv"]:
        check_folds(table, given["cv"])
    if given["test"] is None:
        return table, None
    same_kind = Path(file).suffix.lower() == Path(given["test"]).suffix.lower()
    reading = reading_from(given | ({} if same_kind else {"sheet": None}))
    test_file = read_test_file(given["test"], table, reading)
    for note in test_file.notes:
        _notice(note)
    return table, test_file


def _save(model: "Model", record: "Record", output: str | None) -> None:
    from odt_cli.tree.model_file import save_model

    found_nothing = record["status"] == "interrupted" and record["leaves"] == 1
    if output and found_nothing and Path(output).exists():
        _notice(f"Stopped before any test was found, so {output} is left as it was")
    elif output:
        save_model(model, output)


def _judge(record: "Record", model: "Model", table: "TrainingSet") -> None:
    """Add what helps to judge the tree, and needs no further fit."""
    from odt_cli.fitting.giveaway import giveaway
    from odt_cli.fitting.scores import positive_class, training_scores

    positive = positive_class(table)
    record["positive"] = None if positive is None else table.classes[positive]
    record["has_class_weights"] = table.goal.class_weight is not None
    record["training"], record["trivial"] = training_scores(model, table)
    record["giveaway"] = giveaway(model, table)


def _draw_sizes(record: "Record", path: str) -> None:
    from odt_cli.cli.fit_report import compared_sizes
    from odt_cli.cli.sizes_picture import sizes_picture
    from odt_cli.support.atomic import write_atomically

    if compared_sizes(record)[0]:
        write_atomically(path, sizes_picture(record, Path(path).suffix.lower().removeprefix(".")))
    else:
        _notice(f"No sizes were compared on held-out rows, so {path} is not drawn")


def _score(
    record: "Record",
    model: "Model",
    table: "TrainingSet",
    test_file: "TestFile | None",
    cv: int | None,
    settings: Settings,
) -> None:
    from odt_cli.cli.progress import live_progress
    from odt_cli.fitting.held_out import cross_validated, on_test_file

    if test_file:
        record["test"] = on_test_file(test_file, model, table, settings)
    if cv:
        with live_progress("cross-validating") as progress:
            record["cv"] = cross_validated(table, cv, model, settings, progress)
