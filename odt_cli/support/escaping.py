"""Users' text, made safe for each place where it is shown. It must stay text everywhere."""

import re
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_SIGNED_WORD = re.compile(r"[+-]+(?:[^\W\d_]+(?: [^\W\d_]+)*)?")  # with no digit, since +A1 reads a cell
_LATEX = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': "''",
        "[": "{[}",  # after a row break it would open an optional argument
        "*": "{*}",
    }
)


def one_line(text: Any) -> str:
    """For a terminal: line breaks and other control characters are spelt out."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], str(text))


def csv_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    A sign before a number or a plain word, as in -3 and +ve, calls and computes nothing, and is left alone.
    """
    if not isinstance(value, str) or not (text := value.lstrip()).startswith(("=", "+", "-", "@")):
        return value
    is_inert = _NUMBER.fullmatch(text) or _SIGNED_WORD.fullmatch(text)
    return value if is_inert else f"'{value}"


def dot_string(*lines: Any) -> str:
    """A quoted DOT string that shows these lines."""
    escaped = (
        one_line(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'


def latex_text(text: Any) -> str:
    return one_line(text).translate(_LATEX)


def markdown_text(text: Any) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", one_line(text))


def plot_text(text: Any) -> str:
    """For matplotlib, which reads text between dollar signs as mathematics."""
    return one_line(text).replace("$", r"\$")
