"""`odt show`: print or draw a saved model."""

import sys
from pathlib import Path

import click

from odt_cli.cli.destinations import check_destination
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError

_FORMATS = ("text", "rules", "dot", "png", "svg")
_BY_SUFFIX = {".txt": "text", ".dot": "dot", ".gv": "dot", ".png": "png", ".svg": "svg"}


@click.command()
@click.argument("model_file", metavar="MODEL.json")
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="[default: what the output's name ends in, or text]",
)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
def show(model_file: str, form: str | None, output: str | None) -> None:
    """Print or draw a saved model. Pictures need no Graphviz.

    \b
    Examples:
      odt show model.json --format rules
      odt show model.json -o tree.png
    """
    form = form or _format_of(output)
    check_destination(output, model_file)
    if form == "png" and not output and sys.stdout.isatty():
        raise InputError("a PNG cannot be shown on a terminal; add -o tree.png")

    from odt_cli.tree.model_file import load_model
    from odt_cli.tree.show.rendering import rendered

    content = rendered(load_model(model_file).outline(), form)
    if output:
        write_atomically(output, content)
    elif form in ("text", "rules"):
        sys.stdout.write(content.decode())
    else:
        sys.stdout.buffer.write(content)


def _format_of(output: str | None) -> str:
    suffix = Path(output or "").suffix.lower()
    if suffix and suffix not in _BY_SUFFIX:
        raise InputError(f"there is no format for {suffix} files; give --format {'|'.join(_FORMATS)}")
    return _BY_SUFFIX.get(suffix, "text")
