"""An outline as indented text, as rules, or in Graphviz's DOT language. None ends in a line break."""

from collections.abc import Sequence

from odt_cli.support.escaping import dot_string, one_line
from odt_cli.tree.show.colours import leaf_colour
from odt_cli.tree.show.outline import Outline
from odt_cli.tree.show.wrapping import wrapped

_FOOTNOTE_WIDTH = 100  # characters
_DOT_LABEL_WIDTH = 32


def as_text(outline: Outline) -> str:
    """A long list of categories is cut short in the tree, and given whole below it."""
    lines, footnotes = [], []
    for path, node in outline.walk():
        condition = "always"
        if path:
            branch = path[-1]
            condition = "|   " * (len(path) - 1) + f"{branch.column} {branch.brief}"
            if branch.label.needs_footnote:
                footnotes.append(branch.condition)
                condition += f" [{len(footnotes)}]"
        if not node.branches:
            lines.append(one_line(f"{condition} -> {_verdict(node)}"))
        elif path:
            lines.append(one_line(condition))
    for number, footnote in enumerate(footnotes, start=1):
        lines.append("\n    ".join(wrapped(f"[{number}] {footnote}", _FOOTNOTE_WIDTH)))
    return "\n".join(lines)


def as_rule(conditions: Sequence[str]) -> str:
    if len(conditions) > 1:
        conditions = [f"({condition})" if " or " in condition else condition for condition in conditions]
    return " and ".join(conditions) or "always"


def as_rules(outline: Outline) -> str:
    """One line a leaf. Exactly one rule holds for any training row."""
    lines = []
    for path, node in outline.walk():
        if not node.branches:
            rule = as_rule([branch.condition for branch in path])
            lines.append(one_line(f"if {rule} then {_verdict(node)}" if path else f"{rule} {_verdict(node)}"))
    return "\n".join(lines)


def as_dot(outline: Outline) -> str:
    nodes = [node for _, node in outline.walk()]
    number = {id(node): position for position, node in enumerate(nodes)}
    lines = [
        "digraph tree {",
        f"  graph [label={dot_string(outline.title)}, labelloc=t, fontname=Helvetica, ordering=out];",
        '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];',
        "  edge [fontname=Helvetica];",
    ]
    for position, node in enumerate(nodes):
        fill = "" if node.branches else f', fillcolor="{leaf_colour(node.description)}"'
        lines.append(f"  {position} [label={dot_string(node.text, *node.details())}{fill}];")
        for branch in node.branches:
            label = dot_string(*wrapped(branch.brief, _DOT_LABEL_WIDTH))
            lines.append(f"  {position} -> {number[id(branch.child)]} [label={label}];")
    return "\n".join([*lines, "}"])


def _verdict(leaf: Outline) -> str:
    parts = [leaf.rows, ", ".join(leaf.description.facts), *leaf.description.remarks]
    return f"{leaf.text}  ({'; '.join(filter(None, parts))})"
