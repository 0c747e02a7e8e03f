"""Choose the size of a tree for rows that it has not seen: the default, and `--tune`.

A ladder of sizes is scored by cross-validation, and the best rung's tree is then improved on all rows and
thresholds. Effort is counted in work, so the same table gives the same tree unless the clock runs out.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting import inner_folds
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.groupings import FEW, unordered
from odt_cli.fitting.ladder import MOST_LEAVES, Ladder, Rung, rounded
from odt_cli.fitting.regrouping import Run, Searched
from odt_cli.fitting.request import Request
from odt_cli.fitting.shrinking import can_shrink, shrunk
from odt_cli.losses.classes import ClassLoss, Errors
from odt_cli.losses.parts import smooth_loss
from odt_cli.solvers.check import recount
from odt_cli.solvers.constrained.supported import is_constrained
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result, Status
from odt_cli.support.clock import Clock
from odt_cli.tree.flat import Tree

# Work, of which a second holds about 1e9, at an effort of 1.
_RUNG_WORK = 130e6
_LAST_WORK = 150e6
_PLANNED_WORK = 4e9  # more than most ladders and their last search take
_TUNING = (
    (8, 3),
    (4, 3),
    (2, 3),
    (2, 2),
    (1, 2),
)  # efforts and repeats of the folds; the first that fits is used

_ROWS_FOR_FULL_EFFORT = 1000
_KEPT_BACK = 0.15  # of the time limit, for the last search
_CACHE_BYTES = 32 << 20  # of each short search
_ROWS_FOR_A_ROW_OF_SUPPORT = 50
_SUPPORT_OF_CLASSES, _SUPPORT_OF_NUMBERS = (
    2,
    3,
)  # an outlier pays for a leaf of its own, and a class seldom does


class _OutOfTime(Exception):
    pass


def choose(encoded: Encoded, options: Options, request: Request, run: Run, clock: Clock) -> Searched:
    """`options.depth` plays no part. The other limits in `options` are kept."""
    ordered = _without_groupings(encoded)
    sample = inner_folds.sampled(_as_laddered(ordered, options, request), options.seed)
    observations = inner_folds.observations(sample)
    options = replace(options, min_support=_support(observations, options))
    allowed = min(options.timeout * 1e9, options.work_limit or np.inf) / _PLANNED_WORK
    plans = [(min(1.0, allowed), 1)]
    if request.tune:
        plans += [plan for plan in _TUNING if 1 + plan[0] * plan[1] <= allowed][:1]

    # A few rows cannot tell a good tree from a better one.
    scale = min(1.0, observations.count / _ROWS_FOR_FULL_EFFORT)
    short = replace(
        options, checkpoints=(), threads=1, memory=min(options.memory or _CACHE_BYTES, _CACHE_BYTES)
    )
    if sample.table.n_rows < encoded.table.n_rows:
        share = sample.table.n_rows / encoded.table.n_rows
        support = int(np.ceil(short.min_support * share))
        short = replace(short, leaf_cost=short.leaf_cost * share, min_support=support)
    ladders: list[Ladder] = []
    stop: Status | None = None
    try:
        for effort, repeats in plans:
            ladders.append(Ladder(observations, short, request, _within_time(run, clock), repeats))
            ladders[-1].climb(scale * effort * repeats * _RUNG_WORK)
    except _OutOfTime:
        stop = "timeout"
    except KeyboardInterrupt:
        stop = "interrupted"
    # A longer climb replaces the first only if it reached its end.
    at = max((at for at, ladder in enumerate(ladders) if ladder.is_complete), default=0)
    untried = []
    if not ladders or (len(ladders[at].rungs) < 2 and stop):
        return _unchosen(encoded, options, request, run, stop)
    ladder = ladders[at]
    if not ladder.is_complete:
        untried.append(f"trees of over {ladder.rungs[-1].leaves} leaves, for lack of time")
    elif ladder.best.leaves >= MOST_LEAVES // 2 and not request.leaves:
        untried.append(f"trees of over {ladder.rungs[-1].leaves} leaves")
    if request.tune and at == 0:
        untried.append("longer searches on further folds, for lack of time")
    searched = _last_search(ordered, ladder, options, run, scale * plans[at][0] * _LAST_WORK, stop)
    return replace(searched, details=_details(searched, ladder, untried))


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
    if is_constrained(table.loss, table.rule) or (smooths and options.algo in ("auto", "cart")):
        return replace(encoded, table=replace(table, loss=smooth_loss(table.loss), rule=None))
    return encoded


def _support(observations: inner_folds.Observations, options: Options) -> int:
    table = observations.encoded.table
    if options.min_support > 1 or observations.count > table.n_rows:
        return options.min_support  # one row may stand for many
    most = _SUPPORT_OF_CLASSES if isinstance(table.loss, ClassLoss) else _SUPPORT_OF_NUMBERS
    return int(np.clip(table.n_rows // _ROWS_FOR_A_ROW_OF_SUPPORT, 1, most))


def _within_time(run: Run, clock: Clock) -> Run:
    """A run that raises where it is cut short, since its result could not be compared with the others."""
    kept_back = _KEPT_BACK * clock.limit if np.isfinite(clock.limit) else 0.0

    def whole_run(problem: Problem, options: Options) -> Result:
        if clock.remaining() <= kept_back:
            raise _OutOfTime
        result = run(problem, replace(options, timeout=clock.remaining() - kept_back))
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
    wide = [at for at, counts in unordered(encoded.table.columns).items() if np.count_nonzero(counts) > FEW]
    details = {"tuning": [], "uncovered": [encoded.table.columns[at].feature.name for at in wide]}
    return Searched(encoded, options, result, result.tree, [note], details)


def _last_search(
    ordered: Encoded, ladder: Ladder, options: Options, run: Run, work: float, stop: Status | None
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
    result = run(problem, replace(options, timeout=0.0) if stop == "interrupted" else options)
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
    counted = recount(problem, options, start)
    if counted.objective >= result.objective:
        return result
    return replace(result, tree=start, error=counted.error, objective=counted.objective)


def _details(searched: Searched, ladder: Ladder, untried: list[str]) -> dict[str, Any]:
    assert ladder.whole is not None
    table = searched.encoded.table
    wide = [at for at, counts in unordered(table.columns).items() if np.count_nonzero(counts) > FEW]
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
    return {
        "depth": rung.options.depth,
        "leaf_cost": rung.options.leaf_cost,
        "leaves": rung.leaves,
        "error_rate": rung.error_rate,
        "loss": float(rung.losses.mean()),
        "spread": float(rung.losses.std(ddof=1)) if len(rung.losses) > 1 else None,
    }
