"""Read a grid from its TOML file."""

import glob
import json
import pkgutil
import re
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

import humanfriendly

from odt_cli.experiments import reports
from odt_cli.experiments.config_schema import (
    AlgorithmEntry,
    DataSettings,
    Document,
    FileEntry,
    QuickDocument,
    check_name,
    underscored,
    validated,
)
from odt_cli.experiments.grid import Algorithm, Grid
from odt_cli.experiments.measures import MEASURES
from odt_cli.experiments.outside.code import Outside, is_importable
from odt_cli.experiments.outside.peers import EVERY_THRESHOLD, PEERS
from odt_cli.experiments.sources import SKLEARN_SETS, Source
from odt_cli.fitting.goal import LOSSES
from odt_cli.solvers.options import ALGORITHMS, Options
from odt_cli.support.errors import InputError
from odt_cli.support.resources import CONFIGS

_OPTIONS = [*(field.name for field in fields(Options)), "loss"]
_TAKEN = {"dataset", "features", "rows", "time_limit", "optimum", "best", "fold", *_OPTIONS}
# Top-level keys that are also taken from [options], where users of `odt run` and `odt fit` look for them.
_ALSO_OPTIONS = {*DataSettings.__struct_fields__, "folds", "seeds", "thresholds"} - {"loss"}
_ONE_COLUMN = ("target", "weight", "fair", "group", "time")
_SOME_COLUMNS = ("ignore", "categorical", "numeric", "rewards")
_IMPORTABLE = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


def shipped_names() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.toml"))


def shipped_grid(name: str, quick: bool = False) -> Grid:
    return read_grid(CONFIGS / f"{name}.toml", quick)


def read_grid(path: Path, quick: bool = False) -> Grid:
    """The file's grid, or with `quick` the smaller one of its [quick] table. Both are checked."""
    try:
        written = tomllib.loads(_text(path.read_bytes()))
        small_keys = validated(written, Document).quick
        validated(small_keys or {}, QuickDocument, "quick.")
        if quick and small_keys is None:
            raise InputError("--quick needs a [quick] table")
        full_keys = _lifted(written)
        full, small = _grid(full_keys, path), _grid(_overlaid(full_keys, _lifted(small_keys or {})), path)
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


def _lifted(table: dict[str, Any]) -> dict[str, Any]:
    top, options = underscored(table), underscored(table.get("options", {}))
    for name in sorted(_ALSO_OPTIONS & set(options)):
        if name in top:
            raise InputError(f"{name} is given both at the top and in [options]")
        top[name] = options.pop(name)
    return top | {"options": options}


def _overlaid(full: dict[str, Any], quick: dict[str, Any]) -> dict[str, Any]:
    replaced = {"suite", "datasets"} if {"suite", "datasets"} & set(quick) else set()
    kept = {key: value for key, value in full.items() if key not in replaced}
    return kept | quick | {"options": full["options"] | quick["options"]}


def _grid(keys: dict[str, Any], path: Path) -> Grid:
    document, folder = validated(keys, Document), path.parent
    if not document.algorithms:
        raise InputError("no algorithm is given; add a table such as [algorithms.lds]")
    if document.suite is None and not document.datasets:
        raise InputError('no data is given; add suite = "builtin" or datasets = [...] above the first table')
    options = _options(document.options, "options.")
    if document.seeds is not None:
        if "seed" in options:
            raise InputError("seeds and options.seed are both given")
        seeds = list(range(document.seeds)) if isinstance(document.seeds, int) else document.seeds
        options |= _options({"seed": seeds}, "")
    measures = (document.measure,) if isinstance(document.measure, str) else tuple(document.measure)
    check_measures(measures, document.folds)
    cut = {} if document.thresholds is None else {"thresholds": document.thresholds}
    grid = Grid(
        name=path.stem,
        title=path.stem if document.title is None else document.title,
        report=_report(document, folder),
        algorithms=tuple(
            _algorithm(key, table, folder, bool(cut)) for key, table in document.algorithms.items()
        ),
        options=options,
        suite=document.suite,
        datasets=tuple(_source(entry, folder) for entry in document.datasets),
        widest=document.widest,
        data_settings=_data_settings(document) | cut,
        folds=document.folds,
        measures=measures,
        folder=folder,
    )
    _check_algorithms(grid)
    return grid


