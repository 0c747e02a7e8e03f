"""What to solve for, checked once for every interface. Light to import."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from odt_cli.support.errors import OptionError

MAX_DEPTH = 20
MAX_THREADS = 256
ALGORITHMS = ("auto", "cart", "c45", "dl85", "lds", "itoct")

# The first choice is the default.
CHOICES = {
    "schedule": ("inc", "exp", "luby"),
    "heuristic": ("gain", "none"),
    "partition": ("linkage", "kmeans", "tree", "none"),
    "loop": ("improved", "paper"),
    "representatives": ("both", "free", "fixed"),
    "split_rule": ("worst", "error", "leaf"),
}

# Options that only some algorithms take. Giving one to another algorithm is an error.
APPLIES_TO = {
    "threads": ("auto",),
    "work_limit": ("auto",),
    "leaf_cost": ("auto", "cart", "c45"),
    "max_leaves": ("auto", "cart", "c45"),
    "schedule": ("lds",),
    "max_discrepancy": ("lds",),
    "heuristic": ("dl85", "lds"),
    "recursion_budget": ("dl85", "lds"),
    "loop": ("itoct",),
    "partition": ("itoct",),
    "representatives": ("itoct",),
    "clusters": ("itoct",),
    "split_rule": ("itoct",),
}

# What ItOCT's published loop narrows them to.
_PAPER_LOOP_CHOICES = {"representatives": ("free", "fixed"), "split_rule": ("leaf",)}

_WHOLE_NUMBERS = {
    "depth": (0, MAX_DEPTH),
    "min_support": (1, None),
    "seed": (0, None),
    "memory": (1, None),
    "threads": (1, MAX_THREADS),
    "max_leaves": (1, None),
    "work_limit": (0, None),
    "max_discrepancy": (0, None),
    "recursion_budget": (0, None),
    "clusters": (1, None),
}


@dataclass(frozen=True)
class Options:
    algo: str = "auto"
    depth: int = 3
    timeout: float = 60.0  # seconds; may be infinite
    min_support: int = 1  # rows in every leaf, whatever their weights
    seed: int = 0
    memory: int | None = None  # bytes of cache; None is a fair share of what is free
    checkpoints: tuple[float, ...] = ()  # moments at which to report what a stop would have returned
    threads: int = 1
    leaf_cost: float = 0.0  # in the units of the loss
    max_leaves: int | None = None
    min_leaf_share: float = 0.0  # the least share of all the weight in a leaf
    work_limit: int | None = None  # like `timeout`, but repeatable; a unit is about a nanosecond
    schedule: str | None = None
    max_discrepancy: int | None = None
    heuristic: str | None = None
    recursion_budget: int | None = None
    partition: str | None = None
    representatives: str | None = None
    clusters: int | None = None
    split_rule: str | None = None
    loop: str | None = None

    def __post_init__(self) -> None:
        _check_choice("algo", self.algo, ALGORITHMS)
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            takers = APPLIES_TO.get(name, ALGORITHMS)
            if self.algo not in takers:
                if value != field.default:
                    raise OptionError(name, f"does not apply to {self.algo}, only to {', '.join(takers)}")
            elif name in CHOICES:
                self._set(name, self._chosen(name, value))
            elif name in _WHOLE_NUMBERS and not (value is None and field.default is None):
                self._set(name, _check_whole(name, value, *_WHOLE_NUMBERS[name]))
        self._set("timeout", _check_amount("timeout", self.timeout))
        self._set("leaf_cost", _check_amount("leaf_cost", self.leaf_cost))
        self._set("checkpoints", tuple(_check_amount("checkpoints", moment) for moment in self.checkpoints))
        if math.isinf(self.leaf_cost):
            raise OptionError("leaf_cost", "must be finite")
        self._set("min_leaf_share", _check_amount("min_leaf_share", self.min_leaf_share))
        if self.min_leaf_share > 0.5:
            raise OptionError("min_leaf_share", f"must be from 0 to 0.5, not {self.min_leaf_share!r}")

    def _chosen(self, name: str, value: str | None) -> str:
        narrowed = _PAPER_LOOP_CHOICES.get(name) if self.loop == "paper" else None
        if value is None:
            return (narrowed or CHOICES[name])[0]
        if narrowed and value not in narrowed:
            raise OptionError(name, f"must be {' or '.join(narrowed)} in the paper's loop, not {value!r}")
        return _check_choice(name, value, CHOICES[name])

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)


def _check_choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise OptionError(name, f"must be one of {', '.join(choices)}, not {value!r}")
    return value


def _check_whole(name: str, value: Any, least: int, most: int | None) -> int:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or int(value) < least or (most is not None and int(value) > most):
        allowed = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise OptionError(name, f"must be a whole number {allowed}, not {value!r}")
    return int(value)


def _check_amount(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise OptionError(name, f"must be a number that is not negative, not {value!r}")
    return float(value)
