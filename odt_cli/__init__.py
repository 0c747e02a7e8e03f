"""Optimal decision trees."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from odt_cli.estimators.classifier import OptimalTreeClassifier
    from odt_cli.estimators.loading import load
    from odt_cli.estimators.policy import OptimalPolicyTree
    from odt_cli.estimators.regressor import OptimalTreeRegressor

__all__ = ["OptimalPolicyTree", "OptimalTreeClassifier", "OptimalTreeRegressor", "load"]

_MODULES = {
    "OptimalPolicyTree": "policy",
    "OptimalTreeClassifier": "classifier",
    "OptimalTreeRegressor": "regressor",
    "load": "loading",
}


def __getattr__(name: str) -> Any:
    # Imported on demand: the command line must start without scikit-learn.
    if name in _MODULES:
        return getattr(import_module(f"odt_cli.estimators.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
