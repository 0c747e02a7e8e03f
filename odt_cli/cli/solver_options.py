"""The command-line form of `Options` and of class weights, shared by the commands that solve."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import click

from odt_cli.solvers.options import ALGORITHMS, APPLIES_TO, CHOICES, MAX_DEPTH, Options

Command = TypeVar("Command", bound=Callable[..., Any])


def size(text: str) -> int:
    from humanfriendly import InvalidSize, parse_size

    try:
        return parse_size(text, binary=True)
    except (InvalidSize, OverflowError):
        raise ValueError(f"{text!r} is not a size such as 500M or 2G") from None


def moments(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise ValueError(f"{text!r} is not a list of seconds such as 0.1,1,10") from None


# Name: (type, placeholder, help). Ranges are checked by `Options` alone.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "algo": (click.Choice(ALGORITHMS, case_sensitive=False), None, "The algorithm."),
    "depth": (int, "N", f"Most tests on a path, up to {MAX_DEPTH}."),
    "timeout": (float, "SECONDS", "Time limit of each search; inf for none."),
    "min_support": (int, "N", "Fewest rows in a leaf."),
    "leaf_cost": (float, "ERRORS", "What each leaf costs, in errors."),
    "max_leaves": (int, "N", "Most leaves."),
    "threads": (int, "N", "Threads inside one search."),
    "memory": (size, "SIZE", "Cache size, such as 500M; by default 2G or a fair share of what is free."),
    "seed": (int, "N", "Seed of any random choices."),
    "checkpoints": (moments, "S,S,...", "Also report the error at these seconds."),
    "schedule": (None, None, "How the discrepancy limit grows."),
    "max_discrepancy": (int, "K", "Stop after this discrepancy limit."),
    "heuristic": (None, None, "The order in which features are tried."),
    "recursion_budget": (int, "N", "Stop after this many recursive calls."),
    "loop": (
        None,
        None,
        "paper: the published loop, with each model solved to the end, every cut cluster split and no "
        "threshold moved.",
    ),
    "partition": (None, None, "How the rows are first clustered."),
    "representatives": (None, None, "Whether the model chooses the point that stands for a cluster."),
    "clusters": (int, "N", "Clusters to start from."),
    "split_rule": (None, None, "How clusters are split."),
}


def solver_options(command: Command) -> Command:
    """Give a command one option for each field of `Options`; `options_from` collects them."""
    for name, (kind, placeholder, text) in reversed(_OPTIONS.items()):
        default = CHOICES[name][0] if name in CHOICES else getattr(Options, name)
        notes = [f"for {', '.join(APPLIES_TO[name])}"] if name in APPLIES_TO else []
        notes += [] if default in (None, ()) else [f"default: {default}"]
        command = click.option(
            f"--{name.replace('_', '-')}",
            type=kind or click.Choice(CHOICES[name], case_sensitive=False),
            metavar=placeholder,
            help=f"{text}  [{'; '.join(notes)}]" if notes else text,
        )(command)
    return command


def options_from(given: dict[str, Any]) -> Options:
    """The `Options` among a command's keyword arguments. Other keys are ignored."""
    names = [field.name for field in fields(Options)]
    return Options(**{name: given[name] for name in names if given.get(name) is not None})


def class_weights(text: str) -> str | dict[str, float]:
    if text.strip().lower() == "balanced":
        return "balanced"
    weights: dict[str, float] = {}
    for pair in text.split(","):
        # The last sign is the separator, since labels such as `<=50K` hold one too.
        label, _, number = pair.strip().rpartition("=" if pair.rfind("=") > pair.rfind(":") else ":")
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not label or not 0 < weight < math.inf:
            raise ValueError(f"{pair!r} is neither `balanced` nor LABEL=WEIGHT with a weight above zero")
        if label in weights:
            raise ValueError(f"{label!r} is named twice")
        weights[label] = weight
    return weights


# Its value is what `odt_cli.datasets.weights` takes as `class_weight`.
class_weight_option = click.option(
    "--class-weight",
    type=class_weights,
    metavar="balanced|LABEL=W,...",
    help="What an error on each class costs; classes left out cost 1.",
)
