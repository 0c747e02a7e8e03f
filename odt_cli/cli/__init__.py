"""The `odt` command. Commands parse, call and print; heavy imports wait until one runs."""

import io
import os
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from odt_cli.cli.failures import one_line_failures

# Name: (the module that defines it under that name, its line in `odt --help`).
_COMMANDS = {
    "fit": ("fit", "Fit the best small tree to your table."),
    "predict": ("predict", "Predict the rows of a table with a saved model."),
    "show": ("show", "Print or draw a saved model."),
    "run": ("run", "Run an algorithm on named datasets or files."),
    "data": ("data", "List and fetch the named datasets."),
    "table2": ("experiments", "The paper's Table 2: errors under time limits."),
    "table3": ("experiments", "The paper's Table 3: errors under recursion budgets."),
    "profile": ("experiments", "The paper's performance profiles: time to a proof."),
    "figure4": ("experiments", "The paper's Figure 4: trees under one budget."),
    "anytime": ("experiments", "Plot error over time."),
    "experiment": ("experiments", "Run the experiment that a TOML file describes."),
    "reproduce": ("experiments", "Make every table and figure."),
}


class _Odt(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _COMMANDS:
            return None
        return getattr(import_module(f"odt_cli.cli.{_COMMANDS[name][0]}"), name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with one_line_failures():
            return super().parse_args(ctx, args or ["--help"])

    def invoke(self, ctx: click.Context) -> Any:
        with one_line_failures():
            return super().invoke(ctx)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a whole process; tests and other programs call `main.main`."""
        if sys.stdout is None or sys.stderr is None:  # closed by the shell, as with `>&-`
            nowhere = open(os.devnull, "w")  # noqa: SIM115
            sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a label must not cost a finished search
        try:
            return self.main(*args, **kwargs)
        except SystemExit as ending:
            if ending.code and any(thread.name == "odt-search" for thread in threading.enumerate()):
                _exit_at_once(int(ending.code))
            raise


def _exit_at_once(code: int) -> None:
    """A compilation cannot be stopped, and shutting Python down around it can hang or crash."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


@click.group("odt", cls=_Odt, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="odt-cli", message="odt %(version)s")
def main() -> None:
    """Optimal decision trees: the best small tree for a table, and the LDS-DL8.5 experiments."""
    from odt_cli.cli.address_cap import fit_under_address_cap
    from odt_cli.cli.notices import show_notices

    fit_under_address_cap()
    show_notices()
