"""Columns of numbers in text: what training settles about them, and how later files follow it."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.tables.cells import Words, matching
from odt_cli.tables.columns import Feature, Mark
from odt_cli.tables.numbers import LIMIT, OTHER_MARK, Numerals, usual_unit
from odt_cli.tables.parsed import Doubt, Parsed
from odt_cli.tables.sheet import Declared, Sheet

_GIVE_THE_MARK = "give the decimal mark with --decimal point or --decimal comma"
_FLOAT = r"[+-]?[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?"


def given_mark(sheet: Sheet, declared: Declared) -> Mark | None:
    """The decimal mark, where it is no guess."""
    return "." if declared.has_numbers else sheet.reading.decimal


def settle_numbers(feature: Feature, words: Words, sheet: Sheet, declared: Declared) -> Parsed:
    """For training. The mark is the given one, else the column's, else that of the other columns."""
    text = _in_one_scale(words.distinct, feature, declared)
    has_limits = bool(matching(text, rf"{LIMIT}\D?[-.,]?\d").any())
    unlimited = pc.replace_substring_regex(text, LIMIT, "") if has_limits else text
    prefix, suffix = usual_unit(unlimited)
    numerals = Numerals(unlimited, (prefix, suffix))
    given = given_mark(sheet, declared)
    mark = given or numerals.evident_mark() or sheet.decimal
    complaint = f"may have a mark for decimals or for thousands; {_GIVE_THE_MARK}"
    doubt = None if given else Doubt(_doubtful(numerals, mark), complaint)
    shown = sheet.reading.decimal if declared.has_numbers else mark
    mark = mark or "."
    feature = replace(
        feature,
        prefix=prefix,
        suffix=suffix,
        decimal=shown or ".",
        is_decimal_open=shown is None,
        has_thousands=bool(numerals.with_thousands(mark).any()),
        has_limits=has_limits,
    )
    return Parsed(feature, words, _values(feature, text, numerals, mark), doubt)


def follow_numbers(feature: Feature, words: Words, sheet: Sheet, declared: Declared) -> Parsed:
    """For a fitted model. No cell's value depends on another row: other rows can only get it refused."""
    text = _in_one_scale(words.distinct, feature, declared)
    unlimited = pc.replace_substring_regex(text, LIMIT, "") if feature.has_limits else text
    numerals = Numerals(unlimited, (feature.prefix, feature.suffix))
    if mark := given_mark(sheet, declared):
        return Parsed(feature, words, _values(feature, text, numerals, mark))
    mark = feature.decimal
    other, evident = OTHER_MARK[mark], numerals.evident_mark()
    if feature.is_decimal_open:
        allows_thousands = mark in (evident, sheet.decimal)
    else:
        allows_thousands = feature.has_thousands or sheet.decimal != other
    doubtful = numerals.ambiguous()
    if evident != other:
        is_trusted = allows_thousands and not numerals.only_with(other).any()
        doubtful = doubtful & numerals.with_thousands(mark) & (not is_trusted)
    complaint = f"may have another decimal mark than training had; {_GIVE_THE_MARK}"
    return Parsed(feature, words, _values(feature, text, numerals, mark), Doubt(doubtful, complaint))


def is_in_percent(feature: Feature) -> bool:
    return "%" in (feature.prefix.strip(), feature.suffix.strip())


def _doubtful(numerals: Numerals, mark: Mark | None) -> np.ndarray:
    """The ambiguous cells that the evidence for `mark` is too weak to settle."""
    ambiguous = numerals.ambiguous()
    if not ambiguous.any():
        return ambiguous
    thousands = ambiguous & numerals.with_thousands(mark or ".")
    if mark is None:  # 1.234 is a decimal, unless it stands among whole numbers
        return ambiguous if (numerals.fits["."] & ~ambiguous).any() else thousands
    evidence = numerals.only_with(mark)
    # One decimal comma by a slip must not turn a column of 1.234 and 5.678 into thousands.
    may_be_slips = (
        mark == "," and 0 < 10 * evidence.sum() < thousands.sum() and (numerals.fits["."] == ambiguous).all()
    )
    is_weak = may_be_slips and not (evidence & numerals.with_thousands(mark)).any()
    return thousands & (is_weak or numerals.only_with(OTHER_MARK[mark]).any())


def _values(feature: Feature, text: pa.Array, numerals: Numerals, mark: Mark) -> pa.Array:
    """<0.5 is the float just under 0.5, which keeps it apart from 0.5 and in order."""
    values = numerals.values(mark)
    if not feature.has_limits:
        return values
    floats = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False, writable=True)
    for sign, direction in (("^<", -np.inf), ("^>", np.inf)):
        limited = matching(text, sign)
        floats[limited] = np.nextafter(floats[limited], direction)
    return pa.array(floats, from_pandas=True)


def _in_one_scale(text: pa.Array, feature: Feature, declared: Declared) -> pa.Array:
    """A workbook holds 0.9 where it shows 90%. Either becomes the other, if the feature has that."""
    if feature.is_fraction:
        pattern, factor = re.compile(rf"({_FLOAT})\s?%"), 0.01
    elif declared.is_percent and is_in_percent(feature):
        pattern, factor = re.compile(f"({_FLOAT})"), 100
    else:
        return text

    def rescaled(cell: str | None) -> str | None:
        found = pattern.fullmatch(cell or "")
        # Spreadsheets keep 15 digits. With an exponent, the point cannot pass for a thousands mark.
        return f"{float(found[1].replace(',', '.')) * factor:.14e}" if found else cell

    return pa.array(map(rescaled, text.to_pylist()), text.type)