def check_measures(measures: tuple[str, ...], folds: int | None) -> None:
    for name in measures:
        check_name(name, MEASURES, "measure")
        if MEASURES[name].needs_folds and not folds:
            raise InputError(f"the measure {name} needs held-out rows: add folds = 5 above the first table")


def _report(document: Document, folder: Path) -> str:
    if document.report is None:
        return "summary" if document.folds or document.seeds else "errors"
    name = document.report.removesuffix(".py")
    shipped = [module.name for module in pkgutil.iter_modules(reports.__path__)]
    is_beside_it = (folder / f"{name}.py").is_file()
    if not is_beside_it and not (
        _IMPORTABLE.fullmatch(name) and is_importable(re.split("[.:]", name)[0], folder)
    ):
        check_name(name, shipped, "report")
    return name if name in shipped or ":" in name else f"{name}:report"


def _algorithm(key: str, table: Any, folder: Path, is_cut: bool) -> Algorithm:
    place = f"algorithms.{key}"
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table, such as [{place}]")
    table = underscored(table)
    for name in table:
        check_name(name, [*_OPTIONS, *AlgorithmEntry.__struct_fields__], "key", f"{place}.")
    options = _options({name: table[name] for name in table if name in _OPTIONS}, f"{place}.")
    entry = validated(
        {name: table[name] for name in table if name not in _OPTIONS}, AlgorithmEntry, f"{place}."
    )
    if sum(name in table for name in ("algo", "estimator", "function")) > 1:
        raise InputError(f"{place} may have only one of algo, estimator and function")
    algo, label = options.get("algo", key), key if entry.label is None else entry.label
    if outside := _outside(entry, algo, folder, is_cut, place):
        return Algorithm(key, label, options | {"algo": "auto"}, entry.budget_from, outside, entry.optional)
    if "algo" not in options and key not in ALGORITHMS:
        known = ", ".join([*ALGORITHMS, *PEERS])
        raise InputError(f"{place} needs an algo, an estimator or a function; the algos are {known}")
    if entry.params:
        raise InputError(
            f"{place}.params is for outside algorithms; write odt's own options in the table itself"
        )
    if entry.budget_from is not None and "recursion_budget" in options:
        raise InputError(f"{place} has both budget_from and recursion_budget")
    return Algorithm(key, label, {"algo": key} | options, entry.budget_from)


def _outside(entry: AlgorithmEntry, algo: Any, folder: Path, is_cut: bool, place: str) -> Outside | None:
    try:
        json.dumps(entry.params)
    except TypeError as error:
        raise InputError(f"{place}.params cannot hold a date or a time; put it in quotes") from error
    kind: Literal["estimator", "function"] = "function" if entry.estimator is None else "estimator"
    if (target := getattr(entry, kind)) is not None:
        if ":" not in target:
            target = ":".join(target.rsplit(".", 1))  # sklearn.tree.DecisionTreeClassifier
        if not _IMPORTABLE.fullmatch(target := target.replace(".py:", ":")):
            raise InputError(f'{place}.{kind} must be written "module:name", not {getattr(entry, kind)!r}')
        return Outside(kind, target, entry.params, folder)
    if isinstance(algo, str) and algo in PEERS:
        # Where the grid has cut the columns, a peer must not cut them further.
        uncut = {"thresholds": EVERY_THRESHOLD} if is_cut and PEERS[algo].takes_thresholds else {}
        return Outside("peer", algo, uncut | entry.params, folder)
    return None


