"""Small trees that copy a teacher, on the real rows and on made-up rows near them.

A tree runs out of real rows after a few levels, and its further tests are mostly luck. Made-up rows do not run out
("born again trees", Breiman and Shang, 1996). Each is a real row with some cells from a neighbour, as in MUNGE
(Buciluă, Caruana and Niculescu-Mizil, 2006), and a few from any row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeRegressor

from odt_cli.datasets.problem import Problem
from odt_cli.fitting.bins import Bins
from odt_cli.fitting.encoding import Encoded
from odt_cli.fitting.regrouping import Run
from odt_cli.fitting.teacher import Teacher, grown
from odt_cli.losses.distance import Distance
from odt_cli.solvers.options import Options
from odt_cli.tree.flat import LEAF, Tree

_PRIOR_ROWS = 30.0  # what the teacher's estimate for a leaf is worth
_FROM_A_NEIGHBOUR, _FROM_ANY_ROW = 0.3, 0.05  # shares of a made-up row's cells
_SHARPNESS = 4  # the power of the class shares that stands for a leaf's label
_LABEL_SHARE = 0.5
_GREEDY_LEAVES = 240
_NEGLIGIBLE = 1e-6  # of a single leaf's loss
_SPARE_LEVELS = 3  # beyond those of a full tree of twice the leaves
_DEEPEST = 12


@dataclass(frozen=True)
class Lesson:
    """How much a pupil is given."""

    rounds: int  # of the teacher's trees
    made_up_rows: int  # at least
    work: int  # of a search


class Pupil:
    def __init__(
        self,
        encoded: Encoded,
        groups: np.ndarray,
        lesson: Lesson,
        seed: int,
        check_time: Callable[[], object],
    ) -> None:
        """The table's loss is the Brier loss or squared error. Rows of one group are held out together."""
        self.problem, self.lesson = encoded.problem(), lesson
        problem, random = self.problem, np.random.default_rng(seed)
        weights = np.ones(problem.n_rows) if problem.weights is None else problem.weights
        weights = weights / weights.mean()
        # In these units a single leaf loses 1 a row, whatever the scale of the target.
        points = problem.loss.coordinates(problem.targets)
        self._centre = np.average(points, axis=0, weights=weights)
        self._unit = math.sqrt(np.average(((points - self._centre) ** 2).sum(axis=1), weights=weights)) or 1.0
        # Ranks fit a float32, and outliers do not draw the random thresholds.
        ranks = np.ascontiguousarray(rankdata(problem.values, "dense", axis=0) - 1, np.float32)
        teacher = Teacher(ranks, self._scaled(points), weights, groups, lesson.rounds, random, check_time)
        self.teacher_losses = teacher.held_out_losses * self._unit**2  # of each row, held out

        copies = math.ceil(lesson.made_up_rows / problem.n_rows)
        all_ranks = np.concatenate(
            [ranks, *(_made_up(ranks, encoded, teacher, random) for _ in range(copies))]
        )
        self.n_made_up = copies * problem.n_rows
        self._weights = np.tile(weights, copies + 1)
        check_time()
        self._outcomes = self._as_outcomes(teacher.estimates(all_ranks))
        self._aims = self._scaled(self._with_labels(self._outcomes))
        check_time()
        greedy = DecisionTreeRegressor(
            max_leaf_nodes=_GREEDY_LEAVES, min_samples_leaf=copies + 1, random_state=0
        )
        self._greedy = grown(greedy, all_ranks, self._aims, self._weights)
        self._ranks = all_ranks.astype(np.uint32)

    def cost_for(self, n_leaves: int) -> float:
        """About the cost of a leaf at which a tree has that many."""
        gains = np.sort(self._greedy_gains()[1])
        at = min(n_leaves, _GREEDY_LEAVES - 1)
        return max(float(gains[-at]) if at <= len(gains) else 0.0, _NEGLIGIBLE)

    def tree(self, leaf_cost: float, limits: Options, run: Run) -> Tree:
        """A tree on the table's features. `leaf_cost` is a share of the loss of a single leaf.

        Of `limits`, the depth is the greatest allowed, and the minimum support counts real rows.
        """
        greedy, n_all = self._greedy, len(self._ranks)
        nodes, gains = self._greedy_gains()
        n_leaves = min(1 + int(np.count_nonzero(gains > leaf_cost)), limits.max_leaves or n_all)
        near = nodes[gains > leaf_cost / 2]
        bins = Bins.around(self._ranks, greedy.feature[near], greedy.threshold[near])
        options = replace(
            limits,
            depth=min(limits.depth, _DEEPEST, math.ceil(math.log2(2 * n_leaves)) + _SPARE_LEVELS),
            leaf_cost=leaf_cost * n_all,
            min_support=limits.min_support * n_all // self.problem.n_rows,
            work_limit=self.lesson.work,
        )
        weights = None if self.problem.weights is None else self._weights
        found = run(Problem(bins.of(self._ranks), self._aims, Distance(), weights), options).tree
        tree = _with_support(bins.on_values(found), self._ranks[: self.problem.n_rows], limits.min_support)
        return replace(self._on_values(tree), value=self.problem.loss.best_values(self._estimates(tree)))

    def _estimates(self, tree: Tree) -> np.ndarray:
        """Each leaf's own mean, as if it also held some rows at the teacher's mean for it."""
        problem, leaves = self.problem, tree.apply(self._ranks)
        by_teacher = Distance().means(self._outcomes, self._weights, leaves, tree.n_nodes)
        real = leaves[: problem.n_rows]
        own = problem.loss.means(problem.targets, problem.weights, real, tree.n_nodes)
        rows = np.bincount(real, minlength=tree.n_nodes)[:, None]
        return own + (by_teacher - own) * (_PRIOR_ROWS / (_PRIOR_ROWS + rows))

    def _greedy_gains(self) -> tuple[np.ndarray, np.ndarray]:
        """The greedy tree's inner nodes, and the share of a single leaf's loss that each saves."""
        greedy = self._greedy
        nodes = np.flatnonzero(greedy.children_left > 0)
        losses = greedy.impurity * greedy.n_outputs * greedy.weighted_n_node_samples / len(self._ranks)
        return nodes, losses[nodes] - losses[greedy.children_left[nodes]] - losses[
            greedy.children_right[nodes]
        ]

    def _on_values(self, tree: Tree) -> Tree:
        """From thresholds on ranks."""
        threshold = tree.threshold.copy()
        for node in tree.splits():
            distinct = np.unique(self.problem.values[:, tree.feature[node]])
            threshold[node] = distinct[int(threshold[node])]
        return replace(tree, threshold=threshold)

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray((points - self._centre) / self._unit)

    def _as_outcomes(self, scaled: np.ndarray) -> np.ndarray:
        """Numbers, or the shares of the classes."""
        points = scaled * self._unit + self._centre
        if not self.problem.has_classes:
            return points
        if self.problem.n_classes == 2:
            points = np.column_stack([math.sqrt(2) - points, points])
        points = points.clip(min=0)
        return points / points.sum(axis=1, keepdims=True)

    def _with_labels(self, outcomes: np.ndarray) -> np.ndarray:
        """Points that are part of the way to the likeliest class, so that leaves go first where labels change."""
        if not self.problem.has_classes:
            return outcomes
        powers = outcomes**_SHARPNESS
        shares = outcomes + _LABEL_SHARE * (powers / powers.sum(axis=1, keepdims=True) - outcomes)
        return shares @ self.problem.loss.coordinates(np.arange(self.problem.n_classes))


def _made_up(
    ranks: np.ndarray, encoded: Encoded, teacher: Teacher, random: np.random.Generator
) -> np.ndarray:
    """One for each real row. The features of one column stay together, so that they describe a possible cell."""
    draws = random.random((len(ranks), encoded.sources.max() + 1), np.float32)[:, encoded.sources]
    rows = np.where(draws < _FROM_A_NEIGHBOUR, ranks[teacher.neighbours(ranks, random)], ranks)
    return np.where(draws > 1 - _FROM_ANY_ROW, ranks[random.permutation(len(ranks))], rows)


def _with_support(tree: Tree, real: np.ndarray, least_rows: int) -> Tree:
    """Without the leaves that too few real rows reach. Their rows go down the other side."""
    while tree.n_leaves > 1:
        counts = np.bincount(tree.apply(real), minlength=tree.n_nodes)
        counts[tree.feature != LEAF] = least_rows
        if counts.min() >= least_rows:
            break
        tree = tree.without_branches(np.array([counts.argmin()]))
    return tree
