"""Whether the default tree is taught by forests, and at what size.

It is where the forests do better on held-out rows than the ladder's best tree. Where they do not, a small tree
already describes the table, and the search on the real rows finds it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.groupings import FEW
from odt_cli.fitting.inner_folds import Observations, observations
from odt_cli.fitting.ladder import Ladder, held_out_scores, rounded, trial
from odt_cli.fitting.learner import Learner
from odt_cli.fitting.regrouping import Grouping, Searched, with_groupings
from odt_cli.losses.classes import Brier
from odt_cli.losses.squared import SquaredError
from odt_cli.solvers.check import recount
from odt_cli.solvers.options import MAX_DEPTH, Options
from odt_cli.solvers.result import Result, Status
from odt_cli.support.clock import Clock
from odt_cli.tree.flat import Tree

if TYPE_CHECKING:
    from odt_cli.fitting.pupil import Pupil

_LEAST_ROWS, _MOST_ROWS = 50, 10_000  # a taller table has real rows enough
_LEAST_GROUPS = 20
_ROWS_A_CATEGORY = 30  # on average; with fewer, its values are rare

_ROUNDS, _FEWEST_ROUNDS = 12, 3
_MADE_UP_ROWS = 16_000
_MOST_MADE_UP_CELLS = 2_000_000
_SEARCH_WORK = 60e6
_WORK_A_CELL = 300  # of one round, on one coordinate
_USUAL_WORK, _MOST_WORK = 0.6e9, 4e9  # of the teacher
_MANY_LEAVES = 220
_SUPPORT = 2  # real rows in a leaf

# What a leaf must save. Each pair is an amount for each row, and one for the whole table.
_COST_OF_CLASSES = 0.0009, 0.1  # in Brier loss
_COST_OF_NUMBERS = 0.0002, 0.5  # in the teacher's squared error of a row
_USUAL_LEFT = 0.8  # the teacher's held-out loss, over the ladder's
_LOPSIDED = 0.3  # the Brier loss of a single leaf, where one of two classes has 82% of the rows
_OTHER_COSTS = (64, 16, 4, 2, 1, 1 / 3)  # times the chosen one, for the table of sizes
_STANDARD_ERRORS = 2.0  # by which the teacher must beat a single leaf


@dataclass(frozen=True, eq=False)
class Taught:
    ladder: Ladder
    pupil: "Pupil"
    groupings: list[Grouping]
    limits: Options
    leaf_cost: float  # as a share of a single leaf's loss
    tree: Tree

    def searched(self, ordered: Encoded, options: Options, status: Status, seconds: float) -> Searched:
        """The tree with its objective on the real rows. No search minimised that, so nothing is proved of it."""
        encoded = with_groupings(ordered, self.groupings)
        encoded = replace(encoded, table=replace(encoded.table, loss=self.ladder.problem.loss))
        problem, tree = encoded.problem(), self.tree
        options = replace(
            options,
            depth=tree.depth,
            leaf_cost=rounded(self.leaf_cost * self.ladder.leaf_loss),
            min_support=self.limits.min_support,
            max_leaves=self.limits.max_leaves,
        )
        leaves = tree.apply(problem.values)
        own = replace(
            tree, value=problem.loss.leaf_values(problem.targets, problem.weights, leaves, tree.n_nodes)
        )
        counted = recount(problem, options, own)
        result = Result(
            tree=own,
            error=counted.error,
            objective=counted.objective,
            lower_bound=options.leaf_cost,
            status=status,
            seconds=seconds,
            calls=None,
            trace=[(seconds, counted.objective)],
            checkpoints=[],
            details={},
        )
        return Searched(encoded, options, result, tree)

    def details(self) -> dict[str, Any]:
        return {
            "made_up_rows": self.pupil.n_made_up,
            "teacher_loss": _mean(self.pupil.teacher_losses, self.pupil),
            "untaught_loss": float(self.ladder.best_held_out.losses.mean()),
        }

    def sizes(self, check_time: Callable[[], object]) -> dict[str, Any]:
        """The held-out scores of this size and of others. Each fold has a teacher of its own."""
        from odt_cli.fitting.pupil import Pupil

        ladder = self.ladder
        free = replace(self.limits, max_leaves=ladder.options.max_leaves)
        is_limited = ladder.request.leaves is not None
        sizes = [(self.leaf_cost, self.limits, self.tree)]
        usual = _leaf_cost(self.pupil, ladder)
        for cost in (usual * factor for factor in _OTHER_COSTS if is_limited or factor != 1):
            tree = self.pupil.tree(cost, free, ladder.run)
            if all(tree.n_leaves != other.n_leaves for *_, other in sizes):
                sizes.append((cost, free, tree))
        sizes.sort(key=lambda size: size[2].n_leaves)
        # Thirty searches at full length would take many times as long as the fit.
        lesson = self.pupil.lesson
        lesson = replace(lesson, made_up_rows=lesson.made_up_rows // 2, work=lesson.work // 4)
        scores = np.empty((len(sizes), 2, len(ladder.parts)))
        for fold, (learner, (training, held_out)) in enumerate(
            zip(ladder.learners, ladder.parts, strict=True)
        ):
            groupings = _groupings(learner)
            rows, groups = _in_order(observations(training), groupings)
            pupil = Pupil(rows, groups, lesson, free.seed, check_time)
            unseen = with_groupings(held_out, groupings).problem()
            for at, (cost, limits, _) in enumerate(sizes):
                scores[at, :, fold] = held_out_scores([pupil.tree(cost, limits, ladder.run)], unseen)[0]
        has_classes = ladder.problem.has_classes
        return {
            "sizes": [
                trial(
                    tree.depth,
                    rounded(cost * ladder.leaf_loss),
                    tree.n_leaves,
                    losses,
                    float(errors.mean()) if has_classes else None,
                )
                for (cost, _, tree), (losses, errors) in zip(sizes, scores, strict=True)
            ],
            "rung": [tree for *_, tree in sizes].index(self.tree),
        }


def taught(
    ladder: Ladder, effort: float, work_allowed: float, clock: Clock, check_time: Callable[[], object]
) -> Taught | None:
    """None where the ladder's own tree is the one to take."""
    assert ladder.whole is not None
    if not _can_be_taught(ladder):
        return None
    groupings = _groupings(ladder.whole)
    rows, groups = _in_order(ladder.observations, groupings)
    coordinates = ladder.problem.loss.coordinates(rows.table.targets[:1]).size
    round_work = _WORK_A_CELL * rows.values.size * math.sqrt(coordinates)
    if _FEWEST_ROUNDS * round_work > min(_MOST_WORK * max(1, effort), work_allowed):
        return None
    if groups.max() < _LEAST_GROUPS or _needs_other_groupings(ladder):
        return None
    with clock.paused():
        from odt_cli.fitting.pupil import Lesson, Pupil
    rounds = int(max(_FEWEST_ROUNDS, min(_ROUNDS, _USUAL_WORK / round_work) * math.sqrt(effort)))
    n_made_up = min(_MADE_UP_ROWS, _MOST_MADE_UP_CELLS / rows.values.shape[1]) * math.sqrt(effort)
    lesson = Lesson(rounds, math.ceil(n_made_up), int(_SEARCH_WORK * effort))
    pupil = Pupil(rows, groups, lesson, ladder.options.seed, check_time)
    if not _has_more_to_teach(pupil, ladder):
        return None
    request, options = ladder.request, ladder.options
    limits = replace(
        options,
        depth=MAX_DEPTH if request.max_depth is None else request.max_depth,
        min_support=min(options.min_support, _SUPPORT),
        max_leaves=min(filter(None, (options.max_leaves, request.leaves)), default=None),
    )
    cost = _leaf_cost(pupil, ladder)
    if request.leaves:
        cost = min(cost, pupil.cost_for(request.leaves) / 2)  # so that the limit binds, and not the cost
    return Taught(ladder, pupil, groupings, limits, cost, pupil.tree(cost, limits, ladder.run))


