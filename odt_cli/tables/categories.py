"""Which cells of a column are one category."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from odt_cli.tables.cells import Words
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.notes import Notes, Topic, are_few
from odt_cli.tables.spellings import TRUTH, category_finder, tidy, without_zero_decimals

_MERGED = Topic("Taken as one value", "--categorical keeps them apart")
_TRIMMED = Topic("Taken as one value, as they look alike")
_KEPT_APART = Topic("Kept apart, although spelt nearly alike")
_RESPELT = Topic("Matched to a spelling of the training table")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?")
_MOST_SPELLINGS = 200

Groups = list[list[str]]  # each is the spellings of one category


def find_categories(feature: Feature, words: Words, notes: Notes, as_spelt: bool) -> Column:
    """The categories are sorted, and each is named by its commonest spelling.

    Missing cells must be null already. `as_spelt` merges no spellings that can be told apart by eye.
    """
    counts = words.counts.tolist()
    cells = words.distinct.to_pylist()
    spellings = [tidy(cell) if cell and count else "" for cell, count in zip(cells, counts, strict=True)]
    frequency: Counter[str] = Counter()
    for spelling, count in zip(spellings, counts, strict=True):
        if spelling:
            frequency[spelling] += count
    commonest_first = sorted(frequency, key=lambda spelling: (-frequency[spelling], spelling))
    groups = (
        _grouped(commonest_first, str) if as_spelt else _merged(feature, commonest_first, frequency, notes)
    )
    groups.sort(key=lambda group: _sort_key(group[0]))
    position = {spelling: at for at, group in enumerate(groups) for spelling in group}
    codes = [position.get(spelling, len(groups)) for spelling in spellings]
    names = tuple(group[0] for group in groups)
    if len(frequency) < len(spellings) - spellings.count(""):
        _note_lookalikes(feature, words, spellings, notes)
    feature = replace(feature, categories=names, spellings=_odd_spellings(names, words, codes))
    return _column(feature, words, codes)


def match_categories(feature: Feature, words: Words, notes: Notes) -> Column:
    """Cells as positions among the categories that `feature` has already."""
    find = category_finder(feature.categories, feature.missing)
    cells = words.distinct.to_pylist()
    codes = [find(cell) for cell in cells]
    for at, (cell, code) in enumerate(zip(cells, codes, strict=True)):
        is_respelt = code < len(feature.categories) and cell != feature.categories[code] and words.counts[at]
        if is_respelt and not _is_same_value(tidy(cell), feature.categories[code]):
            notes.add(_RESPELT, f"{cell!r} to {feature.categories[code]!r} in {feature.name}")
    return _column(feature, words, codes)


def _column(feature: Feature, words: Words, codes: list[int]) -> Column:
    return Column(feature, words.spread(np.array(codes, np.min_scalar_type(len(feature.categories) + 1))))


def _merged(feature: Feature, spellings: list[str], frequency: Counter[str], notes: Notes) -> Groups:
    # Among other codes, 250 and 250.0 may be two diagnoses; among numbers they are one.
    if all(map(_NUMBER.fullmatch, spellings)):
        groups = _grouped(spellings, without_zero_decimals)
    else:
        groups = _grouped(spellings, str.casefold)
        varied = [group for group in groups if len(group) > 1]
        if not _case_is_careless(varied, frequency):
            groups = _grouped(spellings, str)
        for group in _grouped([group[0] for group in groups], _rough):
            if len(group) > 1:
                notes.add(_KEPT_APART, _shown(group, feature))
    for group in groups:
        if len(group) > 1:
            notes.add(_MERGED, _shown(group, feature))
    return groups


def _case_is_careless(varied: Groups, frequency: Counter[str]) -> bool:
    """Whether the values that are written in several cases show slips or habits, and not a meaning."""
    if any(map(_is_code, varied)):
        return False
    n_odd = sum(frequency[spelling] for group in varied for spelling in group[1:])
    return len(varied) != 1 or varied[0][0].casefold() in TRUTH or are_few(n_odd, frequency.total())


def _is_code(group: list[str]) -> bool:
    """Whether case may carry the meaning, as in the grades a and A or the genotypes Aa and AA."""
    word = group[0].casefold()
    letters = set(filter(str.isalpha, word))
    ordinary = all(form in (form.lower(), form.upper(), form.title(), form.capitalize()) for form in group)
    return word != "no" and (len(letters) < 3 or not ordinary)


def _rough(spelling: str) -> str:
    """Without case, a final full stop, or full-width forms."""
    return unicodedata.normalize("NFKC", spelling).casefold().removesuffix(".")


def _grouped(spellings: Iterable[str], key: Callable[[str], str]) -> Groups:
    groups = defaultdict(list)
    for spelling in spellings:
        groups[key(spelling)].append(spelling)
    return list(groups.values())


def _note_lookalikes(feature: Feature, words: Words, spellings: list[str], notes: Notes) -> None:
    cells = defaultdict(set)
    for spelling, cell in zip(spellings, words.written.to_pylist(), strict=True):
        cells[spelling].add(cell)
    for spelling, forms in cells.items():
        if spelling and len(forms) > 1:
            notes.add(_TRIMMED, _shown(sorted(forms, key=len), feature))


def _odd_spellings(names: tuple[str, ...], words: Words, codes: list[int]) -> tuple[str, ...]:
    odd = (
        cell
        for cell, code in zip(words.written.to_pylist(), codes, strict=True)
        if code < len(names) and cell != names[code] and cell.strip(" ").lower() != names[code].lower()
    )
    return tuple(sorted(odd)[:_MOST_SPELLINGS])


def _is_same_value(spelling: str, category: str) -> bool:
    """Whether only a change of format lies between them: 7.0 for 7, or TRUE for true."""
    return without_zero_decimals(spelling) == category or spelling.lower() == category in ("true", "false")


def _shown(group: list[str], feature: Feature) -> str:
    return f"{' and '.join(map(repr, group[:3]))} in {feature.name}"


def _sort_key(name: str) -> tuple[int, float, str, str]:
    is_number = re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", name)
    return (0, float(name), name, name) if is_number else (1, 0.0, name.casefold(), name)
