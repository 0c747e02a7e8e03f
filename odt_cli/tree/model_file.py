"""The saved model: versioned JSON. Every later release must open every earlier version."""

import json
import math
import sys
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError
from odt_cli.tables.columns import MOMENTS, Feature, Kind
from odt_cli.tree.model import Model, shape_of
from odt_cli.tree.round_thresholds import moment_from, moment_text
from odt_cli.tree.split import Split

FORMAT = "odt-model"
VERSION = 1
MAX_NESTING = 64
MAX_BYTES = 1 << 30
_MAX_COUNT = 1 << 40


def save_model(model: Model, path: str | Path) -> None:
    write_atomically(path, as_json(model) + "\n")


def load_model(path: str | Path) -> Model:
    try:
        with Path(path).open("rb") as file:
            content = file.read(1 << 10)
            if b"{" not in content:
                raise InputError(f"{path} is not a model saved by `odt fit -o`")
            while len(content) <= MAX_BYTES and (more := file.read(max(len(content), 1 << 20))):
                content += more
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        _require(len(content) <= MAX_BYTES, "it is larger than 1 GiB")
        return _model(_current(json.loads(content), path))
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{path} is damaged: it is nested more than {MAX_NESTING} deep") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from error
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error


def as_json(model: Model) -> str:
    defaults = {field.name: field.default for field in fields(Feature)}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "target": model.target,
        "classes": model.classes,
        "columns": model.columns,
        "features": [
            {key: value for key, value in asdict(feature).items() if value != defaults[key]}
            for feature in model.features
        ],
        "training": model.training,
        "tree": nested(model),
    }
    return json.dumps(document, indent=1, allow_nan=False)


def nested(model: Model, node: int = 0) -> dict[str, Any]:
    """The tree alone, as it stands in the file and in the record of a fit."""
    split = model.splits[node]
    if split is None:
        leaf = {"label": model.classes[model.shape.value[node]], "counts": model.counts[node].tolist()}
        weighted = (model.totals[node] != model.counts[node]).any()
        return leaf | {"weights": model.totals[node].tolist()} if weighted else leaf
    test: dict[str, Any] = {"column": split.feature.name}
    if split.categories:
        test["categories"] = list(split.categories)
    elif split.threshold is not None and split.feature.kind in MOMENTS:
        test["threshold"] = moment_text(int(split.threshold))
    else:
        test["threshold"] = split.threshold
    return test | {
        "missing": "left" if split.missing_left else "right",
        "left": nested(model, node + 1),
        "right": nested(model, model.shape.right[node]),
    }


def _current(document: Any, path: str | Path) -> dict[str, Any]:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a model saved by `odt fit -o`")
    version = _entry(document, "version", int)
    if version > VERSION:
        raise InputError(
            f"{path} is in format {version}, from a newer odt; this one reads up to {VERSION}: upgrade it"
        )
    _require(version >= 1, f"there is no format {version}")
    return document


def _model(document: dict[str, Any]) -> Model:
    classes = tuple(_list(document, "classes", str, int, float, bool))
    _require(0 < len(classes) == len(set(classes)), "its classes are not distinct")
    features = {feature.name: feature for feature in map(_feature, _list(document, "features", dict))}
    columns = tuple(_list(document, "columns", str))
    _require(set(features) <= set(columns), "a feature is not among its columns")
    splits: list[Split | None] = []
    tallies = {}
    pending = [(_entry(document, "tree", dict), 0)]
    while pending:
        node, level = pending.pop()
        _require(level <= MAX_NESTING, f"it is nested more than {MAX_NESTING} deep")
        if "label" in node:
            tallies[len(splits)] = _tally(node, classes)
            splits.append(None)
        else:
            splits.append(_split(node, features))
            pending += [(_entry(node, side, dict), level + 1) for side in ("right", "left")]
    sums = np.zeros((len(splits), 2, len(classes)))
    shape = shape_of(tuple(splits))
    for at in reversed(range(len(splits))):
        sums[at] = tallies[at] if at in tallies else sums[at + 1] + sums[shape.right[at]]
    target, training = _entry(document, "target", str), _entry(document, "training", dict)
    json.dumps(training, allow_nan=False)
    return Model(tuple(splits), sums[:, 0].astype(np.int64), sums[:, 1], classes, target, columns, training)


