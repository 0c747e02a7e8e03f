"""A column of text, parsed as numbers or as moments, with what stood in the way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from odt_cli.support.errors import InputError
from odt_cli.support.wording import shortened
from odt_cli.tables.cells import Words, mask
from odt_cli.tables.columns import Column, Feature
from odt_cli.tables.spellings import NO_NUMBER
from odt_cli.tables.typed import typed_column


@dataclass(frozen=True, eq=False)
class Doubt:
    """Cells that are of the column's kind, but whose value cannot be trusted."""

    cells: np.ndarray  # a mask over the distinct cells
    complaint: str  # follows the cell in a sentence, and names the remedy


@dataclass(frozen=True, eq=False)
class Parsed:
    feature: Feature  # with all that the parsing settled
    words: Words
    values: pa.Array  # for each distinct cell; null where it could not be read
    doubt: Doubt | None = None

    @cached_property
    def unread(self) -> np.ndarray:
        """The distinct cells that hold a word instead of a value."""
        unread = mask(self.values.is_null()) & mask(self.words.distinct.is_valid())
        return unread if self.doubt is None else unread & ~self.doubt.cells

    @cached_property
    def strays(self) -> np.ndarray:
        """Those of them that are not a usual way to say that there is no value."""
        if self.feature.missing is not None or not self.unread.any():
            return self.unread
        text = self.words.distinct
        return self.unread & ~mask(pc.is_in(pc.utf8_lower(text), pa.array(NO_NUMBER, text.type)))

    def column(self) -> Column:
        if self.doubt:
            refuse_any(self.feature, self.words, self.doubt.cells, self.doubt.complaint)
        return typed_column(self.feature, self.values).take(self.words.codes)


def refuse_any(feature: Feature, words: Words, cells: np.ndarray, complaint: str) -> None:
    """Names the first row that holds one of these distinct cells. Rows count from 1, below the header."""
    if cells.any() and (rows := words.spread(cells)).any():
        row = int(rows.argmax())
        cell = shortened(words.distinct[words.codes[row]].as_py())
        raise InputError(f"column {feature.name!r}, row {row + 1}: {cell!r} {complaint}")
