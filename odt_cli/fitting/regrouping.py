"""A search over a table with columns of many categories.

Their groupings are too many to list. The search starts with each column's categories in the order of their
mean outcome. Each round then adds the best groupings for the rows of the tree's nodes, and searches again
from that tree, so the objective never rises.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from odt_cli.datasets.problem import Problem
from odt_cli.fitting import orders
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.groupings import many_valued, subsets
from odt_cli.fitting.orders import Outcomes, Tally
from odt_cli.losses import parts
from odt_cli.solvers.constrained.supported import is_constrained
from odt_cli.solvers.options import Options
from odt_cli.solvers.result import Result, Status
from odt_cli.support.clock import Clock
from odt_cli.support.memory import require_memory
from odt_cli.support.wording import listed
from odt_cli.tables.columns import Column
from odt_cli.tree.flat import Tree

Run = Callable[[Problem, Options], Result]  # one search, on the clock of the whole fit
Grouping = tuple[int, np.ndarray]  # a column's position in the table, and a rank for each of its codes

# Every subset of up to so many values is a test, where tests ** depth x rows stays below the next figure.
LISTED = 12
_CHEAP_SEARCH = 1e11
_MOST_LISTED_CELLS = 20_000_000

_LEAST_ROWS = 10  # in the table, of a value that is grouped on its own account
_ROUNDS = 8
_MOST_ROWS = 200_000  # of a table that gets rounds
_LEAST_GAIN = 0.002  # of the objective, for another round to follow
_ROUND_WORK = 60_000_000
_ROUND_SHARE = 0.03  # of the time limit, at most
_COLUMNS_A_NODE = 3
_GROUPINGS_A_ROUND = 64
_MOST_NODES = 64  # that get new groupings in a round: those with the most rows


@dataclass(frozen=True)
class Searched:
    """The last search of a fit: on which features, for which loss and within which limits."""

    encoded: Encoded
    options: Options
    result: Result
    tree: Tree  # `result.tree`, but perhaps with other values at its leaves
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # further keys of the record


def search(encoded: Encoded, options: Options, run: Run, clock: Clock) -> Searched:
    """`details["uncovered"]` names the columns that have groupings which the result's claims leave out."""
    columns = encoded.table.columns
    wide = many_valued(columns)
    depth = min(options.depth, (options.max_leaves or 1 << options.depth) - 1)
    if not wide or not depth:
        result = run(encoded.problem(), options)
        return Searched(encoded, options, result, result.tree)

    problem = encoded.problem()
    # A light side or a rule can forbid the best cut, and the best legal grouping need then be no cut at all.
    is_free = options.min_support == 1 and not options.min_leaf_share
    is_free = is_free and not is_constrained(problem.loss, problem.rule)
    cuts_suffice = depth == 1 and is_free and parts.best_division_is_a_cut(problem.loss)
    listable = [] if cuts_suffice else _listable(encoded, wide, depth)
    others = [at for at in wide if at not in listable]
    root = Outcomes.of(problem, np.arange(problem.n_rows))
    added = [(at, ranks) for at in listable for ranks in subsets(wide[at])]
    added += [
        (at, ranks)
        for at in others
        for ranks in orders.orders(_tally(root, columns[at], depth), options.min_support)
    ]
    encoded = with_groupings(encoded, added)
    if others and not cuts_suffice:
        encoded, result = _rounds(encoded, others, options, run, clock)
    else:
        result = run(encoded.problem(), options)
    uncovered = [] if cuts_suffice else [columns[at].feature.name for at in others]
    return _claimed(Searched(encoded, options, result, result.tree), uncovered)


def with_groupings(encoded: Encoded, groupings: Sequence[Grouping]) -> Encoded:
    """With a further feature for each."""
    if not groupings:
        return encoded
    n_rows, width = encoded.values.shape
    require_memory(n_rows * (width + len(groupings)) * encoded.values.itemsize, "preparing the search")
    values = np.empty((n_rows, width + len(groupings)), encoded.values.dtype, order="F")
    values[:, :width] = encoded.values
    for feature, (at, ranks) in enumerate(groupings, width):
        values[:, feature] = ranks.take(encoded.table.columns[at].values)
    # A table with nothing to test has one constant feature, which comes from no column.
    sources = np.zeros(values.shape[1], np.intp)
    sources[: len(encoded.sources)] = encoded.sources
    sources[width:] = [at for at, _ in groupings]
    return replace(encoded, values=values, sources=sources)


