"""The estimator that picks an action for each row."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags, check_consistent_length

from odt_cli.estimators import inputs
from odt_cli.estimators.base import OptimalTree
from odt_cli.fitting.goal import Goal
from odt_cli.support.errors import InputError
from odt_cli.support.wording import listed
from odt_cli.tables.target import Target
from odt_cli.tree.model import Model


class OptimalPolicyTree(OptimalTree):
    """The tree of actions with the highest total reward, or the best found within a time limit.

    The parameters and attributes are those of `OptimalTreeClassifier`, with actions for classes.
    `leaf_cost`, `objective_` and `lower_bound_` count the reward forgone against each row's best action.

    Attributes
    ----------
    actions_ : ndarray
        The names of the rewards' columns, or else their positions.
    """

    def __init__(
        self,
        max_depth: int | None = None,
        time_limit: float | None = 60.0,
        min_samples_leaf: int | float = 1,
        leaf_cost: float = 0.0,
        *,
        algorithm: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_weight_fraction_leaf: float = 0.0,
        categorical_features: Sequence[str | int] | None = None,
        tune: bool = False,
        memory: int | None = None,
        max_share: Mapping[Any, float] | None = None,
        max_gap: float | None = None,
        pos_label: Any = None,
    ) -> None:
        super().__init__(
            max_depth,
            time_limit,
            min_samples_leaf,
            leaf_cost,
            algorithm=algorithm,
            n_jobs=n_jobs,
            random_state=random_state,
            max_leaf_nodes=max_leaf_nodes,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            categorical_features=categorical_features,
            tune=tune,
            memory=memory,
        )
        self.max_share = max_share
        self.max_gap = max_gap
        self.pos_label = pos_label

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output, tags.target_tags.single_output = True, False
        return tags

    def fit(self, X: Any, rewards: Any, sample_weight: Any = None, sensitive_features: Any = None) -> Self:
        """`rewards` is rows x actions. Ctrl-C keeps the best tree so far, and then raises KeyboardInterrupt."""
        return self._fit(X, rewards, sample_weight, sensitive_features)

    def predict(self, X: Any) -> np.ndarray:
        chosen = self._model.values
        return self._answers(X, self.actions_.take(chosen))

    def predict_rewards(self, X: Any) -> np.ndarray:
        """Rows x actions: the reward that each row's leaf expects of each action."""
        return self._answers(X, self._model.estimates)

    def score(self, X: Any, rewards: Any, sample_weight: Any = None) -> float:
        """The mean reward of the chosen actions. Named columns of rewards may stand in any order."""
        chosen = self._answers(X, self._model.values)
        target, _ = inputs.reward_target(rewards)
        check_consistent_length(chosen, target.known)
        if not target.known.all():
            raise InputError("rewards must be finite to be scored")
        actions = self.tree_.classes
        by_position = inputs.column_names(rewards) is None and len(target.classes) == len(actions)
        if not by_position and not set(actions) <= set(target.classes):
            raise InputError(f"rewards need a column for each of the actions {listed(actions)}")
        columns = np.array(
            [at if by_position else target.classes.index(action) for at, action in enumerate(actions)]
        )
        earned = target.values[np.arange(len(chosen)), columns[chosen]]
        return float(np.average(earned, weights=inputs.row_weights(sample_weight, len(chosen))))

    def _target(self, y: Any, name: str) -> tuple[Target, np.ndarray]:
        return inputs.reward_target(y)

    def _goal(self, target: Target) -> Goal:
        return Goal(
            positive=inputs.plain_label(self.pos_label),
            max_share=inputs.by_plain_label(self.max_share),
            max_gap=self.max_gap,
        )

    def _choices(self) -> np.ndarray:
        return self.actions_

    def _keep(self, model: Model, choices: np.ndarray | None) -> None:
        assert choices is not None
        super()._keep(model, choices)
        self.actions_ = choices
