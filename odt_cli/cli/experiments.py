"""The experiment commands. Each picks a config, lays its flags over it, and hands it to the one runner."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odt_cli.cli.run import job_count
from odt_cli.cli.solver_options import Command, moments

if TYPE_CHECKING:
    from odt_cli.experiments.grid import Grid


def whole_numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise ValueError(f"{text!r} is not a list of whole numbers such as 3,4") from None


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _option(name: str, kind: Any, placeholder: str, text: str, **more: Any) -> Callable[[Command], Command]:
    return click.option(f"--{name}", type=kind, metavar=placeholder, help=text, **more)


_running: Any = _together(
    _option(
        "suite",
        click.Choice(["cp4im", "builtin"], case_sensitive=False),
        "cp4im|builtin",
        "Use its datasets.",
    ),
    click.option("--quick", is_flag=True, help="Run the config's small version."),
    _option(
        "out",
        click.Path(file_okay=False, path_type=Path),
        "DIR",
        "Where records, tables and plots go.",
        default="odt-results",
        show_default=True,
    ),
    _option("jobs", job_count, "N|all", "Runs side by side.  [default: one for each core]"),
    _option("scheduler", str, "ADDRESS", "Run on the Dask cluster of this scheduler."),
    _option(
        "from-records",
        click.Path(exists=True, file_okay=False, path_type=Path),
        "DIR",
        "Run nothing: draw from the records in this folder, whoever measured them.",
    ),
)
_grid: Any = _together(
    click.argument("datasets", metavar="[DATASET]...", nargs=-1),
    _option("min-support", int, "N", "Fewest rows in a leaf."),
    _running,
)
_budgets: Any = _together(
    _option("depth", int, "N", "Depth limit.  [default: 3]"),
    _option("limits", whole_numbers, "K,K,...", "Discrepancy limits.  [default: 1,2,3,4]"),
)


@click.command()
@_option(
    "timeouts", moments, "S,S,...", "Time limits in seconds; one run serves them all.  [default: 30,60,90]"
)
@_option("depth", int, "N", "Depth limit.  [default: 9]")
@_grid
def table2(timeouts: tuple[float, ...] | None, depth: int | None, **flags: Any) -> None:
    """The paper's Table 2: the errors of CART, C4.5, DL8.5 and LDS under time limits, and those of auto."""
    grid = _shipped("table2", flags).with_options(depth=depth)
    if timeouts:
        grid = grid.with_options(timeout=max(timeouts), checkpoints=tuple(set(timeouts) - {max(timeouts)}))
    _conduct(grid, **flags)


@click.command()
@_budgets
@_grid
def table3(depth: int | None, limits: list[int] | None, **flags: Any) -> None:
    """The paper's Table 3: LDS up to a discrepancy limit, and DL8.5 with as many recursive calls."""
    _conduct(
        _shipped("table3", flags).with_options(depth=depth).with_own("lds", max_discrepancy=limits), **flags
    )


@click.command()
@_budgets
@_grid
def figure4(depth: int | None, limits: list[int] | None, **flags: Any) -> None:
    """The paper's Figure 4: the trees behind Table 3 for mushroom, or for the widest dataset of a suite."""
    _conduct(
        _shipped("figure4", flags).with_options(depth=depth).with_own("lds", max_discrepancy=limits), **flags
    )


@click.command()
@_option("depths", whole_numbers, "N,N,...", "One profile for each.  [default: 3,4]")
@_option("timeout", float, "SECONDS", "Time limit of each run.  [default: 600]")
@_grid
def profile(depths: list[int] | None, timeout: float | None, **flags: Any) -> None:
    """The paper's performance profiles: how soon DL8.5 and LDS prove a tree optimal, and how soon auto."""
    _conduct(_shipped("profile", flags).with_options(depth=depths, timeout=timeout), **flags)


@click.command()
@_option("depth", int, "N", "Depth limit.  [default: 9]")
@_option("timeout", float, "SECONDS", "Time limit of each run.  [default: 90]")
@_grid
def anytime(depth: int | None, timeout: float | None, **flags: Any) -> None:
    """Error against time, and each algorithm's primal integral. It shares its runs with `odt table2`."""
    _conduct(_shipped("anytime", flags).with_options(depth=depth, timeout=timeout), **flags)


@click.command()
@click.argument("config", metavar="CONFIG.toml", type=click.Path(path_type=Path))
@_option("depths", whole_numbers, "N,N,...", "Depth limits, in place of the config's.")
@_option("timeout", float, "SECONDS", "Time limit of each run, in place of the config's.")
@_option(
    "measure",
    str,
    "NAME,...",
    "What to sum up, such as test_score or seconds; the first is ranked and tested.",
)
@_grid
def experiment(
    config: Path, depths: list[int] | None, timeout: float | None, measure: str | None, **flags: Any
) -> None:
    """Run the grid that a TOML file describes. Running it again resumes.

    The name of a shipped config, such as peers or itoct, will do for the file. A small one:

    \b
      suite = "builtin"
      [options]
      depth = [3, 4]
      timeout = 5
      [algorithms.cart]
      [algorithms.lds]
      schedule = ["inc", "exp"]
    """
    from odt_cli.experiments.config import check_measures, read_grid, shipped_grid, shipped_names

    quick = flags.pop("quick")
    is_shipped = str(config) in shipped_names()
    grid = shipped_grid(str(config), quick) if is_shipped else read_grid(config, quick)
    if measure is not None:
        grid = replace(grid, measures=tuple(name.strip() for name in measure.split(",")))
        check_measures(grid.measures, grid.folds)
    _conduct(grid.with_options(depth=depths, timeout=timeout), **flags)


@click.command()
@_running
def reproduce(suite: str | None, quick: bool, **flags: Any) -> None:
    """Run every shipped experiment, and answer the paper's questions in a README.md.

    At the paper's settings this takes about two hours on two cores, and resumes where it was stopped.
    --quick takes two minutes.
    """
    from odt_cli.cli.experiment_run import Setup

    Setup(**flags).reproduce(suite, quick)


def _shipped(name: str, flags: dict[str, Any]) -> "Grid":
    from odt_cli.experiments.config import shipped_grid

    return shipped_grid(name, flags.pop("quick"))


def _conduct(
    grid: "Grid", datasets: tuple[str, ...], suite: str | None, min_support: int | None, **flags: Any
) -> None:
    from odt_cli.cli.experiment_run import Setup

    Setup(**flags).show(grid.on(datasets, suite).with_options(min_support=min_support))
