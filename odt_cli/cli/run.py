"""`odt run`: one algorithm on named datasets or files."""

import logging
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from odt_cli.cli.failures import BAD_INPUT, CRASHED, INTERRUPTED
from odt_cli.cli.solver_options import class_weight_option, options_from, solver_options
from odt_cli.solvers.options import Options
from odt_cli.support.errors import InputError

if TYPE_CHECKING:
    from odt_cli.cli.run_report import Report
    from odt_cli.datasets.problem import Problem

_notice = logging.getLogger("odt_cli").warning


def job_count(text: str) -> int:
    if text.lower() == "all":
        from odt_cli.experiments.executor import available_cores

        return available_cores()
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{text!r} is neither a whole number of at least 1 nor `all`")
    return int(text)


@click.command()
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@click.option(
    "--suite", type=click.Choice(["cp4im", "builtin"], case_sensitive=False), help="Run all its datasets."
)
@solver_options
@class_weight_option
@click.option("--jobs", type=job_count, default="1", metavar="N|all", help="Runs side by side.  [default: 1]")
@click.option("--trees", is_flag=True, help="Print every tree, even of several datasets.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON record a line.")
def run(
    datasets: tuple[str, ...],
    suite: str | None,
    class_weight: str | dict[str, float] | None,
    jobs: int,
    trees: bool,
    as_json: bool,
    **given: Any,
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

    from odt_cli.cli.run_report import Records, Table

    problems = {name: _weighted(name, problem, class_weight) for name, problem in _load(datasets, suite)}
    report = Records(options) if as_json else Table(problems, options, trees or len(problems) == 1)
    if code := _solve_and_report(problems, options, jobs, report):
        raise SystemExit(code)


def _load(datasets: tuple[str, ...], suite: str | None) -> list[tuple[str, "Problem"]]:
    """All are read first, so that a bad file is reported before any time is spent."""
    from odt_cli.fitting import named

    if datasets or suite:
        names = dict.fromkeys([*datasets, *(named.suite(suite) if suite else ())])
        return [(name, named.load(name)) for name in names]
    try:
        return _load((), "cp4im")
    except named.DataUnavailable as error:
        _notice(f"The paper's datasets cannot be had: {error}.\nRunning the builtin suite instead.")
        return _load((), "builtin")


def _weighted(name: str, problem: "Problem", class_weight: str | dict[str, float] | None) -> "Problem":
    from odt_cli.datasets.weights import weighted

    try:
        return weighted(problem, class_weight) if class_weight else problem
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _solve_and_report(problems: dict[str, "Problem"], options: Options, jobs: int, report: "Report") -> int:
    """Returns the exit code. A run that fails does not keep the others from running."""
    from odt_cli.cli.progress import Board
    from odt_cli.cli.run_jobs import solve_all

    code, left = 0, len(problems)
    try:
        with Board() as board, closing(solve_all(problems, options, jobs, board)) as outcomes:
            for outcome in outcomes:
                left -= 1
                if outcome.failure is None:
                    report.add(outcome.task.name, outcome.task.problem, outcome.value)
                else:
                    _notice(f"Error: {outcome.task.name}: {outcome.failure}")
                    code = max(code, BAD_INPUT if outcome.bad_input else CRASHED)
    except KeyboardInterrupt:
        _notice(f"Interrupted; {left} of {len(problems)} datasets were not run." if left else "Interrupted.")
        code = INTERRUPTED
    report.finish()
    return code
