"""An outline in any of the formats that users can ask for."""

from odt_cli.support.errors import InputError
from odt_cli.tree.show.outline import Outline
from odt_cli.tree.show.text import as_dot, as_rules, as_text

_WRITERS = {"text": as_text, "rules": as_rules, "dot": as_dot}


def rendered(outline: Outline, form: str) -> bytes:
    """The content of a file."""
    if form in _WRITERS:
        return (_WRITERS[form](outline) + "\n").encode()
    if form not in ("png", "svg"):
        raise InputError(f"the format must be text, rules, dot, png or svg, not {form!r}")
    from odt_cli.tree.show.picture import as_picture

    return as_picture(outline, form)
