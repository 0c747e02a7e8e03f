"""How the tests of a fitted tree read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from odt_cli.tables.columns import DAY
from odt_cli.tree.round_thresholds import moment_text, number_text
from odt_cli.tree.show.outline import Label, Wording
from odt_cli.tree.split import Split

# What a row may have that training did not: a missing value, or a new category.
Novelty = Literal["missing", "new"]

_FEW = 3  # categories; so few may be named rather than negated, and so many stand for a long list
_LONG_LIST = 60  # characters
_NEGATIVE = re.compile(r"(no|not|non|none|never|false)\b", re.IGNORECASE)


def wordings(
    splits: Sequence[Split | None], right: np.ndarray, novelty: Novelty | None = None
) -> dict[int, Wording]:
    """The wording of each inner node. It leaves out the values that the tests above have turned away.

    It holds for the values that training had, and for those of `novelty`.
    """
    words = {}
    # For each node and tested column: its values that cannot get there, with None for a missing value.
    turned_away: dict[int, dict[str, set[str | None]]] = {0: {}}
    for node, split in enumerate(splits):
        above = turned_away.pop(node)
        if split is None:
            continue
        feature = split.feature
        absent = above.get(feature.name, set())
        words[node] = _wording(split, absent, novelty)
        going_left: set[str | None] = {*split.categories, None} if split.missing_left else {*split.categories}
        going_right = {*feature.categories, None} - going_left
        turned_away[node + 1] = above | {feature.name: absent | going_right}
        turned_away[int(right[node])] = above | {feature.name: absent | going_left}
    return words


def _wording(split: Split, absent: set[str | None], novelty: Novelty | None) -> Wording:
    feature = split.feature
    if split.threshold is None and not split.categories:
        return Wording(feature.name, Label("is missing"), Label("is present"))
    is_cut = not split.categories or (
        feature.is_ordered and split.categories == feature.categories[: len(split.categories)]
    )
    if is_cut:
        last = _quoted(split.categories[-1]) if split.categories else _threshold_text(split)
        left, right = Label(f"<= {last}"), Label(f"> {last}")
    else:
        left, right = _category_labels(split, absent, must_negate=novelty == "new")
    if novelty == "new" and split.categories and is_cut:
        right = _extended(right, " or not met in training")
    if (feature.has_missing or novelty == "missing") and None not in absent:
        if split.missing_left:
            left = _extended(left, " or missing")
        else:
            right = _extended(right, " or missing" if is_cut else ", or is missing")
    return Wording(feature.name, left, right)


def _threshold_text(split: Split) -> str:
    assert split.threshold is not None
    feature = split.feature
    if feature.kind == "number":
        shown = number_text(split.threshold)
    else:
        day, clock = moment_text(int(split.threshold)).split("T")
        clock = clock.removesuffix(":00")
        if feature.kind == "time":
            shown = clock
        else:
            shown = day if feature.kind == "date" and split.threshold % DAY == 0 else f"{day} {clock}"
    return f"{feature.prefix}{shown}{feature.suffix}"


def _category_labels(split: Split, absent: set[str | None], must_negate: bool) -> tuple[Label, Label]:
    left, excluded = _membership(split.categories), absent.union(split.categories)
    rest = [name for name in split.feature.categories if name not in excluded]
    is_double_negative = len(split.categories) == 1 and _NEGATIVE.match(split.categories[0])
    # Otherwise the negation is better, as it also holds for a category that training did not meet.
    reads_better_named = is_double_negative or len(split.feature.categories) == 2
    if reads_better_named and 0 < len(rest) <= _FEW and not must_negate:
        return left, _membership(rest)
    if is_double_negative:
        return left, Label(f"is anything but {_quoted(split.categories[0])}")
    negated = "is not" + left.full.removeprefix("is")
    return left, Label(negated, f"is none of those {len(split.categories)}" if left.abridged else None)


def _membership(categories: Sequence[str]) -> Label:
    names = [_quoted(name) for name in categories]
    if len(names) == 1:
        return Label(f"is {names[0]}")
    full = "is in {" + ", ".join(names) + "}"
    if len(full) <= _LONG_LIST or len(names) <= 2 * _FEW:
        return Label(full)
    return Label(
        full, "is in {" + ", ".join(names[:_FEW]) + f" and {len(names) - _FEW} more}}", needs_footnote=True
    )


def _extended(label: Label, ending: str) -> Label:
    return replace(label, full=label.full + ending, abridged=label.abridged and label.abridged + ending)


def _quoted(category: str) -> str:
    """Quotes go round a name that could be taken for part of the sentence."""
    confusing = re.search(r"[,{}]| (or|and) |^(not|in) |^(missing|present|)$|^\s|\s$", category)
    return f'"{category}"' if confusing else category
