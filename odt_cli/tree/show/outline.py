"""A tree in words. Every way of showing a tree starts from this, so they cannot disagree."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from odt_cli.support.wording import counted
from odt_cli.tree.flat import LEAF, Tree

if TYPE_CHECKING:
    from odt_cli.datasets.problem import Problem

Wording = tuple[str, str, str]  # what is tested, and the labels of the left and right branches

_CLASSES_LISTED = 4
_CLASS_LETTERS = 16


@dataclass(frozen=True)
class Outline:
    """`text` followed by a branch's label reads as a condition, such as `age` `<= 6.5`."""

    text: str  # what a split tests, or the class that a leaf predicts
    label: int  # position of the heaviest class
    counts: tuple[int, ...]  # training rows by class
    classes: tuple[str, ...]  # as the tally names them
    branches: tuple[tuple[str, "Outline"], ...] = ()  # (label, child); none at a leaf

    @property
    def rows(self) -> str:
        return counted(sum(self.counts), "row")

    def tally(self) -> list[str]:
        """`class: rows` for the most frequent classes here."""
        present = sorted(np.flatnonzero(self.counts).tolist(), key=lambda position: -self.counts[position])
        listed = [f"{self.classes[at]}: {self.counts[at]}" for at in sorted(present[:_CLASSES_LISTED])]
        others = sum(self.counts[position] for position in present[_CLASSES_LISTED:])
        return [*listed, f"others: {others}"] if others else listed

    def walk(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Outline"]]:
        """Every node in preorder, with the conditions that lead to it."""
        yield path, self
        for label, child in self.branches:
            yield from child.walk((*path, f"{self.text} {label}"))


def outline_of(tree: Tree, problem: "Problem") -> Outline:
    """A solver's tree. Features are called x0, x1 and so on, unless the problem came from a table."""
    if own := getattr(problem, "outline", None):
        return own(tree)
    counts = tree.class_totals(tree.apply(problem.values), problem.targets, problem.n_classes)

    def wording(node: int) -> Wording:
        feature, threshold = int(tree.feature[node]), float(tree.threshold[node])
        column = problem.values[:, feature]
        if 0 <= threshold < 1 and ((column == 0) | (column == 1)).all():
            return f"x{feature}", "= 0", "= 1"
        shown = repr(threshold).removesuffix(".0")
        return f"x{feature}", f"<= {shown}", f"> {shown}"

    return outlined(tree, counts, [str(label) for label in problem.classes], wording)


def outlined(
    tree: Tree, counts: np.ndarray, classes: Sequence[str], wording: Callable[[int], Wording]
) -> Outline:
    """The shape and labels of `tree`, with each split put into words by `wording(node)`."""
    names = _abbreviated(classes)

    def at(node: int) -> Outline:
        label, rows = int(tree.value[node]), tuple(counts[node].tolist())
        if tree.feature[node] == LEAF:
            return Outline(classes[label], label, rows, names)
        text, left, right = wording(node)
        return Outline(text, label, rows, names, ((left, at(node + 1)), (right, at(int(tree.right[node])))))

    return at(0)


def _abbreviated(classes: Sequence[str]) -> tuple[str, ...]:
    """Long names cut to their first words, if that leaves them distinct."""
    short = tuple(
        name if len(name) <= _CLASS_LETTERS + 4 else name[:_CLASS_LETTERS].rsplit(" ", 1)[0] + "..."
        for name in classes
    )
    return short if len(set(short)) == len(short) else tuple(classes)
