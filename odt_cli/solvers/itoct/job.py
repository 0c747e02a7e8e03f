"""What the loop is asked to do, and how large a model it may build."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from odt_cli.datasets.problem import Problem
from odt_cli.solvers.options import MAX_DEPTH, Options
from odt_cli.support.errors import InputError
from odt_cli.tree.flat import Tree

DEFAULT_CLUSTERS = 20
MAX_SIZE = 4_000_000  # clusters x features x classes x leaves, which is about the matrix's entries

# What the loop tells its parent: ("tree", (loss, tree)), ("bound", number) or ("iteration", figures).
News = tuple[Literal["tree", "bound", "iteration"], Any]
Tell = Callable[[News], None]


@dataclass(frozen=True)
class Job:
    problem: Problem
    options: Options
    start: Tree
    bound: float  # known beforehand
    target: int  # clusters in the first partition
    guide: Tree | None  # the deeper greedy tree of the partition `tree`


def guide_depth(depth: int, target: int) -> int:
    return min(MAX_DEPTH, max(depth + 1, target.bit_length() + 1))


def most_clusters(problem: Problem, depth: int) -> int:
    return MAX_SIZE // max(1, problem.n_features * problem.n_classes * 2**depth)


def first_target(problem: Problem, options: Options) -> int:
    """The clusters to aim for, unless the first model would be too large."""
    most = most_clusters(problem, options.depth)
    if options.partition != "none":
        target = options.clusters or min(DEFAULT_CLUSTERS, most)
    elif options.clusters is None:
        target = problem.n_rows
    else:
        raise InputError("clusters does not apply to the partition none, which keeps every row")
    target = min(max(target, problem.n_classes), problem.n_rows)
    if target > most:
        raise InputError(
            f"the MILP is too large: {target:,} clusters x {problem.n_features:,} features x "
            f"{problem.n_classes:,} classes x {2**options.depth:,} leaves is over {MAX_SIZE:,}; "
            "use a smaller depth, a partition with fewer clusters, or auto"
        )
    return target
