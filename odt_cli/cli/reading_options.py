"""The options that overrule how a table's file is read, shared by `fit` and `predict`."""

import csv
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from odt_cli.tables.sheet import Reading

Command = TypeVar("Command", bound=Callable[..., Any])

_SEPARATORS = {
    "tab": "\t",
    r"\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "bar": "|",
    "blank": " ",
    "space": " ",
}
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def separator(text: str) -> str:
    character = _SEPARATORS.get(text.lower(), text)
    if len(character) != 1 or character in '"\\\r\n\0':
        raise ValueError(f"{text!r} is neither one character nor tab, comma, semicolon, bar or blank")
    return character


def decimal_mark(text: str) -> str:
    if text.lower() not in _MARKS:
        raise ValueError(f"{text!r} is neither point nor comma")
    return _MARKS[text.lower()]


def words(text: str) -> tuple[str, ...]:
    """A list with commas between. A word that holds a comma goes in double quotes."""
    try:
        return tuple(word.strip() for word in next(csv.reader([text], skipinitialspace=True)) if word.strip())
    except csv.Error as error:
        raise ValueError(f"{text!r} is not a list of words with commas between") from error


def order(text: str) -> tuple[str, tuple[str, ...]]:
    column, _, listed = text.partition("=")
    categories = words(listed)
    if len(categories) < 2 or len(set(categories)) < len(categories):
        raise ValueError(f"{text!r} is not a column with two or more different values, as in size=S,M,L")
    return column.strip(), categories


order_option = click.option(
    "--order",
    type=order,
    multiple=True,
    metavar="COLUMN=A,B,C",
    help="An ordered category, from its lowest value up; it is cut by thresholds.",
)

_OPTIONS = (
    click.option("--separator", "--sep", type=separator, metavar="CHAR", help="Or tab, or blank."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option("--encoding", metavar="NAME", help="If it is not UTF-8, UTF-16 or Windows-1252."),
    click.option("--decimal", type=decimal_mark, metavar="point|comma", help="How to read 1,234 and 1.234."),
    click.option(
        "--dates", type=click.Choice(["dmy", "mdy"], case_sensitive=False), help="How to read 01/02/2024."
    ),
    click.option(
        "--first-year",
        type=click.IntRange(1000, 9900),
        metavar="YEAR",
        help="The first of the hundred years that two digits can name.",
    ),
    click.option(
        "--missing",
        type=words,
        metavar="WORD,...",
        help="The words that mean missing, in place of the usual ones; may be empty.",
    ),
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook, by name or number."),
    click.option(
        "--layout",
        type=click.Choice(["table", "itemsets"], case_sensitive=False),
        help="Whether lines of whole numbers are rows of a table or lists of items.",
    ),
)


def reading_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def reading_from(given: dict[str, Any], known_names: tuple[str, ...] = ()) -> "Reading":
    """The `Reading` among a command's keyword arguments. Other keys are ignored."""
    from odt_cli.tables.sheet import Reading

    names = (
        "layout",
        "separator",
        "header",
        "encoding",
        "decimal",
        "dates",
        "first_year",
        "missing",
        "sheet",
    )
    return Reading(
        **{name: given[name] for name in names}, orders=given.get("order", ()), known_names=known_names
    )
