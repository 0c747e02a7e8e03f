"""From what an outside algorithm handed in to a result. Nothing that it says of a tree's loss is asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.experiments.outside import Answer
from odt_cli.experiments.outside.process import Attempt, cutoff
from odt_cli.experiments.outside.trees import Predictions, with_best_values
from odt_cli.solvers.check import PRECISION, FalseClaim, recount
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result, Status
from odt_cli.tree.flat import Tree


@dataclass(frozen=True)
class Verdict:
    result: Result  # its tree is a single leaf where there is no tree that counts, or none that can be read
    predictions: Predictions | None  # of a model that is not a readable tree
    rejection: str | None  # why nothing that it handed in counts


@dataclass(frozen=True)
class _Counted:
    seconds: float
    model: Tree | Predictions
    error: int | None
    objective: float


class _Broken(Exception):
    """Says which limit a model breaks."""


def judge(attempt: Attempt, problem: Problem, options: Options) -> Verdict:
    leaf = with_best_values(Tree.leaf(), problem)
    of_leaf = recount(problem, options, leaf)
    fallback = _Counted(attempt.seconds, leaf, of_leaf.error, of_leaf.objective)
    answers = [(seconds, answer) for seconds, answer in attempt.answers if seconds <= cutoff(options)]
    improvements: list[_Counted] = []
    bound, fault = options.leaf_cost, attempt.refusal  # any tree has a leaf
    for seconds, answer in answers:
        if answer.tree is None:
            continue
        try:
            counted = _counted(seconds, answer.tree, problem, options)
        except _Broken as broken:
            fault = str(broken)
            continue
        if not improvements or counted.objective < improvements[-1].objective:
            improvements.append(counted)
        if seconds <= options.timeout and isinstance(counted.model, Tree) and answer.thresholds is None:
            bound = max(bound, counted.objective if answer.optimal else answer.lower_bound)
    best = improvements[-1] if improvements else fallback
    if bound > min(best.objective, fallback.objective) * (1 + _slack(problem)):
        bound = options.leaf_cost  # a tree that we have seen shows the claim to be false
    is_proved = (
        bool(improvements)
        and isinstance(best.model, Tree)
        and best.seconds <= options.timeout
        and bound >= best.objective * (1 - _slack(problem))
    )
    status: Status = (
        "optimal" if is_proved else "timeout" if attempt.seconds >= options.timeout else "heuristic"
    )
    last = answers[-1][1] if answers else Answer(None)
    result = Result(
        tree=best.model if isinstance(best.model, Tree) else leaf,
        error=best.error,
        objective=best.objective,
        lower_bound=best.objective if is_proved else min(bound, best.objective),
        status=status,
        seconds=attempt.seconds,
        calls=last.calls,
        trace=[(each.seconds, each.objective) for each in improvements or [fallback]],
        checkpoints=[(moment, _figure_at(moment, improvements, fallback)) for moment in options.checkpoints],
        details=_details(last, answered=bool(improvements)),
    )
    predictions = best.model if isinstance(best.model, Predictions) else None
    return Verdict(result, predictions, None if improvements else fault)


def _slack(problem: Problem) -> float:
    return 1e-12 if problem.counts_errors else PRECISION


def _figure_at(moment: float, improvements: list[_Counted], fallback: _Counted) -> float:
    held = [fallback, *(each for each in improvements if each.seconds <= moment)][-1]
    return held.objective if held.error is None else held.error


def _details(last: Answer, answered: bool) -> dict[str, Any]:
    details: dict[str, Any] = {} if answered else {"answered": False}
    if last.thresholds is not None:
        details["thresholds"] = f"at most {last.thresholds} quantiles a column"
    return details


def _counted(seconds: float, model: Tree | Predictions, problem: Problem, options: Options) -> _Counted:
    if isinstance(model, Tree):
        try:
            counted = recount(problem, options, model)
        except FalseClaim as claim:
            raise _Broken("it " + claim.args[0].removeprefix(f"{options.algo} ")) from None
        error, objective = counted.error, counted.objective
    else:
        _check_limits(model, problem, options)
        loss = problem.loss.total(model.training, problem.targets, problem.weights)
        objective = loss + options.leaf_cost * (model.leaves or 0)
        error = None
        if problem.has_classes:
            error = int(np.count_nonzero(problem.loss.choice(model.training) != problem.targets))
    if not np.isfinite(objective):
        raise _Broken("its loss is infinite")
    return _Counted(seconds, model, error, objective)


def _check_limits(model: Predictions, problem: Problem, options: Options) -> None:
    """As far as they can be checked without the tree."""
    if model.depth is not None and model.depth > options.depth:
        raise _Broken(f"its model has depth {model.depth}, where {options.depth} is the limit")
    if model.leaves is None and (options.leaf_cost or options.max_leaves):
        raise _Broken("its model has no leaves that can be counted, and the grid limits or prices them")
    most = min(2**options.depth, options.max_leaves or 2**options.depth)
    if model.leaves is not None and model.leaves > most:
        raise _Broken(f"its model has {model.leaves} leaves, where {most} is the limit")
    if model.smallest_leaf is not None and model.smallest_leaf < min(options.min_support, problem.n_rows):
        raise _Broken(
            f"its model has a leaf of {model.smallest_leaf} rows, where {options.min_support} is the least"
        )
    if problem.rule is not None and not problem.rule.holds(problem.loss.choice(model.training)):
        raise _Broken(f"its model does not keep the {problem.rule.words}")
