"""Any scikit-learn estimator as an algorithm."""

import inspect
import math
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.experiments.outside import Answer, NotApplicable, Prepared
from odt_cli.solvers.options import Options


def prepare_estimator(maker: Any, problem: Problem, options: Options, /, **params: Any) -> Prepared:
    """`maker` is an estimator's class, a function that returns an estimator, or an estimator to copy."""
    from sklearn.base import clone

    limits = _limits(options)
    if callable(maker):
        taken = inspect.signature(maker).parameters
        estimator = maker(**{name: limits[name] for name in limits if name in taken} | params)
    else:
        estimator = clone(maker).set_params(**params)
    if hasattr(estimator, "get_params"):
        # The parameters of a Pipeline's steps are called STEP__NAME.
        short_names = {name: name.rpartition("__")[2] for name in estimator.get_params()}
        unset = {name: short for name, short in short_names.items() if not {name, short} & set(params)}
        estimator.set_params(**{name: limits[short] for name, short in unset.items() if short in limits})
    values, targets = problem.values.astype(np.float64), problem.targets.copy()
    weighting = {} if problem.weights is None else {_weight_argument(estimator): problem.weights.copy()}
    return Prepared(lambda: estimator.fit(values, targets, **weighting), lambda: Answer(estimator))


def _limits(options: Options) -> dict[str, Any]:
    """The grid's options by the names that estimators have for them. Those that set no limit are left out."""
    limits: dict[str, Any] = {"max_depth": options.depth, "random_state": options.seed}
    if options.min_support > 1:
        limits |= dict.fromkeys(("min_samples_leaf", "min_leaf_node_size", "min_sup"), options.min_support)
    if options.max_leaves is not None:
        limits["max_leaf_nodes"] = options.max_leaves
    if options.leaf_cost:
        limits["leaf_cost"] = options.leaf_cost
    if math.isfinite(options.timeout):
        whole = int(options.timeout)  # some take no fraction
        limits |= dict.fromkeys(
            ("time_limit", "max_time"), whole if whole == options.timeout else options.timeout
        )
    return limits


def _weight_argument(estimator: Any) -> str:
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    arguments = inspect.signature(estimator.fit).parameters.values()
    if not any(each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in arguments):
        raise NotApplicable("its fit takes no sample_weight")
    return "sample_weight"