def _check_algorithms(grid: Grid) -> None:
    if "algo" in grid.options:
        raise InputError("options.algo: each algorithm is a table of its own, such as [algorithms.lds]")
    leaders = [each.key for each in grid.algorithms if each.budget_from is None]
    for algorithm in grid.algorithms:
        if algorithm.budget_from is not None:
            check_name(algorithm.budget_from, leaders, "budget_from")
        for name in algorithm.options:
            if isinstance(grid.options.get(name), list):
                raise InputError(f"algorithms.{algorithm.key}.{name} would hide the list options.{name}")
    owners: dict[str, str] = {}
    for run in grid.runs([""]):  # `Options` checks every combination
        if run.column in _TAKEN or owners.setdefault(run.column, run.algorithm) != run.algorithm:
            raise InputError(f"algorithms.{run.algorithm}: the tables use that name for another column")


def _options(table: dict[str, Any], place: str) -> dict[str, Any]:
    """`Options` checks their values."""
    options: dict[str, Any] = {}
    for name, value in table.items():
        check_name(name, _OPTIONS, "key", place)
        values = value if isinstance(value, list) else [value]
        if name == "checkpoints":
            options[name] = tuple(values)
            continue
        if not values or any(isinstance(each, list | dict) for each in values):
            raise InputError(f"{place}{name} must be a value or a list of values")
        if name == "memory":
            values = [_bytes(each) for each in values]
        if name == "loss":
            for each in values:
                check_name(each, LOSSES, "loss")
        options[name] = values if isinstance(value, list) else values[0]
    return options


def _bytes(size: Any) -> Any:
    try:
        return humanfriendly.parse_size(size, binary=True) if isinstance(size, str) else size
    except (humanfriendly.InvalidSize, OverflowError) as error:
        raise InputError(f'memory must be a size such as "500M", not {size!r}') from error


def _source(entry: Any, folder: Path) -> Source:
    if isinstance(entry, str):
        entry = {"file": entry}
    if not isinstance(entry, dict) or not {"file", "sklearn"} & set(entry):
        raise InputError(f"a dataset is a name, a path, or a table with file or sklearn, not {entry!r}")
    if "file" in entry:
        return _file_source(validated(entry, FileEntry, "datasets."), folder)
    maker = entry["sklearn"]
    check_name(maker, SKLEARN_SETS, "sklearn dataset")
    own = {key: entry[key] for key in ("loss", "class_weight", "cost", "positive") if key in entry}
    arguments = {key: value for key, value in entry.items() if key not in ("sklearn", "name", *own)}
    name = entry.get("name") or "-".join([maker.split("_", 1)[1], *map(str, arguments.values())])
    return Source(maker, str(name), arguments, _data_settings(validated(own, DataSettings, "datasets.")))


def _file_source(entry: FileEntry, folder: Path) -> Source:
    """A path counts from the config's folder, wherever the command is run."""
    path, settings = Path(entry.file).expanduser(), _data_settings(entry)
    if glob.escape(entry.file) != entry.file and not (folder / path).exists():
        if entry.name is not None:
            raise InputError(f"the pattern {entry.file!r} cannot have a name: each file has its own")
        return Source(str(Path(glob.escape(str(folder))) / path), settings=settings, is_pattern=True)
    is_path = path.suffix or len(path.parts) > 1
    return Source(str(folder / path) if is_path else entry.file, entry.name, settings=settings)


def _data_settings(given: DataSettings) -> dict[str, Any]:
    """By the names and in the types of `Roles`, `Goal` and `Reading`."""
    settings: dict[str, Any] = {}
    for name in DataSettings.__struct_fields__:
        if (value := getattr(given, name)) is None:
            continue
        if name == "loss":
            check_name(value, LOSSES, "loss")
        elif name in _ONE_COLUMN:
            value = str(value)
        elif name in (*_SOME_COLUMNS, "missing"):
            value = tuple(map(str, value if isinstance(value, list) else [value]))
        elif name == "order":
            value = tuple((column, tuple(categories)) for column, categories in value.items())
        settings[{"cost": "costs", "order": "orders"}.get(name, name)] = value
    return settings
