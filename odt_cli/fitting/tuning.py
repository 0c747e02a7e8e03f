"""Choose the size of a tree for rows that it has not seen: the default, and `--tune`.

A ladder of sizes is scored by cross-validation, and the best rung's tree is then improved on all rows and
thresholds. Where forests do better on held-out rows than that tree, a tree that they teach takes its place.
Effort is counted in work, so the same table gives the same tree unless the clock runs out.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting import inner_folds, teaching
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.groupings import many_valued, unordered
from odt_cli.fitting.ladder import ENOUGH_LEAVES, Ladder, Rung, rounded, trial
from odt_cli.fitting.regrouping import Run, Searched
from odt_cli.fitting.request import Request
from odt_cli.fitting.shrinking import can_shrink, shrunk
from odt_cli.fitting.training_set import TrainingSet
from odt_cli.losses.classes import ClassLoss, Errors
from odt_cli.losses.parts import smooth_loss
from odt_cli.solvers.check import recount
from odt_cli.solvers.constrained.supported import is_constrained
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result, Status
from odt_cli.support.clock import Clock
from odt_cli.support.wording import counted
from odt_cli.tree.flat import Tree

# Work, of which a second holds about 1e9, at an effort of 1.
_RUNG_WORK = 130e6
_LAST_WORK = 150e6
_PLANNED_WORK = 4e9  # more than most ladders and their last search take
# Efforts and repeats of the folds; the first that fits is used.
_TUNING = ((8, 3), (4, 3), (2, 3), (2, 2), (1, 2))

_ROWS_FOR_FULL_EFFORT = 1000
_TEACHING_SHARE = 0.25  # of the time limit, at most, for the forests
_KEPT_BACK = 0.15  # of the time limit, for the last search
_FINISHING_SECONDS = 4e-7  # a row, for what follows the last search
_MOST_SMOOTHED_CLASSES = 32  # the Brier loss costs a sum for each class
_CACHE_BYTES = 32 << 20  # of each short search
_ROWS_FOR_A_ROW_OF_SUPPORT = 50
_NOISY_SUPPORT = 5
# An outlier pays for a leaf of its own, and a class seldom does.
_SUPPORT_OF_CLASSES, _SUPPORT_OF_NUMBERS = 2, 3
_LONGER_SEARCHES = "longer searches on further folds, for lack of time"


class _OutOfTime(Exception):
    pass


def choose(encoded: Encoded, options: Options, request: Request, run: Run, clock: Clock) -> Searched:
    """`options.depth` plays no part. The other limits in `options` are kept."""
    ordered = _without_groupings(encoded)
    sample = inner_folds.sampled(_as_laddered(ordered, options, request), options.seed)
    observations = inner_folds.observations(sample)
    given_support = options.min_support
    options = replace(options, min_support=_support(observations, options))
    short = _for_short_searches(options, encoded.table, sample.table.n_rows)
    plans = _plans(options, request, observations.count)
    ladders: list[Ladder] = []
    stop: Status | None = None
    taught: teaching.Taught | None = None
    taught_sizes: dict[str, Any] = {}
    check_time = partial(_check_time, clock)
    # A rule, and a least size of leaves, are about the real rows.
    limits_leaves = given_support > 1 or options.min_leaf_share > 0
    may_teach = not (limits_leaves or is_constrained(encoded.table.loss, encoded.table.rule))
    try:
        for effort, repeats in plans:
            ladders.append(Ladder(observations, short, request, _within_time(run, clock), repeats))
            ladders[-1].climb(effort * repeats * _RUNG_WORK)
            if may_teach:
                work = _work_allowed(options)
                share = min(1.0, work / _PLANNED_WORK) if len(ladders) == 1 else plans[1][0] / plans[0][0]
                taught = teaching.taught(ladders[-1], share, _TEACHING_SHARE * work, clock, check_time)
        if taught and request.scores_sizes:
            taught_sizes = taught.sizes(check_time)
    except _OutOfTime:
        stop = "timeout"
    except KeyboardInterrupt:
        stop = "interrupted"
    if not ladders or (stop and len(ladders[0].rungs) < 2):
        return _unchosen(encoded, options, request, run, stop)
    if taught:
        is_short = request.tune and taught.ladder is ladders[0]
        searched = taught.searched(
            ordered, options, "interrupted" if stop == "interrupted" else "heuristic", clock.elapsed()
        )
        details = _details(searched, taught.ladder, [_LONGER_SEARCHES] if is_short else [])
        details["chosen"] |= {"prior_rows": 0.0, "taught": taught.details() | taught_sizes}
        return replace(searched, details=details)
    # A longer climb replaces the first only if it reached its end.
    at = max((at for at, ladder in enumerate(ladders) if ladder.is_complete), default=0)
    ladder, (effort, _) = ladders[at], plans[at]
    is_noisy = ladder.problem.has_classes and ladder.best.prior_rows >= _NOISY_SUPPORT
    if is_noisy and options.min_support > given_support:
        # Where the folds ask for so strong a pull, a leaf of fewer rows says less than its parent does.
        options = replace(options, min_support=_NOISY_SUPPORT)
    seconds = clock.remaining() - _FINISHING_SECONDS * encoded.table.n_rows
    searched = _last_search(ordered, ladder, options, run, effort * _LAST_WORK, max(0.0, seconds), stop)
    untried = _untried(ladder)
    if request.tune and at == 0:
        untried.append(_LONGER_SEARCHES)
    return replace(searched, details=_details(searched, ladder, untried))


def _plans(options: Options, request: Request, n_observations: float) -> list[tuple[float, int]]:
    """The effort of each climb, and its repeats of the folds. They follow from the limits, not from the clock."""
    allowed = _work_allowed(options) / _PLANNED_WORK
    plans: list[tuple[float, int]] = [(min(1.0, allowed), 1)]
    if request.tune:
        plans += [(effort, repeats) for effort, repeats in _TUNING if 1 + effort * repeats <= allowed][:1]
    # A few rows cannot tell a good tree from a better one.
    scale = min(1.0, n_observations / _ROWS_FOR_FULL_EFFORT)
    return [(scale * effort, repeats) for effort, repeats in plans]


def _work_allowed(options: Options) -> float:
    return min(options.timeout * 1e9, options.work_limit or np.inf)


def _for_short_searches(options: Options, table: TrainingSet, n_sampled: int) -> Options:
    share = n_sampled / table.n_rows
    return replace(
        options,
        checkpoints=(),
        threads=1,
        memory=min(options.memory or _CACHE_BYTES, _CACHE_BYTES),
        min_support=int(np.ceil(options.min_support * share)),
        # Under a rule or F1 the ladder has another loss, in whose units the user's cost is not.
        leaf_cost=0.0 if is_constrained(table.loss, table.rule) else options.leaf_cost * share,
    )


def _untried(ladder: Ladder) -> list[str]:
    larger = f"trees of over {counted(ladder.rungs[-1].leaves, 'leaf', 'leaves')}"
    if not ladder.is_complete:
        return [f"{larger}, for lack of time"]
    return [larger] if ladder.best.leaves >= ENOUGH_LEAVES and not ladder.request.leaves else []


def _without_groupings(encoded: Encoded) -> Encoded:
    kept = np.flatnonzero(~np.isin(encoded.sources, list(unordered(encoded.table.columns))))
    if len(kept) == len(encoded.sources):
        return encoded
    # Solvers need a feature, if only a constant one.
    values = encoded.values.T[kept].T if len(kept) else np.zeros((len(encoded.values), 1), np.uint8)
    return replace(encoded, values=values, sources=encoded.sources[kept], abridged=())


def _as_laddered(encoded: Encoded, options: Options, request: Request) -> Encoded:
    """With the loss by which sizes are compared, and no rule.

    Counting errors cannot see a leaf that is surer than its sibling, and so gives poor probabilities. Under a
    rule or F1 the leaves' labels depend on each other, so the size is that which best tells the rows apart.
    """
    table = encoded.table
    smooths = request.may_smooth and isinstance(table.loss, Errors) and not options.leaf_cost
    smooths = smooths and options.algo in ("auto", "cart") and len(table.classes) <= _MOST_SMOOTHED_CLASSES
    if smooths or is_constrained(table.loss, table.rule):
        return replace(encoded, table=replace(table, loss=smooth_loss(table.loss), rule=None))
    return encoded


def _support(observations: inner_folds.Observations, options: Options) -> int:
    table = observations.encoded.table
    if options.min_support > 1 or observations.count > table.n_rows:
        return options.min_support  # one row may stand for many
    most = _SUPPORT_OF_CLASSES if isinstance(table.loss, ClassLoss) else _SUPPORT_OF_NUMBERS
    return int(np.clip(table.n_rows // _ROWS_FOR_A_ROW_OF_SUPPORT, 1, most))


def _check_time(clock: Clock) -> float:
    """The seconds that remain before those that are kept back. Raises if there are none."""
    seconds = clock.remaining() - (_KEPT_BACK * clock.limit if np.isfinite(clock.limit) else 0.0)
    if seconds <= 0:
        raise _OutOfTime
    return seconds


def _within_time(run: Run, clock: Clock) -> Run:
    """A run that raises where it is cut short, since its result could not be compared with the others."""

    def whole_run(problem: Problem, options: Options) -> Result:
        result = run(problem, replace(options, timeout=_check_time(clock)))
        if result.status == "interrupted":
            raise KeyboardInterrupt
        if result.status == "timeout":
            raise _OutOfTime
        return result

    return whole_run


def _unchosen(
    encoded: Encoded, options: Options, request: Request, run: Run, stop: Status | None
) -> Searched:
    """What a search of the usual depth finds in the time that is left."""
    depth = Options.depth if request.max_depth is None else min(Options.depth, request.max_depth)
    options = replace(options, depth=depth)
    result = run(encoded.problem(), replace(options, timeout=0.0) if stop == "interrupted" else options)
    result = replace(result, status=stop if stop == "interrupted" else result.status)
    note = f"There was too little time to choose a size, so the depth is {depth}"
    wide = many_valued(encoded.table.columns)
    details = {"tuning": [], "uncovered": [encoded.table.columns[at].feature.name for at in wide]}
    return Searched(encoded, options, result, result.tree, [note], details)


def _last_search(
    ordered: Encoded,
    ladder: Ladder,
    options: Options,
    run: Run,
    work: float,
    seconds: float,
    stop: Status | None,
) -> Searched:
    """From the best rung's tree, on all rows and thresholds."""
    assert ladder.whole is not None
    rung, table = ladder.best, ordered.table
    encoded, start = ladder.whole.features_of(ordered), rung.result.tree
    limits = [limit for limit in (options.max_leaves, ladder.request.leaves) if limit]
    if is_constrained(table.loss, table.rule):
        # To meet a rule, a tree may have to divide a leaf that estimating alone would leave whole.
        limits += [] if ladder.request.leaves else [rung.leaves + 2]
        depth = max(start.depth, min(Options.depth, ladder.request.max_depth or Options.depth))
        options, work = replace(options, depth=depth), 3 * work
    else:
        encoded = replace(encoded, table=replace(table, loss=ladder.problem.loss))
        cost = rung.options.leaf_cost * table.n_rows / ladder.problem.n_rows
        if rung.leaves > (ladder.request.leaves or rung.leaves):
            cost /= 4  # so that the limit binds, and not the cost
        cost = options.leaf_cost or rounded(cost)
        options = replace(options, depth=start.depth, leaf_cost=cost)
    options = replace(options, max_leaves=min(limits, default=None))
    if options.algo == "auto":
        options = replace(options, work_limit=int(work))
    problem = replace(encoded.problem(), start=start)
    result = run(problem, replace(options, timeout=0.0 if stop == "interrupted" else seconds))
    result = _no_worse_than(start, result, problem, options)
    if stop == "interrupted":
        result = replace(result, status=stop)
    tree = result.tree
    if can_shrink(problem):
        (tree,) = shrunk(tree, problem, [rung.prior_rows * ladder.observations.weight_of_one])
    return Searched(encoded, options, result, tree)


