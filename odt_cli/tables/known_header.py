"""Where the rows for a fitted model begin. The model's column names show it, and nothing is guessed."""

from collections import Counter
from collections.abc import Sequence

from odt_cli.support.errors import InputError
from odt_cli.support.wording import counted
from odt_cli.tables.columns import Feature, Schema, unnamed
from odt_cli.tables.header import Top, first_row, is_value, note_on_titles
from odt_cli.tables.sample import Row, is_blank_line, is_comment, n_filled, usual_width
from odt_cli.tables.sheet import Reading, name_key
from odt_cli.tables.spellings import MISSING, category_finder

_ROWS_TO_TRY = 20


def known_top(rows: list[Row], reading: Reading, schema: Schema) -> Top:
    """`rows` are the file's first, trimmed, blank ones included."""
    at = None if reading.header is False else header_row(rows, schema)
    if at is None and reading.header and any(map(any, rows)):
        at = first_row(rows, reading)
    if at is None:
        top = _without_header(rows)
        if reading.header is False or not _has_tested_names(rows[top.start], schema):
            return top
        # The names stand among values, such as years. With as many cells as training had, it may be data too.
        if top.width in map(len, schema.layouts()):
            raise InputError("its first row may be a header or data; give --header or --no-header")
        at = top.start
    header, below = rows[at], [row for row in rows[at + 1 :] if any(row)]
    notes = note_on_titles(rows[:at])
    if below and all(len(row) == len(header) + 1 for row in below) and _have_row_names(header, below, schema):
        header = ["", *header]
        notes.append(
            "The header has one name too few; the first column is taken for row names, as R writes them"
        )
    return Top(at + 1, len(header), header, below, notes)


def header_row(rows: list[Row], schema: Schema) -> int | None:
    """The first of the rows that hold the most of the model's names, unless they hold them as data."""
    names = set(map(name_key, schema.names))
    categories = {name_key(category) for feature in schema.features for category in feature.categories}

    def is_data(key: str) -> bool:
        return key in categories or is_value(key)

    best, most, fullest_above = None, 0, 0
    for at, row in enumerate(rows):
        keys = [name_key(cell) for cell in row if cell]
        found = names.intersection(keys)
        if len(found) > most:
            n_plain_names = sum(not is_data(key) for key in found)
            others = [key for key in keys if key not in names] + [
                key for key, n in Counter(keys).items() if n > 1
            ]
            is_on_top = fullest_above < len(keys)
            if n_plain_names > 1:
                is_header = is_on_top or 2 * len(found) > len(keys)
            else:  # a name such as `y` or `2020` may well be a value too
                is_header = is_on_top and not any(map(is_data, others))
            if is_header:
                best, most = at, len(found)
        if best is not None and (most == len(names) or at > best + _ROWS_TO_TRY):
            break
        if not is_comment(row):
            fullest_above = max(fullest_above, n_filled(row))
    return best


def _has_tested_names(row: Row, schema: Schema) -> bool:
    keys = set(map(name_key, row))
    categories = {name_key(category) for feature in schema.features for category in feature.categories}
    tested = {name_key(feature.name) for feature in schema.features}
    return bool(tested) and tested <= keys - categories and not any(map(is_value, tested))


def _without_header(rows: list[Row]) -> Top:
    lines = [row for row in rows if not is_blank_line(row)]
    if not lines:
        raise InputError("it is empty")
    width = usual_width([row for row in lines if not is_comment(row)] or lines)
    start = 0
    while width > 1 and (
        is_blank_line(rows[start]) or (is_comment(rows[start]) and len(rows[start]) != width)
    ):
        start += 1
    if width > 1 and len(rows[start]) < width:
        raise InputError(
            "it has no header with the model's column names, and its first row has "
            f"{counted(len(rows[start]), 'cell')} where others have {width}; if that is a title, remove it"
        )
    return Top(start, max(width, len(rows[start])), None, lines, note_on_titles(rows[:start]))


def _have_row_names(header: Row, below: list[Row], schema: Schema) -> bool:
    """Whether each row's one cell too many is its first. If that is open, the rows get refused as too long."""
    if not any(row[-1] for row in below):
        return False  # a separator ends each line
    fits_as_it_is = _fit(header, below, schema.features)
    fits_shifted = _fit(["", *header], below, schema.features)
    return fits_shifted if fits_shifted != fits_as_it_is else schema.names[0] == unnamed(0)


def _fit(header: Row, rows: list[Row], features: Sequence[Feature]) -> bool:
    """Whether most cells under each feature's name are of its kind."""
    positions = {name_key(name): at for at, name in enumerate(header)}
    for feature in features:
        if (at := positions.get(name_key(feature.name))) is not None:
            cells = [row[at] for row in rows[:_ROWS_TO_TRY] if row[at] not in MISSING]
            if feature.kind == "category":
                find = category_finder(feature.categories, feature.missing)
                n_fitting = sum(find(cell) <= len(feature.categories) for cell in cells)
            else:
                n_fitting = sum(map(is_value, cells))
            if 2 * n_fitting < len(cells):
                return False
    return True
