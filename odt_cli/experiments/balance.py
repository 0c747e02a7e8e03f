"""The paper's claim that the trees of LDS are more balanced than those of a DL8.5 that is stopped as early."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from odt_cli.experiments.record import Record
from odt_cli.experiments.table import Table, ranked, shown, tally
from odt_cli.support.wording import counted

Case = dict[str, Record]  # by column

_NOTE = (
    "A tree's balance is the number of leaves on the smaller side of its root over that on the larger: 1 is even. "
    "The figures are means over the datasets."
)


def balance(tree: dict[str, Any]) -> float:
    """A search that is stopped inside the root's first side leaves the second a single leaf."""
    if "left" not in tree:
        return 1.0
    sides = _count_leaves(tree["left"]), _count_leaves(tree["right"])
    return min(sides) / max(sides)


def _count_leaves(tree: dict[str, Any]) -> int:
    return _count_leaves(tree["left"]) + _count_leaves(tree["right"]) if "left" in tree else 1


def table(name: str, key: dict[str, str], groups: Mapping[Any, list[Case]], labels: dict[str, str]) -> Table:
    """A row for each group of cases. `key` is the one column that tells the groups apart."""
    rows = [
        dict.fromkeys(key, value) | ranked({column: _mean(cases, column) for column in labels}, highest=True)
        for value, cases in groups.items()
    ]
    return Table(name, "Balance of the trees", key | labels, rows, [_NOTE], "the most balanced of a row")


def finding(cases: list[Case], first: str, second: str, labels: dict[str, str]) -> str:
    pairs = [(balance(case[first]["tree"]), balance(case[second]["tree"])) for case in cases]
    return (
        f"The mean balance is {shown(_mean(cases, first))} for {labels[first]} and "
        f"{shown(_mean(cases, second))} for {labels[second]}. In {counted(len(cases), 'case')}, that of "
        f"{labels[first]} is {tally(pairs)} (paper: its trees are more balanced)."
    )


def _mean(cases: list[Case], column: str) -> float:
    return fmean(balance(case[column]["tree"]) for case in cases)