def _feature(given: dict[str, Any]) -> Feature:
    defaults = {field.name: field.default for field in fields(Feature) if field.default is not MISSING}
    entries: dict[str, Any] = defaults | {"categories": [], "blanks": []} | given
    feature = Feature(
        name=_entry(entries, "name", str),
        kind=_choice(entries, "kind", get_args(Kind)),
        has_missing=_entry(entries, "has_missing", bool),
        categories=tuple(_list(entries, "categories", str)),
        prefix=_entry(entries, "prefix", str),
        suffix=_entry(entries, "suffix", str),
        decimal=_choice(entries, "decimal", (".", ",")),
        dates=_choice(entries, "dates", (None, "dmy", "mdy")),
        blanks=tuple(_list(entries, "blanks", str)),
    )
    _require(len(set(feature.categories)) == len(feature.categories), "a category is listed twice")
    "".join((feature.prefix, feature.suffix, *feature.blanks)).encode()  # refuses broken surrogates
    return feature


def _split(node: dict[str, Any], features: dict[str, Feature]) -> Split:
    name = _entry(node, "column", str)
    _require(name in features, f"the tested column {name[:40]!r} is not among its features")
    feature, missing_left = features[name], _choice(node, "missing", ("left", "right")) == "left"
    if "threshold" in node and node["threshold"] is None:
        _require(missing_left, f"a test of {name!r} sends nothing left")
        return Split(feature, missing_left)
    if feature.kind == "category":
        categories = _list(node, "categories", str)
        _require(bool(categories) and set(categories) <= set(feature.categories), "a category is unknown")
        return Split(feature, missing_left, categories=tuple(categories))
    if feature.kind in MOMENTS:
        threshold = moment_from(_entry(node, "threshold", str))
        _require(abs(threshold) < 10**27, "a threshold is out of range")
        return Split(feature, missing_left, threshold)
    threshold = _entry(node, "threshold", int, float)
    _require(abs(threshold) <= sys.float_info.max, "a threshold is not a finite number")
    return Split(feature, missing_left, threshold)


def _tally(leaf: dict[str, Any], classes: tuple[Any, ...]) -> tuple[list[int], list[float]]:
    counts = _list(leaf, "counts", int)
    weights = _list(leaf, "weights", int, float) if "weights" in leaf else counts
    _require(len(counts) == len(weights) == len(classes), "a leaf does not count every class")
    _require(all(0 <= count < _MAX_COUNT for count in counts), "a leaf's count is out of range")
    _require(all(0 <= weight <= sys.float_info.max for weight in weights), "a leaf's weight is out of range")
    _require(0 < sum(map(float, weights)) < math.inf, "a leaf is empty")
    _require(
        leaf["label"] == classes[weights.index(max(weights))], "a leaf's label is not its heaviest class"
    )
    return counts, weights


def _entry(holder: dict[str, Any], key: str, *types: type) -> Any:
    _require(key in holder, f"`{key}` is missing")
    _require(type(holder[key]) in types, f"`{key}` is of the wrong type")
    return holder[key]


def _list(holder: dict[str, Any], key: str, *types: type) -> list[Any]:
    items = _entry(holder, key, list)
    _require(all(type(item) in types for item in items), f"an item of `{key}` is of the wrong type")
    _require(all(math.isfinite(item) for item in items if type(item) is float), f"`{key}` is not finite")
    return items


def _choice(holder: dict[str, Any], key: str, choices: tuple[Any, ...]) -> Any:
    _require(holder.get(key) in choices, f"`{key}` is not one of {', '.join(map(str, choices))}")
    return holder.get(key)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
