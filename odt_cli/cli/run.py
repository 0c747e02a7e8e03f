"""`odt run`: one algorithm on named datasets or files."""

import logging
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from odt_cli.cli import goal_options
from odt_cli.cli.failures import BAD_INPUT, CRASHED, INTERRUPTED
from odt_cli.cli.help_sections import SectionedCommand, section
from odt_cli.cli.reading_options import order_option, reading_from, reading_options
from odt_cli.cli.solver_options import options_from, paper_options, resource_options, solver_options
from odt_cli.solvers.options import Options

if TYPE_CHECKING:
    from odt_cli.cli.run_report import Report
    from odt_cli.fitting.dataset import Dataset

_notice = logging.getLogger("odt_cli").warning


def job_count(text: str) -> int:
    if text.lower() == "all":
        from odt_cli.experiments.executor import available_cores

        return available_cores()
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{text!r} is neither a whole number of at least 1 nor `all`")
    return int(text)


@click.command(cls=SectionedCommand)
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@click.option(
    "--suite", type=click.Choice(["cp4im", "builtin"], case_sensitive=False), help="Run all its datasets."
)
@solver_options("algo", "depth", "timeout", "min_support", "leaf_cost", "max_leaves")
@click.option("--jobs", type=job_count, default="1", metavar="N|all", help="Runs side by side.  [default: 1]")
@click.option("--trees", is_flag=True, help="Print every tree, even of several datasets.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON record a line.")
@goal_options.loss_options
@goal_options.rule_options
@resource_options
@paper_options
@section("Columns", goal_options.target_option, *goal_options.COLUMN_OPTIONS, order_option)
@section("Reading a table", reading_options)
def run(
    datasets: tuple[str, ...], suite: str | None, jobs: int, trees: bool, as_json: bool, **given: Any
) -> None:
    """Run an algorithm on named datasets or files.

    A DATASET is a name from `odt data list` or a path. A .txt file has the label first, then the features,
    and no header. With no dataset, the paper's 23 are run.

    \b
    Examples:
      odt run tic-tac-toe --depth 4
      odt run --algo lds --schedule exp --depth 9 --timeout 60
    """
    options = options_from(given)

    from odt_cli.cli.run_report import JsonReport, TextReport
    from odt_cli.solvers.solve import check_algorithm
    from odt_cli.tables.sheet import naming

    loaded = _load(datasets, suite, given)
    for name, dataset in loaded.items():
        with naming(name):
            check_algorithm(dataset.problem.loss, dataset.problem.rule, options.algo)
    report = JsonReport(options) if as_json else TextReport(loaded, options, trees or len(loaded) == 1)
    if code := _solve_and_report(loaded, options, jobs, report):
        raise SystemExit(code)


def _load(datasets: tuple[str, ...], suite: str | None, given: dict[str, Any]) -> dict[str, "Dataset"]:
    """All are read first, so that a bad file is reported before any time is spent."""
    from odt_cli.fitting import named

    if datasets or suite:
        roles, goal = goal_options.roles_from(given), goal_options.goal_from(given)
        names = dict.fromkeys([*datasets, *(named.suite(suite) if suite else ())])
        return {name: named.load_dataset(name, roles, goal, reading=reading_from(given)) for name in names}
    try:
        return _load((), "cp4im", given)
    except named.DataUnavailable as error:
        _notice(f"The paper's datasets cannot be had: {error}.\nRunning the builtin suite instead.")
        return _load((), "builtin", given)


def _solve_and_report(datasets: dict[str, "Dataset"], options: Options, jobs: int, report: "Report") -> int:
    """Returns the exit code. A run that fails does not keep the others from running."""
    from odt_cli.cli.progress import ProgressLines
    from odt_cli.cli.run_jobs import solve_all

    code, left = 0, len(datasets)
    try:
        with ProgressLines() as lines, closing(solve_all(datasets, options, jobs, lines)) as outcomes:
            for outcome in outcomes:
                left -= 1
                failure = outcome.failure
                if failure is None:
                    solved, result = outcome.value
                    report.add(outcome.task.name, solved, result)
                    failure = result.details.get("failure")  # the search broke off, but it had a tree
                if failure is not None:
                    _notice(f"Error: {outcome.task.name}: {failure}")
                    code = max(code, BAD_INPUT if outcome.bad_input else CRASHED)
    except KeyboardInterrupt:
        _notice(f"Interrupted; {left} of {len(datasets)} datasets were not run." if left else "Interrupted.")
        code = INTERRUPTED
    report.finish()
    return code
