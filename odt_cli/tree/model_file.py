"""The saved model: versioned JSON. Every later release must open every earlier version."""

import json
import sys
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.classes import Brier, CostMatrix, Errors, LogLoss
from odt_cli.losses.f1 import F1
from odt_cli.losses.policy import Regret
from odt_cli.losses.squared import SquaredError
from odt_cli.losses.statistics import statistics_for
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError
from odt_cli.tables.columns import MOMENTS, Feature
from odt_cli.tree import model_schema as schema
from odt_cli.tree.model import Model, is_choice, shape_of
from odt_cli.tree.round_thresholds import moment_from, moment_text
from odt_cli.tree.split import Split

FORMAT = "odt-model"
VERSION = 2
MAX_NESTING = 64
MAX_BYTES = 1 << 30
_MAX_NANOSECONDS = 10**27
_LOSSES: dict[str, type[Loss]] = {
    loss.name: loss for loss in (Errors, CostMatrix, Brier, LogLoss, F1, SquaredError, Regret)
}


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
        return _opened(json.loads(content), path)
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{path} is damaged: it is nested more than {MAX_NESTING} deep") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def as_json(model: Model) -> str:
    loss = {"name": model.loss.name, **msgspec.to_builtins(model.loss)}
    choices = {schema.CHOICES_KEY[model.statistics.kind]: loss.pop("choices")} if model.classes else {}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "target": model.target,
        "loss": loss,
        **choices,
        "columns": model.columns,
        "inputs": model.inputs,
        "features": [_without_defaults(feature) for feature in model.features],
        "training": model.training,
        "tree": nested(model, with_gaps=True),
    }
    return json.dumps(document, indent=1, allow_nan=False)


def nested(model: Model, with_gaps: bool = False) -> dict[str, Any]:
    """The tree alone, as it stands in the record of a fit or, with each threshold's gap, in the file."""
    predictions = model.predictions()

    def at(node: int) -> dict[str, Any]:
        if split := model.splits[node]:
            return _test_entry(split, with_gaps) | {
                "left": at(node + 1),
                "right": at(model.shape.right[node]),
            }
        if not model.classes:
            return {"value": predictions[node], **model.statistics.entry(node)}
        leaf = {"label": predictions[node], **model.statistics.entry(node)}
        if (model.estimates[node] != model.statistics.means[node]).any():
            leaf["estimate"] = model.estimates[node].tolist()
        return leaf

    return at(0)


def _without_defaults(record: Any) -> dict[str, Any]:
    """A dataclass's fields. Since defaults are left out, none may ever change its meaning."""
    changed = [field.name for field in fields(record) if getattr(record, field.name) != field.default]
    return {name: value for name, value in asdict(record).items() if name in changed}


def _test_entry(split: Split, with_gap: bool) -> dict[str, Any]:
    test: dict[str, Any] = {"column": split.feature.name}
    if split.categories:
        test["categories"] = list(split.categories)
    else:
        test["threshold"] = _written(split.threshold, split.feature)
    if with_gap and split.above is not None:
        test["above"] = _written(split.above, split.feature)
    return test | {"missing": "left" if split.missing_left else "right"}


def _written(value: int | float | None, feature: Feature) -> int | float | str | None:
    return moment_text(int(value)) if value is not None and feature.kind in MOMENTS else value


def _opened(document: Any, path: str | Path) -> Model:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a model saved by `odt fit -o`")
    version = document.get("version")
    _require(type(version) is int and version >= 1, f"there is no format {version!r:.40}")
    if document["version"] > VERSION:
        raise InputError(
            f"{path} is in format {version}, from a newer odt; this one reads up to {VERSION}: upgrade it"
        )
    return _from_version_1(document) if version == 1 else _model(document)


def _from_version_1(document: dict[str, Any]) -> Model:
    """Format 1 knew only the loss `errors`, and no rules."""
    model = _model(document | {"loss": {"name": Errors.name}})
    is_heaviest = model.estimates[np.arange(model.node_count), model.values] == model.estimates.max(axis=1)
    _require(is_heaviest.all(), "a leaf's label is not its heaviest class")
    return model


