"""Where a grid's datasets come from: a name, a file, or scikit-learn's generators and bundled sets."""

import inspect
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from odt_cli.datasets.problem import Problem
from odt_cli.fitting import named
from odt_cli.support.errors import InputError

# None of these touches the network.
SKLEARN_SETS = (
    *("load_iris", "load_wine", "load_breast_cancer", "load_digits"),
    *("make_blobs", "make_circles", "make_classification", "make_gaussian_quantiles"),
    *("make_hastie_10_2", "make_moons"),
)
_NOT_ARGUMENTS = {"return_X_y", "as_frame", "return_centers"}  # they change what is returned


@dataclass(frozen=True)
class Source:
    """A dataset's name or path, or one of `SKLEARN_SETS` with its arguments."""

    origin: str
    alias: str | None = None  # what the tables call it, if not by its own name
    arguments: dict[str, Any] | None = field(default=None, hash=False)

    @property
    def name(self) -> str:
        return self.alias or Path(self.origin).stem

    def load(self) -> Problem:
        return named.load(self.origin) if self.arguments is None else self._generated(self.arguments)

    def _generated(self, arguments: dict[str, Any]) -> Problem:
        from sklearn import datasets

        make = getattr(datasets, self.origin)
        known = set(inspect.signature(make).parameters) - _NOT_ARGUMENTS
        if unknown := sorted(set(arguments) - known):
            raise InputError(f"dataset {self.name}: unknown key {unknown[0]!r} for {self.origin}")
        fixed = {"random_state": 0} if self.origin.startswith("make_") else {"return_X_y": True}
        try:
            values, labels = make(**fixed | arguments)
        except (TypeError, ValueError) as error:
            raise InputError(f"dataset {self.name}: {error}") from error
        return Problem.from_arrays(values, labels, name=self.name)
