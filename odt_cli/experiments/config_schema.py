"""The keys of a grid's TOML file, and their types. docs/experiments.md says what they mean."""

import difflib
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from odt_cli.support.errors import InputError

Positive = Annotated[int, Meta(ge=1)]
Column = str | Positive  # by name, or by position
Columns = Column | list[Column]
Schema = TypeVar("Schema", bound=Struct)


class DataSettings(Struct, kw_only=True):
    """How data is read, and what is asked of its trees. They have the meanings of the options of `odt fit`."""

    target: Column | None = None
    weight: Column | None = None
    ignore: Columns | None = None
    categorical: Columns | None = None
    numeric: Columns | None = None
    rewards: Columns | None = None
    fair: Column | None = None
    group: Column | None = None
    time: Column | None = None
    loss: str | None = None
    class_weight: Literal["balanced"] | dict[str, float] | None = None
    cost: dict[str, float] | None = None
    positive: str | int | float | bool | None = None
    min_recall: dict[str, float] | None = None
    max_share: dict[str, float] | None = None
    max_gap: float | None = None
    fairness: str | None = None
    separator: str | None = None
    header: bool | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    missing: list[str] | None = None
    order: dict[str, list[str]] | None = None


class FileEntry(DataSettings, kw_only=True):
    file: str
    name: str | None = None


class AlgorithmEntry(Struct, kw_only=True):
    """Beside these, an algorithm's table holds options."""

    label: str | None = None
    budget_from: str | None = None
    estimator: str | None = None
    function: str | None = None
    params: dict[str, Any] = {}
    optional: bool = False


class QuickDocument(DataSettings, kw_only=True):
    suite: str | None = None
    datasets: list[Any] = []
    widest: Positive | None = None
    folds: Annotated[int, Meta(ge=2, le=10_000)] | None = None
    seeds: Annotated[int, Meta(ge=1, le=10_000)] | list[int] | None = None
    thresholds: Positive | None = None
    options: dict[str, Any] = {}
    algorithms: dict[str, Any] = {}


class Document(QuickDocument, kw_only=True):
    title: str | None = None
    report: str | None = None
    measure: str | list[str] = []
    quick: dict[str, Any] | None = None


def validated(table: Any, schema: type[Schema], place: str = "") -> Schema:
    """`place` is the table's path in the file, with a dot at its end."""
    if isinstance(table, Mapping):
        table = underscored(table)
        for key in table:
            check_name(key, schema.__struct_fields__, "key", place)
    try:
        return msgspec.convert(table, schema)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", f"`{place}")) from error


def underscored(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys may be spelt as on the command line."""
    return {key.replace("-", "_"): value for key, value in table.items()}


def check_name(name: Any, known: Collection[str], what: str, place: str = "") -> None:
    if name in list(known):
        return
    near = difflib.get_close_matches(str(name).lower(), list(known), n=1)
    hint = f"did you mean {near[0]!r}?" if near else f"the choices are {', '.join(known)}"
    raise InputError(f"unknown {what} {place + str(name)!r}; {hint}")
