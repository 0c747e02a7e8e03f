"""Read a grid from its TOML file."""

import difflib
import json
import pkgutil
import tomllib
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

import humanfriendly

from odt_cli.experiments import reports
from odt_cli.experiments.grid import Algorithm, Grid
from odt_cli.experiments.sources import SKLEARN_SETS, Source
from odt_cli.solvers.options import ALGORITHMS, Options
from odt_cli.support.errors import InputError
from odt_cli.support.resources import CONFIGS

_OPTIONS = [field.name for field in fields(Options)]
_DATA_KEYS = {"suite": str, "datasets": list, "widest": int}
_GRID_KEYS = {**_DATA_KEYS, "options": dict, "algorithms": dict}
_TOP_KEYS = {"title": str, "report": str, **_GRID_KEYS, "quick": dict}
_TAKEN = {"dataset", "features", "rows", "time_limit", "optimum", "best", *_OPTIONS}
_KINDS = {str: "text in quotes", list: "a list", int: "a whole number", dict: "a table"}


def shipped_names() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.toml"))


def shipped_grid(name: str, quick: bool = False) -> Grid:
    return read_grid(CONFIGS / f"{name}.toml", quick)


def read_grid(path: Path, quick: bool = False) -> Grid:
    """The file's grid, or with `quick` the smaller one of its [quick] table. Both are checked."""
    try:
        document = tomllib.loads(_text(path.read_bytes()))
        _check_keys(document, _TOP_KEYS, "")
        _check_keys(document.get("quick", {}), _GRID_KEYS, "quick.")
        if quick and "quick" not in document:
            raise InputError("--quick needs a [quick] table")
        full, small = _grid(document, path), _grid(_quickened(document), path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: a TOML file must be saved as UTF-8") from error
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from error
    return small if quick else full


def _text(content: bytes) -> str:
    """TOML is UTF-8, but Windows tools add a byte-order mark or write UTF-16."""
    return content.decode(json.detect_encoding(content))


def _quickened(document: dict[str, Any]) -> dict[str, Any]:
    quick = document.get("quick", {})
    replaced = {"suite", "datasets"} if {"suite", "datasets"} & set(quick) else set()
    kept = {key: value for key, value in document.items() if key not in replaced}
    return kept | quick | {"options": document.get("options", {}) | quick.get("options", {})}


def _grid(document: dict[str, Any], path: Path) -> Grid:
    report = document.get("report", "errors")
    _check_name(report, [module.name for module in pkgutil.iter_modules(reports.__path__)], "report")
    if document.get("widest", 1) < 1:
        raise InputError("widest must be at least 1")
    if not document.get("algorithms"):
        raise InputError("no algorithm is given; add a table such as [algorithms.lds]")
    if "suite" not in document and not document.get("datasets"):
        raise InputError('no data is given; add suite = "builtin" or datasets = [...] above the first table')
    grid = Grid(
        name=path.stem,
        title=document.get("title", path.stem),
        report=report,
        algorithms=tuple(_algorithm(key, table) for key, table in document["algorithms"].items()),
        options=_options(document.get("options", {}), "options."),
        suite=document.get("suite"),
        datasets=tuple(_source(entry, path.parent) for entry in document.get("datasets", [])),
        widest=document.get("widest"),
    )
    _check_algorithms(grid)
    return grid


def _algorithm(key: str, table: Any) -> Algorithm:
    if not isinstance(table, dict):
        raise InputError(f"algorithms.{key} must be a table, such as [algorithms.{key}]")
    own = {name: table[name] for name in ("label", "budget_from") if name in table}
    _check_keys(own, dict.fromkeys(own, str), f"algorithms.{key}.")
    options = _options({name: table[name] for name in table if name not in own}, f"algorithms.{key}.")
    if "algo" not in options and key not in ALGORITHMS:
        raise InputError(f"algorithms.{key} needs an algo: one of {', '.join(ALGORITHMS)}")
    if "budget_from" in own and "recursion_budget" in options:
        raise InputError(f"algorithms.{key} has both budget_from and recursion_budget")
    return Algorithm(key, own.get("label", key), {"algo": key} | options, own.get("budget_from"))


def _check_algorithms(grid: Grid) -> None:
    if "algo" in grid.options:
        raise InputError("options.algo: each algorithm is a table of its own, such as [algorithms.lds]")
    leaders = [each.key for each in grid.algorithms if each.budget_from is None]
    for algorithm in grid.algorithms:
        if algorithm.budget_from is not None:
            _check_name(algorithm.budget_from, leaders, "budget_from")
        for name in algorithm.options:
            if isinstance(grid.options.get(name), list):
                raise InputError(f"algorithms.{algorithm.key}.{name} would hide the list options.{name}")
    owners: dict[str, str] = {}
    for run in grid.runs([""]):  # `Options` checks every combination
        if run.column in _TAKEN or owners.setdefault(run.column, run.algorithm) != run.algorithm:
            raise InputError(f"algorithms.{run.algorithm}: the tables use that name for another column")


def _options(table: dict[str, Any], prefix: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")  # as on the command line
        _check_name(name, _OPTIONS, "key", prefix)
        values = value if isinstance(value, list) else [value]
        if name == "checkpoints":
            options[name] = tuple(values)
            continue
        if not values or any(isinstance(each, list | dict) for each in values):
            raise InputError(f"{prefix}{key} must be a value or a list of values")
        if name == "memory":
            values = [_bytes(each) for each in values]
        options[name] = values if isinstance(value, list) else values[0]
    return options


def _bytes(size: Any) -> Any:
    try:
        return humanfriendly.parse_size(size, binary=True) if isinstance(size, str) else size
    except (humanfriendly.InvalidSize, OverflowError) as error:
        raise InputError(f'memory must be a size such as "500M", not {size!r}') from error


def _source(entry: Any, folder: Path) -> Source:
    if isinstance(entry, str):
        return Source(_located(entry, folder))
    if not isinstance(entry, dict) or not {"file", "sklearn"} & set(entry):
        raise InputError(f"a dataset is a name, a path, or a table with file or sklearn, not {entry!r}")
    if "file" in entry:
        _check_keys(entry, {"file": str, "name": str}, "datasets.")
        return Source(_located(entry["file"], folder), entry.get("name"))
    maker = entry["sklearn"]
    _check_name(maker, SKLEARN_SETS, "sklearn dataset")
    arguments = {key: value for key, value in entry.items() if key not in ("sklearn", "name")}
    name = entry.get("name") or "-".join([maker.split("_", 1)[1], *map(str, arguments.values())])
    return Source(maker, str(name), arguments)


def _located(text: str, folder: Path) -> str:
    """A path counts from the config's folder, wherever the command is run."""
    path = Path(text).expanduser()
    return str(folder / path) if path.suffix or len(path.parts) > 1 else text


def _check_keys(table: dict[str, Any], kinds: dict[str, type], prefix: str) -> None:
    for key, value in table.items():
        _check_name(key, kinds, "key", prefix)
        if type(value) is not kinds[key]:
            raise InputError(f"{prefix}{key} must be {_KINDS[kinds[key]]}, not {value!r}")


def _check_name(name: Any, known: Collection[str], what: str, prefix: str = "") -> None:
    if name in list(known):
        return
    near = difflib.get_close_matches(str(name).lower(), list(known), n=1)
    hint = f"did you mean {near[0]!r}?" if near else f"the choices are {', '.join(known)}"
    raise InputError(f"unknown {what} {prefix + str(name)!r}; {hint}")
