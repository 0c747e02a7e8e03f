"""Which problems need the constrained search. Light to import."""

from odt_cli.losses.base import Loss
from odt_cli.losses.f1 import F1
from odt_cli.losses.rules import Rule


def is_constrained(loss: Loss, rule: Rule | None) -> bool:
    return rule is not None or isinstance(loss, F1)
