"""Categories and labels: which spellings are one and the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from odt_cli.tables.cells import Words
from odt_cli.tables.sheet import tidy

_TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), "1"),
    **dict.fromkeys(("false", "f", "no", "n", "0"), "0"),
}
_WHOLE = re.compile(r"\+?(-?[0-9]+)(?:[.,]0+)?")


def categories_of(words: Words) -> tuple[tuple[str, ...], np.ndarray]:
    """The sorted categories, in their commonest spellings, and each row's; one past the end is missing."""
    counts = words.counts().tolist()
    spellings = [
        cell and count and tidy(cell) for cell, count in zip(words.distinct.to_pylist(), counts, strict=True)
    ]
    frequency: Counter[str] = Counter()
    for spelling, count in zip(spellings, counts, strict=True):
        if spelling:
            frequency[spelling] += count
    groups = _groups(frequency, fold=True)
    if any(len(group) > 1 and _is_code(group) for group in groups):
        groups = _groups(frequency, fold=False)
    names = [min(group, key=lambda spelling: (-frequency[spelling], spelling)) for group in groups]
    order = sorted(range(len(names)), key=lambda at: _sort_key(names[at]))
    position = {spelling: place for place, at in enumerate(order) for spelling in groups[at]}
    codes = np.array([position.get(spelling, len(names)) for spelling in spellings], _dtype(len(names)))
    return tuple(names[at] for at in order), words.spread(codes)


def matched(words: Words, known: Sequence[str]) -> np.ndarray:
    """Each row's position in `known`, however spelt. One past the end is missing, two past it unknown."""
    keys: tuple[Callable[[str], str], ...] = (
        str,
        _plain,
        lambda spelling: _plain(spelling).casefold(),
        _loose,
    )
    tables = []
    for key in keys:
        holders = defaultdict(list)
        for position, name in enumerate(known):
            holders[key(name)].append(position)
        tables.append({spelling: found[0] for spelling, found in holders.items() if len(found) == 1})

    def code(cell: str | None) -> int:
        if not cell or not (cell := tidy(cell)):
            return len(known)
        found = (table.get(key(cell)) for key, table in zip(keys, tables, strict=True))
        return next((position for position in found if position is not None), len(known) + 1)

    return words.spread(np.array([code(cell) for cell in words.distinct.to_pylist()], _dtype(len(known))))


def _groups(spellings: Iterable[str], fold: bool) -> list[list[str]]:
    groups = defaultdict(list)
    for spelling in spellings:
        groups[_plain(spelling).casefold() if fold else _plain(spelling)].append(spelling)
    return list(groups.values())


def _is_code(group: list[str]) -> bool:
    """Whether case may carry the meaning, as in the grades a and A or the genotypes Aa and AA."""
    word = group[0].casefold()
    letters = set(filter(str.isalpha, word))
    ordinary = all(form in (form.lower(), form.upper(), form.title(), form.capitalize()) for form in group)
    return bool(letters) and word != "no" and (len(letters) < 3 or not ordinary)


def _plain(spelling: str) -> str:
    whole = _WHOLE.fullmatch(spelling)
    return whole[1] if whole else spelling


def _loose(spelling: str) -> str:
    """As a spreadsheet or another program may rewrite it: 007 as 7, TRUE as 1."""
    spelling = _plain(spelling).casefold()
    return _TRUTH.get(spelling) or (spelling.lstrip("0") if spelling.isdigit() else spelling)


def _sort_key(name: str) -> tuple[int, float, str, str]:
    is_number = re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", name)
    return (0, float(name), name, name) if is_number else (1, 0.0, name.casefold(), name)


def _dtype(categories: int) -> np.dtype:
    return np.min_scalar_type(categories + 1)