def _can_be_taught(ladder: Ladder) -> bool:
    problem, table = ladder.problem, ladder.observations.encoded.table
    return (
        isinstance(problem.loss, Brier | SquaredError)
        and ladder.options.algo == "auto"
        and ladder.varies_cost
        and bool(ladder.parts)
        and _LEAST_ROWS <= problem.n_rows <= _MOST_ROWS
        and ladder.observations.count == problem.n_rows  # the teacher holds out rows, and not parts of counts
        and table.goal.class_weight is None  # a forest with pure leaves would not heed them
        and (table.folding is None or table.folding.kind == "group")
        and bool(ladder.best_held_out.losses.any())
    )


def _groupings(learner: Learner) -> list[Grouping]:
    """Those that the teacher may use. Of the many for single nodes, some passed the test against chance by luck."""
    return [one for one in learner.groupings[: learner.n_root_groupings] if not _memorises(one, learner)]


def _memorises(grouping: Grouping, learner: Learner) -> bool:
    """Whether it is an order of rare values by their outcomes, which would tell of rows that are held out."""
    (at, ranks), table = grouping, learner.ordered.table
    present = np.unique(table.columns[at].values)
    is_single = ranks.max() == 1 and np.bincount(ranks[present]).min() == 1
    return not is_single and len(present) > max(FEW, table.n_rows / _ROWS_A_CATEGORY)


