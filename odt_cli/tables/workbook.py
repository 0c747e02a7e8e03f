"""Excel and OpenDocument workbooks. Cells go through their text, and so are read as in a CSV file."""

import io
import zipfile
from dataclasses import replace
from itertools import chain
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from odt_cli.support.errors import InputError
from odt_cli.support.memory import require_memory
from odt_cli.support.wording import listed
from odt_cli.tables.cells import cell_text, text_columns
from odt_cli.tables.header import find_top, first_rows, sheet_from
from odt_cli.tables.limits import check_shape
from odt_cli.tables.sheet import Reading, Sheet, name_key


def read_workbook(content: bytes, reading: Reading) -> Sheet:
    try:
        if content.startswith(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            require_memory(3 * unpacked, "reading the workbook")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        page = _page(book, reading.sheet)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"it is not a workbook that can be read, or it is damaged ({error})") from error
    check_shape(page.height, page.width)
    rows = (list(map(cell_text, row[-page.width :])) for row in (page.iter_rows() if page.height else ()))
    first = first_rows(rows)
    top = find_top(first, reading)
    columns = text_columns(chain(first[top.start :], rows), top.width)
    sheet = sheet_from(top, columns, f"sheet {page.name!r}", reading)
    if reading.sheet is None and len(book.sheet_names) > 1:
        others = [name for name in book.sheet_names if name != page.name]
        sheet.notes.append(f"Other sheets, for --sheet: {listed(others)}")
    return replace(sheet, decimal=reading.decimal or ".")


def _page(book: CalamineWorkbook, wanted: str | None) -> Any:
    """The sheet that is named or numbered; otherwise the first visible one that holds a table."""
    names = book.sheet_names
    if wanted is not None:
        numbered = [name for number, name in enumerate(names, start=1) if str(number) == wanted]
        found = [name for name in names if name_key(name) == name_key(wanted)] or numbered
        if not found:
            raise InputError(f"it has no sheet {wanted!r}, only {listed(names)}")
        return book.get_sheet_by_name(found[0], load_merged_cells=False)
    pages = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            pages.append(book.get_sheet_by_name(about.name, load_merged_cells=False))
            if pages[-1].height > 1 and pages[-1].width > 1:
                return pages[-1]
    if not pages:
        raise InputError("it has no visible sheet")
    return max(pages, key=lambda page: page.height)