def _model(given: dict[str, Any]) -> Model:
    document = msgspec.convert(given, schema.Document)
    json.dumps(document.training, allow_nan=False)  # refuses what could not be saved again
    loss, features = _loss(document), _features(document)
    kind_of_statistics = statistics_for(loss)
    splits: list[Split | None] = []
    leaves: dict[int, dict[str, Any]] = {}
    pending = [(document.tree, 0)]
    while pending:
        node, level = pending.pop()
        _require(level <= MAX_NESTING, f"it is nested more than {MAX_NESTING} deep")
        if "column" in node:
            splits.append(_split(node, features))
            pending += [(node[side], level + 1) for side in ("right", "left")]
        else:
            leaves[len(splits)] = _leaf(node, schema.LEAVES[kind_of_statistics.kind], loss)
            splits.append(None)
    with np.errstate(all="ignore"):
        statistics = kind_of_statistics.of_entries(leaves, shape_of(tuple(splits)).right)
    _require((statistics.weights > 0).all(), "a leaf is empty")
    _require(np.isfinite([statistics.weights[0], *statistics.means[0]]).all(), "its numbers are too large")
    estimates = statistics.means.copy()
    for at, leaf in leaves.items():
        estimates[at] = leaf.get("estimate", leaf.get("value", estimates[at]))
    values = loss.best_values(estimates)
    model = Model(tuple(splits), loss, statistics, values, estimates, document.target, document.columns)
    if loss.choices:
        labels = [loss.choices.index(leaf["label"]) for leaf in leaves.values()]
        if is_choice(values):
            values[list(leaves)] = labels
        _require((loss.choice(values)[list(leaves)] == labels).all(), "a leaf's label is not its likeliest")
    return replace(model, inputs=document.inputs, training=document.training)


def _loss(document: schema.Document) -> Loss:
    name = msgspec.convert(document.loss.get("name"), str)
    _require(name in _LOSSES, f"the loss {name!r:.40} is not one of {', '.join(_LOSSES)}")
    choices = document.classes or document.actions
    loss = msgspec.convert(document.loss | {"choices": choices}, _LOSSES[name])
    if key := schema.CHOICES_KEY.get(statistics_for(loss).kind):
        _require(choices, f"`{key}` is missing")
        _require(len(choices) == len(set(choices)), f"its {key} are not distinct")
    if isinstance(loss, CostMatrix):
        costs = msgspec.convert(loss.costs, list[list[schema.NotNegative]])
        _require(
            {len(costs), *map(len, costs)} == {len(choices)}, "the costs do not cover each pair of classes"
        )
    if isinstance(loss, F1):
        _require(loss.positive in range(len(choices)), "the positive class is not among its classes")
    return loss


def _features(document: schema.Document) -> dict[str, Feature]:
    _require(set(document.inputs) <= set(document.columns), "an input is not among its columns")
    for feature in document.features:
        _require(feature.name in document.columns, "a feature is not among its columns")
        _require(len(set(feature.categories)) == len(feature.categories), "a category is listed twice")
        "".join((feature.prefix, feature.suffix, *feature.blanks)).encode()  # refuses broken surrogates
    return {feature.name: feature for feature in document.features}


def _split(node: dict[str, Any], features: dict[str, Feature]) -> Split:
    test = msgspec.convert(node, schema.Test)
    _require(test.column in features, f"the tested column {test.column!r:.40} is not among its features")
    feature, missing_left = features[test.column], test.missing == "left"
    if "threshold" in node and node["threshold"] is None:
        _require(missing_left, f"a test of {test.column!r} sends nothing left")
        return Split(feature, missing_left)
    if feature.kind == "category":
        categories = msgspec.convert(node, schema.CategoryTest).categories
        _require(set(categories) <= set(feature.categories), "a category is unknown")
        return Split(feature, missing_left, categories=categories)
    if feature.kind in MOMENTS:
        texts = msgspec.convert(node, schema.MomentTest)
        cut = Split(feature, missing_left, moment_from(texts.threshold))
        return _in_range(replace(cut, above=moment_from(texts.above)) if texts.above else cut)
    numbers = msgspec.convert(node, schema.NumberTest)
    return _in_range(Split(feature, missing_left, numbers.threshold, above=numbers.above))


def _in_range(cut: Split) -> Split:
    limit = _MAX_NANOSECONDS if cut.feature.kind in MOMENTS else sys.float_info.max
    _require(
        all(abs(value or 0) <= limit for value in (cut.threshold, cut.above)), "a threshold is out of range"
    )
    return cut


def _leaf(node: dict[str, Any], form: type[msgspec.Struct], loss: Loss) -> dict[str, Any]:
    leaf = msgspec.to_builtins(msgspec.convert(node, form))
    for key, entry in leaf.items():
        if isinstance(entry, list):
            _require(len(entry) == len(loss.choices), f"a leaf's `{key}` has the wrong length")
    _require("label" not in leaf or leaf["label"] in loss.choices, "a leaf's label is unknown")
    return leaf


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
