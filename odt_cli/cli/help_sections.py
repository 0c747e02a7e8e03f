"""Headings in a command's `--help`, so that the everyday options stand apart."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def section(heading: str, *options: Decorator) -> Decorator:
    """Apply these option decorators, and list what they add under `heading`."""

    def decorate(command: Any) -> Any:
        before = len(vars(command).setdefault("__click_params__", []))
        for option in reversed(options):
            command = option(command)
        for parameter in command.__click_params__[before:]:
            parameter.heading = heading
        return command

    return decorate


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (entry := parameter.get_help_record(ctx)):
                sections[vars(parameter).get("heading", "Options")].append(entry)
        for heading, entries in sections.items():
            with formatter.section(heading):
                formatter.write_dl(entries)
