"""Where a grid's datasets come from: a name, files, or scikit-learn's generators and bundled sets."""

import glob
import hashlib
import inspect
from collections import Counter
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting import named
from odt_cli.fitting.dataset import Dataset
from odt_cli.fitting.goal import Goal
from odt_cli.fitting.roles import Roles
from odt_cli.losses.squared import SquaredError
from odt_cli.support.errors import InputError
from odt_cli.tables.sheet import Reading

# None of these touches the network.
_REGRESSION_SETS = ("load_diabetes", "make_friedman1", "make_regression")
SKLEARN_SETS = (
    *("load_iris", "load_wine", "load_breast_cancer", "load_digits"),
    *("make_blobs", "make_circles", "make_classification", "make_gaussian_quantiles"),
    *("make_hastie_10_2", "make_moons", *_REGRESSION_SETS),
)
_NOT_ARGUMENTS = {
    "return_X_y",
    "as_frame",
    "return_centers",
    "coef",
    "n_targets",
}  # they change what is returned


@dataclass(frozen=True)
class Source:
    """A dataset's name or path, a pattern of paths, or one of `SKLEARN_SETS` with its arguments."""

    origin: str
    alias: str | None = None  # what the tables call it, if not by its own name
    arguments: dict[str, Any] | None = field(default=None, hash=False)
    # Those fields of `Roles`, `Goal` and `Reading` that are given, and `thresholds`.
    settings: dict[str, Any] = field(default_factory=dict, hash=False)
    is_pattern: bool = False

    @property
    def name(self) -> str:
        return self.alias or Path(self.origin).stem

    def expanded(self) -> list[Self]:
        """A source for each file that a pattern matches. Files of one name are told apart by their folders."""
        if not self.is_pattern:
            return [self]
        paths = [path for path in map(Path, sorted(glob.glob(self.origin, recursive=True))) if path.is_file()]
        uses = Counter(path.stem for path in paths)
        names = [path.stem if uses[path.stem] == 1 else f"{path.parent.name}-{path.stem}" for path in paths]
        return [
            replace(self, origin=str(path), alias=name, is_pattern=False)
            for path, name in zip(paths, names, strict=True)
        ]

    def load(self, loss: str | None = None) -> Dataset:
        """`loss` is in place of the source's own."""
        settings: dict[str, Any] = self.settings | ({"loss": loss} if loss else {})
        roles, goal, reading = (_filled(kind, settings) for kind in (Roles, Goal, Reading))
        if self.arguments is None:
            return named.load_dataset(self.origin, roles, goal, settings.get("thresholds"), reading)
        return Dataset.of(self._generated(self.arguments), goal, settings.get("thresholds"))

    def _generated(self, arguments: dict[str, Any]) -> Problem:
        from sklearn import datasets

        make = getattr(datasets, self.origin)
        known = set(inspect.signature(make).parameters) - _NOT_ARGUMENTS
        if unknown := sorted(set(arguments) - known):
            raise InputError(f"dataset {self.name}: unknown key {unknown[0]!r} for {self.origin}")
        fixed = {"random_state": 0} if self.origin.startswith("make_") else {"return_X_y": True}
        try:
            values, targets = make(**fixed | arguments)
        except (TypeError, ValueError) as error:
            raise InputError(f"dataset {self.name}: {error}") from error
        if self.origin in _REGRESSION_SETS:
            return Problem(values, targets.astype(np.float64), SquaredError(), name=self.name)
        return Problem.from_arrays(values, targets, name=self.name)


def _filled(kind: Any, settings: dict[str, Any]) -> Any:
    return kind(**{each.name: settings[each.name] for each in fields(kind) if each.name in settings})


def checksum(dataset: Dataset) -> str:
    """Of all that a solver sees and, for a table, of the names and values that its ranks stand for."""
    of_problem = named.checksum(dataset.problem)
    if dataset.encoded is None:
        return of_problem
    table = dataset.encoded.table
    digest = hashlib.sha256(
        repr([of_problem, table.target, *(each.feature for each in table.columns)]).encode()
    )
    for values in [
        *(column.values for column in table.columns),
        *([table.folding.keys] if table.folding else []),
    ]:
        digest.update(np.ascontiguousarray(values).tobytes())
    return digest.hexdigest()
