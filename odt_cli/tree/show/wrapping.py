"""Long labels as several lines."""

import re
import textwrap

from odt_cli.support.escaping import one_line


def wrapped(text: str, width: int) -> list[str]:
    """Lines break between the items of a list, and inside an item only if it is too long for a line."""
    lines: list[str] = []
    for item in re.split(r"(?<=,) ", one_line(text)):
        if lines and len(lines[-1]) + 1 + len(item) <= width:
            lines[-1] += f" {item}"
        else:
            lines += textwrap.wrap(item, width, break_on_hyphens=False)
    return lines
