"""A model as one SQL expression over the table's own columns.

A condition is true for the rows that go left. For the others it is false or NULL, which CASE treats alike.
Every name and text of the user's is quoted by sqlglot; the rest is fixed words.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from sqlglot import exp

from odt_cli.support.errors import InputError, OptionError
from odt_cli.support.wording import listed
from odt_cli.tables.columns import Feature
from odt_cli.tree.export.dialects import DIALECTS, STANDARD
from odt_cli.tree.export.listed_spellings import listed_spellings
from odt_cli.tree.model import Model
from odt_cli.tree.round_thresholds import moment_text, number_text
from odt_cli.tree.split import Split

_INDENT = "  "
_MOST_NESTED = 8  # SQL Server allows 10 CASEs inside one another, and the user's query may need some


def as_sql(model: Model, dialect: str | None = None, answer: str = "prediction") -> str:
    """`answer` is what it gives: `leaf`, or a key of `Model.answers` such as proba_yes."""
    answers = model.answers(details=True) | {"leaf": list(range(model.node_count))}
    if answer not in answers:
        raise OptionError("answer", f"must be one of {listed(list(answers), 12)}, not {answer!r}")
    writer = _Writer(None if dialect is None else dialect.lower())
    # A CASE has one type, so if any answer is text then all are.
    are_text = any(isinstance(value, str) for value in answers[answer])
    results = [writer.literal(str(value) if are_text else value) for value in answers[answer]]
    if not model.splits[0]:
        return results[0] + "\n"
    conditions = {split: writer.condition(split) for split in model.splits if split}

    def case(node: int, nesting: int) -> Iterator[str]:
        indent = _INDENT * (2 * nesting)
        yield f"{indent}CASE"
        yield from branches(node, [], nesting)
        yield f"{indent}END"

    def branches(node: int, required: list[str], nesting: int) -> Iterator[str]:
        """The lines for the rows that reach `node`: those that meet `required` and no earlier WHEN."""
        split, indent = model.splits[node], _INDENT * (2 * nesting + 1)
        if not split:
            opening = f"WHEN {_joined('AND', required)} THEN" if required else "ELSE"
            yield f"{indent}{opening} {results[node]}"
            return
        if model.splits[node + 1] and nesting + 1 < _MOST_NESTED:
            yield f"{indent}WHEN {conditions[split]} THEN"
            yield from case(node + 1, nesting + 1)
        else:
            yield from branches(node + 1, [*required, conditions[split]], nesting)
        yield from branches(model.shape.right[node], required, nesting)

    return "\n".join(case(0, 0)) + "\n"


def _joined(operator: str, conditions: list[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f" {operator} ".join(f"({each})" for each in conditions)


class _Writer:
    def __init__(self, name: str | None) -> None:
        if name not in (None, "standard", *DIALECTS):
            raise OptionError("dialect", f"must be one of standard, {', '.join(DIALECTS)}, not {name!r}")
        self.name = name if name in DIALECTS else None
        self.dialect = DIALECTS.get(name or "", STANDARD)

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            is_national = self.dialect.has_national_text and not value.isascii()
            kind = (
                exp.National(this=_writable(value)) if is_national else exp.Literal.string(_writable(value))
            )
            return kind.sql(self.name)
        if isinstance(value, bool):
            return str(value).upper() if self.dialect.has_booleans else str(int(value))
        return _number(value)

    def condition(self, split: Split) -> str:
        feature = split.feature
        quoting = "mysql" if self.dialect.has_backticks else self.name
        column = exp.to_identifier(_writable(feature.name), quoted=True).sql(quoting)
        if feature.kind == "category":
            return self._on_categories(split, column)
        if feature.kind == "number":
            return self._on_numbers(split, column) + self._reminder(feature)
        return self._on_moments(split, column)

    def _on_categories(self, split: Split, column: str) -> str:
        spellings = listed_spellings(split)
        text = f"TRIM({_filled(self.dialect.as_text, column)})"
        unpadded = exp.Trim(this=exp.Var(this="{}"), expression=exp.Literal.string("0"), position="LEADING")
        lists = {
            f"LOWER({text})": spellings.lower_case,
            _filled(unpadded.sql(self.name), text): spellings.unpadded,
            text: spellings.exact,
        }
        options = [f"{key} IN {self._list(cells)}" for key, cells in lists.items() if cells]
        if spellings.exceptions:
            options = [f"({' OR '.join(options)}) AND {text} NOT IN {self._list(spellings.exceptions)}"]
        # Oracle's trimmed blank is NULL, so it is the text that is asked and not the column.
        return " OR ".join([f"{text} IS NULL", *options] if split.missing_left else options)

    def _list(self, cells: list[str]) -> str:
        return f"({', '.join(map(self.literal, cells))})"

    def _on_numbers(self, split: Split, column: str) -> str:
        value = _filled(self.dialect.as_number, column)
        for word in split.feature.missing or ():
            with suppress(ValueError):  # a word that is no number cannot stand in a column of numbers
                value = f"NULLIF({value}, {_number(_exactly(word))})"
        options = [] if split.threshold is None else [f"{value} <= {_number(split.threshold)}"]
        if split.missing_left:
            options.append(f"{value} IS NULL")
            if self.dialect.is_nan:  # NaN is never at most a threshold, so it goes right by itself
                options.append(_filled(self.dialect.is_nan, column))
        return " OR ".join(options)

    def _reminder(self, feature: Feature) -> str:
        """What the column must hold, if the training file had a unit in its cells."""
        if not (feature.prefix or feature.suffix):
            return ""
        remark = exp.Null()
        remark.add_comments([_writable(f"{feature.prefix}12{feature.suffix} must be stored as 12")])
        return remark.sql(self.name).removeprefix("NULL")

    def _on_moments(self, split: Split, column: str) -> str:
        feature, dialect = split.feature, self.dialect
        is_instant = feature.kind != "time" and bool(feature.suffix)
        form = dialect.as_instant if is_instant else dialect.as_timestamp
        form = dialect.as_time if feature.kind == "time" else form
        value, options = _filled(form, column), []
        if split.threshold is not None:
            options.append(f"{value} <= {_filled(form, self._moment(split, is_instant))}")
        if split.missing_left:
            options.append(f"{value} IS NULL")
        return " OR ".join(options)

    def _moment(self, split: Split, is_instant: bool) -> str:
        threshold, tick = int(split.threshold or 0), self.dialect.tick
        if split.above is not None and threshold // tick == split.above // tick:
            raise InputError(
                f"column {split.feature.name!r} is cut at {moment_text(threshold)}, which is finer than "
                f"{self.name or 'standard'} SQL counts time; round the column, and fit again"
            )
        day, clock = moment_text(threshold - threshold % tick).split("T")
        if self.dialect is STANDARD:  # if the column is text, no way to write this moment may sort after it
            clock = (clock if "." in clock else f"{clock}.").ljust(len("00:00:00.000000"), "0")
        if split.feature.kind == "time":
            return f"'{clock}'"
        return f"{self.dialect.moment_keyword}'{day} {clock}{'+00:00' if is_instant else ''}'"


def _filled(template: str, sql: str) -> str:
    return template.replace("{}", sql)


def _writable(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold {text!r}, which has a NUL character")
    return text


def _exactly(word: str) -> int | float:
    number = float(word)
    if math.isnan(number):
        raise ValueError(word)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _number(number: int | float) -> str:
    """An exponent makes it a double. Without one, a database may round it to the float32 of a column."""
    if math.isinf(number):
        return "9E999" if number > 0 else "-9E999"
    text = number_text(number).upper()
    is_float32 = abs(number) < 2**24 and float(np.float32(number)) == number and len(text) < 12
    return text if isinstance(number, int) or is_float32 or "E" in text else f"{text}E0"
