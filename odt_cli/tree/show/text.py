"""An outline as indented text, as rules, or in Graphviz's DOT language. None ends in a line break."""

from odt_cli.support.escaping import dot_string, one_line
from odt_cli.tree.show.outline import Outline

# Pale enough for black text; the picture uses them too.
_COLOURS = (
    *("#a6cee3", "#fdbf6f", "#b2df8a", "#fb9a99", "#cab2d6"),
    *("#ffff99", "#8dd3c7", "#fccde5", "#d9d9d9", "#e5c494"),
)


def class_colour(label: int) -> str:
    return _COLOURS[label % len(_COLOURS)]


def as_text(outline: Outline) -> str:
    lines = []
    for path, node in outline.walk():
        condition = "|   " * (len(path) - 1) + (path[-1] if path else "always")
        if not node.branches:
            lines.append(f"{condition} -> {_verdict(node)}")
        elif path:
            lines.append(condition)
    return "\n".join(map(one_line, lines))


def as_rules(outline: Outline) -> str:
    """One line a leaf. Exactly one rule holds for any row."""
    lines = []
    for path, node in outline.walk():
        if not node.branches:
            terms = [f"({term})" if " or " in term and len(path) > 1 else term for term in path]
            lines.append((f"if {' and '.join(terms)} then " if path else "always ") + _verdict(node))
    return "\n".join(map(one_line, lines))


def as_dot(outline: Outline) -> str:
    nodes = [node for _, node in outline.walk()]
    number = {id(node): position for position, node in enumerate(nodes)}
    lines = [
        "digraph tree {",
        "  ordering=out;",
        '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];',
        "  edge [fontname=Helvetica];",
    ]
    for position, node in enumerate(nodes):
        if node.branches:
            lines.append(f"  {position} [label={dot_string(node.text, node.rows)}];")
        else:
            label = dot_string(node.text, node.rows, *node.tally())
            lines.append(f'  {position} [label={label}, fillcolor="{class_colour(node.label)}"];')
        for label, child in node.branches:
            lines.append(f"  {position} -> {number[id(child)]} [label={dot_string(label)}];")
    return "\n".join([*lines, "}"])


def _verdict(leaf: Outline) -> str:
    return f"{leaf.text}  ({leaf.rows}; {', '.join(leaf.tally())})"
