"""A tree in words. Every way of showing a tree starts from this, so they cannot disagree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from odt_cli.losses.base import Loss
from odt_cli.losses.classes import Errors
from odt_cli.losses.statistics import statistics_for
from odt_cli.losses.statistics.base import Description
from odt_cli.losses.statistics.classes import ClassStatistics
from odt_cli.support.wording import counted
from odt_cli.tree.flat import LEAF, Tree

_SHARES_DRAWN = 10


@dataclass(frozen=True)
class Label:
    """What follows a column's name in a condition, such as `<= 6.5`."""

    full: str
    abridged: str | None = None  # if it holds a long list
    needs_footnote: bool = False  # not if the other branch has the same list


class Wording(NamedTuple):
    column: str
    left: Label
    right: Label


@dataclass(frozen=True)
class Branch:
    column: str
    label: Label
    child: "Outline"

    @property
    def brief(self) -> str:
        return self.label.abridged or self.label.full

    @property
    def condition(self) -> str:
        return f"{self.column} {self.label.full}"


@dataclass(frozen=True)
class Outline:
    description: Description
    branches: tuple[Branch, ...] = ()  # none at a leaf
    title: str = ""  # of the whole tree; only the root has one

    @property
    def text(self) -> str:
        """What an inner node tests, or what a leaf predicts."""
        return self.branches[0].column if self.branches else self.description.prediction

    @property
    def rows(self) -> str:
        return counted(self.description.rows, "row")

    @property
    def n_leaves(self) -> int:
        return sum(branch.child.n_leaves for branch in self.branches) or 1

    def details(self) -> list[str]:
        """The lines under `text` in the node's box."""
        if self.branches:
            return [self.rows, *self.description.overview]
        return [self.rows, *self.description.facts, *self.description.remarks]

    def largest_shares(self) -> list[tuple[int | None, float]]:
        """The mix as (hue, share), with the smallest shares together under the hue None."""
        mix = self.description.mix
        present = sorted((hue for hue, share in enumerate(mix) if share), key=lambda hue: -mix[hue])
        shares: list[tuple[int | None, float]] = [(hue, mix[hue]) for hue in sorted(present[:_SHARES_DRAWN])]
        if rare := present[_SHARES_DRAWN:]:
            shares.append((None, sum(mix[hue] for hue in rare)))
        return shares

    def walk(self, path: tuple[Branch, ...] = ()) -> Iterator[tuple[tuple[Branch, ...], "Outline"]]:
        """Every node in preorder, with the branches that lead to it."""
        yield path, self
        for branch in self.branches:
            yield from branch.child.walk((*path, branch))


def outlined(
    shape: Tree, descriptions: Sequence[Description], wordings: Mapping[int, Wording], target: str = ""
) -> Outline:
    def at(node: int) -> Outline:
        if shape.feature[node] == LEAF:
            return Outline(descriptions[node])
        column, left, right = wordings[node]
        branches = Branch(column, left, at(node + 1)), Branch(column, right, at(int(shape.right[node])))
        return Outline(descriptions[node], branches)

    return replace(at(0), title=f"Target: {target}" if target else "")


class _Problem(Protocol):
    @property
    def values(self) -> np.ndarray: ...
    @property
    def targets(self) -> np.ndarray: ...
    @property
    def loss(self) -> Loss: ...
    @property
    def weights(self) -> np.ndarray | None: ...


def outline_of(tree: Tree, problem: _Problem) -> Outline:
    """A solver's tree. Features are called x0, x1 and so on."""
    loss, leaves = problem.loss, tree.apply(problem.values)
    statistics = statistics_for(loss).of_rows(loss, problem.targets, problem.weights, leaves, tree.right)
    values, is_leaf = loss.best_values(statistics.means).copy(), tree.feature == LEAF
    values[is_leaf] = tree.value[is_leaf]
    wordings = {}
    for node in tree.splits():
        column = problem.values[:, tree.feature[node]]
        wordings[node] = _numbered(tree, node, is_binary=bool(((column == 0) | (column == 1)).all()))
    return outlined(tree, statistics.descriptions(loss, values, statistics.means), wordings)


def outline_of_stored(
    stored: dict[str, Any], classes: Sequence[Any], leaf_counts: Sequence[Sequence[int]], is_binary: bool
) -> Outline:
    """A tree of the fewest errors as `Tree.to_dict` wrote it, given each leaf's rows by class."""
    nodes, pending = [], [stored]
    while pending:
        nodes.append(pending.pop())
        pending += [nodes[-1][side] for side in ("right", "left") if side in nodes[-1]]
    tree = Tree.from_preorder(
        [node.get("feature", LEAF) for node in nodes], [node.get("threshold", 0.0) for node in nodes]
    )
    leaves, loss = np.flatnonzero(tree.feature == LEAF).tolist(), Errors(tuple(classes))
    entries = {leaf: {"counts": counts} for leaf, counts in zip(leaves, leaf_counts, strict=True)}
    statistics = ClassStatistics.of_entries(entries, tree.right)
    values = loss.best_values(statistics.means)
    values[leaves] = [classes.index(nodes[leaf]["label"]) for leaf in leaves]
    wordings = {node: _numbered(tree, node, is_binary) for node in tree.splits()}
    return outlined(tree, statistics.descriptions(loss, values, statistics.means), wordings)


def _numbered(tree: Tree, node: int, is_binary: bool) -> Wording:
    column, threshold = f"x{tree.feature[node]}", float(tree.threshold[node])
    if is_binary and 0 <= threshold < 1:
        return Wording(column, Label("= 0"), Label("= 1"))
    shown = repr(threshold).removesuffix(".0")
    return Wording(column, Label(f"<= {shown}"), Label(f"> {shown}"))
