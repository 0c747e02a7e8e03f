"""Which columns of a worksheet show their numbers as percentages. The library that reads the cells does not tell."""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping
from xml.etree.ElementTree import iterparse

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_PERCENT_STYLE = re.compile(rb'numFmtId="(?:9|10)"|formatCode="[^"]*%')
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # in a number format, where % scales nothing


def percent_columns(content: bytes, page: str, rows: Mapping[int, int]) -> set[int] | None:
    """Of the columns in `rows`, those whose cell in that row is one. None for the binary formats.

    Rows and columns count from 0, at the cell A1.
    """
    if not content.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = archive.namelist()
    if "content.xml" in parts:
        return _in_open_document(archive.read("content.xml"), page, rows)
    if "xl/workbook.bin" in parts:
        return None
    if rows and "xl/styles.xml" in parts and _PERCENT_STYLE.search(archive.read("xl/styles.xml")):
        return _in_excel(content, page, rows)
    return set()


def _in_excel(content: bytes, page: str, rows: Mapping[int, int]) -> set[int] | None:
    import openpyxl

    found, wanted = set(), set(rows.values())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about parts of the workbook that it would not save again
            worksheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, keep_links=False)[page]
            for at, cells in enumerate(worksheet.iter_rows(1, max(wanted) + 1, 1, max(rows) + 1)):
                for column, cell in enumerate(cells if at in wanted else ()):
                    if rows.get(column) == at and "%" in _LITERAL.sub("", cell.number_format or ""):
                        found.add(column)
    except (KeyError, IndexError, TypeError, ValueError, SyntaxError):  # it is stricter than Excel
        return None
    return found


def _in_open_document(content: bytes, page: str, rows: Mapping[int, int]) -> set[int]:
    found: set[int] = set()
    if not rows or b'"percentage"' not in content:
        return found
    is_on_page, row, last = False, 0, max(rows.values())
    for event, element in iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            is_on_page = element.get(f"{_TABLE}name") == page
        elif event == "end" and is_on_page and element.tag == f"{_TABLE}table-row":
            # Equal neighbours, of rows and of cells, are written once with their number.
            below, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                beside = column + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if cell.get(f"{_OFFICE}value-type") == "percentage":
                    found.update(at for at in rows if column <= at < beside and row <= rows[at] < below)
                column = beside
            if (row := below) > last:
                break
    return found
