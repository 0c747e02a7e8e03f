"""The command-line form of `Goal` and `Roles`, shared by `fit` and `run`."""

import math
from dataclasses import fields
from typing import Any

import click

from odt_cli.cli.help_sections import section
from odt_cli.fitting.goal import FAIRNESS, LOSSES, Goal
from odt_cli.fitting.roles import Roles


def class_weights(text: str) -> str | dict[str, float]:
    if text.strip().lower() == "balanced":
        return "balanced"
    expected = "neither `balanced` nor LABEL=WEIGHT with a weight above zero"
    weights = _numbers_by_name(text, expected)
    for label, weight in weights.items():
        if weight <= 0:
            raise ValueError(f"'{label}={weight:g}' is {expected}")
    return weights


def costs(text: str) -> dict[str, float]:
    """Labels may hold colons, so TRUE:PREDICTED is only cut in two once the classes are known."""
    return _numbers_by_name(text, "not TRUE:PREDICTED=COST", separators="=")


def shares(text: str) -> dict[str, float]:
    return _numbers_by_name(text, "not LABEL=SHARE, such as yes=0.95")


def _numbers_by_name(text: str, expected: str, separators: str = "=:") -> dict[str, float]:
    numbers: dict[str, float] = {}
    for pair in text.split(","):
        # The last sign is the separator, since labels such as `<=50K` hold one too.
        name, _, spelt = pair.strip().rpartition(max(separators, key=pair.rfind))
        try:
            number = float(spelt)
        except ValueError:
            number = math.nan
        if not name or not math.isfinite(number):
            raise ValueError(f"{pair!r} is {expected}")
        if name in numbers:
            raise ValueError(f"{name!r} is named twice")
        numbers[name] = number
    return numbers


def _merged(context: click.Context, option: click.Parameter, given: tuple[Any, ...]) -> Any:
    """An option that is repeated adds to itself. Left to click, the last would silently win."""
    if len(given) <= 1:
        return given[0] if given else None
    if "balanced" in given or len({name for part in given for name in part}) < sum(map(len, given)):
        raise click.BadParameter("it is given twice for one class")
    return {name: number for part in given for name, number in part.items()}


def _pairs_option(*names: str, **settings: Any) -> Any:
    return click.option(*names, multiple=True, callback=_merged, **settings)


def _columns_option(name: str, text: str) -> Any:
    return click.option(name, metavar="COLUMN,...", multiple=True, help=text)


target_option = click.option(
    "--target", metavar="COLUMN", help="What to predict: a name, or a position from 1.  [default: the last]"
)

COLUMN_OPTIONS = (
    _columns_option("--ignore", "Leave these columns out."),
    _columns_option("--categorical", "Read these as categories."),
    _columns_option("--numeric", "Read these as numbers; other cells are missing."),
    click.option("--weight", metavar="COLUMN", help="How many rows each row stands for."),
)

loss_options = section(
    "What to minimise",
    click.option(
        "--loss",
        type=click.Choice(LOSSES, case_sensitive=False),
        help="By default errors for classes, and squared for measurements.",
    ),
    _pairs_option(
        "--class-weight",
        type=class_weights,
        metavar="balanced|LABEL=W,...",
        help="What the rows of each class weigh; classes left out weigh 1.",
    ),
    _pairs_option(
        "--cost",
        "costs",
        type=costs,
        metavar="TRUE:PREDICTED=C,...",
        help="What each mistake costs; those left out cost 1.",
    ),
    _columns_option("--rewards", "One column for each action: pick actions for the highest total."),
    click.option("--positive", metavar="LABEL", help="For f1 and fairness.  [default: the rarer of two]"),
)

rule_options = section(
    "A rule that the tree must obey on the training rows",
    _pairs_option("--min-recall", type=shares, metavar="LABEL=SHARE", help="Find this share of the class."),
    _pairs_option(
        "--max-share",
        type=shares,
        metavar="LABEL=SHARE",
        help="Give the label to at most this share of rows.",
    ),
    click.option(
        "--fair", metavar="COLUMN", help="Treat the two groups of this column alike; it is not tested."
    ),
    click.option("--max-gap", type=float, metavar="SHARE", help="Between their rates of the positive label."),
    click.option(
        "--fairness",
        type=click.Choice(FAIRNESS, case_sensitive=False),
        help="Rates over all rows, or over the truly positive.  [default: parity]",
    ),
)


def goal_from(given: dict[str, Any]) -> Goal:
    """The `Goal` among a command's keyword arguments. Other keys are ignored."""
    return Goal(**{field.name: given[field.name] for field in fields(Goal) if field.name in given})


def roles_from(given: dict[str, Any]) -> Roles:
    return Roles(**{field.name: given[field.name] for field in fields(Roles) if field.name in given})