def _needs_other_groupings(ladder: Ladder) -> bool:
    """Whether the ladder's tree makes a test, on rare values, that the teacher may not."""
    whole, tree = ladder.whole, ladder.best_held_out.result.tree
    assert whole is not None
    tested = np.unique(tree.feature) - whole.ordered.values.shape[1]
    return any(_memorises(whole.groupings[at], whole) for at in tested[tested >= 0])


def _in_order(drawn: Observations, groupings: list[Grouping]) -> tuple[Encoded, np.ndarray]:
    """The rows in an order that follows from their contents, and the group of each."""
    keys = np.arange(len(drawn.rows)) if drawn.folding is None else drawn.folding.keys
    return with_groupings(drawn.encoded.take(drawn.rows), groupings), np.unique(keys, return_inverse=True)[1]


def _has_more_to_teach(pupil: "Pupil", ladder: Ladder) -> bool:
    problem = pupil.problem
    at_root = np.zeros(problem.n_rows, np.intp)
    value = problem.loss.leaf_values(problem.targets, problem.weights, at_root, 1)
    saved = problem.loss.row_losses(value[at_root], problem.targets) - pupil.teacher_losses
    saved /= ladder.leaf_loss_a_row  # so that its square cannot overflow
    shares = np.ones(problem.n_rows) if problem.weights is None else problem.weights
    standard_error = np.linalg.norm((saved - _mean(saved, pupil)) * (shares / shares.sum()))
    beats_a_leaf = _mean(saved, pupil) > _STANDARD_ERRORS * standard_error
    # The best rung won by its held-out loss, which flatters it, and the more so the fewer rows its leaves have.
    best = ladder.best_held_out
    to_beat = best.losses.mean() * (1 + 2 * best.leaves / problem.n_rows)
    return bool(beats_a_leaf and _mean(pupil.teacher_losses, pupil) < to_beat)


def _mean(of_rows: np.ndarray, pupil: "Pupil") -> float:
    return float(np.average(of_rows, weights=pupil.problem.weights))


def _leaf_cost(pupil: "Pupil", ladder: Ladder) -> float:
    """As a share of a single leaf's loss.

    A taught tree hardly overfits, so its held-out loss has no least point to look for, only ever smaller gains.
    """
    if ladder.problem.has_classes:
        # Where one class is nearly all, every gain is small, and the cost falls with it.
        (a_row, in_all), unit = _COST_OF_CLASSES, 1 / max(ladder.leaf_loss_a_row, _LOPSIDED)
        # A teacher that is far ahead of the ladder is right about finer things.
        left = _mean(pupil.teacher_losses, pupil) / ladder.best_held_out.losses.mean()
        unit *= float(np.clip(left / _USUAL_LEFT, 0.5, 1))
    else:
        (a_row, in_all), unit = _COST_OF_NUMBERS, _mean(pupil.teacher_losses, pupil) / ladder.leaf_loss_a_row
    cost = max(unit * (a_row + in_all / ladder.problem.n_rows), pupil.cost_for(_MANY_LEAVES))
    # What the folds found worth a leaf on the real rows alone is worth one here.
    return min(cost, ladder.best_held_out.options.leaf_cost / ladder.leaf_loss)
