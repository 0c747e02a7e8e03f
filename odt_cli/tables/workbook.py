"""Excel and OpenDocument workbooks. Cells go through their text, and what was typed is declared beside it."""

import datetime
import io
import math
import re
import zipfile
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from odt_cli.support.errors import InputError
from odt_cli.support.memory import require_memory
from odt_cli.support.wording import listed
from odt_cli.tables.body import find_top, sheet_from
from odt_cli.tables.cells import cell_text, text_columns
from odt_cli.tables.limits import check_shape
from odt_cli.tables.percent_cells import percent_columns
from odt_cli.tables.sample import Row, first_rows
from odt_cli.tables.sheet import Declared, Reading, Sheet, name_key

_HEADER_ROWS = 50  # among which a sheet's column names are looked for
_TWO_READINGS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")


class _Rows:
    """A worksheet's rows as text, from its first filled cell on, and what types they held."""

    def __init__(self, page: Any) -> None:
        self._page = page
        corner: tuple[int, int] = page.start or (0, 0)
        self.top, self.left = corner
        self._patterns: dict[tuple[type, ...], list[int]] = defaultdict(list)  # rows, by their cells' types

    def as_text(self) -> Iterator[Row]:
        for at, cells in enumerate(self.typed()):
            self._patterns[tuple(map(type, cells))].append(at)
            yield list(map(cell_text, cells))

    def typed(self, start: int = 0) -> Iterator[list[Any]]:
        rows = self._page.iter_rows(empty_as_none=True) if self._page.height else ()
        return (row[-self._page.width :] for row in islice(rows, self.top + start, None))

    def first_with(self, start: int, *types: type) -> dict[int, int]:
        """For each column that `as_text` met with these types from row `start` on, the first such row."""
        firsts = {
            rows[bisect_left(rows, start)]: pattern
            for pattern, rows in self._patterns.items()
            if rows[-1] >= start
        }
        return {
            column: at
            for at in sorted(firsts, reverse=True)
            for column, kind in enumerate(firsts[at])
            if kind in types
        }


def read_workbook(content: bytes, reading: Reading) -> Sheet:
    try:
        if content.startswith(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            require_memory(3 * unpacked, "reading the workbook")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        page = _named_page(book, reading.sheet) if reading.sheet is not None else _likely_page(book, reading)
        sheet = _sheet(content, page, reading)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        SyntaxError,
        NotImplementedError,
        UnicodeError,
    ) as error:
        raise InputError(f"it is not a workbook that can be read, or it is damaged ({error})") from error
    if reading.sheet is None and len(book.sheet_names) > 1:
        others = [name for name in book.sheet_names if name != page.name]
        sheet.notes.append(f"Read the sheet {page.name!r}; others, for --sheet: {listed(others)}")
    return sheet


def _sheet(content: bytes, page: Any, reading: Reading) -> Sheet:
    check_shape(page.height, page.width)
    rows = _Rows(page)
    text = rows.as_text()
    first = first_rows(text)
    top = find_top(first, reading)
    columns = text_columns(chain(first[top.start :], text), top.width)
    numbers = rows.first_with(top.start, int, float)
    dates = rows.first_with(top.start, datetime.date, datetime.datetime)
    unclear = _with_unclear_text(rows, top.start, numbers.keys() & rows.first_with(top.start, str).keys())
    for column, cells in unclear.items():
        columns[column] = text_columns(([_without_mark(cell)] for cell in cells), 1)[0]
    sheet = sheet_from(top, columns, f"sheet {page.name!r}", reading)
    cells_to_ask = {rows.left + column: rows.top + row for column, row in numbers.items()}
    percents = percent_columns(content, page.name, cells_to_ask)
    declarations = {
        column: Declared(
            has_numbers=column in numbers and column not in unclear,
            is_percent=None
            if percents is None and column in numbers
            else rows.left + column in (percents or ()),
            date_format="" if column in dates else None,
        )
        for column in numbers | dates
    }
    # The points in typed numbers are ours, so they say nothing about numbers that were typed as text.
    return replace(sheet, decimal=reading.decimal, declarations=declarations)


def _with_unclear_text(rows: _Rows, start: int, mixed: set[int]) -> dict[int, list[Any]]:
    """Of the columns that mix numbers and text, those with such text as 1.234, and their cells."""
    columns: dict[int, list[Any]] = {column: [] for column in mixed}
    for row in rows.typed(start) if mixed else ():
        for column, cells in columns.items():
            cells.append(row[column])
    return {
        column: cells
        for column, cells in columns.items()
        if any(isinstance(cell, str) and _TWO_READINGS.fullmatch(cell) for cell in cells)
    }


def _without_mark(cell: Any) -> str:
    """1.125 as 1125e-3, which stays the same whichever mark the text beside it turns out to have."""
    if not isinstance(cell, float) or cell.is_integer() or not math.isfinite(cell):
        return cell_text(cell)
    exact = Decimal(repr(cell))
    exponent = int(exact.as_tuple().exponent)
    return f"{int(exact.scaleb(-exponent))}e{exponent}"


def _named_page(book: CalamineWorkbook, wanted: str) -> Any:
    names = book.sheet_names
    numbered = [name for number, name in enumerate(names, start=1) if str(number) == wanted]
    found = [name for name in names if name_key(name) == name_key(wanted)] or numbered
    if not found:
        raise InputError(f"it has no sheet {wanted!r}, only {listed(names)}")
    return book.get_sheet_by_name(found[0], load_merged_cells=False)


def _likely_page(book: CalamineWorkbook, reading: Reading) -> Any:
    """The first visible sheet with the columns that are needed; failing that, the first with a table."""
    needed = [feature.name for feature in reading.schema.features] if reading.schema else reading.known_names
    pages = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            page = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if _has_names(page, set(map(name_key, needed))) if needed else _is_table(page):
                return page
            pages.append(page)
    if not pages:
        raise InputError("it has no visible sheet")
    return next(filter(_is_table, pages), max(pages, key=lambda page: page.height))


def _has_names(page: Any, keys: set[str]) -> bool:
    """In what may be a header. A sheet that describes the columns has them too, but lists them downwards."""
    fullest = 0
    for row in islice(_Rows(page).as_text(), min(_HEADER_ROWS, max(0, page.height - 1))):
        filled = [name_key(cell) for cell in row if cell]
        if keys <= set(filled) and (len(filled) > fullest or len(keys) > 1):
            return True
        fullest = max(fullest, len(filled))
    return False


def _is_table(page: Any) -> bool:
    return bool(page.height > 1 and page.width > 1)