def nodes_with_rows(tree: Tree, values: np.ndarray, rows: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The nodes that the most of `rows` reach, with those rows."""
    leaves = tree.descend(values, rows, np.zeros(len(rows), np.intp), tree.depth)
    # In preorder the nodes of a subtree are adjacent, and so are its rows once they are sorted by leaf.
    by_leaf = rows[np.argsort(leaves, kind="stable")]
    starts = np.append(0, np.cumsum(np.bincount(leaves, minlength=tree.n_nodes)))
    nodes = [(node, by_leaf[starts[node] : starts[tree.end(node)]]) for node in range(tree.n_nodes)]
    return sorted((pair for pair in nodes if len(pair[1]) > 1), key=lambda pair: -len(pair[1]))[:_MOST_NODES]


def _tally(outcomes: Outcomes, column: Column, depth: int) -> Tally:
    """From depth 2 on not every grouping is covered anyway, so those that only memorise rare values are left out."""
    tally = outcomes.by(column)
    if depth == 1:
        return tally
    is_common = np.bincount(column.values, minlength=len(tally.group_of)) >= _LEAST_ROWS
    is_kept = is_common[tally.group_of >= 0]
    return tally.pooled(np.where(is_kept, np.cumsum(is_kept) - 1, is_kept.sum()))


def _listable(encoded: Encoded, wide: dict[int, np.ndarray], depth: int) -> list[int]:
    """The columns whose groupings can all be searched at little cost, those of the fewest values first."""
    n_rows, tests = len(encoded.values), float(encoded.values.max(axis=0).sum())
    chosen = []
    for at in sorted(wide, key=lambda at: np.count_nonzero(wide[at])):
        size = int(np.count_nonzero(wide[at]))
        tests += 2 ** (min(size, LISTED) - 1)
        if size > LISTED or tests**depth * n_rows > _CHEAP_SEARCH or tests * n_rows > _MOST_LISTED_CELLS:
            break
        chosen.append(at)
    return chosen


def _rounds(
    base: Encoded, wide: list[int], options: Options, run: Run, clock: Clock
) -> tuple[Encoded, Result]:
    """Short searches while they gain, and then one to the end."""
    if options.algo not in ("auto", "cart", "c45"):
        return base, run(base.problem(), options)  # the others cannot search in steps
    if base.table.n_rows > _MOST_ROWS:
        return base, run(base.problem(), options)  # each round would sort the table again
    short = options
    if options.algo == "auto":
        work = min(_ROUND_WORK, _ROUND_SHARE * min(options.timeout * 1e9, options.work_limit or np.inf))
        short = replace(options, work_limit=int(work))
    started = clock.elapsed()
    encoded, result = base, run(base.problem(), short)
    last_round = clock.elapsed() - started
    for _ in range(_ROUNDS):
        is_late = clock.remaining() <= 1.5 * last_round  # finding groupings cannot be cut short
        if result.status == "interrupted" or is_late or result.objective <= options.leaf_cost:
            break
        started = clock.elapsed()
        wider, start = _regrouped(base, encoded, result.tree, wide, options)
        again = run(replace(wider.problem(), start=start), short)
        last_round = clock.elapsed() - started
        has_gained = again.objective < result.objective * (1 - _LEAST_GAIN)
        if again.objective <= result.objective:
            encoded, result = wider, again
        elif again.status == "interrupted":
            result = replace(result, status="interrupted")
        if not has_gained:
            break
    if result.status == "budget" and short is not options:
        last = run(replace(encoded.problem(), start=result.tree), options)
        result = last if last.objective <= result.objective else replace(result, status=_unproved(last))
    return encoded, result


def _unproved(result: Result) -> Status:
    return "heuristic" if result.status == "optimal" else result.status


def _regrouped(
    base: Encoded, encoded: Encoded, tree: Tree, wide: list[int], options: Options
) -> tuple[Encoded, Tree]:
    """`base` with the groupings that the tree uses and new ones for its nodes; and the tree in those terms."""
    columns, width = encoded.table.columns, base.values.shape[1]
    used = np.unique(tree.feature[tree.feature >= width])
    kept = []
    for feature in used:
        at = int(encoded.sources[feature])
        ranks = np.zeros(len(columns[at].feature.categories) + 1, np.uint8)
        ranks[columns[at].values] = encoded.values[:, feature]
        kept.append((at, ranks))
    proposals = sorted(_proposals(encoded, tree, wide, options), key=lambda proposal: -proposal[0])
    new = {(at, ranks.tobytes()): (at, ranks) for _, (at, ranks) in proposals[:_GROUPINGS_A_ROUND]}
    features = np.where(tree.feature >= width, width + np.searchsorted(used, tree.feature), tree.feature)
    return with_groupings(base, [*kept, *new.values()]), replace(tree, feature=features)


def _proposals(
    encoded: Encoded, tree: Tree, wide: list[int], options: Options
) -> Iterator[tuple[float, Grouping]]:
    """Groupings for the tree's nodes, each with its node's share of the rows, by which they are ranked."""
    problem, columns, levels = encoded.problem(), encoded.table.columns, tree.levels()
    for node, rows in nodes_with_rows(tree, problem.values, np.arange(problem.n_rows)):
        if levels[node] == options.depth:
            continue
        outcomes = Outcomes.of(problem, rows)
        tallies = {at: _tally(outcomes, columns[at], options.depth) for at in wide}
        cuts = [(at, cut) for at in wide for cut in orders.best_cuts(tallies[at], options.min_support)[:1]]
        cuts.sort(key=lambda pair: (-pair[1].gain, -pair[1].squared_gain))
        found = [(at, orders.grouping(tallies[at], cut)) for at, cut in cuts[:_COLUMNS_A_NODE]]
        if tree.end(node) > node + 3:
            found += _between_subtrees(encoded, tree, node, outcomes, tallies)
        yield from ((len(rows) / place, grouping) for place, grouping in enumerate(found, 1))


def _between_subtrees(
    encoded: Encoded, tree: Tree, node: int, outcomes: Outcomes, tallies: dict[int, Tally]
) -> list[Grouping]:
    """With the node's subtrees as they are, the best grouping sends each category to the one that suits it."""
    rows, targets = outcomes.rows, encoded.table.targets[outcomes.rows]
    losses = []
    for child in (node + 1, tree.right[node]):
        leaves = tree.descend(encoded.values, rows, np.full(len(rows), child), tree.depth)
        # The log loss of a row is infinite in a leaf that has none of its class.
        losses.append(np.nan_to_num(outcomes.loss.row_losses(tree.value[leaves], targets) * 1.0, posinf=50))
    gain_on_right = (losses[0] - losses[1]) * outcomes.weights
    found = []
    for at, tally in tallies.items():
        gains = np.bincount(tally.group_of[encoded.table.columns[at].values[rows]], gain_on_right)
        if 0 < (gains > 0).sum() < len(gains):
            found.append((gains.clip(min=0).sum(), at, tally.by_code(gains > 0)))
    return [(at, ranks) for _, at, ranks in sorted(found, key=lambda one: -one[0])[:_COLUMNS_A_NODE]]


def _claimed(searched: Searched, uncovered: list[str]) -> Searched:
    """A proof counts where it includes each single value against the rest, and then names what it leaves out."""
    result, least = searched.result, searched.options.leaf_cost  # any tree has a leaf
    if not uncovered or result.objective <= least:
        return searched
    searched = replace(searched, details={"uncovered": uncovered})
    if abridged := [name for name in searched.encoded.abridged if name in uncovered]:
        note = f"There are too many categories in {listed(abridged)} to try each alone"
        if result.status != "heuristic":  # a greedy tree had no proof to lose
            note += ", so nothing is proved"
        result = replace(result, lower_bound=least, status=_unproved(result))
        return replace(searched, result=result, notes=[note])
    return searched
