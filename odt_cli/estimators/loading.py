"""From a saved model to a fitted estimator."""

from pathlib import Path
from typing import Any

from odt_cli.estimators.base import PARAMETERS, OptimalTree
from odt_cli.estimators.classifier import OptimalTreeClassifier
from odt_cli.estimators.inputs import label_array
from odt_cli.estimators.policy import OptimalPolicyTree
from odt_cli.estimators.regressor import OptimalTreeRegressor
from odt_cli.losses.base import Loss
from odt_cli.losses.classes import CostMatrix
from odt_cli.losses.f1 import F1
from odt_cli.tree.model_file import load_model

_RECORDED_OPTIONS = ("algo", "depth", "min_support", "min_leaf_share", "leaf_cost", "max_leaves")


def load(path: str | Path) -> OptimalTreeClassifier | OptimalTreeRegressor | OptimalPolicyTree:
    """The fitted estimator for a file that `save` or `odt fit -o` wrote.

    Like `odt predict`, it finds a DataFrame's columns by name, and needs only those that the tree tests.
    """
    model = load_model(path)
    recorded = [option for option in _RECORDED_OPTIONS if option in model.training]
    parameters = {PARAMETERS.get(option, option): model.training[option] for option in recorded}
    estimator: OptimalTree
    if model.statistics.kind == "classes":
        estimator = OptimalTreeClassifier(**parameters, **_loss_parameters(model.loss))
    elif model.statistics.kind == "rewards":
        estimator = OptimalPolicyTree(**parameters)
    else:
        estimator = OptimalTreeRegressor(**parameters)
    estimator._adopt(model, label_array(model.classes) if model.classes else None)
    return estimator


def _loss_parameters(loss: Loss) -> dict[str, Any]:
    if isinstance(loss, CostMatrix):
        return {"cost_matrix": [list(row) for row in loss.costs]}
    if isinstance(loss, F1):
        return {"loss": loss.name, "pos_label": loss.choices[loss.positive]}
    return {"loss": loss.name}