def _no_worse_than(start: Tree, result: Result, problem: Problem, options: Options) -> Result:
    """A search that is stopped at once may not have looked at its start."""
    if result.status not in ("timeout", "interrupted") or is_constrained(problem.loss, problem.rule):
        return result
    leaves = start.apply(problem.values)
    counts = np.bincount(leaves)
    if (
        start.n_leaves > (options.max_leaves or start.n_leaves)
        or counts[counts > 0].min() < options.min_support
    ):
        return result
    start = replace(
        start, value=problem.loss.leaf_values(problem.targets, problem.weights, leaves, start.n_nodes)
    )
    checked = recount(problem, options, start)
    if checked.objective >= result.objective:
        return result
    return replace(result, tree=start, error=checked.error, objective=checked.objective)


def _details(searched: Searched, ladder: Ladder, untried: list[str]) -> dict[str, Any]:
    assert ladder.whole is not None
    table = searched.encoded.table
    wide = many_valued(table.columns)
    sampled_out = unordered(table.columns).keys() if ladder.problem.n_rows < table.n_rows else ()
    uncovered = sorted({*wide, *(at for at in sampled_out if _lacks_values(ladder, searched, at))})
    return {
        "chosen": {
            "by": ladder.problem.loss.name,
            "folds": len(ladder.parts),
            "rung": ladder.rungs.index(ladder.best),
            "asked_leaves": ladder.request.leaves,
            "prior_rows": ladder.best.prior_rows if searched.tree is not searched.result.tree else 0.0,
            "untried": untried,
        },
        "tuning": [_trial(rung) for rung in ladder.rungs] if ladder.parts else [],
        "uncovered": [table.columns[at].feature.name for at in uncovered],
    }


def _lacks_values(ladder: Ladder, searched: Searched, at: int) -> bool:
    """Whether the sample, from which the groupings were made, missed a value of the column."""
    tables = (ladder.observations.encoded.table, searched.encoded.table)
    in_sample, in_all = (len(np.unique(table.columns[at].values)) for table in tables)
    return in_sample < in_all


def _trial(rung: Rung) -> dict[str, Any]:
    return trial(rung.options.depth, rung.options.leaf_cost, rung.leaves, rung.losses, rung.error_rate)
