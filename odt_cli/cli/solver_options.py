"""The command-line form of `Options`, shared by the commands that solve."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import click

from odt_cli.cli.help_sections import Decorator, section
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
    "timeout": (float, "SECONDS", "Time limit of each fit or run; inf for none."),
    "min_support": (int, "N", "Fewest rows in a leaf."),
    "leaf_cost": (float, "COST", "What each leaf costs, in errors or the units of the loss."),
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


def solver_options(*names: str, **defaults: str) -> Decorator:
    """An option for each of these fields of `Options`. `defaults` replace what the help says of a default."""

    def decorate(command: Any) -> Any:
        for name in reversed(names):
            kind, placeholder, text = _OPTIONS[name]
            command = click.option(
                f"--{name.replace('_', '-')}",
                type=kind or click.Choice(CHOICES[name], case_sensitive=False),
                metavar=placeholder,
                help=text + _notes(name, defaults.get(name)),
            )(command)
        return command

    return decorate


def _notes(name: str, default: Any) -> str:
    if default is None:
        default = CHOICES[name][0] if name in CHOICES else getattr(Options, name)
    notes = []
    if name in APPLIES_TO:
        notes.append(f"for {', '.join(APPLIES_TO[name])}")
    if default not in (None, (), ""):
        notes.append(f"default: {default}")
    return f"  [{'; '.join(notes)}]" if notes else ""


resource_options = section("The search", solver_options("threads", "memory", "seed", "checkpoints"))
paper_options = section(
    "The papers' algorithms",
    solver_options("schedule", "max_discrepancy", "heuristic", "recursion_budget"),
    solver_options("loop", "partition", "representatives", "clusters", "split_rule"),
)


def option_values(given: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Options` that are set among a command's keyword arguments."""
    return {field.name: given[field.name] for field in fields(Options) if given.get(field.name) is not None}


def options_from(given: dict[str, Any]) -> Options:
    return Options(**option_values(given))
