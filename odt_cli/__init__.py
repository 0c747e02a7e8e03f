"""Optimal decision trees."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from odt_cli.estimators.classifier import OptimalTreeClassifier

__all__ = ["OptimalTreeClassifier"]


def __getattr__(name: str) -> Any:
    # Imported on demand: the command line must start without scikit-learn.
    if name in __all__:
        return getattr(import_module("odt_cli.estimators.classifier"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
