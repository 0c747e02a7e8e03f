"""`odt show`: print, draw or export a saved model."""

import sys
from pathlib import Path

import click

from odt_cli.cli.destinations import check_destination
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError, OptionError
from odt_cli.tree.export.dialects import DIALECTS

_FORMATS = ("text", "rules", "dot", "png", "svg", "sql", "python")
_BY_SUFFIX = {
    ".txt": "text",
    ".dot": "dot",
    ".gv": "dot",
    ".png": "png",
    ".svg": "svg",
    ".sql": "sql",
    ".py": "python",
}


@click.command()
@click.argument("model_file", metavar="MODEL.json")
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="[default: what the output's name ends in, or text]",
)
@click.option(
    "--dialect",
    type=click.Choice(["standard", *DIALECTS], case_sensitive=False),
    metavar="NAME",
    help=f"The database that the SQL is for: {', '.join(DIALECTS)}.  [default: standard]",
)
@click.option(
    "--answer",
    metavar="COLUMN",
    help="What the SQL gives: leaf, proba_CLASS, spread or reward_ACTION.  [default: prediction]",
)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
def show(
    model_file: str, form: str | None, dialect: str | None, answer: str | None, output: str | None
) -> None:
    """Print or draw a saved model, or export it as SQL or Python. Pictures need no Graphviz.

    \b
    Examples:
      odt show model.json --format rules
      odt show model.json -o tree.png
      odt show model.json --format sql --dialect postgres
      odt show model.json -o churn.py
    """
    form = form or _format_of(output)
    for option, given in (("dialect", dialect), ("answer", answer)):
        if given is not None and form != "sql":
            raise OptionError(option, "applies only to --format sql")
    check_destination(output, model_file)
    if form == "png" and not output and sys.stdout.isatty():
        raise InputError("a PNG cannot be shown on a terminal; add -o tree.png")

    content = _content(model_file, form, dialect, answer or "prediction")
    if output:
        write_atomically(output, content)
    elif form in ("text", "rules"):
        sys.stdout.write(content.decode())
    else:
        sys.stdout.buffer.write(content)


def _content(model_file: str, form: str, dialect: str | None, answer: str) -> bytes:
    from odt_cli.tree.model_file import load_model

    model = load_model(model_file)
    if form == "sql":
        from odt_cli.tree.export.sql import as_sql

        return as_sql(model, dialect, answer).encode()
    if form == "python":
        from odt_cli.tree.export.python import as_python

        return as_python(model).encode()
    from odt_cli.tree.show.rendering import rendered

    return rendered(model.outline(), form)


def _format_of(output: str | None) -> str:
    suffix = Path(output or "").suffix.lower()
    if suffix and suffix not in _BY_SUFFIX:
        raise InputError(f"there is no format for {suffix} files; give --format {'|'.join(_FORMATS)}")
    return _BY_SUFFIX.get(suffix, "text")
